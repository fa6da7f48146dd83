"""The scripted server on a thread, with what a test needs to drive it."""

import asyncio
import json
import threading
import time
import uuid

from aiohttp import web

from tests.scripted.server import Server

WIRES = ("anthropic", "openai", "compatible", "bedrock")


def call(name, **arguments):
    return {"name": name, "args": arguments}


def until(condition, seconds=20):
    """Wait for something to become true, and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return value


class ScriptedModel(Server):
    def __init__(self, port=0):
        super().__init__()
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        asyncio.run_coroutine_threadsafe(self._listen(port), self.loop).result()
        self.url = f"http://127.0.0.1:{self.runner.addresses[0][1]}"

    async def _listen(self, port):
        self.runner = web.AppRunner(self.app, handler_cancellation=True, shutdown_timeout=0.01)
        await self.runner.setup()
        await web.TCPSite(self.runner, "127.0.0.1", port).start()

    @property
    def environment(self):
        """Points every provider here."""
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "host-anthropic-key",
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "host-openai-key",
            "ANTHROPIC_BEDROCK_BASE_URL": self.url,
            "AWS_BEARER_TOKEN_BEDROCK": "host-bedrock-key",
            "OLLAMA_HOST": self.url,
            "VITRINA_COMPATIBLE_URL": f"{self.url}/v1",
            "VITRINA_ALLOW_HOSTS": self.url.removeprefix("http://"),  # so that a visitor's own key may come here
        }

    def play(self, *steps):
        """Register a play and return the words that start it. A step that is a string is its text."""
        id = uuid.uuid4().hex[:8]
        self.plays[id] = {"steps": [{"text": step} if isinstance(step, str) else step for step in steps], "seen": []}
        return f"play-{id}"

    def seen(self, play):
        return self.plays[play.removeprefix("play-")]["seen"]

    def bodies(self, play):
        return [json.loads(request["raw"]) for request in self.seen(play)]

    def close(self):
        asyncio.run_coroutine_threadsafe(self.runner.cleanup(), self.loop).result()
        self.loop.call_soon_threadsafe(self.loop.stop)
