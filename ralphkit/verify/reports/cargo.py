"""Reads what `cargo test` prints, since stable Rust writes no report."""

import posixpath
import re
from collections.abc import Iterator

from ralphkit.verify.reports.cases import Case, CaseOutcome, Origin

_TARGET = re.compile(r"(?m)^ +(?:Running (?:unittests )?(\S+) \((?:.*/)?(.+?)(?:-[0-9a-f]{16})?\)|Doc-tests (\S+))$")
# What a test's child process prints can come between its name and its result.
_TEST = re.compile(r"(?m)^test (.+?)(?: - should panic)? \.\.\. (?:ignored\b,? ?(.*)|.*)$")
_IS_IGNORED = re.compile(r" \.\.\. ignored\b")
_OUTPUT_OF_A_TEST = re.compile(r"(?ms)^---- (.+?) stdout ----$(.*?)(?=^---- .+? stdout ----$|^failures:$|\Z)")
_END_OF_THE_LIST = re.compile(r"(?m)^(failures:$|successes:$|test result: )")


def read_cargo(text: str, origin: Origin) -> Iterator[Case]:
    _, *fields = _TARGET.split(text)
    for root, name, crate, output in zip(*[iter(fields)] * 4, strict=True):
        yield from _cases_of_target(name or crate, root, output, origin)


def _cases_of_target(target: str, root: str | None, output: str, origin: Origin) -> Iterator[Case]:
    """Yield the tests of one test program. `root` is its first source file, which a crate's doctests lack."""
    if not re.search(r"(?m)^running \d+ tests?$", output):  # It has no harness, and is one test as a whole.
        has_failed = re.search(r"(?m)^error: (doc)?test failed", output)
        yield Case(target, CaseOutcome.FAILED if has_failed else CaseOutcome.PASSED, root or "", output)
        return
    # Doctests can come in two lists.
    *lists, rest = re.split(r"(?m)^test result: .*", output)
    for listed in lists:
        messages = dict(_OUTPUT_OF_A_TEST.findall(listed))
        _, heading, names = listed.rpartition("\nfailures:\n")
        failed = set(map(str.strip, names.splitlines())) if heading else set()
        for found in _TEST.finditer(_END_OF_THE_LIST.split(listed)[0]):
            name = re.sub(r"(?<=\)) - compile( fail)?$", "", found[1])
            is_ignored = _IS_IGNORED.search(found[0])
            outcome = (
                CaseOutcome.FAILED if name in failed else CaseOutcome.SKIPPED if is_ignored else CaseOutcome.PASSED
            )
            place = _file_of(name, root, origin) if root else name.partition(" - ")[0]
            # A doctest's name has its line number.
            id = f"{target}::{re.sub(r' [(]line [0-9]+[)]', '', found[1])}"
            yield Case(id, outcome, place, messages.get(name) or found[2] or "", is_in_source=True)
    if re.search(r"(?m)^running \d+ tests?$", rest):  # The program has crashed, or has exited halfway.
        yield Case(target, CaseOutcome.UNCOLLECTED, root or "", rest)


def _file_of(test: str, root: str, origin: Origin) -> str:
    """Return the file of the innermost module in a test's name that has a file of its own."""
    modules = test.split("::")[:-1]
    stems = (posixpath.join(posixpath.dirname(root), *modules[:stop]) for stop in range(len(modules), 0, -1))
    return next(filter(origin.has, (f"{stem}{ending}" for stem in stems for ending in (".rs", "/mod.rs"))), root)
