"""Confines the tools that open their own sockets, and so use no proxy, to one loopback server.

Named in VITRINA_TOOL_FILES, this file confines the app's own process to the server at STAND_IN_URL.
"""

import os
import socket
from urllib.parse import urlsplit

import pytest

from vitrina import tool
from vitrina.tools.support import network


def confine(patch, url):
    """Allow the server at `url`. Any other host then fails at once."""
    server, resolve = urlsplit(url), socket.getaddrinfo

    def resolve_the_server(host, *args, **options):
        if host not in (server.hostname, server.hostname.encode()):
            raise socket.gaierror(socket.EAI_NONAME, f"{host} has no stand-in")
        return resolve(host, *args, **options)

    patch.setattr(socket, "getaddrinfo", resolve_the_server)
    patch.setattr(network, "PORTS", (server.port,))
    patch.setenv("VITRINA_ALLOW_HOSTS", server.netloc)


if "STAND_IN_URL" in os.environ:
    confine(pytest.MonkeyPatch(), os.environ["STAND_IN_URL"])

    @tool
    def stand_ins() -> str:
        """Say where the online tools are sent."""
        return os.environ["STAND_IN_URL"]
