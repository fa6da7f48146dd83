"""Looks up a host and times its replies, with the system's ping or, where that fails, with TCP connections."""

import asyncio
import ipaddress
import re
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass
from time import perf_counter
from typing import Literal

from vitrina import ToolError
from vitrina.agent.event_loop import in_thread
from vitrina.agent.hosting.access import Access
from vitrina.agent.hosting.programs import run_program

PROBES = 3
ADDRESSES = 6
LOOKUP_SECONDS = 8
PING_SECONDS = 8
CONNECT_SECONDS = 3.0  # Windows takes two seconds to report a refusal.
PORTS = (443, 80, 22)
# Ping's output is in the system's language, so only "=12.3 ms", "<1ms" or "<1m" can be relied on.
REPLY_TIME = re.compile(r"[=<] ?(\d+(?:[.,]\d+)?) ?ms?\b")


@dataclass(frozen=True)
class Probe:
    """One attempt at a TCP connection. `milliseconds` is set if the host answered, even with a refusal."""

    address: str
    port: int
    state: Literal["open", "closed", "not answering", "unreachable"]
    detail: str
    milliseconds: float | None = None


async def resolve(host: str) -> list[str]:
    """Return the host's addresses. It takes only a bare name or address, so it looks up just what was approved."""
    with suppress(ValueError):
        if re.fullmatch(r"[][\w:.%]+", host):
            return [str(ipaddress.ip_address(host.strip("[]")))]
    if not re.fullmatch(r"\w[\w.-]{0,252}", host):
        raise ToolError("Give host as a name or IP address alone: no scheme, port, path or spaces.")
    try:
        async with asyncio.timeout(LOOKUP_SECONDS):
            found = await in_thread(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        if isinstance(error, TimeoutError) or getattr(error, "errno", None) == socket.EAI_AGAIN:
            raise ToolError(f"The DNS server did not answer for {host}. This computer may be offline.") from None
        raise ToolError(f"Unknown host: {host} has no address in DNS. Check the spelling.") from None
    return list(dict.fromkeys(str(info[4][0]) for info in found))


async def ping(addresses: list[str], access: Access) -> tuple[str, list[float], str]:
    """Return the address used, its reply times in milliseconds, and the method. Without replies, it names all tried."""
    if times := await _system_ping(addresses[0], access):
        return addresses[0], times, "the system's ping (ICMP)"
    why = "ping is missing or not permitted here" if times is None else "ping got no reply"
    first = await best_probe(addresses, *PORTS)
    if first.milliseconds is None:
        ports = ", ".join(map(str, PORTS))
        return first.address, [], f"a TCP connect to ports {ports} ({first.detail}), and {why}"
    probes = [first, *[await in_thread(_connect, first.address, first.port) for _ in range(PROBES - 1)]]
    refused = ", whose refusal counts as an answer" if first.state == "closed" else ""
    method = f"a TCP connect to port {first.port}{refused}, as {why}"
    return first.address, [probe.milliseconds for probe in probes if probe.milliseconds is not None], method


async def best_probe(addresses: list[str], *ports: int) -> Probe:
    """Try each address on each port, and return the best outcome."""
    attempts = (in_thread(_connect, address, port) for address in addresses[:ADDRESSES] for port in ports)
    probes = await asyncio.gather(*attempts)
    return min(probes, key=lambda probe: ("open", "closed", "not answering", "unreachable").index(probe.state))


def _connect(address: str, port: int) -> Probe:
    """Time one connection. It runs on a thread, so that a busy event loop adds nothing to the time."""
    started = perf_counter()
    try:
        socket.create_connection((address, port), CONNECT_SECONDS).close()
        accepted = True
    except ConnectionRefusedError:
        accepted = False
    except TimeoutError:
        return Probe(address, port, "not answering", f"timed out after {CONNECT_SECONDS:g} s")
    except OSError as error:
        return Probe(address, port, "unreachable", error.strerror or str(error))
    taken = (perf_counter() - started) * 1000
    detail = f"{'connected' if accepted else 'refused'} in {taken:.2f} ms"
    return Probe(address, port, "open" if accepted else "closed", detail, taken)


def ping_command(address: str, platform: str = sys.platform) -> list[str]:
    if platform == "win32":
        return ["ping", "-n", str(PROBES), "-w", "1500", address]
    if platform == "linux":
        return ["ping", "-n", "-c", str(PROBES), "-i", "0.2", "-W", "2", address]
    program = ["ping6"] if ":" in address else ["ping", "-t", "5"]
    return [*program, "-n", "-c", str(PROBES), address]


async def _system_ping(address: str, access: Access) -> list[float] | None:
    """Return the reply times, or None if ping cannot run here, in which case its output never names the address."""
    try:
        printed = (await run_program(ping_command(address), access, PING_SECONDS)).stdout.decode("ascii", "replace")
    except TimeoutError:
        return []
    except OSError:
        return None
    replies = [REPLY_TIME.search(line) for line in printed.splitlines() if address in line and "DUP!" not in line]
    times = [float(reply[1].replace(",", ".")) for reply in replies if reply]
    return times[:PROBES] if replies else None
