"""Changes one description in a docstring, and leaves the rest as it was written."""

import re
from collections.abc import Collection

from vitrina.agent.docstrings import split


def with_description(doc: str, old: str, new: str, indent: str, parameters: Collection[str]) -> str | None:
    """None if the docstring does not hold `old`, or would not be read as `new`."""
    before, after = old.split("\n\n"), new.strip().split("\n\n")
    while len(before) > 1 and len(after) > 1 and before[-1] == after[-1]:  # such as a section that follows Args
        del before[-1], after[-1]
    if not doc.strip():
        changed = _indented(new, indent)
    elif found := re.search(_words("\n".join(before)), doc):
        changed = doc[: found.start()] + _indented("\n\n".join(after), indent) + doc[found.end() :]
    else:
        return None
    if "\n" in changed and "\n" not in doc:
        changed += f"\n{indent}"
    taken_whole = doc.split() == old.split() != _description(doc, parameters).split()  # as LangChain does
    return changed if taken_whole or _description(changed, parameters).split() == new.split() else None


def with_parameter(doc: str, name: str, old: str, new: str, indent: str, parameters: Collection[str]) -> str | None:
    """None if the docstring does not hold `old`, or would not be read as `new`."""
    text, notes = " ".join(new.split()), split(doc, parameters)[1]
    if notes.get(name, "") != " ".join(old.split()):
        return None
    if old:
        # Google's and Sphinx's styles have the text after a colon, and NumPy's on the next line.
        entry = rf"(?m)^[ \t]*(?::param[^:\n]* )?{re.escape(name)}\b(?:[^:\n]*:\s*|[^\n]*\n\s*)({_words(old)})"
        if not (found := re.search(entry, doc)):
            return None
        changed = doc[: found.start(1)] + text + doc[found.end(1) :]
    elif section := re.search(r"(?m)^[ \t]*(?:Args|Arguments|Parameters):\n([ \t]+).*(?:\n\1.*)*", doc):
        changed = f"{doc[: section.end()]}\n{section[1]}{name}: {text}{doc[section.end() :]}"
    else:
        entry = f":param {name}: {text}" if ":param " in doc else f"\n{indent}Args:\n{indent}    {name}: {text}"
        changed = f"{doc.rstrip()}\n{indent if ':param ' in doc else ''}{entry}\n{indent}"
    as_wanted = split(changed, parameters) == (_description(doc, parameters), notes | {name: text})
    return changed if as_wanted else None


def _words(text: str) -> str:
    """A pattern for the text, however its lines are broken."""
    return r"\s+".join(map(re.escape, text.split()))


def _indented(text: str, indent: str) -> str:
    return re.sub(r"\n(?=.)", f"\n{indent}", text.strip())


def _description(doc: str, parameters: Collection[str]) -> str:
    return split(doc, parameters)[0]
