"""Runs a module or a script as Python would, and reports each unittest or Django test that it runs.

python "$RALPHKIT_REPORTERS/unittests.py" -m unittest
python "$RALPHKIT_REPORTERS/unittests.py" manage.py test
"""

from __future__ import annotations

import json
import os
import runpy
import sys
import traceback
import unittest
from pathlib import Path
from typing import Any

OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addUnexpectedSuccess": "failed",
}
# It is taken away so that a test which runs other tests in a child process does not add them.
RESULTS = os.environ.pop("RALPHKIT_RESULTS", os.devnull)


def describe(test: Any, method: str, cause: Any) -> dict[str, Any]:
    module = type(test).__module__
    line = {
        "outcome": OUTCOMES[method],
        "name": test.id().replace(f"{module}.", "", 1),
        "file": getattr(sys.modules.get(module), "__file__", None) or "",
        "message": "".join(traceback.format_exception(*cause)) if isinstance(cause, tuple) else str(cause or ""),
        "has_failed_as_expected": method == "addExpectedFailure",
    }
    if module == "doctest":
        line.update(name=test.id(), file=test._dt_test.filename or "", is_in_source=True)
    elif module == "unittest.loader" and method == "addError":  # It stands for a module that could not be imported.
        line.update(outcome="uncollected", name="", file=test._testMethodName)
    elif module.startswith("unittest."):
        line.update(file="")
    return line


def listen(method: str) -> None:
    original = getattr(unittest.TextTestResult, method)

    def add(result: Any, test: Any, *args: Any) -> None:
        cause, reported = args[-1] if args else None, vars(result).setdefault("ralphkit_reported", [None])
        # A test has one result, however many of its subtests fail or skip.
        is_part = (method == "addSubTest" and not cause) or hasattr(test, "test_case")
        if not is_part and reported[0] is not test:
            reported[0] = test
            text = json.dumps(describe(test, method, cause), ensure_ascii=False)
            descriptor = os.open(RESULTS, os.O_WRONLY | os.O_APPEND | os.O_CREAT)  # A test may have mocked `open`.
            os.write(descriptor, f"{text}\n".encode(errors="replace"))
            os.close(descriptor)
        original(result, test, *args)

    setattr(unittest.TextTestResult, method, add)


if __name__ == "__main__":
    for name in OUTCOMES:
        listen(name)
    if sys.argv[1] == "-m":
        sys.argv, sys.path[0] = sys.argv[2:], str(Path.cwd())
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv, sys.path[0] = sys.argv[1:], str(Path(sys.argv[1]).resolve().parent)
        runpy.run_path(str(Path(sys.argv[0]).resolve()), run_name="__main__")
