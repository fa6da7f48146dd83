"""Word's fields, such as cross-references and form boxes. Each has an instruction, and mostly a saved result."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from vitrina.tools.support.documents.docx.package import is_on, values
from vitrina.tools.support.documents.notation import checkbox, integer, link_target

PAGE_NUMBER = "#"
# These are not missed when they have no result: they mark index entries, hold data, or are filled in by a person.
SILENT = frozenset(["", "XE", "TC", "TA", "RD", "SET", "ASK", "ADDIN", "PRIVATE", "ADVANCE", "FORMTEXT", "NUMPAGES"])


@dataclass
class Field:
    start: int  # How many spans of the paragraph came before it.
    instruction: str = ""
    form: Element | None = None
    in_result: bool = False

    @property
    def kind(self) -> str:
        return "".join(self.instruction.split(maxsplit=1)[:1]).upper()

    def addition(self, result: str) -> str:
        """Return what the field says besides its saved result: a link's address, or a form's choice."""
        if link := re.match(r'\s*HYPERLINK\s+"?([^\\"\s][^"\s]*)', self.instruction, re.IGNORECASE):
            return link_target(result, link[1])
        if self.form is None or result:
            return ""
        if box := self.form.findall("checkBox"):
            state = values(box[0])
            return checkbox(is_on(state.get("checked", state.get("default"))))
        state = values(self.form.find("ddList"))
        choices = {number: entry.get("val", "") for number, entry in enumerate(self.form.iter("listEntry"))}
        return choices.get(integer(state.get("result", state.get("default")), 0), "")
