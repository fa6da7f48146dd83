"""Upgrades chats saved in format 1. That stored sentences where format 2 has codes, so this module parses them."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from vitrina.agent.config import Config
from vitrina.agent.storage.history import History
from vitrina.agent.storage.serial import parse_entries
from vitrina.agent.storage.state import State
from vitrina.agent.storage.written_files import WRITTEN
from vitrina.agent.transcript import UNRUN_FOR_MODEL, Json, last_setup

READERS = ("query_database", "search_knowledge_base", "read_file", "search_files")
RULES = re.compile(r"\s*Answer in the person's language\. Today is [^.]*\.$")


def chat(entries: Any, title: str = "", folder: Path | None = None) -> State:
    """Upgrade a chat's entries, as `json.loads` gave them. `folder` is only read. Raises ValueError if damaged."""
    try:
        upgraded = _Upgrade(entries, _saved_orders(folder)).entries
    except LookupError, TypeError, AttributeError, OverflowError, OSError:
        raise ValueError("an entry is incomplete or out of order") from None
    parsed = parse_entries(upgraded)
    if not parsed or parsed[0].kind != "user":
        raise ValueError("it is empty, or its entries are out of order")
    setup = last_setup(parsed)
    state = State(History.of(parsed), setup.config if setup else Config())
    return state if title in ("", state.title) else replace(state, name=title)


def preferences(old: Json) -> Json:
    """Upgrade preferences. In format 2, each assistant has its own system prompt and tool toggles."""
    new = {name: value for name, value in old.items() if name not in ("system", "toggled")}
    assistant = old.get("assistant", "General")
    new["toggled"] = {assistant: old.get("toggled", {})}
    new["prompts"] = {} if old.get("system") is None else {assistant: old["system"]}
    return new


class _Upgrade:
    def __init__(self, old: list[Json], orders: list[Json]) -> None:
        self.entries: list[Json] = []
        self._user: Json = {}
        self._calls: dict[str, Json] = {}
        self._edited: dict[str, str] = {}
        self._created: set[str] = set()
        # The first order was placed one day before the chat first looked at the shop.
        self._opened = str(date.fromisoformat(orders[0]["history"][0][0]) + timedelta(1)) if orders else ""
        self._cancelled: set[str] = set()
        for entry in map(dict, old):
            self.entries.append(entry)
            if upgrade := getattr(self, f"_read_{entry['kind']}", None):
                upgrade(entry)
        if orders:
            self.entries[0]["effects"] = self._effects_from_file(orders)

    def _read_user(self, user: Json) -> None:
        self._user = user
        for file in user.get("attachments", ()):
            file["tools"] = [name for name in READERS if name in file["summary"].replace(file["name"], "")]

    def _read_setup(self, setup: Json) -> None:
        capped = setup["max_tokens"] == setup["window"] // 4
        setup["config"] = {
            "model": "" if setup["model"].startswith("tour:") else setup["model"],
            "system": RULES.sub("", setup["system"]),
            "added_tools": False,
            "toggled": {tool["name"]: True for tool in setup["tools"]},
            "max_tokens": max(setup["max_tokens"], Config.max_tokens) if capped else setup["max_tokens"],
            "effort": setup.get("effort"),
            "temperature": setup.get("temperature"),
        }

    def _read_reply(self, reply: Json) -> None:
        if reply["model"].startswith("tour:"):
            self._user["tour"] = reply["model"].removeprefix("tour:")
        for call in (part for part in reply["parts"] if part["kind"] == "call"):
            self._calls[call["id"]] = call
            why = call.get("why") or ""
            reason = "new address" if "address" in why else "changes"
            call["why"] = reason if why else None
            if call.get("gate") == "approval":
                self.entries.append({"kind": "preview", "call_id": call["id"], "displays": call.get("preview", [])})

    def _read_decision(self, decision: Json) -> None:
        if decision.get("arguments") is not None:
            self._edited[decision["call_id"]] = decision["arguments"]

    def _read_halt(self, halt: Json) -> None:
        if halt["reason"] in ("fault", "limit"):
            off_script = re.match("A script cannot follow (.*?):", halt["text"])
            code, values = ("off script", {"what": off_script[1]}) if off_script else ("other", {"text": halt["text"]})
            halt["problem"] = {"code": code, "values": values}
        before = self.entries[-2]
        if before["kind"] == "reply" and before.get("finish") == "broken":
            before["problem"] = halt.get("problem", {"code": halt["reason"]})

    def _read_result(self, result: Json) -> None:
        arguments = self._edited.get(result["call_id"])
        note = f"[The person changed the arguments to {arguments}]\n"
        if result["text"].startswith(note):
            result |= {"arguments": arguments, "text": result["text"].removeprefix(note)}
        if result["status"] in ("denied", "stopped"):
            known = (code for code, text in UNRUN_FOR_MODEL.items() if text == result["text"])
            result["unrun"] = next(known, "not started")
        if result["status"] == "done" and not result.get("by_person"):
            result["effects"] = self._effects(self._calls[result["call_id"]]["name"], result)

    def _effects(self, tool: str, result: Json) -> list[Json]:
        displays = {display["kind"]: display for display in result.get("displays", ())}  # the last of each kind
        if tool == "write_file" and (write := re.match(r"(Created|Replaced) (.*) \(.*?, UTF-8\)", result["text"])):
            if write[1] == "Created":
                self._created.add(write[2])
            if write[2] in self._created and "file" in displays:  # Format 1 kept no backup of any other file.
                return [_effect(WRITTEN, path=write[2], text=displays["file"]["text"])]
        if tool in ("get_order", "cancel_order") and (order := re.match(r"Order (ORD-\d+) \(invented", result["text"])):
            day = str(date.fromtimestamp(result["at"]))
            self._opened = self._opened or day
            effects = [_effect("shop opened", on=self._opened)]
            if tool == "cancel_order":
                self._cancelled.add(order[1])
                reason = displays.get("table", {}).get("caption", "").removeprefix("Reason given: ")
                effects.append(_effect("order cancelled", order=order[1], on=day, reason=reason))
            return effects
        return []

    def _effects_from_file(self, orders: list[Json]) -> list[Json]:
        """Recover cancellations that only the shop's file has: from edited turns, trial calls or a branch's origin."""
        return [_effect("shop opened", on=self._opened)] + [
            _effect("order cancelled", order=order["id"], on=order["history"][-1][0], reason=order["reason"])
            for order in orders
            if "reason" in order and order["id"] not in self._cancelled
        ]


def _saved_orders(folder: Path | None) -> list[Json]:
    with suppress(OSError, ValueError):
        return list(json.loads((folder / "state" / "orders.json").read_bytes())) if folder else []
    return []


def _effect(code: str, **values: str) -> Json:
    return {"code": code, "values": values}
