"""Turns a server's result into text for the model and displays for the user."""

import base64
import json
from typing import TYPE_CHECKING, Any

from vitrina.agent import pictures
from vitrina.agent.displays import Code, Display, Image, Link, Links
from vitrina.agent.hosting.limits import MB
from vitrina.agent.tool import Output

if TYPE_CHECKING:
    from mcp_types import CallToolResult

IMAGE_BYTES = 5 * MB
LINKS = 200
SHOWN_CHARACTERS = 20_000


def as_output(result: CallToolResult) -> Output:
    texts: list[str] = []
    notes: list[str] = []  # For the model, in place of what the person is shown.
    images: list[Image] = []
    links: list[Link] = []

    def attach(data: str, label: str) -> None:
        content = _decode(data)
        if len(images) < pictures.MOST_IMAGES and len(content) <= IMAGE_BYTES and pictures.media_type(content):
            images.append(pictures.as_image(content))
            notes.append(pictures.mention(len(images)))
        else:
            texts.append(f"[Left out, as it cannot be shown: {label}, about {len(data) * 3 // 4:,} bytes.]")

    for block in result.content:
        if block.type == "text":
            texts.append(block.text)
        elif block.type == "resource_link":
            title, about = block.title or block.name, block.description or ""
            notes.append(f"Resource: {title} <{block.uri}> {about}".strip())
            web = block.uri.lower().startswith(("http://", "https://"))
            links.append(Link(title, block.uri, about) if web else Link(title, snippet=f"{block.uri} {about}".strip()))
        elif block.type != "resource":
            attach(block.data, block.mime_type)
        elif hasattr(resource := block.resource, "text"):
            texts.append(f"Resource <{resource.uri}>:\n{resource.text}")
        elif (resource.mime_type or "").startswith("text/"):
            texts.append(f"Resource <{resource.uri}>:\n{_decode(resource.blob).decode(errors='replace')}")
        else:
            attach(resource.blob, f"{resource.uri} ({resource.mime_type or 'binary'})")
    if result.structured_content is not None and not _repeats(result.structured_content, texts):
        texts.append(json.dumps(result.structured_content, ensure_ascii=False))

    displays: list[Display] = [*images, Links(links[:LINKS])] if links else [*images]
    if displays and (text := "\n\n".join(texts)):  # Displays take the place of the text on the card.
        displays.insert(0, Code(shortened(text)))
    return Output("\n\n".join(texts + notes), *displays)


def shortened(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + " …"


def _decode(data: str) -> bytes:
    try:
        return base64.b64decode(data)
    except ValueError:
        return b"[Not valid base64.]"


def _repeats(structured: Any, texts: list[str]) -> bool:
    """Whether the text already has the structured content, which some servers wrap in an object with one key."""
    values = [_value(text) for text in texts]
    forms = [*texts, *values, texts, values]
    wrapped = list(structured.values()) if isinstance(structured, dict) and len(structured) == 1 else []
    return bool(texts) and any(value in forms for value in [structured, *wrapped])


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return text
