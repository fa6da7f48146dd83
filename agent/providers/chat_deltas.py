"""Reading the deltas, or small pieces, of a Chat Completions stream. Every server writes them differently."""

import json

from vitrina.agent.draft import Draft
from vitrina.agent.repairs.reasoning import TaggedText
from vitrina.agent.transcript import Json


class ChatDeltas:
    """Puts deltas together, whichever of the ids, indexes and reasoning fields a server sends."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.refused = False
        self.calls: dict[int | None, tuple[str | None, int]] = {}  # each call's id and its place in the draft, by index
        self.name = ""  # the tool that was named last
        self.named_again = False  # it was named again after its call's arguments were complete
        self.reasoning: list[str] = []  # the server wants this back, and the details too
        self.details: list[tuple[Json, dict[str, list[str]]]] = []  # each with the pieces of its text and summary
        self.text = TaggedText(draft)

    def read(self, delta: Json) -> None:
        self.draft.take_room(sum(len(str(value)) for value in delta.values() if value))
        self.draft.write("thought", delta.get("reasoning") or delta.get("reasoning_content") or "")
        if thought := delta.get("reasoning_content"):
            self.reasoning.append(thought)
        for detail in delta.get("reasoning_details") or ():
            self._keep_detail(detail)
        self._read_content(delta.get("content") or delta.get("refusal") or "")
        self.refused |= bool(delta.get("refusal"))
        for fragment in delta.get("tool_calls") or ():
            self.text.flush()
            self._read_call(fragment)

    def close(self) -> None:
        self.text.flush()
        details = [detail | {key: "".join(texts) for key, texts in pieces.items()} for detail, pieces in self.details]
        echo = {"reasoning_content": "".join(self.reasoning), "reasoning_details": details}
        if any(echo.values()):
            self.draft.attach_to_thought({key: value for key, value in echo.items() if value})

    def _read_content(self, content: object, thinking: bool = False) -> None:
        """Content is text, or a list of parts. Mistral's `thinking` part holds a list of parts of its own."""
        match content:
            case str() if thinking:
                self.draft.write("thought", content)
            case str():
                self.text.write(content)
            case list():
                for part in content:
                    self._read_content(part, thinking)
            case {"type": "thinking" | "reasoning" as kind, **fields}:
                self._read_content(fields.get(kind) or fields.get("text"), thinking=True)
            case {"text": text}:
                self._read_content(text, thinking)

    def _read_call(self, fragment: Json) -> None:
        index, id, function = fragment.get("index"), fragment.get("id"), fragment.get("function") or {}
        arguments = function.get("arguments") or ""
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        self.name = function.get("name") or self.name
        if self._begins_call(index, id, function.get("name"), arguments):
            self.calls[index], self.named_again = (id, self.draft.begin_call(id, self.name)), False
        place = self.calls[index][1]
        if extra := fragment.get("extra_content"):
            self.draft.attach(place, {"extra_content": extra})
        self.draft.write_arguments(place, arguments)

    def _begins_call(self, index: int | None, id: str | None, name: str | None, arguments: str) -> bool:
        """Some servers give every call index 0 or one id; others repeat the name and id in each fragment."""
        if index not in self.calls:
            return True
        known_id, call = self.calls[index][0], self.draft.call(self.calls[index][1])
        if name and (name != call.name or (id and known_id and id != known_id)):
            return True
        finished = call.whole or (call.arguments == "{}" and not id)  # with its id, "{}" may be a placeholder
        self.named_again = finished and (self.named_again or bool(name))
        return self.named_again and (arguments.lstrip().startswith("{") or not (id or known_id))

    def _keep_detail(self, detail: Json) -> None:
        last = self.details[-1][0] if self.details else None
        if last is not None and "data" not in detail and all(last.get(k) == detail.get(k) for k in ("type", "index")):
            last |= {key: value for key, value in detail.items() if value}
        else:
            self.details.append((detail, {}))
        for key in ("text", "summary"):
            if detail.get(key):
                self.details[-1][1].setdefault(key, []).append(detail[key])
