"""The real dashboard, and the system's Chromium."""

import http.client
import json
import re
import shutil
from contextlib import contextmanager
from html import unescape
from urllib.parse import urlsplit

import pytest

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
IN_A_BROWSER = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")]
PHONE = {"width": 360, "height": 700}


class Dashboard:
    def __init__(self, checkout):
        self.process = checkout.start("serve")
        self.url = self.process.stdout.readline().split()[-1]
        self.port, self.token = urlsplit(self.url).port, self.url.partition("token=")[2]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        assert "Traceback" not in self.process.communicate()[1]

    def ask(self, path, body=None, status=200, **headers):
        """With a body it is a POST. A header that is None is left out."""
        headers = {name: value for name, value in {"Authorization": f"Bearer {self.token}", **headers}.items() if value}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        data = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, data, headers)
        response = connection.getresponse()
        text = response.read().decode()
        assert response.status == status, text
        return json.loads(text) if "json" in response.headers["content-type"] else text


def pages_of(repo):
    """The text of each page of the report, by its name."""
    _, *parts = re.split(r'<div class="page" id="([^"]+)">', repo.run("report", "-o", "-").out)
    texts = (" ".join(unescape(re.sub(r"<[^>]+>", "", html)).split()) for html in parts[1::2])
    return dict(zip(parts[::2], texts, strict=True))


@contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright  # The quick suite starts no browser.

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)


def press(page, name, then=None, **typed):
    """Press a button. If it opens a dialog, fill in fields, and press `then` there, which has to close it."""
    page.get_by_role("button", name=name, exact=True).click()
    for field, text in typed.items():
        page.fill(f"dialog[open] :is(input, textarea)[name={field}]", text)
    if then:
        page.locator("dialog[open]").get_by_role("button", name=then).click()
        page.locator("dialog[open]").wait_for(state="detached")
