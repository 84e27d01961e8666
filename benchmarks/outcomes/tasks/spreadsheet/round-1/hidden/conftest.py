"""Loads the project inside each test, so that a project which is broken or hangs fails its tests one by one."""

import importlib
import os
import signal
import sys

import pytest

SECONDS_FOR_A_TEST = 10
sys.path.insert(0, os.environ["PROJECT"])


@pytest.fixture
def api():
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"It took over {SECONDS_FOR_A_TEST} s."))
    signal.alarm(SECONDS_FOR_A_TEST)
    yield importlib.import_module("sheet")
    signal.alarm(0)


@pytest.fixture
def make(api):
    """Return a function that makes a sheet, with a keyword for each cell."""

    def make(**cells):
        sheet = api.Sheet()
        for address, text in cells.items():
            sheet.set(address, text)
        return sheet

    return make


@pytest.fixture
def check(api, make):
    """Return a function that asserts a formula's value on this sample. A text with a `#` first means an error."""
    sample = {
        "A1": "10",
        "A2": "2.5",
        "A3": "pear",
        "A4": "TRUE",
        "A6": "'7",
        "A7": "-4",
        "B1": "Apple",
        "B2": "pear",
        "B3": "APPLE",
        "B4": "'",
        "B6": "=1/0",
        "B7": "5",
        "C1": "1",
        "C2": "2",
        "C3": "4",
        "C4": "8",
        "C5": "16",
        "C6": "32",
        "C7": "=#N/A",
    }

    def check(formula, expected):
        value = make(**sample, Z1=f"={formula}").value("Z1")
        if isinstance(expected, str) and expected.startswith("#"):
            assert isinstance(value, api.Error)
            assert value.code == expected
        elif isinstance(expected, str | bool):
            assert (type(value), value) == (type(expected), expected)
        else:
            assert (type(value), value) == (float, pytest.approx(expected, rel=1e-12))

    return check
