"""Made format-1.tar.gz. It runs only in a checkout of commit 051ef60, whose code writes everything in the archive:

    PYTHONPATH=. uv run python make_format_1.py EMPTY_POSTGRESQL_DATABASE_URL

The model's replies are scripted, and the tools are real.
"""

import os
import subprocess
import sys
import tarfile
import tempfile
from functools import partial
from pathlib import Path

from agent import Agent, library, store
from agent.access import OWNER, Access
from agent.actions import undecided_calls
from agent.providers.tour import scripts
from agent.serial import export_chat
from agent.transcript import Decision, Result
from tests.scripted.model import ScriptedModel, call, until
from tools.assistants import assistants
from tools.attachments import attach
from tools.catalog import catalog
from ui.choices import Choices

model = ScriptedModel()
os.environ.update(model.environment, VITRINA_TOUR_PACE="0")


def agent(assistant="General", name="anthropic:scripted", **settings):
    chosen = assistants(OWNER)[0][assistant]
    return Agent(name, [catalog(OWNER).tools[tool] for tool in chosen.tools], chosen.system, **settings)


def finish(chat, allow=True):
    while until(lambda: not chat.busy) and chat.waiting and allow is not None:
        waiting = undecided_calls(chat.turn)[0]
        chat.decide(Decision(waiting.id)) if allow else chat.deny(waiting.id)
    return chat


def ask(chat, title, steps, who=None, allow=True, files=()):
    chat.send(f"{title} {model.play(*steps)}", who or agent(), [partial(attach, *file) for file in files])
    return finish(chat, allow)


def make_chats():
    new, support = partial(library.new, OWNER), agent("Customer support", "openai:scripted", effort="low")
    files = [
        ("sales.csv", b"region;amount\nNorte;1.500,25\nSur;2.000\n"),
        ("pets.md", b"# Pets\n\nAxolotls are allowed."),
    ]
    query = call("query_database", sql="SELECT sum(amount) FROM sales")
    chat = ask(new(), "Files", [{"think": "Sum it.", "calls": [query]}, "3500.25 in all."], files=files)
    for text in ("First draft", "Second draft"):
        ask(chat, "Write", [{"calls": [call("write_file", path="notes/plan.txt", content=text)]}, "Written."])
    library.rename(OWNER, chat.id, "Named by hand")
    yield "files", chat

    steps = [{"calls": [call(name, order_id="ORD-1001")]} for name in ("get_order", "cancel_order")]
    chat = ask(new(), "Cancel", [*steps, "Cancelled."], support)
    yield "cancelled", chat
    twin = library.branch(chat, Result(chat.turn.calls[0].id, "failed", "Error: typed", by_person=True))
    yield "branch", twin

    chat = ask(
        new(), "Edited away", [{"calls": [call("cancel_order", order_id="1006", reason="Late")]}, "Done."], support
    )
    chat.redo(support, f"Edited away {model.play('Hello.')}")
    yield "edited", finish(chat)

    chat = ask(new(), "Faults", [{"status": [401], "text": "One two three four.", "cut": 2}])
    for _ in range(2):
        chat.resume(agent())
        finish(chat)
    ask(chat, "Deny", [{"calls": [call("write_file", path="no.txt", content="No")]}, "Not written."], allow=False)
    ask(chat, "Stop", [{"calls": [call("write_file", path="no.txt", content="No")]}], allow=None).stop()
    ask(chat, "Step", [{"calls": [call("run_python", code="1 + 1")]}, "Stepped."], agent(stepping=True), allow=None)
    chat.resume(agent(stepping=True))
    chat.decide(Decision(finish(chat, None).turn.calls[0].id, '{\n  "code": "6 * 7"\n}'))
    finish(chat, None).resume(agent())
    yield "steered", finish(chat)

    yield "waiting", ask(new(), "Waiting", [steps[1], "Cancelled."], support, allow=None)

    tour, chat = scripts()["approval"], new()
    chat.send(tour.question, Agent("tour:approval", [catalog(OWNER).tools[name] for name in tour.tools]))
    yield "tour", finish(chat)
    yield "visitor", ask(library.new(Access(user="a-visitor")), "Visitor", ["Hello, visitor."])


def make_home(folder):
    os.environ["VITRINA_HOME"] = str(folder)
    (folder / "exports").mkdir(parents=True)
    for name, chat in make_chats():
        (folder / "exports" / f"{name}.json").write_text(export_chat(chat.entries), "utf-8")
    choices = Choices(OWNER, {})
    chosen = choices.preferences
    chosen.provider, chosen.models["openai"], chosen.assistant = "openai", "scripted-2", "School data"
    chosen.system, chosen.toggled, chosen.max_steps = "Answer in verse.", {"get_weather": True, "plot_chart": False}, 7
    store.current().prefer("owner", choices.to_save())
    store.current().count("spent 2027-01-02", 1234, 10**6)


with tempfile.TemporaryDirectory() as scratch, tarfile.open("format-1.tar.gz", "w:gz") as archive:
    make_home(Path(scratch, "sqlite"))
    store.current().submit(lambda: store.current()._connection.close()).result()
    os.environ["VITRINA_DATABASE_URL"] = sys.argv[1]
    make_home(Path(scratch, "postgresql"))
    dump = ["pg_dump", "--inserts", "--no-owner", "--file", f"{scratch}/postgresql/dump.sql", sys.argv[1]]
    subprocess.run(dump, check=True)
    for name in ("sqlite", "postgresql"):
        archive.add(Path(scratch, name), name)
