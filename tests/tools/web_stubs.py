"""A loopback server and a proxy, which stand in for web sites and services."""

import atexit
import json
import shutil
import ssl
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import trustme

PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "DDGS_PROXY", "PRIMP_PROXY")
BUNDLE_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PRIMP_CA_BUNDLE", "SSL_CERT_FILE")


@dataclass
class Request:
    path: str
    query: dict
    headers: Message

    @property
    def host(self):
        return self.headers["Host"]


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


class Proxy(Server):
    """An HTTPS proxy that gives every answer itself, and never connects onward.

    Unlike a patch, its `environment` also reaches child processes and native HTTP clients.
    """

    request_queue_size = 128

    def __init__(self, answer=b""):
        super().__init__(answer)
        self.RequestHandlerClass = TunnelHandler

    @property
    def environment(self):
        folder = _authority()[1]
        proxies = dict.fromkeys(PROXY_VARIABLES, self.url) | {"NO_PROXY": "127.0.0.1"}
        proxies |= {name.lower(): value for name, value in proxies.items()}
        bundles = dict.fromkeys(BUNDLE_VARIABLES, str(folder / "authority.pem"))
        return proxies | bundles | {"XDG_CACHE_HOME": str(folder)}  # yfinance keeps time zones and cookies there

    def take_over(self, patch):
        """Have this process and its children use the proxy, until pytest's `monkeypatch` is undone."""
        for name, value in self.environment.items():
            patch.setenv(name, value)


@cache
def _authority():
    """A throwaway certificate authority, and its folder. Some clients read their bundle once, so a process has one."""
    authority, folder = trustme.CA(), Path(tempfile.mkdtemp(prefix="stand-ins-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    authority.cert_pem.write_to_path(folder / "authority.pem")
    return authority, folder


@cache
def _tls_as(host):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    _authority()[0].issue_cert(host).configure_cert(context)
    return context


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


class TunnelHandler(Handler):
    disable_nagle_algorithm = True

    def do_CONNECT(self):
        tls = _tls_as(self.path.rpartition(":")[0])
        with suppress(OSError):  # The client may hang up first.
            self.send_response(200)
            self.end_headers()
            with tls.wrap_socket(self.connection, server_side=True) as tunnel:
                Handler(tunnel, self.client_address, self.server)
                tunnel.unwrap()  # A body has no stated length, so clients take any other ending for a break.


def hang_up(request):
    """An answer that breaks off before its end."""
    return Reply(b"{", headers={"Content-Length": "100"})
