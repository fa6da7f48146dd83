"""The memory of the app and its children, and the peaks of whatever is sampled while a case runs."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import cycle

import psutil

APP_ALONE = "RSS of the app's process alone"


def memory_mb(process, cgroup=None, with_pss=True):
    """The sum of RSS counts shared pages once for each process. PSS shares them out, and only Linux has it."""
    members = _members(process)
    sizes = {"sum of RSS": _total(members, "rss"), APP_ALONE: _total(members[:1], "rss")}
    if with_pss and psutil.LINUX:
        sizes["PSS"] = _total(members, "pss")
    if cgroup:
        sizes["anonymous and shared, in the cgroup"] = cgroup.held_mb
    return sizes


def peak_memory(process, cgroup=None):
    """Sample ten times a second. PSS is slow to read, so it is read twice a second."""
    with_pss = cycle([True, False, False, False, False])
    return peaks_of(lambda: memory_mb(process, cgroup, next(with_pss)), 0.1)


@contextmanager
def peaks_of(measure, seconds):
    """Call `measure` again and again on a thread. Yields a dict with the most that each of its keys has had."""

    def sample():
        while not done.wait(seconds):
            for name, value in measure().items():
                peaks[name] = max(peaks.get(name, 0), value)

    peaks, done = {}, threading.Event()
    with ThreadPoolExecutor(1) as thread:
        sampling = thread.submit(sample)
        try:
            yield peaks
        finally:
            done.set()
        sampling.result()


def _members(process):
    """Until a new child has started its own program it shares all of the app's memory, which must not count twice."""
    members = [process]
    with suppress(psutil.NoSuchProcess):
        for child in process.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if child.cmdline() != process.cmdline():
                    members.append(child)
    return members


def _total(members, kind):
    total = 0
    for member in members:
        with suppress(psutil.NoSuchProcess):
            total += getattr(member.memory_full_info() if kind == "pss" else member.memory_info(), kind)
    return total / 1e6
