"""A loopback imitation of the providers' token endpoints, where a refresh token works only once."""

import json
import ssl
import subprocess
import threading
import time
from base64 import urlsafe_b64encode

from support.loopback import Handler, LoopbackServer

# A renewal takes this long, so that sessions which start together would all attempt it.
_SECONDS_TO_RENEW = 1.5
_SECONDS_OF_A_TOKEN = 864_000
# The CLIs have no setting for these addresses.
_HOSTS_OF_TOKENS, _HOST_OF_A_MODEL = ("platform.claude.com", "auth.openai.com"), "chatgpt.com"


def jwt(**claims):
    parts = (json.dumps(part).encode() for part in ({"alg": "none"}, claims, "signature"))
    return ".".join(urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


def tokens(number, expiry):
    account = {"https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "account"}}
    access = jwt(exp=expiry, number=number, **account)
    return {"id_token": jwt(**account), "access_token": access, "refresh_token": f"the-refresh-token-{number}"}


class TokenServer(LoopbackServer):
    """The model's server takes only the access token that this one has issued last."""

    def __init__(self, model, seconds_left):
        super().__init__(_Handler)
        self.model, self.statuses, self.lock = model, [], threading.Lock()
        self.issue(seconds_left)

    def issue(self, seconds_left):
        self.expiry = int(time.time() + seconds_left)
        self.tokens = tokens(len(self.statuses), self.expiry)
        self.model.key = self.tokens["access_token"]

    def as_a_proxy(self, folder):
        """Returns the variables with which a CLI takes this server for the providers' hosts. It passes nothing on."""
        certificate, key = folder / "certificate.pem", folder / "key.pem"
        names = ",".join(f"DNS:{host}" for host in (*_HOSTS_OF_TOKENS, _HOST_OF_A_MODEL))
        request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=loopback"]
        request += ["-addext", f"subjectAltName={names}", "-out", certificate, "-keyout", key]
        subprocess.run(["openssl", *request], check=True, capture_output=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate, key)
        return {"HTTPS_PROXY": self.url, "https_proxy": self.url, "NODE_EXTRA_CA_CERTS": str(certificate)}


class _Handler(Handler):
    def do_CONNECT(self):
        server, host = self.server, self.path.partition(":")[0]
        if host not in (*_HOSTS_OF_TOKENS, _HOST_OF_A_MODEL):
            return self.answer(403, b"")
        self.send_response(200)
        self.end_headers()
        with server.tls.wrap_socket(self.connection, server_side=True) as connection:
            return (server.model if host == _HOST_OF_A_MODEL else server).finish_request(
                connection, self.client_address
            )

    def do_POST(self):
        request, server = self.read_body().decode(), self.server
        with server.lock:
            server.statuses.append(status := 200 if server.tokens["refresh_token"] in request else 401)
            if status == 200:
                server.issue(_SECONDS_OF_A_TOKEN)
        time.sleep(_SECONDS_TO_RENEW * (status == 200))
        renewed = {**server.tokens, "expires_in": _SECONDS_OF_A_TOKEN, "scope": "user:inference"}
        spent = {"error": {"code": "refresh_token_reused", "message": "Your refresh token has already been used."}}
        self.answer(status, json.dumps(renewed if status == 200 else spent).encode())
