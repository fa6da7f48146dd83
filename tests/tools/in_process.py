"""Runs an online tool's child in the test's own process, which saves a second of imports for each call."""

import json
import os
from importlib import import_module

import yfinance
from yfinance.data import SingletonMeta

from vitrina.agent.event_loop import in_thread
from vitrina.tools.support import online


def skip_the_child(patch):
    """Call this after `Proxy.take_over`."""

    async def run_here(module, arguments, access, seconds, online):
        patch.setattr(SingletonMeta, "_instances", {})  # A new child has no session and no cached answers.
        return json.loads(json.dumps(await in_thread(import_module(module).run, **arguments)))

    yfinance.set_tz_cache_location(os.environ["XDG_CACHE_HOME"])
    patch.setattr(online, "run_in_child", run_here)
