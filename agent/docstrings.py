"""Splits a docstring, in Google's, NumPy's or Sphinx's style, into what it says of the tool and of each parameter."""

import inspect
import re

import docstring_parser

INDENTED = r"(?:\n+[ \t]+\S.*)"  # a line that belongs to the one above
NUMPY_ENTRY = rf"\n+\*{{0,2}}\w+(?:, ?\w+)*(?: ?:.*)?${INDENTED}*"
ABOUT_PARAMETERS = re.compile(
    rf"^(?:Args|Arguments|Parameters|Params):[ \t]*{INDENTED}+"
    rf"|^(?:Other )?Parameters\n-+(?:(?!\n+.+\n---){NUMPY_ENTRY})+"
    rf"|^:(?:param|parameter|arg|argument|key|keyword|type) .*{INDENTED}*",
    re.MULTILINE,
)


def split(docstring: str) -> tuple[str, dict[str, str]]:
    """Return the description, and a note for each parameter. Whatever is not such a note stays in the description."""
    text = inspect.cleandoc(docstring)
    if not ABOUT_PARAMETERS.search(text):
        return text.strip(), {}
    notes = {
        name.strip(): " ".join(parameter.description.split())
        for parameter in docstring_parser.parse(text).params
        for name in parameter.arg_name.split(",")  # NumPy's style allows `x, y : int`.
        if parameter.description
    }
    if notes:
        text = re.sub(r"\n{3,}", "\n\n", ABOUT_PARAMETERS.sub("", text))
    return text.strip(), notes
