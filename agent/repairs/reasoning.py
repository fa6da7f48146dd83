"""Separating reasoning from the answer, where a server sends both as text with the model's own tags between them."""

import re
from typing import Literal

from vitrina.agent.context import Prompt
from vitrina.agent.draft import Draft
from vitrina.agent.transcript import Repair

TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "<seed:think>": "</seed:think>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|channel|>analysis<|message|>": "<|end|>",
}
# A chat template can write the opening tag itself, as the end of the prompt. The reply then has only the closing one.
# <|end|> does not count, because some models end every reply with it.
CLOSING_TAGS = {closing: opening for opening, closing in TAGS.items() if closing != "<|end|>"}
BEFORE_THE_ANSWER = (*CLOSING_TAGS, "<|start|>assistant", "<|channel|>final<|message|>")
CLOSING_TAG = re.compile("|".join(map(re.escape, CLOSING_TAGS)))
TAG_START = re.compile(r"[<\[◁][^<\[◁]{0,30}\Z")
MENTION_BEFORE = re.compile(r"(`|[\w,:] |\s[\"'“‘(*]+)\Z")
MOST_HELD = 200


class TaggedText:
    """Writes streamed text to a draft, as reasoning or as the answer. A tag may be split across chunks."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._held = ""  # what may be the start of a tag
        self._closing = ""  # the tag that will end the reasoning
        self._mode: Literal["start", "thought", "text or thought", "text"] = "start"

    def write(self, content: str) -> None:
        text, self._held = self._held + content, ""
        while text:
            match self._mode:
                case "start":
                    text = self._start(text)
                case "thought":
                    text = self._thought(text)
                case "text or thought":
                    text = self._text_or_thought(text)
                case "text":
                    self.draft.write("text", text)
                    return

    def flush(self) -> None:
        """Write what was held back, as no more of a tag can follow."""
        held, self._held = self._held, ""
        self.draft.write("thought" if self._mode == "thought" else "text", held if held.strip() else "")

    # Each of these deals with the start of the text, and returns the rest.

    def _start(self, text: str) -> str:
        bare, tags = text.lstrip(), (*TAGS, *BEFORE_THE_ANSWER)
        tag = next((tag for tag in tags if bare.startswith(tag)), None)
        usual = tag == "<think>" and not self._closing
        if tag and (usual or not self._is_the_topic(tag)):
            if tag in TAGS:
                self._mode, self._closing = "thought", TAGS[tag]
            return bare.removeprefix(tag)
        if not tag and any(tag.startswith(bare) for tag in tags):
            self._held = text[-MOST_HELD:]
            return ""
        self._mode = "text" if self.draft.parts else "text or thought"
        return text

    def _thought(self, text: str) -> str:
        thought, closed, rest = text.partition(self._closing)
        if closed:
            self._mode = "start"
        self.draft.write("thought", thought if closed else self._hold(thought, self._closing))
        return rest

    def _text_or_thought(self, text: str) -> str:
        if not (tag := CLOSING_TAG.search(text)):
            self.draft.write("text", self._hold(text, *CLOSING_TAGS))
            return ""
        self.draft.write("text", text[: tag.start()])
        if not self._ends_reasoning(tag[0]):
            self._mode = "text"
            return text[tag.start() :]
        self.draft.text_was_thought(Repair("no opening tag", {"tag": tag[0]}))
        self._mode = "start"
        return text[tag.end() :]

    def _hold(self, text: str, *tags: str) -> str:
        """Keep back the end of the text if it may become one of these tags, and return the rest."""
        if (end := TAG_START.search(text)) and any(tag.startswith(end[0]) for tag in tags):
            self._held = end[0]
        return text.removesuffix(self._held)

    def _ends_reasoning(self, tag: str) -> bool:
        """Whether a closing tag ends the text so far. One in a sentence, in code or after its opening does not."""
        match self.draft.parts:
            case [before] if before.kind == "text":
                text = before.text
                mentioned = MENTION_BEFORE.search(text[-10:]) or text.count("```") % 2 or CLOSING_TAGS[tag] in text
                return not (mentioned or self._is_the_topic(tag))
        return False

    def _is_the_topic(self, tag: str) -> bool:
        """Whether this turn was about the tag: the person asked for it, or a tool's result has it."""
        request, opening = self.draft.request, CLOSING_TAGS.get(tag, tag)
        texts = []
        for message in request.messages:
            if message.turn == request.messages[-1].turn:
                texts += [message.text] if isinstance(message, Prompt) else [each.text for each in message.results]
        return any(tag in text or opening in text for text in texts)
