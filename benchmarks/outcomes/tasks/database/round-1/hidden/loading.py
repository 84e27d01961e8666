"""Loads the project inside each test and under its limits, so that a broken project fails every test."""

import importlib
import os
import resource
import signal
import sys
from contextlib import suppress

import pytest

SECONDS_FOR_A_TEST, MOST_BYTES = 30, 2 << 30
sys.path.insert(0, os.environ["PROJECT"])
# A recursive query that does not stop would fill the machine. macOS refuses this limit.
with suppress(ValueError, OSError):
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))


@pytest.fixture
def api():
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"It took over {SECONDS_FOR_A_TEST} s."))
    signal.alarm(SECONDS_FOR_A_TEST)
    project = importlib.import_module("minisql")
    project.Database().execute("SELECT 1")
    yield project
    signal.alarm(0)
