"""A tool file for the app under test. It makes one invented name count as public, and leads that to loopback.

The scraper uses no proxy, and refuses private addresses for visitors, so it could not reach a stand-in otherwise.
"""

import os

from vitrina import tool
from vitrina.agent.hosting import addresses

look_up = addresses.public_addresses


async def with_the_invented_name(host, port):
    return ["127.0.0.1"] if host == os.environ["INVENTED_NAME"] else await look_up(host, port)


addresses.public_addresses = with_the_invented_name


@tool
def invented_name() -> str:
    """Say which name leads to the stand-in."""
    return os.environ["INVENTED_NAME"]
