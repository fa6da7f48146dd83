"""A visitor without a browser. It speaks Streamlit's websocket protocol, and reads what the page would show."""

import asyncio
import json
import time
from contextlib import asynccontextmanager

import aiohttp
from streamlit.components.v2.bidi_component.main import _make_trigger_id
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState

PUBLIC = {
    "VITRINA_MODE": "public",
    "VITRINA_MODEL": "",
    "VITRINA_DAILY_BUDGET": "1000000",
    "VITRINA_VISITOR_MODELS": "anthropic:claude-haiku-5-5",
    "VITRINA_VISITOR_RATE": "1000000",
    "VITRINA_VISITOR_TOOLS": "lookup",
}
RUN_SECONDS = 90


class Visitor:
    """Unlike a browser, it sends only the widget that changed, and fetches no static files."""

    def __init__(self, socket):
        self.socket = socket
        self.secret = ""  # what Vitrina knows this visitor by
        self.problems = []  # the errors that the last run showed
        self._page = self._query = self._box = self._bridge = ""
        self._cached = {}

    async def arrive(self):
        await self._run()
        if self.secret:  # as ui/static/bridge.js does
            event = [{"event": "event", "value": {"action": "identify", "value": self.secret}}]
            id = _make_trigger_id(self._bridge, "events")
            await self._run(WidgetState(id=id, json_trigger_value=json.dumps(event)))

    async def ask(self, text, show=lambda text, at: None):
        """Send a message and wait for the script to end. `show` gets each text that is drawn, and the time."""
        await self._run(WidgetState(id=self._box, chat_input_value={"data": text}), show=show)

    async def _run(self, *widgets, show=lambda text, at: None):
        known, self._cached, self.problems = self._cached, {}, []
        state = {
            "query_string": self._query,
            "page_script_hash": self._page,
            "widget_states": {"widgets": widgets},
            "cached_message_hashes": list(known),
        }
        await self.socket.send_bytes(BackMsg(rerun_script=state).SerializeToString())
        async with asyncio.timeout(RUN_SECONDS):
            async for frame in self.socket:
                message = ForwardMsg.FromString(frame.data)
                if message.ref_hash:
                    message = known[message.ref_hash]
                if message.metadata.cacheable:
                    self._cached[message.hash] = message
                match message.WhichOneof("type"):
                    case "delta":
                        self._read(message.delta.new_element, show)
                    case "navigation":
                        self._page = message.navigation.page_script_hash
                    case "page_info_changed":
                        self._query = message.page_info_changed.query_string
                    case "script_finished" if message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                        return
        raise ConnectionError("The server closed the connection.")

    def _read(self, element, show):
        match element.WhichOneof("type"):
            case "markdown":
                show(element.markdown.body, time.time())
            case "html":
                show(body := element.html.body, time.time())
                if problem := body.partition('role="alert">')[2].partition("<")[0]:
                    self.problems.append(problem)
            case "exception":
                self.problems.append(f"{element.exception.type}: {element.exception.message}")
            case "chat_input":
                self._box = element.chat_input.id
            case "bidi_component":
                self._bridge = element.bidi_component.id
                self.secret = self.secret or json.loads(element.bidi_component.json)["secret"]


@asynccontextmanager
async def visit(url):
    async with (
        aiohttp.ClientSession() as session,
        session.ws_connect(f"{url}/_stcore/stream", protocols=["streamlit"], origin=url, max_msg_size=0) as socket,
    ):
        visitor = Visitor(socket)
        await visitor.arrive()
        yield visitor
