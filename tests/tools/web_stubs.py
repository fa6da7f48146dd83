"""A loopback server that stands in for web sites and services."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    path: str
    query: dict
    headers: Message


@dataclass
class Reply:
    """`body` is bytes, text, an iterator of bytes, or anything else to send as JSON."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class Server(ThreadingHTTPServer):
    """Answers with `answer`: a Reply, a body, or a function of the Request that returns either."""

    def __init__(self, answer=b"", tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.requests, self.connections = answer, [], 0
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def verify_request(self, request, client_address):
        self.connections += 1
        return True


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(unquote(url.path), dict(parse_qsl(url.query)), self.headers)
        self.server.requests.append(request)
        answer = self.server.answer(request) if callable(self.server.answer) else self.server.answer
        reply = answer if isinstance(answer, Reply) else Reply(answer)
        body = json.dumps(reply.body) if isinstance(reply.body, dict | list) else reply.body
        body = body.encode() if isinstance(body, str) else body
        with suppress(OSError):  # The client may hang up first.
            self.send_response(reply.status)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.writelines([body] if isinstance(body, bytes) else body)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


def hang_up(request):
    """An answer that breaks off before its end."""
    return Reply(b"{", headers={"Content-Length": "100"})
