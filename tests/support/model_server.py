"""A loopback imitation of the providers' streaming APIs, which plays scripted replies."""

import json
import threading
from base64 import b64decode
from dataclasses import dataclass, field

from support import api_rules
from support.api_rules import Refusal
from support.dialects import dialect_at
from support.loopback import Handler, LoopbackServer

# This is an image of one pixel.
PNG = b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==")


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)
    stop: str | None = None
    # How the stream breaks off before its end: "overloaded", "cut" or "early".
    breaks: str | None = None
    usage: dict = field(default_factory=dict)
    # It answers only a request whose opening message holds this.
    when: str = ""
    # It is called before the reply is sent.
    after: object = None
    # It is called again and again, and each time the first piece of text is sent again.
    never_ends: object = None
    # These are the category and the explanation, if `stop` is "refusal".
    grounds: tuple = ()
    # The stream ends with this `Error`, after its status of 200.
    fails: object = None


@dataclass
class Error:
    status: int
    kind: str
    message: str
    headers: dict = field(default_factory=dict)
    # More keys for the error's object.
    more: dict = field(default_factory=dict)
    when: str = ""


def call(tool, **arguments):
    return Reply(calls=[(tool, arguments)])


class ModelServer(LoopbackServer):
    def __init__(self):
        super().__init__(_Handler)
        self.replies, self.requests, self.refusals, self.thoughts = [], [], [], {}
        # These are the paths of all requests, refused ones too.
        self.paths = []
        # A maker's CLI knows more of its API than these rules do, so only its key and model are checked.
        self.serves_a_cli = False
        self.key = api_rules.KEY
        self.lock = threading.Lock()

    def answers(self, request=-1):
        """The tool results that a request brought."""
        return self.requests[request]["messages"][-1]["content"]


class _Handler(Handler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = json.loads(self.read_body())
        dialect = dialect_at(self.path, self.headers)
        with self.server.lock:
            reply, number = self._reply_to(dialect, body), len(self.server.requests)
        if isinstance(reply, Error):
            return self.answer(reply.status, json.dumps(dialect.error(reply)).encode(), **reply.headers)
        if reply.after:
            reply.after()
        self.begin(200, {"content-type": dialect.content_type, "transfer-encoding": "chunked"})
        for event in dialect.events(body, reply, number, self.server.thoughts):
            chunk = dialect.frame(event)
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            while reply.never_ends and reply.text.encode()[:3] in chunk:
                reply.never_ends()
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        return self.wfile.write(b"" if reply.breaks == "cut" else b"0\r\n\r\n")

    def _reply_to(self, dialect, body):
        server, opening = self.server, json.dumps((body.get("messages") or body.get("input", []))[:1])
        server.paths.append(self.path)
        reply = next((each for each in server.replies if each.when in opening), None)
        try:
            api_rules.require(dialect.path in self.path, "Not found", 404, "not_found_error")
            dialect.admit(self.path, self.headers, body, server.key)
            if not server.serves_a_cli:
                dialect.check(self.headers, body, server.thoughts)
            api_rules.require(reply, "the script has no reply left")
        except Refusal as refusal:
            server.refusals.append(str(refusal))
            return Error(refusal.status, refusal.kind, str(refusal))
        server.requests.append(body)
        server.replies.remove(reply)
        return reply
