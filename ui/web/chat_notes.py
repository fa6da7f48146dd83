"""What stands between the last turn and the input box: the queue, and notes about the chat."""

from markupsafe import Markup

from vitrina.agent.chat import Chat
from vitrina.agent.storage import inbox
from vitrina.agent.storage.state import Queued, Upload
from vitrina.tools.support import charsets
from vitrina.ui.render import html
from vitrina.ui.web.session import Session


def blocks(session: Session) -> list[Markup]:
    chat = session.chat
    drawn = [_queued(chat, queued) for queued in chat.queue]
    for upload in chat.state.uploads:
        remove = html.button("Remove", f"Remove {upload.name}", action="drop-file", value=upload.id)
        drawn.append(_row("Goes with your next message", upload.name, remove))
    drawn += [html.note(text, "warning") for text in _tools_needed(session)]
    if (run := chat.run) and run.config != chat.config:
        text = "The answer under way keeps the set-up that it began with, but starts no tool that is now off."
        drawn.append(html.note(text))
    if chat.record and (problem := chat.record.problem):
        text = f"This chat is not being saved: {problem}. Vitrina keeps trying, and until then you can export it."
        if chat.record.revision:
            text += " A call that you allow waits until that has been saved."
        drawn.append(html.note(text, "warning"))
    if session.notice and chat.state.begun:  # the welcome screen shows it at the top instead
        # Without a turn, the page does not scroll to its end.
        drawn.insert(len(drawn) if chat.entries else 0, html.note(session.notice, "error"))
    return [html.join(drawn)] if drawn else []


def _queued(chat: Chat, queued: Queued) -> Markup:
    id, buttons = queued.message.id, []
    if (reading := chat.reading) and chat.queue[:1] == (queued,):
        state = "The server is busy. Your files are waiting their turn…" if reading.waiting else "Reading your files…"
    elif chat.idle:
        state = "Not sent. It goes after the next answer, or when you send it"
        buttons.append(html.button("Send now", action="send-queued", value=id))
    else:
        state = "Queued until this turn ends"
    buttons.append(html.button("Take back", action="take-back", value=id))
    lines = [html.opening(queued.message.text, 300, 3)]
    lines += [f"{_state_of(chat, upload)}: {upload.name}" for upload in queued.uploads]
    lines += [file.summary for file in queued.message.attachments]
    return _row(state, "\n".join(filter(None, lines)), *buttons)


def _state_of(chat: Chat, upload: Upload) -> str:
    if upload.encoding:
        return f"To read again as {charsets.label(upload.encoding)}"
    return "Attached" if inbox.holds(upload, chat.context) else "Missing"


def _row(state: str, text: str, *buttons: Markup) -> Markup:
    about = html.tag("div", "", html.tag("small", "v-lead", state), html.tag("div", "v-text", text))
    return html.tag("div", "v-queued", about, *buttons)


def _tools_needed(session: Session) -> list[str]:
    """A note for each file just attached that none of the tools that are on can read."""
    chat = session.chat
    files = [file for file in chat.turn.user.attachments if file.tools] if chat.entries else []
    on = session.equipment().offered if files else {}
    unread = [file for file in files if not on.keys() & file.tools]
    return [f"To let the model read {file.name}, switch on {' or '.join(file.tools)}." for file in unread]
