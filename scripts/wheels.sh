#!/usr/bin/env bash
# Check that no install needs a compiler: on each platform and Python, every chosen release must have a wheel.
# The releases are chosen first, as an installer chooses them. Resolving with --only-binary alone would quietly settle
# for an older release, where uv and pip take the newest and try to compile it.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The oldest systems that the README promises.
export MACOSX_DEPLOYMENT_TARGET=13.0
platforms=(
    x86_64-manylinux_2_28 aarch64-manylinux_2_28 x86_64-apple-darwin aarch64-apple-darwin x86_64-pc-windows-msvc
)

if ! [[ $(grep ^requires-python pyproject.toml) =~ \"\>=3\.([0-9]+),\<3\.([0-9]+)\" ]]; then
    echo 'requires-python must read ">=3.X,<3.Y", or uv may choose a Python that has no wheels yet.' >&2
    exit 1
fi
pythons=$(seq -f 3.%g "${BASH_REMATCH[1]}" $((BASH_REMATCH[2] - 1)))

# `uv run` in a new clone makes one lock for all platforms, which includes the dev group.
mkdir "$work/clone"
git ls-files -z | tar --null --files-from - --ignore-failed-read -c | tar -x -C "$work/clone"
uv export --quiet --project "$work/clone" --no-emit-project --format pylock.toml >"$work/pylock.uv.toml"
uv venv --quiet "$work/empty"

status=0
for platform in "${platforms[@]}"; do
    for python in $pythons; do
        target=(--quiet --python "$work/empty" --python-platform "$platform" --python-version "$python")
        uv pip compile "${target[@]}" --format pylock.toml requirements.txt |
            grep -v ^requires-python >"$work/pylock.pip.toml"  # uv would compare that with this machine's Python.
        for installer in uv pip; do
            if uv pip install "${target[@]}" --dry-run --offline --no-build -r "$work/pylock.$installer.toml"; then
                echo "ok      $installer, Python $python, $platform"
            else
                echo "FAILED  $installer, Python $python, $platform"
                status=1
            fi
        done
    done
done
exit $status
