"""The scripted server, keeping only the times of each request and how many images it had. Its argument is a port."""

import sys

from aiohttp import web

from tests.scripted.server import Server


class Summaries(list):
    def append(self, request):
        del request["headers"]
        request["images"] = request.pop("raw").count('"media_type"')
        super().append(request)


class LightServer(Server):
    async def put_play(self, request):
        response = await super().put_play(request)
        self.plays[request.match_info["id"]]["seen"] = Summaries()
        return response


if __name__ == "__main__":
    web.run_app(LightServer().app, host="127.0.0.1", port=int(sys.argv[1]), print=None, handler_cancellation=True)
