"""Reads the blocks of text and images that LangChain's and Strands' tools can return. Other values pass unchanged."""

import base64
import inspect
import re
from collections.abc import AsyncGenerator, Awaitable
from contextlib import aclosing
from typing import Any

from pydantic_core import to_json

from vitrina.agent.displays import Code, Image
from vitrina.agent.errors import ToolError
from vitrina.agent.tool_types import Output

IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def from_strands(value: Any) -> Any:
    match value:
        case {"status": "success", "content": [{"json": data}]}:
            return data
        case {"status": "success", "content": list(blocks)}:
            return _joined([_strands_block(block) for block in blocks])
        case {"status": "error", "content": list(blocks)}:
            raise ToolError("\n\n".join(part for part in map(_strands_block, blocks) if isinstance(part, str)))
    if inspect.isawaitable(value):
        return _once_awaited(value)
    return _each_yielded(value) if inspect.isasyncgen(value) else value


def from_langchain(value: Any) -> Any:
    if isinstance(value, list) and value and all(parts := [_langchain_block(block) for block in value]):
        return _joined(parts)
    return value


async def _once_awaited(running: Awaitable[Any]) -> Any:
    return from_strands(await running)


async def _each_yielded(values: AsyncGenerator[Any, Any]) -> AsyncGenerator[Any]:
    async with aclosing(values):
        async for value in values:
            yield from_strands(value)


def _strands_block(block: Any) -> str | Image:
    match block:
        case {"text": str(text)}:
            return text
        case {"image": {"format": kind, "source": {"bytes": bytes(data)}}}:
            return _image(f"image/{kind}", base64.b64encode(data).decode())
        case {"document": {"name": name, "format": kind}}:
            return f"[Left out, as it cannot be shown: the {kind} document {name}.]"
        case {"json": data}:
            block = data
    return to_json(block, bytes_mode="base64", fallback=str).decode()


def _langchain_block(block: Any) -> str | Image | None:
    """None for what is not a block. A record of the user's can have a `type` and a `text` too, but has more."""
    match block:
        case {"type": "text", "text": str(text), **rest} if not rest:
            return text
        case {"type": "image", "mime_type": kind, "base64": data} | {"type": "image", "mime_type": kind, "data": data}:
            return _image(kind, data)
        case {"type": "image_url", "image_url": {"url": str(url)}}:
            inline = re.fullmatch(r"data:(.+?);base64,(.*)", url, re.DOTALL)
            return _image(*inline.groups()) if inline else url
    return None


def _image(media_type: Any, data: str) -> str | Image:
    return Image(media_type, data) if media_type in IMAGE_TYPES else f"[Left out, as it cannot be shown: {media_type}.]"


def _joined(parts: list[Any]) -> str | Output:
    text = "\n\n".join(part for part in parts if isinstance(part, str))
    if not (images := [part for part in parts if isinstance(part, Image)]):
        return text
    return Output(text, Code(text), *images) if text else Output("An image.", *images)
