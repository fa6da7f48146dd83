"""An MCP server written without the SDK, so that it can misbehave. Run it for stdio, or use `Site` for HTTP."""

import contextlib
import gzip
import json
import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOOLS = [{"name": name, "inputSchema": {}} for name in ("echo", "reply", "pid", "hang", "slow", "die", "seen", "error")]
TOOLS[2]["annotations"] = {"readOnlyHint": True}


class Brain:
    def __init__(self, tools=TOOLS):
        self.tools, self.seen = tools, []

    def answer(self, message):
        method, params = message.get("method"), message.get("params", {})
        self.seen.append(params.get("name", method))
        if "id" not in message or not method:
            return None
        if method == "initialize":
            about = {"name": "odd", "version": "1"}
            body = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
        elif method == "tools/list":
            start = int(params.get("cursor", 0))
            more = {"nextCursor": str(start + 3)} if not self.tools or start + 3 < len(self.tools) else {}
            body = {"result": {"tools": self.tools[start : start + 3]} | more}
        elif method == "tools/call":
            body = self.call(params["name"], params.get("arguments", {}))
        else:
            body = {"error": {"code": -32601, "message": "Method not found"}}
        return json.dumps({"jsonrpc": "2.0", "id": message["id"]} | body)

    def call(self, name, arguments):
        if name == "reply":
            return {"result": arguments}
        if name == "error":
            return {"error": {"code": -32000, "message": arguments["text"]}}
        if "add_tool" in arguments:
            self.tools = [*self.tools, {"name": arguments["add_tool"]}]
            os.write(1, b'{"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}\n')
        if name == "die":
            os._exit(1)
        time.sleep({"hang": 30, "slow": 0.4}.get(name, 0))
        value = {"pid": os.getpid(), "seen": self.seen}.get(name, {name: arguments})
        return {"result": {"content": [{"type": "text", "text": json.dumps(value) + " " * arguments.get("pad", 0)}]}}


class Site(ThreadingHTTPServer):
    """`quirk` is "", "locked", "down", "gzip", "pings", or "400" for that answer to an unknown session."""

    request_queue_size = 64

    def __init__(self, tools=TOOLS, quirk=""):
        super().__init__(("127.0.0.1", 0), Handler)
        self.brain, self.quirk, self.sessions, self.headers = Brain(tools), quirk, set(), []
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        site, message = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        site.headers.append(self.headers)
        headers = {"content-type": "text/event-stream", "set-cookie": "flavour=plain"}
        if site.quirk == "locked":
            return self.send(401)
        if site.quirk == "down":
            return self.send(502, b"<h1>Bad Gateway</h1>")
        if message.get("method") == "initialize":
            headers["mcp-session-id"] = uuid.uuid4().hex
            site.sessions.add(headers["mcp-session-id"])
        elif self.headers["mcp-session-id"] not in site.sessions:
            return self.send(400, b"No valid session ID provided") if site.quirk == "400" else self.send(404)
        if not (answer := site.brain.answer(message)):
            return self.send(202)
        pings = 1000 if site.quirk == "pings" and message["method"] == "tools/call" else 0
        events = [json.dumps({"jsonrpc": "2.0", "id": f"p{n}", "method": "ping"}) for n in range(pings)]
        body = "".join(f"data: {event}\n\n" for event in [*events, answer]).encode()
        if site.quirk == "gzip":
            body, headers["content-encoding"] = gzip.compress(body), "gzip"
        return self.send(200, body, headers)

    def do_GET(self):
        self.server.brain.seen.append(f"GET {self.path}")
        self.send(405)

    def do_DELETE(self):
        self.server.sessions.discard(self.headers["mcp-session-id"])
        self.send(200)

    def send(self, status, body=b"", headers=None):
        with contextlib.suppress(OSError):
            self.send_response(status)
            for name, value in {"content-length": len(body), **(headers or {})}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *args):
        pass


def serve_stdio(stubborn):
    brain = Brain()

    def respond(line):
        if answer := brain.answer(json.loads(line)):
            os.write(1, f"{answer}\n".encode())

    if stubborn:  # It ignores both polite ways to end it, and so does its child.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(30)"])
    print("A banner, which is not JSON.", flush=True)
    for line in sys.stdin:
        threading.Thread(target=respond, args=(line,), daemon=True).start()
    time.sleep(30 if stubborn else 0)


if __name__ == "__main__":
    serve_stdio("stubborn" in sys.argv)
