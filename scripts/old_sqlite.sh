#!/usr/bin/env bash
# Run the tests that use SQLite on the oldest release that we support. Python on Linux uses the system's own.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

oldest=3.26.0
micromamba create --yes --quiet --prefix "$work/sqlite" --override-channels -c conda-forge "sqlite=$oldest"
# The system's library comes second. It only supplies the newer functions that Python links to and we never call.
libraries="$work/sqlite/lib/libsqlite3.so.0 /usr/lib/$(uname -m)-linux-gnu/libsqlite3.so.0"
run() { uv run env LD_PRELOAD="$libraries" "$@"; }

run python -c "import sqlite3; assert sqlite3.sqlite_version == '$oldest', sqlite3.sqlite_version"
run pytest -k "not postgres" tests/agent/storage tests/agent/hosting tests/tools/test_knowledge.py
