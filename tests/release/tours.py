"""Takes a tour: a list of commands or requests, which tools/pin_release has also put to a release.

A command's step has `run`, and may have `write` (files to save first), `stdin`, `shows` (texts to look for in its
output) and `interrupt_at` (an event). A request's step has `method` and `path`, and may have `body`, `padding` (bytes
to add to that), `headers` and `until` (an answer to wait for).
"""

import json
import os
import shutil
import signal
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

from release.comparing import losses

_PATIENCE = 60


def take(steps, checkout, plugin):
    """Returns what came of each step. `plugin` is a folder that holds an installed agent."""
    env = with_plugin(plugin, checkout)
    if "run" in steps[0]:
        return [_run(step, checkout, env) for step in steps]
    with _serving(checkout) as address:
        return [_ask(step, address) for step in steps]


def with_plugin(plugin, checkout):
    """Returns the variables with which ralphkit finds the agent. It is a copy, since Python writes beside it."""
    copy = shutil.copytree(plugin, checkout.root.parent / "plugin", dirs_exist_ok=True)
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(copy), os.environ.get("PYTHONPATH")]))}


def _run(step, checkout, env):
    checkout.write({name: text.encode() for name, text in step.get("write", {}).items()})
    if "interrupt_at" in step:
        process = checkout.start(*step["run"], env=env)
        while (line := process.stdout.readline()) and json.loads(line)["event"] != step["interrupt_at"]:
            pass
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=_PATIENCE)
        return {"exit_code": process.returncode}
    ran = checkout.run(*step["run"], code=None, env=env, stdin=step.get("stdin", ""))
    came = {"exit_code": ran.code, "stderr": ran.err, **_shown(step, ran.out)}
    if "--json" in step["run"]:
        came["json"] = [json.loads(line) for line in ran.out.splitlines()]
    return came


@contextmanager
def _serving(checkout):
    # The agent dawdles, so that there is a run to steer.
    server = checkout.start("serve", "--port", "0", env={"DAWDLE": str(_PATIENCE)})
    try:
        yield urlsplit(next(word for word in server.stdout.readline().split() if word.startswith("http://")))
    finally:
        server.terminate()
        server.communicate(timeout=_PATIENCE)
        # A build outlives the server that has started it.
        if checkout.events()[-1]["event"] != "run_finished":
            checkout.run("stop", "--now", code=None)


def _ask(step, address):
    deadline = time.monotonic() + _PATIENCE / 3
    came = _ask_once(step, address)
    while "until" in step and came["status"] == 200 and losses(step["until"], came["json"]):
        assert time.monotonic() < deadline, losses(step["until"], came["json"])
        time.sleep(0.1)
        came = _ask_once(step, address)
    return came


def _ask_once(step, address):
    token = address.query.removeprefix("token=")
    headers = step.get("headers", {"Authorization": "Bearer TOKEN"})
    body = json.dumps(step["body"]) + " " * step.get("padding", 0) if "body" in step else None
    with closing(HTTPConnection(address.hostname, address.port, timeout=_PATIENCE)) as connection:
        headers = {name: value.replace("TOKEN", token) for name, value in headers.items()}
        connection.request(step["method"], step["path"].replace("TOKEN", token), body, headers)
        response = connection.getresponse()
        text, kind = response.read().decode(), response.headers.get_content_type()
    data = {"json": json.loads(text)} if kind == "application/json" else {}
    return {"status": response.status, "type": kind, **data}


def _shown(step, answer):
    return {"shows": {text: text in answer for text in step["shows"]}} if "shows" in step else {}
