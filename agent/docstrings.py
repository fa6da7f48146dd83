"""Splits a docstring, in Google's, NumPy's or Sphinx's style, into what it says of the tool and of each parameter."""

import inspect
import re
from collections.abc import Collection

import docstring_parser

INDENTED = r"(?:\n+[ \t]+\S.*)"  # a line that belongs to the one above
NUMPY_ENTRY = rf"\n+\*{{0,2}}\w+(?:, ?\w+)*(?: ?:.*)?${INDENTED}*"
ABOUT_PARAMETERS = re.compile(
    rf"^(?:Args|Arguments|Parameters|Params):[ \t]*{INDENTED}+"
    rf"|^(?:Other )?Parameters\n-+(?:(?!\n+.+\n---){NUMPY_ENTRY})+"
    rf"|^:(?:param|parameter|arg|argument|key|keyword|type) .*{INDENTED}*",
    re.MULTILINE,
)


def split(docstring: str, parameters: Collection[str]) -> tuple[str, dict[str, str]]:
    """Return the description, and a note for each parameter. Whatever is not such a note stays in the description."""
    text = inspect.cleandoc(docstring).strip()
    if not ABOUT_PARAMETERS.search(text):
        return text, {}
    notes = {
        name.strip(" *"): " ".join(entry.description.split())
        for entry in docstring_parser.parse(text).params
        if entry.description and entry.args[0] != "attribute"
        for name in entry.arg_name.split(",")  # NumPy's style allows `x, y : int`.
    }
    if not notes:
        return text, {}
    others = [f"{name}: {note}" for name, note in notes.items() if name not in parameters]  # such as "Warning: …"
    text = "\n\n".join([ABOUT_PARAMETERS.sub("", text), *others])
    return re.sub(r"\n{3,}", "\n\n", text).strip(), notes
