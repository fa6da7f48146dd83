"""Reads attached files into tables, and runs queries on them. `engine` does both, in a child process."""
