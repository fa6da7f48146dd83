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
CONNECTIONS = 7  # a browser's six to one host, and the websocket


class NotOnPage(LookupError):
    pass


class Visitor:
    """Unlike a browser, it sends only the widget that changed, fetches no static files, and runs no timers."""

    def __init__(self, http, socket, secret, seconds):
        self.http, self.socket, self.seconds = http, socket, seconds
        self.secret = secret  # what Vitrina knows this visitor by
        self.session = ""  # what Streamlit knows this tab by
        self.problems = []  # the errors that the last run showed
        self._page = self._query = self._bridge = ""
        self._pages = {}  # each page's hash, by its name
        self._drawn = {}  # the latest delta at each place on the page
        self._known, self._cached = {}, {}  # the messages that Streamlit may refer to in this run, and in the next
        self._awaited = {}  # a future for each request that is under way, by its id
        self._show = None

    @property
    def html(self):
        return "\n".join(delta.new_element.html.body for delta in self._drawn.values())

    def widgets(self, kind, label=""):
        """The widgets of one kind, such as "button", whose label starts with this text."""
        elements = (delta.new_element for delta in self._drawn.values())
        found = (getattr(element, kind) for element in elements if element.HasField(kind))
        return [widget for widget in found if getattr(widget, "label", "").startswith(label)]

    def widget(self, kind, label=""):
        if not (found := self.widgets(kind, label)):
            raise NotOnPage(f"the page has no {kind} {label!r}")
        return found[0]

    async def arrive(self):
        await self.run()
        if self._bridge:
            await self.tell("identify", self.secret)

    async def ask(self, text, show=None, files=()):
        """Send a message and wait for the script to end. `show` gets each text that is drawn, and the time."""
        message = {"data": text, "file_uploader_state": {"uploaded_file_info": files} if files else None}
        await self.run(WidgetState(id=self.widget("chat_input").id, chat_input_value=message), show=show)

    async def click(self, label, *form):
        await self.run(*form, WidgetState(id=self.widget("button", label).id, trigger_value=True))

    def entry(self, kind, label, **value):
        """A widget's new value, for `run`, or for the `click` that submits its form."""
        return WidgetState(id=self.widget(kind, label).id, **value)

    async def tell(self, action, value):
        """Report an event, as ui/static/bridge.js does."""
        event = [{"event": "event", "value": {"action": action, "value": value}}]
        await self.run(WidgetState(id=_make_trigger_id(self._bridge, "events"), json_trigger_value=json.dumps(event)))

    async def go(self, page):
        self._page = self._pages[page]
        await self.run()

    async def run(self, *widgets, show=None):
        """Have the script run with these new values, and wait for it to end."""
        self._known, self._cached, self.problems, self._show = self._cached, {}, [], show
        state = {
            "query_string": self._query,
            "page_script_hash": self._page,
            "widget_states": {"widgets": widgets},
            "cached_message_hashes": list(self._known),
        }
        await self.request("run", rerun_script=state)

    async def request(self, id, **message):
        """Send a message, and return the response that carries this id."""
        self._awaited[id] = response = asyncio.get_running_loop().create_future()
        await self.socket.send_bytes(BackMsg(**message).SerializeToString())
        async with asyncio.timeout(self.seconds):
            if (answer := await response) is None:
                raise ConnectionError("The server closed the connection.")
        return answer

    async def listen(self):
        """This runs for the whole visit, because the server drops a client that leaves its pings unread."""
        try:
            async for frame in self.socket:
                if frame.type == aiohttp.WSMsgType.BINARY:
                    self._receive(ForwardMsg.FromString(frame.data))
        finally:
            for id in list(self._awaited):
                self._answer(id, None)

    def _receive(self, message):
        place = tuple(message.metadata.delta_path)
        if message.ref_hash:
            message = self._known.get(message.ref_hash) or self._cached[message.ref_hash]
        if message.metadata.cacheable:
            self._cached[message.hash] = message
        match message.WhichOneof("type"):
            case "new_session":
                self.session, self._drawn = message.new_session.initialize.session_id, {}
            case "delta":
                self._draw(place, message.delta)
            case "navigation":
                self._page = message.navigation.page_script_hash
                self._pages = {page.page_name: page.page_script_hash for page in message.navigation.app_pages}
            case "page_info_changed":
                self._query = message.page_info_changed.query_string
            case "script_finished" if message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                self._answer("run", message)
            case "file_urls_response":
                self._answer(message.file_urls_response.response_id, message.file_urls_response)
            case "backend_operation_response":
                self._answer(message.backend_operation_response.request_id, message.backend_operation_response)

    def _answer(self, id, response):
        if (awaited := self._awaited.pop(id, None)) and not awaited.done():
            awaited.set_result(response)

    def _draw(self, place, delta):
        if place in self._drawn and self._drawn[place].HasField("add_block"):  # what it held goes with it
            self._drawn = {other: kept for other, kept in self._drawn.items() if other[: len(place)] != place}
        self._drawn[place], element = delta, delta.new_element
        match element.WhichOneof("type"):
            case "markdown" if self._show:
                self._show(element.markdown.body, time.time())
            case "html":
                body = element.html.body
                if self._show:
                    self._show(body, time.time())
                if problem := body.partition('role="alert"')[2].partition(">")[2].partition("<")[0]:
                    self.problems.append(problem)
            case "exception":
                self.problems.append(f"{element.exception.type}: {element.exception.message}")
            case "bidi_component" if not self._bridge:
                self._bridge = element.bidi_component.id
                self.secret = self.secret or json.loads(element.bidi_component.json)["secret"]


@asynccontextmanager
async def visit(url, secret="", seconds=RUN_SECONDS):
    """Open a tab. With a `secret`, it is another tab of that visitor. Each request may take `seconds`."""
    async with (
        aiohttp.ClientSession(
            url,
            connector=aiohttp.TCPConnector(limit=CONNECTIONS),
            cookie_jar=aiohttp.CookieJar(unsafe=True),  # or it would take no cookie from an IP address
            timeout=aiohttp.ClientTimeout(total=seconds),
        ) as http,
        http.ws_connect("/_stcore/stream", protocols=["streamlit"], origin=url, max_msg_size=0) as socket,
    ):
        visitor = Visitor(http, socket, secret, seconds)
        listening = asyncio.create_task(visitor.listen())
        try:
            await visitor.arrive()
            yield visitor
        finally:
            if listening.done():
                listening.result()  # a bug in reading must not pass for a lost connection
            listening.cancel()
            await asyncio.wait([listening])
