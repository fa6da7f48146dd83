"""Where a person's choices for new chats are kept. They are one JSON object, which is changed by merge patches."""

from dataclasses import asdict
from pathlib import Path

from vitrina.agent import providers, settings
from vitrina.agent.hosting.access import Access
from vitrina.agent.storage import store
from vitrina.agent.transcript import Json
from vitrina.tools.support.assistants import Assistant

_this_launch: dict[Path, Json] = {}  # the owner's choices under VITRINA_ASSISTANT, by home folder


class Remembered:
    """The owner's choices are in the store, and a visitor's in their tab.

    `first` is the assistant that VITRINA_ASSISTANT names. Each launch opens with it and its own tools, whatever was
    saved, so the owner's tabs then read a copy that lasts as long as the process.
    """

    def __init__(self) -> None:
        self._unsaved: Json = {}

    def read(self, access: Access, first: Assistant | None) -> Json:
        if not access.owner:
            return self._unsaved or _opening({}, first)
        if first and settings.home() in _this_launch:
            return _this_launch[settings.home()]
        return _opening(store.current().preferences(access.user), first)

    def change(self, access: Access, first: Assistant | None, patch: Json) -> None:
        if not access.owner:
            self._unsaved = store.patched(self.read(access, first), patch)
            return
        if first:
            _this_launch[settings.home()] = store.patched(self.read(access, first), patch)
        store.current().prefer(access.user, patch)


def model_patch(model: str, others: Json) -> Json:
    """`others` has the model that was last picked for each provider."""
    provider, _, id = model.partition(":")
    return {"provider": provider, "models": others | {provider: id}, "host_default": providers.default_model()}


def assistant_patch(assistant: Assistant) -> Json:
    """Picking an assistant also picks its model and limits, if it has any."""
    model = model_patch(assistant.model, {}) if assistant.model else {}
    return model | (asdict(assistant.limits) if assistant.limits else {})


def _opening(saved: Json, first: Assistant | None) -> Json:
    if not first:
        return saved
    afresh = {"assistant": first.name, "toggled": {first.name: None}}
    return store.patched(saved, afresh, assistant_patch(first))
