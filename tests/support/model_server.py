"""A loopback imitation of the streaming Messages API, which plays scripted replies."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import api_rules
from support.api_rules import Refusal


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)
    stop: str | None = None
    # How the stream breaks off before its end: "overloaded", "cut" or "early".
    breaks: str | None = None
    usage: dict = field(default_factory=dict)


@dataclass
class Error:
    status: int
    kind: str
    message: str
    headers: dict = field(default_factory=dict)


def call(tool, **arguments):
    return Reply(calls=[(tool, arguments)])


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests, self.refusals, self.thoughts = [], [], [], {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answers(self, request=-1):
        """The tool results that a request brought."""
        return self.requests[request]["messages"][-1]["content"]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        try:
            api_rules.require(self.path == "/v1/messages", "Not found", 404, "not_found_error")
            api_rules.check(self.headers, body, server.thoughts)
            api_rules.require(server.replies, "the script has no reply left")
        except Refusal as refusal:
            server.refusals.append(str(refusal))
            return self._refuse(Error(refusal.status, refusal.kind, str(refusal)))
        server.requests.append(body)
        reply = server.replies.pop(0)
        if isinstance(reply, Error):
            return self._refuse(reply)
        self._open(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for event in self._events(body, reply):
            chunk = f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        return self.wfile.write(b"" if reply.breaks == "cut" else b"0\r\n\r\n")

    def _events(self, body, reply):
        number = len(self.server.requests)
        usage = {"input_tokens": 1000, "output_tokens": 100, "cache_read_input_tokens": None, **reply.usage}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body["model"]}
        opening = {**message, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
        yield {"type": "message_start", "message": opening}
        yield {"type": "ping"}
        for index, (block, deltas) in enumerate(self._blocks(body, reply, number)):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        if reply.breaks == "overloaded":
            yield {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
        if not reply.breaks:
            stop = reply.stop or ("tool_use" if reply.calls else "end_turn")
            yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
            yield {"type": "message_stop"}

    def _blocks(self, body, reply, number):
        thought, signature = f"Thought {number}.", f"signature-{number}"
        self.server.thoughts[signature] = (thought, api_rules.prefix_of(body, body["messages"]))
        yield (
            {"type": "thinking", "thinking": "", "signature": ""},
            [{"type": "thinking_delta", "thinking": thought}, {"type": "signature_delta", "signature": signature}],
        )
        if reply.text:
            yield {"type": "text", "text": ""}, [{"type": "text_delta", "text": part} for part in _parts(reply.text)]
        for position, (name, arguments) in enumerate(reply.calls):
            text = json.dumps(arguments)
            parts = _parts(text[:-1] if reply.stop == "max_tokens" else text)
            yield (
                {"type": "tool_use", "id": f"toolu_{number}_{position}", "name": name, "input": {}},
                [{"type": "input_json_delta", "partial_json": part} for part in parts],
            )

    def _refuse(self, error):
        body = json.dumps({"type": "error", "error": {"type": error.kind, "message": error.message}}).encode()
        self._open(error.status, {"content-type": "application/json", "content-length": len(body), **error.headers})
        self.wfile.write(body)

    def _open(self, status, headers):
        self.send_response(status)
        for name, value in {**headers, "connection": "close"}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


def _parts(text):
    return [text[start : start + 17] for start in range(0, len(text), 17)]
