"""The card of an attached file: whether it was read, how, and a preview."""

from dataclasses import replace

from markupsafe import Markup

from vitrina.agent.transcript import Attachment
from vitrina.tools.support import charsets
from vitrina.ui.render import displays, html
from vitrina.ui.render.blocks import Block, card
from vitrina.ui.render.cards import head


def attachment_card(file: Attachment, missing: bool = False, buttons: bool = False, chosen: str = "") -> Block:
    """`chosen` is the encoding that the person has picked for the file, which may have been after this reading."""
    if missing:
        gone = html.note("This file is not here, so no tool can read it. Attach it again.", "warning")
        top = head("approval", "!", file.name, "Missing") + gone
    elif file.failed:
        top = head("failed", "✕", file.name, "Not read")
    else:
        top = head("done", "✓", file.name, "Attached")
    if chosen and chosen != file.encoding:
        top += html.note(
            f"You had this file read again as {charsets.label(chosen)}, which the tools now use.", "warning"
        )
    notes = {display.text for display in file.displays if display.kind == "note"}  # they show among the displays
    summary = "\n".join(line for line in file.summary.split("\n") if line not in notes).strip()
    image = [file.image] if file.image and file.image not in file.displays else []
    previews = [replace(each, partial=True) if each.kind == "table" else each for each in file.displays]
    shown = displays.pieces([*previews, *image])
    return card([top, html.tag("div", "v-why", html.folded(summary)), *shown, _encoding(file, buttons and not missing)])


def _encoding(file: Attachment, can_change: bool) -> Markup:
    if not file.encoding:
        return html.NOTHING
    name = html.tag("span", "", f"Encoding: {charsets.label(file.encoding)}")
    if can_change and file.encoding not in charsets.MARKED:
        name += html.button("Read as…", f"Read {file.name} in another encoding", action="reread", value=file.name)
    return html.tag("div", "v-row", name)
