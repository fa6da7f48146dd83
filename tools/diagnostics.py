"""Read-only checks of the network and of this computer, for its owner."""

from statistics import fmean
from typing import Annotated, Literal

from pydantic import Field

from vitrina import Figure, Output, Table, ToolContext, ToolError, tool
from vitrina.agent.event_loop import in_thread
from vitrina.tools.support import machine, network


@tool(owner_only=True, address="host", timeout=45)
async def ping_host(host: str, context: ToolContext) -> Output:
    """Measure how fast a host answers.

    Args:
        host: A host name or IP address, without a port.
    """
    addresses = await network.resolve(host)
    address, times, method = await network.ping(addresses, context.access)
    if not times:
        raise ToolError(f"{host} ({', '.join(addresses)}) did not answer {method}. It is down, or is firewalled.")
    average, answered = f"{fmean(times):.2f} ms", f"{len(times)} of {network.PROBES}"
    spread = f"{min(times):.2f} to {max(times):.2f} ms"
    return Output(
        f"{host} ({address}) answered {answered}: average {average}, from {spread}. Measured by {method}.",
        Figure("Average response", average, spread),
        Figure(f"Answers from {address}", answered, f"Measured by {method}"),
    )


@tool(owner_only=True, address="host")
async def run_diagnostic(
    check: Literal["dns", "port", "disk", "memory", "processes"],
    host: str = "",
    port: Annotated[int, Field(ge=1, le=65535)] | None = None,
) -> Output:
    """Check this computer or its network.

    Disk, memory and processes are those of the computer that runs this app.

    Args:
        host: For dns and port only.
    """
    if check == "dns":
        addresses = await network.resolve(host)
        table = Table(["Address"], [[address] for address in addresses], f"{host}, by this computer's resolver")
        return Output(f"{host} resolves to {', '.join(addresses)}.", table)
    if check == "port":
        if port is None:
            raise ToolError("The port check needs a port, such as 443.")
        probe = await network.best_probe(await network.resolve(host), port)
        detail = f"{probe.address}: {probe.detail}"
        figure = Figure(f"Port {port}", probe.state, detail)
        return Output(f"Port {port} on {host} is {probe.state} ({detail}).", figure)
    if host not in ("", "localhost", "127.0.0.1", "::1"):
        raise ToolError(f"The {check} check sees only the computer that runs this app, not {host}. Leave out host.")
    checks = {"disk": machine.disks, "memory": machine.memory, "processes": machine.processes}
    table = await in_thread(checks[check])
    lines = "\n".join(" | ".join(map(str, line)) for line in table.lines())
    return Output(f"{table.caption}:\n{lines}", table)
