"""Tables: attached files are read into them, and queries run over them, both in a child process."""

from vitrina.tools.support.tables.attach import SUFFIXES, load, unload

__all__ = ["SUFFIXES", "load", "unload"]
