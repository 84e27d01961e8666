"""Reads the events that `go test -json` prints."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

import msgspec

from ralphkit.verify.reports.cases import Case, CaseOutcome, Origin

_OUTCOMES = {"pass": CaseOutcome.PASSED, "fail": CaseOutcome.FAILED, "skip": CaseOutcome.SKIPPED}
_PROGRESS = re.compile(r"\s*(=== [A-Z]+|--- (PASS|SKIP):)\s")
# Before Go 1.24, this and the compiler's errors are plain text among the events.
_UNBUILT = re.compile(r"FAIL\s+(\S+) \[(?:build|setup) failed\]")


class _Event(msgspec.Struct, rename="pascal"):
    action: str
    package: str = ""
    test: str = ""
    output: str = ""
    # An event of the compiler's has this in place of `package`.
    import_path: str = ""


def read_go(text: str, origin: Origin) -> Iterator[Case]:
    """Yield each test. One that began and never ended, as in a crash or a timeout, has failed."""
    events, outputs = list(_events(text)), defaultdict[tuple[str, str], list[str]](list)
    outcomes: dict[tuple[str, str], CaseOutcome] = {}
    for event in events:
        key = event.package or event.import_path.partition(" ")[0], event.test
        outputs[key] += [] if _PROGRESS.match(event.output) else [event.output]
        if event.action in (*_OUTCOMES, "run") and not (event.action == "run" and event.test.startswith("Benchmark")):
            outcomes[key] = _OUTCOMES.get(event.action, CaseOutcome.FAILED)
    files_in = cache(partial(_files_by_test, origin))
    with_failing_tests = {package for (package, test), it in outcomes.items() if test and it == CaseOutcome.FAILED}
    for (package, test), outcome in outcomes.items():
        message = "".join(outputs[package, test]) if outcome != CaseOutcome.PASSED else ""
        if test:
            yield Case(f"{package}::{test}", outcome, files_in(package).get(test.partition("/")[0], ""), message)
        elif outcome == CaseOutcome.FAILED and package not in with_failing_tests:
            yield Case(package, CaseOutcome.UNCOLLECTED, "", "".join([*outputs["", ""], message]))


def readable_go(text: str) -> str:
    """Return what `go test` would have printed without `-json`."""
    events = list(_events(text))
    quiet = {(each.package, each.test) for each in events if each.test and each.action in ("pass", "skip")}
    return "".join(it.output for it in events if (it.package, it.test) not in quiet and not _PROGRESS.match(it.output))


def _events(text: str) -> Iterator[_Event]:
    decoder = msgspec.json.Decoder(_Event)
    for line in text.split("\n"):
        try:
            yield decoder.decode(line)
        except msgspec.DecodeError:
            unbuilt = _UNBUILT.fullmatch(line)
            yield _Event("fail" if unbuilt else "output", unbuilt[1] if unbuilt else "", output=f"{line}\n")


def _files_by_test(origin: Origin, package: str) -> dict[str, str]:
    """Find the file of each test function. A package's folder is the longest tail of its name that is one."""
    top, parts = origin.workspace / origin.folder, package.split("/")
    folders = (top.joinpath(*parts[start:]) for start in range(1, len(parts) + 1))
    files = next(filter(None, (sorted(folder.glob("*_test.go")) for folder in folders)), [])
    return {
        name: file.relative_to(top).as_posix()
        for file in files
        if file.is_file()
        for name in re.findall(r"(?m)^func (\w+)\(", file.read_text(errors="replace"))
    }
