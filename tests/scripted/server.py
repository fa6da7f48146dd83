"""The scripted model's server: `python -m tests.scripted.server PORT`.

It streams Anthropic Messages, OpenAI Responses, Chat Completions and Bedrock's Converse, answers 400 to a
request that the real services would refuse, and 401 to a key that contains "wrong".

POST /plays/ID registers a play: a list of steps, one for each round of calls. A user message that contains `play-ID`
starts it. GET /plays/ID returns the requests that it got, with timestamps. A step's keys, all optional:

    text, think   the words to stream           calls    [{"name", "args" or "raw", "id", "index"}]
    wait          seconds before the first byte rate     chunks a second (default: no pause)
    error         [kind, message] that ends a Converse stream after its first event
    finish        "length" or "refused"         tokens   the input tokens to report
    status        errors to answer first, one an attempt: a status, or [status, body]
    refuse        [status, body] to answer every attempt with
    cut           drop the connection after this many chunks, once
    window        refuse a request of more tokens than this
    replay        the path of a recorded SSE body to send as it is

In the same process, a step can also be an async function that takes the request's body and returns one.
"""

import asyncio
import json
import struct
import sys
import time
import zlib
from pathlib import Path

from aiohttp import web

from tests.scripted import histories, steering, streams

PROTOCOLS = {
    "messages": (histories.anthropic_turns, streams.anthropic_events, streams.anthropic_message),
    "converse-stream": (histories.converse_turns, streams.converse_events, None),
    "converse": (histories.converse_turns, streams.converse_events, streams.converse_message),
    "completions": (histories.chat_turns, streams.chat_events, streams.chat_message),
    "responses": (histories.responses_turns, streams.responses_events, streams.responses_message),
}
ERROR_TYPES = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}


def sse(name, data):
    line = data if isinstance(data, str) else json.dumps(data)
    return ((f"event: {name}\n" if name else "") + f"data: {line}\n\n").encode()


def aws_frame(name, data):
    payload, kind = json.dumps(data).encode(), b"exception" if name.endswith("Exception") else b"event"
    fields = {b":%s-type" % kind: name.encode(), b":message-type": kind}
    headers = b"".join(
        bytes([len(key)]) + key + struct.pack(">BH", 7, len(value)) + value for key, value in fields.items()
    )
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


def failure(status, message="scripted failure"):
    error = {"type": ERROR_TYPES.get(status, "api_error"), "message": message}
    if isinstance(message, str) and message.startswith("<"):
        return web.Response(text=message, status=status, content_type="text/html")
    body = message if isinstance(message, dict | list) else {"type": "error", "error": error}
    return web.json_response(body, status=status, headers={} if "again in" in str(body) else {"retry-after": "0.05"})


class Server:
    def __init__(self):
        self.plays = {}
        self.listed = None  # the models to list, in place of the usual two
        self.rejected = []  # why each invalid request was refused
        self.app = web.Application(client_max_size=2**28, middlewares=[self.check_key])
        self.app.add_routes(
            [
                web.post("/plays/{id}", self.put_play),
                web.get("/plays/{id}", self.get_play),
                web.get("/v1/models", self.models),
                web.get("/inference-profiles", self.profiles),
                web.get("/foundation-models", self.foundation_models),
                web.post("/{path:.*}/{protocol:" + "|".join(PROTOCOLS) + "}", self.answer),
            ]
        )

    @web.middleware
    async def check_key(self, request, handler):
        key = request.headers.get("authorization", "")
        return failure(401, f"Incorrect key: {key}") if "wrong" in key else await handler(request)

    async def answer(self, request):
        raw = await request.read()
        seen = {"received": time.time(), "path": request.path, "headers": dict(request.headers), "raw": raw.decode()}
        body = json.loads(raw)
        read_turns, write_events, whole = PROTOCOLS[request.match_info["protocol"]]
        on_aws = request.path.endswith("stream")
        streamed = body.get("stream") or on_aws
        try:
            histories.require(streamed or "stream_options" not in body, "stream_options needs a stream")
            histories.require(body.get("tools") != [], "tools must not be empty")
            steering.CHECKS[request.match_info["protocol"]](body, request.path)
            name, done = histories.locate(read_turns(body))
        except ValueError as error:
            self.rejected.append(str(error))
            return failure(400, str(error))
        play = self.plays.get(name) or {"steps": [{"text": "Scripted reply: no play was named."}], "seen": []}
        play["seen"].append(seen)
        step = play["steps"][min(done, len(play["steps"]) - 1)]
        step = await step(body) if callable(step) else step
        if step.get("status"):
            error = step["status"].pop(0)
            return failure(error) if isinstance(error, int) else failure(*error)
        if "refuse" in step:
            return failure(*step["refuse"])
        if len(raw) // 4 > step.get("window", 10**9):
            return failure(400, "prompt is too long")
        if not streamed:
            if "error" in step:
                return failure(400, step["error"][1])
            return web.json_response(whole(write_events(step, f"{name}_{done}", 1, body)))
        try:
            await asyncio.sleep(step.get("wait", 0))
            kind = "application/vnd.amazon.eventstream" if on_aws else "text/event-stream"
            response = web.StreamResponse(headers={"content-type": kind})
            await response.prepare(request)
            if "replay" in step:
                await response.write(Path(step["replay"]).read_bytes())
            else:
                events = write_events(step, f"{name}_{done}", step.get("tokens", len(raw) // 4), body)
                await self.stream(request, response, step, events, aws_frame if on_aws else sse, seen)
        finally:
            seen["closed"] = time.time()
        return response

    async def stream(self, request, response, step, events, encode, seen):
        start, sent = time.time(), 0
        for name, data, paced in events:
            if paced:
                if sent == step.get("cut"):
                    del step["cut"]
                    await asyncio.sleep(0.05)  # so that what was sent arrives
                    request.transport.abort()
                    return
                if step.get("rate"):
                    await asyncio.sleep(start + sent / step["rate"] - time.time())
                sent += 1
                seen.setdefault("first_chunk", time.time())
                seen["last_chunk"] = time.time()
            await response.write(encode(name, data))

    async def put_play(self, request):
        self.plays[request.match_info["id"]] = {"steps": await request.json(), "seen": []}
        return web.json_response({})

    async def get_play(self, request):
        return web.json_response({"seen": self.plays[request.match_info["id"]]["seen"]})

    async def models(self, _):
        listed = [{"id": id, "object": "model", "type": "model"} for id in (streams.MODEL, f"{streams.MODEL}-2")]
        return web.json_response({"object": "list", "data": self.listed or listed, "has_more": False})

    async def profiles(self, _):
        names = "global.anthropic.scripted", "us.cohere.embed-v4:0", "us.stability.stable-style-v1:0"
        return web.json_response({"inferenceProfileSummaries": [{"inferenceProfileId": name} for name in names]})

    async def foundation_models(self, _):
        return web.json_response({"modelSummaries": [{"modelId": "qwen.scripted"}]})


if __name__ == "__main__":
    web.run_app(Server().app, host="127.0.0.1", port=int(sys.argv[1]), print=None, handler_cancellation=True)
