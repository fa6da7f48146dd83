#!/usr/bin/env bash
# Install the last commit in each way that the README offers, away from the checkout, and use it.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git clone --quiet . "$work/clone"
uv build --quiet --out-dir "$work" "$work/clone"  # the wheel is built from the sdist
for way in wheel git editable requirements frameworks; do
    uv venv --quiet "$work/$way"
done
uv pip install --quiet --python "$work/wheel" "$work"/vitrina-*.whl pytest
uv pip install --quiet --python "$work/git" "git+file://$work/clone" pytest
uv pip install --quiet --python "$work/editable" --editable "$work/clone" pytest
uv pip install --quiet --python "$work/requirements" -r "$work/clone/requirements.txt"
(cd "$work" && uv pip install --quiet --python frameworks vitrina-*.whl strands-agents langchain-core)  # with no override

INSTALLS=$work uv run pytest tests/browser/test_installed.py
