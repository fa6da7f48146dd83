"""Answers as they stream."""

from statistics import median

from benchmarks import content
from benchmarks.bench import cpu_ms
from benchmarks.tab import lateness
from benchmarks.targets import at_most
from benchmarks.wide.histories import history
from tests.scripted.model import until

PROTOCOLS = {"Messages": "anthropic", "Responses": "openai", "Chat Completions": "compatible"}
BLOCKS = {"code block": content.code_block, "table": content.table, "list": content.numbered_list}
RATE = 400  # words a second


def protocols(trial):
    entries = history(trial.random, 5 * trial.factor)
    short, long = content.prose(trial.random, 40), content.prose(trial.random, 500 * trial.factor)
    for protocol, provider in PROTOCOLS.items():
        chat = trial.save(entries, f"{provider}:scripted")
        tab = trial.open(trial.launch(VITRINA_MODEL=f"{provider}:scripted"), chat)
        _, seen = tab.ask([{"text": "Hello."}])
        if not seen[0]["path"].endswith(protocol.lower().replace(" ", "/")):
            raise RuntimeError(f"{provider} sent its request to {seen[0]['path']}")
        yield f"{protocol}: first word, after 5 / 50 turns", tab.first_word(short), None
        yield from _streamed(tab, f"{protocol}: 500 / 5,000 words", long)
        trial.close()


def blocks(trial):
    tab = trial.open()
    for name, make in BLOCKS.items():
        tab.button("New chat").click()
        tab.settle()
        tab.ask([{"text": make(trial.random, 20)}])
        yield from _streamed(tab, f"One {name} of 500 / 5,000 words", make(trial.random, 500 * trial.factor))


def stop(trial):
    tab, words, delays = trial.open(), 200 * trial.factor, []
    tab.ask([{"text": "Hello."}])
    for _ in range(3):
        play = tab.send([{"text": content.prose(trial.random, words + 30 * RATE), "rate": RATE}])
        tab.page.wait_for_function(f"marks.FIRST{play}", polling=100)
        tab.page.wait_for_timeout(words / RATE * 1000)
        clicked = tab.began(tab.button("Stop").click)
        tab.settle()
        delays.append(until(lambda play=play: trial.model.seen(play)[0].get("closed")) - clicked)
    yield "Stop to socket closed, after 200 / 2,000 words", median(delays) * 1000, at_most(100)


def compare(trial):
    tab = trial.open()
    tab.ask([{"text": "Hello."}])
    tab.timed(tab.link("Compare").click, text="Set-ups")
    tab.timed(tab.main.get_by_text("4", exact=True).click, text="Model D")
    text = content.prose(trial.random, 200 * trial.factor)
    play = tab.register([{"text": text, "rate": RATE / 2}])
    tab.main.get_by_label("Question").fill(f"play-{play}")
    tab.main.get_by_label("Question").blur()
    before = cpu_ms(tab.app.process)
    clicked, painted = tab.span(tab.button("Compare").click, text=f"LAST{play}", count=4, rerun=False)
    cpu = cpu_ms(tab.app.process) - before
    first = min(trial.model.seen(play), key=lambda request: request["first_chunk"])
    row = "Compare, four columns of 200 / 2,000 words"
    yield f"{row}: click to first word", tab.page.evaluate(f"marks.FIRST{play}") - clicked * 1000, None
    yield f"{row}: last word late by", lateness(painted, first, text, RATE / 2), None
    yield f"{row}: server CPU", cpu, None


def _streamed(tab, row, text):
    late, cpu = tab.stream(text, RATE)
    yield f"{row}: last word late by", late, None
    yield f"{row}: server CPU", cpu, None
