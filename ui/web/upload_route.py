"""Takes uploads over from Streamlit, which would hold every file in memory, with one limit for everybody.

Streamlit's route still checks each request. Then the file goes to its tab's `Uploads`, and Streamlit gets an empty one
of the same name. The only public hook for this is `st.App`, which Community Cloud is not known to run.
"""

import secrets
from functools import cache

from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.requests import Request
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send
from streamlit.runtime import forward_msg_queue

from vitrina.agent.errors import Refused
from vitrina.ui.web.tab import Tab, tabs
from vitrina.ui.web.uploads import TooLarge

PATH = "/_stcore/upload_file/{session_id}/{file_id}"


@cache
def take_over() -> None:
    usual = Route.handle

    async def handle(self: Route, scope: Scope, receive: Receive, send: Send) -> None:
        if self.path.endswith(PATH):
            request = Request(scope, receive)
            tab, id = tabs.get(request.path_params["session_id"]), request.path_params["file_id"]
            if request.method == "PUT":
                scope, receive = _emptied(request, tab, id)
            elif request.method == "DELETE" and tab:
                tab.uploads.drop(id)
        await usual(self, scope, receive, send)

    Route.handle = handle  # type: ignore[method-assign]
    # A rerun empties the queue of messages for the browser. If that took the address for an upload, the file would
    # vanish without a word.
    forward_msg_queue._LIFECYCLE_MSG_TYPES |= {"file_urls_response"}


def _emptied(request: Request, tab: Tab | None, id: str) -> tuple[Scope, Receive]:
    """Return the request as Streamlit is to see it. The file is saved when Streamlit asks for the body."""
    boundary = secrets.token_hex()

    async def receive() -> Message:
        if not tab:
            raise HTTPException(400, "The page has not been opened.")
        try:
            upload = await tab.uploads.receive(id, request)
        except Refused as refusal:
            raise HTTPException(413 if isinstance(refusal, TooLarge) else 429, str(refusal)) from None
        except MultiPartException, KeyError, ValueError:
            raise HTTPException(400, "The request must be a form with one file.") from None
        named = upload.headers["content-disposition"]
        body = f"--{boundary}\r\nContent-Disposition: {named}\r\n\r\n\r\n--{boundary}--\r\n"
        return {"type": "http.request", "body": body.encode("latin-1")}

    headers = [(name, value) for name, value in request.headers.raw if name != b"content-type"]
    headers.append((b"content-type", f"multipart/form-data; boundary={boundary}".encode()))
    return {**request.scope, "headers": headers}, receive
