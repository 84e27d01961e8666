"""The HTTP server on which the tests' imitations of providers, registries and web sites are built."""

import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer


class LoopbackServer(ThreadingHTTPServer):
    """Serves on a free port, in a thread, for as long as its block lasts."""

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"

    def __enter__(self):
        self._is_open = True
        self._serving = threading.Thread(target=self._serve, daemon=True)
        self._serving.start()
        return self

    def __exit__(self, *_):
        self._is_open = False
        socket.create_connection(self.server_address).close()  # It wakes the thread, which so need not poll.
        self._serving.join()
        self.server_close()

    def _serve(self):
        while self._is_open:
            self.handle_request()

    def server_bind(self):
        # `HTTPServer` would look up the name of its host, which can take half a minute on macOS.
        TCPServer.server_bind(self)
        self.server_port = self.server_address[1]

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # A run that is stopped hangs up.
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    def read_body(self):
        return self.rfile.read(int(self.headers["content-length"]))

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in {**headers, "connection": "close"}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def answer(self, status, body, kind="application/json", **headers):
        self.begin(status, {"content-type": kind, "content-length": len(body), **headers})
        self.wfile.write(body)

    def log_message(self, *_):
        pass
