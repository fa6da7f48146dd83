"""A real memory cap on Linux: a new control group beneath the benchmark's own. No existing group is changed."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.bench import new_id

MOUNT = Path("/sys/fs/cgroup")
EMPTYING_SECONDS = 10


@dataclass(frozen=True)
class Cgroup:
    folder: Path
    version: int

    @property
    def prefix(self):
        """The words that make a command run in this group."""
        return ["sh", "-c", 'echo $$ > "$0" && exec "$@"', str(self.folder / "cgroup.procs")]

    @property
    def held_mb(self):
        """Anonymous and shared memory. The rest is mostly page cache, which the kernel takes back when it must."""
        counts = self._counts("memory.stat")
        return (counts["rss" if self.version == 1 else "anon"] + counts["shmem"]) / 1e6

    @property
    def oom_kills(self):
        return self._counts("memory.oom_control" if self.version == 1 else "memory.events")["oom_kill"]

    def limit(self, size):
        """Allow this many bytes and no swap. A kernel that does not count swap has no file for its limit."""
        if self.version == 1:
            needed = {"memory.limit_in_bytes": size, "memory.swappiness": 0}
            swap = {"memory.memsw.limit_in_bytes": size}
        else:
            needed, swap = {"memory.max": size}, {"memory.swap.max": 0}
        for name, value in (needed | swap).items():
            if (self.folder / name).exists():
                (self.folder / name).write_text(str(value))
            elif name in needed:
                raise OSError("the benchmark's own group does not pass the memory controller down")

    def remove(self):
        """An app that was killed may have left children in the group."""
        members, deadline = self.folder / "cgroup.procs", time.monotonic() + EMPTYING_SECONDS
        while (left := members.read_text().split()) and time.monotonic() < deadline:
            for pid in left:
                with suppress(ProcessLookupError):
                    os.kill(int(pid), signal.SIGKILL)
            time.sleep(0.1)
        self.folder.rmdir()

    def _counts(self, name):
        return {key: int(value) for key, value in map(str.split, (self.folder / name).read_text().splitlines())}


@contextmanager
def capped(megabytes):
    """Yield a new group with this limit. Entering raises OSError if the machine does not allow one."""
    parent = _own_group()
    group = Cgroup(parent.folder / f"vitrina-benchmark-{new_id()}", parent.version)
    group.folder.mkdir()
    try:
        group.limit(megabytes * 1_000_000)
        if subprocess.run([*group.prefix, "true"], capture_output=True).returncode:
            raise OSError("no process may join the new group")
        yield group
    finally:
        group.remove()


def _own_group():
    lines = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    paths = {controller: path.lstrip("/") for _, controllers, path in lines for controller in controllers.split(",")}
    if "memory" in paths:
        return Cgroup(MOUNT / "memory" / paths["memory"], 1)
    if "" in paths and (MOUNT / "cgroup.controllers").exists():
        return Cgroup(MOUNT / paths[""], 2)
    raise OSError("no memory controller is mounted")
