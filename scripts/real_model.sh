#!/usr/bin/env bash
# Test the wire and the page against SmolLM2-1.7B, behind a real Ollama and as the built-in model.
#
# Needs uv and micromamba. The first run downloads 3.4 GB; later runs reuse what is in REAL_MODEL_CACHE.
# Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

cache=${REAL_MODEL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/vitrina/real-model}
ollama=$cache/ollama/bin/ollama
# Named for its template, so that an edited template is never tested from the cache.
gguf=$cache/smollm2-$(cksum <scripts/smollm2.jinja | cut -d' ' -f1).gguf
mkdir -p "$cache"
work=$(mktemp -d "$cache/work.XXXXXX")
server=

clean_up() {
    if [ -n "$server" ]; then
        kill "$server" 2>/dev/null || true
        wait "$server" || true
    fi
    rm -rf "$work"
}
trap clean_up EXIT

install_ollama() {
    rm -rf "$cache/ollama"
    micromamba create --yes --quiet --prefix "$cache/ollama" --override-channels -c conda-forge 'ollama=0.24.*=cpu*'
    touch "$cache/ollama/installed"
}

start_ollama() {
    local port
    port=$(uv run python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    export OLLAMA_HOST=127.0.0.1:$port
    # HOME, because Ollama writes a key pair there. The window is not Ollama's default, so no guess can match it.
    HOME=$work OLLAMA_MODELS=$cache/models OLLAMA_NO_CLOUD=1 OLLAMA_CONTEXT_LENGTH=3072 \
        "$ollama" serve >"$cache/ollama.log" 2>&1 &
    server=$!
    for _ in $(seq 150); do
        "$ollama" list >/dev/null 2>&1 && return
        sleep 0.2
    done
    cat "$cache/ollama.log" >&2
    return 1
}

create() {
    "$ollama" create "$@" >"$work/create.log" 2>&1 || { tail -n 5 "$work/create.log" >&2 && false; }
}

build_gguf() {
    # Mirrors advise a timeout of years, which overflows in the HTTP client.
    HF_HUB_ETAG_TIMEOUT=3600 uv run hf download HuggingFaceTB/SmolLM2-1.7B-Instruct --quiet --local-dir "$cache/weights" \
        config.json model.safetensors special_tokens_map.json tokenizer.json tokenizer_config.json
    echo "FROM $cache/weights" >"$work/Modelfile"
    create converted --quantize q4_K_M --file "$work/Modelfile"
    # Ollama's converter names the wrong pre-tokenizer, and the model's own chat template has no place for tools.
    uv tool run --from 'gguf>=0.19,<1' gguf-new-metadata --force --pre-tokenizer smollm \
        --chat-template "$(cat scripts/smollm2.jinja)" \
        "$("$ollama" show converted --modelfile | sed -n 's/^FROM //p')" "$work/model.gguf" 2>"$work/gguf.log" ||
        { tail -n 5 "$work/gguf.log" >&2 && false; }
    rm -rf "$cache"/smollm2-*.gguf "$cache/weights" "$cache"/models/*
    mv "$work/model.gguf" "$gguf"
}

export HF_HUB_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_UPDATE_CHECK=1
[ -f "$cache/ollama/installed" ] || install_ollama
start_ollama
[ -f "$gguf" ] || build_gguf
{ echo "FROM $gguf" && cat scripts/smollm2.Modelfile; } >"$work/Modelfile"
create smollm2 --file "$work/Modelfile"

REAL_MODEL_OLLAMA=$OLLAMA_HOST REAL_MODEL_OLLAMA_PID=$server REAL_MODEL_GGUF=$gguf \
    uv run pytest tests/real_model tests/browser/test_real_model.py "$@"
