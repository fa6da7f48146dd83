"""Stepping between the versions of a turn, and what the other versions' tools changed."""

from collections.abc import Iterator

from markupsafe import Markup

from vitrina.agent.storage.history import History
from vitrina.agent.transcript import Result, Turn, turns
from vitrina.ui.render import html


def stepper(history: History, id: str) -> Markup:
    """The number of the version between two arrows, or nothing for a turn that has only one."""
    versions = history.versions(id)
    if len(versions) == 1:
        return html.NOTHING
    place = versions.index(id)

    def arrow(sign: str, title: str, to: int) -> Markup:
        if 0 <= to < len(versions):
            return html.button(sign, title, action="version", value=versions[to])
        return html.tag("i", "", sign, aria_hidden="true")

    count = html.tag("span", "", f"{place + 1}/{len(versions)}")
    back, forward = arrow("‹", "Previous version", place - 1), arrow("›", "Next version", place + 1)
    return html.tag("div", "v-versions", back, count, forward)


def changes_elsewhere(history: History, id: str) -> Markup:
    """A note for each other version in which a tool changed something."""
    notes = []
    for number, version in enumerate(history.versions(id), 1):
        changes = _changes(history, version) if version != id else []
        # The shop and written files follow the transcript. What any other tool did cannot be taken back.
        if undone := ", ".join(dict.fromkeys(name for name, result in changes if result.effects)):
            notes.append(html.note(f"Version {number} ran {undone}. In this version, that has not happened."))
        if lasting := ", ".join(dict.fromkeys(name for name, result in changes if not result.effects)):
            notes.append(html.note(f"Version {number} ran {lasting}, and that is not undone.", "warning"))
    return html.join(notes)


def _changes(history: History, id: str) -> list[tuple[str, Result]]:
    """The calls that changed something, or may have, in a turn and in those that followed it."""
    later = (turn for each in history.with_descendants(id) for turn in turns(history.turns[each]))
    return [change for turn in later for change in _made(turn)]


def _made(turn: Turn) -> Iterator[tuple[str, Result]]:
    for call in turn.calls:
        if call.id in turn.nested:
            yield from _made(turn.nested[call.id])
        elif call.why == "changes" and (result := turn.results.get(call.id)) and _took_effect(result):
            yield call.name, result


def _took_effect(result: Result) -> bool:
    return bool(result.effects) or result.unrun == "unfinished" or (result.status == "done" and not result.by_person)
