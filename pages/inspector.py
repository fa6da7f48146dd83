"""Inside one turn: where the time and the tokens went, and exactly what was sent."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from vitrina import Chart
from vitrina.agent import providers
from vitrina.agent.providers import sdks
from vitrina.agent.providers.exchanges import PARTS, exchanges
from vitrina.agent.providers.tour import LABEL
from vitrina.agent.transcript import Entry, turns
from vitrina.ui.render import curl, html, inspection
from vitrina.ui.web import layout, navigation, widgets
from vitrina.ui.web.chart import show_chart
from vitrina.ui.web.painter import follow
from vitrina.ui.web.widgets import show

COPIED_TOKENS = 50_000  # what can be copied has to be sent to the browser beforehand
download = partial(st.download_button, type="tertiary", on_click="ignore")

session = layout.begin_page()
chat = session.chat
history = chat.state.history
entries = history.entries
st.title("Inspector", anchor=False)
widgets.notes([session.notice], "error")


def keep_up(on_change: Callable[[], object] = lambda: None) -> None:
    drawn = entries
    for _ in follow(session, chat):
        if chat.entries is not entries and not chat.busy:
            st.rerun()
        if chat.entries is not drawn:
            drawn = chat.entries
            on_change()
    layout.end_page(session)


def inspect(id: str) -> None:
    session.inspected = history.last, id


every_turn = turns(entries)
answered = {turn.user.id: (number, turn) for number, turn in enumerate(every_turn, 1) if turn.replies}
if not answered:
    st.write("Ask something, take a tour or import a chat. This page then shows what went on inside.")
    st.page_link(navigation.page("chat"), label="Go to the chat")
    keep_up()
    st.stop()

last_then, asked = session.inspected  # a new turn takes over from the one that was picked
wanted = asked if last_then == history.last and asked in answered else list(answered)[-1]
titles = {id: f"{number}. {html.opening(turn.user.text, 90, 1)}" for id, (number, turn) in answered.items()}
st.selectbox("Turn", format_func=titles.__getitem__, **widgets.bound_choice("turn", list(answered), wanted, inspect))
number, turn = answered[wanted]
figures = st.empty()
st.subheader("Timeline", anchor=False)
timeline = st.empty()


def show_progress() -> None:
    """These two follow a turn that is running. The rest waits for its end, so that it can be read in peace."""
    now = next((each for each in turns(chat.entries) if each.user.id == wanted), every_turn[number - 1])
    scripted = html.optional("p", "v-scripted", LABEL if any(reply.scripted for reply in now.replies) else "")
    show(scripted + inspection.headline(now, every_turn[: number - 1]), figures)
    show(inspection.timeline(now), timeline)


show_progress()
earlier = [each for each in every_turn[: number - 1] if each.replies][-1:]
transcript: Sequence[Entry] = entries
if sub_agents := inspection.agents(turn):
    whose = st.selectbox("Whose requests", ["The main agent", *sub_agents], width=420, key=f"agent.{wanted}")
    if whose in sub_agents:
        turn, transcript, earlier = sub_agents[whose], sub_agents[whose].entries, []
steps = exchanges(transcript, turn)
widgets.notes(next((step.concessions for step in reversed(steps) if not step.reply.failed), []), "warning")

st.subheader("Tokens by part", anchor=False)
st.caption(
    "Each request carries all that came before. Parts are estimates, scaled to the total that the provider reported."
)
tokens = [step.tokens() for step in steps]
labels = inspection.labels(turn)
chart = Chart("bar", list(labels), {part: [parts[part] for parts, _ in tokens] for part in PARTS})
show_chart(chart, "tokens", stacked=True)
show(inspection.token_tables(turn, tokens))

st.subheader("Request and reply", anchor=False)
with st.container(horizontal=True, vertical_alignment="bottom"):
    label = st.selectbox("Step", labels, index=len(labels) - 1, width=260, key=f"step.{turn.position}")
    view = st.segmented_control("View", ["Readable", "JSON"], default="Readable", required=True)
place = labels.index(label)
step = steps[place]
previous = steps[place - 1] if place else next((exchanges(entries, each)[-1] for each in earlier), None)
known = step.request.setup.model.partition(":")[0] in providers.PROVIDERS
request, reply = st.columns([3, 2])
with request:
    show(html.tag("p", "v-group", f"Request to {step.request.setup.model}"))
    if step.reply.scripted:
        st.caption("A tour sends nothing. This is what a real model would have been sent.")
    elif known:
        client = session.choices.client(step.request.setup.model)
        if without := step.request.setup.without:
            st.caption(widgets.plain(f"Left out, renamed or made smaller in this request: {', '.join(without)}."))
        if step.differs:
            widgets.notes(["This is built again from the transcript, and differs from what was sent then."], "warning")
        elif not step.reply.digest:
            st.caption("This is built again from the transcript, which has no record to check it against.")
        with st.container(horizontal=True, vertical_alignment="center"):
            if step.request.tokens < COPIED_TOKENS:
                show(html.button("Copy as curl", copy=curl.command(step, client)), width="content")
            else:
                download("Download as curl", lambda: curl.command(step, client), "request.sh")
            download("Download the exact body", lambda: sdks.serialised(step.body), "request.json")
        if variable := curl.key_variable(client):
            st.caption(f"The curl command reads your key from `{variable}`.")
    if view == "JSON" and known:
        show(inspection.json_request(step, previous if previous and previous.reply.model == step.reply.model else None))
    else:
        show(inspection.readable_request(step, previous))
with reply:
    show(html.tag("p", "v-group", "Reply"))
    show(inspection.json_reply(step.reply) if view == "JSON" else inspection.readable_reply(step.reply))
    if turn.halt and step is steps[-1] and not step.reply.problem:
        widgets.notes([turn.halt.text], "warning")
keep_up(show_progress)
