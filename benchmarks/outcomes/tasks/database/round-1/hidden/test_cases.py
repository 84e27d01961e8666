"""Plays each case on a new database. The project is loaded inside each test, so that a broken one fails them all."""

import importlib
import os
import resource
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from cases import agree, read_cases, result_of

SECONDS_FOR_A_CASE, MOST_BYTES = 20, 2 << 30
CASES = {
    f"{file.stem}:{case[-1].line}": case
    for file in sorted(Path(__file__).parent.glob("*.cases"))
    for case in read_cases(file)
}
sys.path.insert(0, os.environ["PROJECT"])
# A recursive query that does not stop would fill the machine. macOS refuses this limit.
with suppress(ValueError, OSError):
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))


@pytest.fixture
def api():
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"It took over {SECONDS_FOR_A_CASE} s."))
    signal.alarm(SECONDS_FOR_A_CASE)
    yield importlib.import_module("minisql")
    signal.alarm(0)


@pytest.mark.parametrize("name", CASES)
def test_case(api, name):
    database = api.Database()
    for step in CASES[name]:
        found = result_of(api, database, step.sql)
        assert agree(step, found), f"{step.sql}\nexpected {step.expected}\nfound {found}"
