"""Serves the tool of mcp_server.py on loopback. Its word is the request's header `x-word`."""

import json
from contextlib import contextmanager

from support import mcp_server
from support.loopback import Handler, LoopbackServer


class _Handler(Handler):
    def do_POST(self):
        request = json.loads(self.read_body())
        body = mcp_server.answer(request, self.headers["x-word"]).encode() if "id" in request else b""
        self.answer(200 if body else 202, body)

    def do_GET(self):
        self.send_error(405 if self.path == "/mcp" else 404)


@contextmanager
def mcp_address():
    with LoopbackServer(_Handler) as server:
        yield f"{server.url}/mcp"
