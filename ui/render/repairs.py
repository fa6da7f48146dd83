"""What the person is told about each repair. A chat stores only its code and values."""

from collections import defaultdict
from collections.abc import Sequence

from markupsafe import Markup

from vitrina.agent.transcript import Repair
from vitrina.ui.render import html

SENTENCES = {
    "call as text": "The model wrote this call as plain text.",
    "tool name": "The model named the tool “{written}”.",
    "fenced": "The arguments were in a code fence.",
    "loose JSON": "The arguments were not strict JSON.",
    "encoded twice": "The arguments were JSON inside a string.",
    "null arguments": "The arguments were null, which was read as none.",
    "wrapped": "The arguments were wrapped in “{name}”.",
    "parameter name": "The name “{name}” was spelt differently.",
    "null": "“{name}” was null or empty, so its default applies.",
    "null as text": "“{name}” was a string that stood for null.",
    "quoted": "“{name}” was JSON inside a string.",
    "choice": "“{name}” differed in case from the allowed value.",
    "one for a list": "“{name}” was one value, so it was put in a list.",
    "no opening tag": "The text above is reasoning: the model closed it with {tag}, but wrote no opening tag.",
}
UNKNOWN = "What the model wrote was changed."  # for a code from a later release
QUOTED_CALL = "The tool call in this answer is only text, and did not run."
FAILED_CALL = "The model wrote that tool call as plain text, and it did not run."


def summary(repairs: Sequence[Repair]) -> str:
    sentences = [SENTENCES.get(each.code, UNKNOWN).format_map(defaultdict(str, each.values)) for each in repairs]
    return " ".join(["Repaired:", *sentences])


def note(repairs: Sequence[Repair]) -> Markup:
    return html.note(summary(repairs)) if repairs else html.NOTHING
