"""A GGUF of 50 kB that real llama.cpp runs. Its weights are set so that it answers everything with one word."""

import struct

WIDTH = 32
TOKENS = ["<unk>", "<s>", "</s>", "Yes", *(f"<0x{byte:02X}>" for byte in range(256))]
KINDS = [2, 3, 3, 1, *[6] * 256]  # unknown, control, control, normal, bytes
END, WORD = 2, 3
PLAIN = "{% for message in messages %}{{ message.role }}: {{ message.content }}\n{% endfor %}assistant:"
WITH_TOOLS = "{% if tools %}{{ tools | tojson }}{% endif %}" + PLAIN


def write(path, template=WITH_TOOLS, window=8192):
    facts = {
        "general.architecture": "llama",
        "llama.context_length": window,
        "llama.embedding_length": WIDTH,
        "llama.feed_forward_length": WIDTH,
        "llama.block_count": 1,
        "llama.attention.head_count": 1,
        "llama.attention.layer_norm_rms_epsilon": 1e-5,
        "tokenizer.ggml.model": "llama",
        "tokenizer.ggml.tokens": TOKENS,
        "tokenizer.ggml.token_type": KINDS,
        "tokenizer.chat_template": template,
    }
    head = b"GGUF" + struct.pack("<IQQ", 3, len(tensors := _tensors()), len(facts))
    for name, value in facts.items():
        kind, data = _typed(value)
        head += _text(name) + struct.pack("<I", kind) + data
    body = b""
    for name, rows in tensors.items():
        head += _text(f"{name}.weight") + struct.pack("<IQQIQ", 2, WIDTH, len(rows), 0, len(body))
        body += b"".join(struct.pack(f"<{WIDTH}f", *row) for row in rows)
    path.write_bytes(head + bytes(-len(head) % 32) + body)
    return path


def _tensors():
    """The one layer adds nothing, so the last token alone picks the next: the word, and after it the end."""
    zero, first, second = ([10 * (at == axis) for at in range(WIDTH)] for axis in (None, 0, 1))
    idle = ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down")
    return {
        "token_embd": [second if token == WORD else first for token in range(len(TOKENS))],
        "output": [{WORD: first, END: second}.get(token, zero) for token in range(len(TOKENS))],
        **{name: [[1] * WIDTH] for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm")},
        **{f"blk.0.{name}": [zero] * WIDTH for name in idle},
    }


def _typed(value, whole=4):
    match value:
        case str():
            return 8, _text(value)
        case float():
            return 6, struct.pack("<f", value)
        case int():
            return whole, struct.pack("<i", value)
    items = [_typed(item, whole=5) for item in value]
    return 9, struct.pack("<IQ", items[0][0], len(items)) + b"".join(data for _, data in items)


def _text(text):
    return struct.pack("<Q", len(text.encode())) + text.encode()
