"""This computer's disks, memory and processes, as tables."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

from vitrina import Table
from vitrina.agent.displays import Cell
from vitrina.tools.support.workspace import amount

PROGRAMS = 200


def disks() -> Table:
    import psutil

    # A container lists no partition for its root, and read-only images always look full.
    mounts = [disk.mountpoint for disk in psutil.disk_partitions() if "ro" not in disk.opts.split(",")]
    rows: list[list[Cell]] = []
    for mount in dict.fromkeys([Path.cwd().anchor, *mounts]):
        with suppress(OSError):  # The drive is empty, or we may not read it.
            if Path(mount).is_dir():
                usage = psutil.disk_usage(mount)
                rows.append([mount, amount(usage.total), amount(usage.free), f"{usage.percent:.0f}%"])
    return Table(["Disk", "Size", "Free", "Used"], rows, "Disks of the computer that runs this app")


def memory() -> Table:
    import psutil

    main, swap = psutil.virtual_memory(), psutil.swap_memory()
    rows: list[list[Cell]] = [
        ["Memory", amount(main.total), amount(main.available), f"{main.percent:.0f}%"],
        ["Swap", amount(swap.total), amount(swap.free), f"{swap.percent:.0f}%"],
    ]
    return Table(["Kind", "Size", "Available", "Used"], rows, "Memory of the computer that runs this app")


def processes() -> Table:
    """List the running programs by name. Their arguments are never read, since those can hold passwords."""
    import psutil

    running: Counter[str] = Counter()
    resident: Counter[str] = Counter()
    for process in psutil.process_iter(["name", "memory_info"]):
        # Some programs put their arguments into their name.
        name = (process.info["name"] or "?").replace(":", " ").replace("=", " ").partition(" ")[0]
        running[name] += 1
        resident[name] += getattr(process.info["memory_info"], "rss", 0)
    rows: list[list[Cell]] = [[name, running[name], amount(size)] for name, size in resident.most_common(PROGRAMS)]
    caption = f"The {len(rows)} largest of {len(running)} programs on the computer that runs this app"
    return Table(["Program", "Processes", "Memory"], rows, caption)
