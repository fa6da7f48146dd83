"""Keeping the app's process small, by giving memory that is no longer used back to the system."""

import ctypes
import gc
import platform
from typing import Any

M_MMAP_THRESHOLD, M_ARENA_MAX = -3, -8
LARGE_BYTES = 256 * 1024

_glibc: Any = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def tune() -> None:
    """Set the garbage collector and the allocator up for a server with many threads."""
    gc.set_threshold(5000)  # Python's default scans every live object many times a second in a crowd.
    if _glibc:  # By default it keeps a pool for nearly every thread, and holds on to freed blocks of up to 32 MB.
        _glibc.mallopt(M_ARENA_MAX, 2)
        _glibc.mallopt(M_MMAP_THRESHOLD, LARGE_BYTES)


def give_back(thoroughly: bool = False) -> None:
    """`thoroughly` also scans what was alive when an SDK was imported, which pauses every thread for a moment."""
    if thoroughly:
        gc.unfreeze()
    gc.collect()
    if _glibc:
        _glibc.malloc_trim(0)
    if thoroughly:
        gc.freeze()
