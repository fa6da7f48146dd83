"""The card of an attached file: whether it was read, how, and a preview."""

from vitrina.agent.transcript import Attachment
from vitrina.ui.render import displays, html
from vitrina.ui.render.cards import Block, card, head


def attachment_card(file: Attachment, missing: bool = False) -> Block:
    if missing:
        gone = html.note("This file is not here, so no tool can read it. Attach it again.", "warning")
        top = head("approval", "!", file.name, "Missing") + gone
    elif file.failed:
        top = head("failed", "✕", file.name, "Not read")
    else:
        top = head("done", "✓", file.name, "Attached")
    image = [file.image] if file.image and file.image not in file.displays else []
    return card([top, html.tag("div", "v-why", html.folded(file.summary)), *displays.pieces([*file.displays, *image])])
