"""Decides whether a user is the app's owner or a visitor. Every permission depends on that."""

import ipaddress
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from urllib.parse import urlsplit

PROXY_HEADERS = ("forwarded", "via", "x-forwarded", "x-real-ip", "x-original", "x-envoy", "x-client-ip", "true-client")
TUNNEL_HEADERS = ("cf-", "fly-", "tailscale-", "ngrok-", "x-amzn-", "x-azure-", "x-streamlit-user")


@dataclass(frozen=True)
class Access:
    """Who is asking. Chats are saved under `user`. `at_machine` means a local browser, whatever VITRINA_MODE says."""

    owner: bool = False
    at_machine: bool = False
    user: str = "visitor"


OWNER = Access(owner=True, at_machine=True, user="owner")


def judge(peer: str, headers: Mapping[str, str], port: int, app: PurePath = Path(__file__)) -> Access:
    """Decide from a connection's peer address and headers, and the port we listen on. Any doubt means visitor."""
    lowered = {name.lower(): value for name, value in headers.items()}
    at_machine = (
        _is_loopback(peer)
        and _names_this_server("//" + lowered.get("host", ""), port)
        and _names_this_server(lowered.get("origin", ""), port)
        and not any(name.startswith(PROXY_HEADERS + TUNNEL_HEADERS) for name in lowered)
        and not app.is_relative_to("/mount/src")  # Community Cloud, whose proxy makes everyone look local
    )
    mode = os.environ.get("VITRINA_MODE", "").strip().lower()
    owner = mode == "private" if mode else at_machine
    return Access(owner, at_machine, "owner" if owner else "visitor")


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False


def _names_this_server(url: str, port: int) -> bool:
    """Whether the URL is this server's on loopback. A different port reveals a proxy, even one that adds no header."""
    try:
        parts = urlsplit(url)
        right_port = parts.port == port if parts.port else port in (80, 443)
    except ValueError:
        return False
    return right_port and (parts.hostname == "localhost" or _is_loopback(parts.hostname or ""))


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return False
