"""Reads what a builder says of its change, and makes that safe to put into a commit message."""

import re
import textwrap
from collections.abc import Iterator
from itertools import islice

import msgspec

from ralphkit.text import one_line, printable

_MOST_CHARACTERS, _MOST_ASSUMPTIONS, _LONGEST_ASSUMPTION = 2_000, 10, 400
_MOST_SECTIONS, _MOST_NAMES = 500, 100
_WIDTH = 70
_BULLET = r"\s*(?:[-*+]|\d+[.)])\s+"
_ASSUMED = re.compile(rf"(?i)(?:{_BULLET}|[#\s]*)[*_]*(?:I )?assum(?:ed|ptions?)[*_]*\s*(?::|$)[*_]*\s*(.*)")
_SERVES = re.compile(r"(?im)^[^\w\n]*Serves\b[*_:]* +([^:\n]*\.md\b[^:\n]*)(?::(.*))?$\n?")
_NOTHING = re.compile(r"(?i)\W*(none|nothing|n/a)?\W*")
# Git, or a tool that reads commits, would take a line that starts so for a trailer, a comment or a patch.
_HAS_A_MEANING = re.compile(r"\s*((Ralph )?[\w-]+|BREAKING CHANGE)\s*:|\s*(#|---|diff -)")
# These have their meaning anywhere in a line: to ralphkit, to CI, and to a forge that closes issues.
_DISARMED = (
    (r"Ralph-(?=\w)", "Ralph "),
    (r"This reverts commit", "This reverts the commit"),
    (r"(?i)\[((?:skip|no) (?:ci|actions)|(?:ci|actions) skip)\]", r"(\1)"),
    (r"(?i)\b((?:clos|resolv|fix)\w*:?) (?=(?:[\w./-]*#|GH-|https?://\S+/issues/)\d)", r"\1 issue "),
)


class Account(msgspec.Struct, frozen=True):
    """Holds a builder's summary of its change, what it had to assume, and which sections of the specs it serves."""

    summary: str = ""
    assumptions: tuple[str, ...] = ()
    # By the ref of a section, as the builder has typed it, these are the files and tests that are there for it.
    serves: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)

    @classmethod
    def of(cls, message: str) -> "Account":
        text = re.sub(r"(?m)^\W*<promise>.*</promise>\W*$", "", printable(message))
        serves, text = dict(islice(_served_in(text), _MOST_SECTIONS)), _SERVES.sub("", text).strip()
        found = (one_line(each, _LONGEST_ASSUMPTION) for each in _assumptions_in(text) if not _NOTHING.fullmatch(each))
        # A command that is the agent may print all of its work first, and its summary last.
        summary = text if len(text) <= _MOST_CHARACTERS else f"…{text[-_MOST_CHARACTERS:]}"
        return cls(summary, tuple(dict.fromkeys(found))[:_MOST_ASSUMPTIONS], serves)

    def followed_by(self, later: "Account") -> "Account":
        """Return the account of a change that a later session has gone on with."""
        assumptions = tuple(dict.fromkeys((*self.assumptions, *later.assumptions)))[-_MOST_ASSUMPTIONS:]
        return Account(later.summary or self.summary, assumptions, self.serves | later.serves)

    @property
    def commit_body(self) -> str:
        """Return the summary with short lines, none of which means anything to git or to a tool that reads commits."""
        text = disarmed(re.sub(r"[^\S\n]+", " ", self.summary))
        wrapped = (textwrap.wrap(paragraph, _WIDTH, break_on_hyphens=False) for paragraph in text.splitlines())
        lines = (line for paragraph in wrapped for line in paragraph or [""])
        quoted = (f"> {line}" if _HAS_A_MEANING.match(line) else line for line in lines)
        return re.sub(r"\n{3,}", "\n\n", "\n".join(quoted))


def disarmed(text: str) -> str:
    """Return the text with those words changed that, in a commit, would skip CI, close an issue or mark a revert."""
    for pattern, replacement in _DISARMED:
        text = re.sub(pattern, replacement, text)
    return text


def _served_in(text: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield the ref and the names from each line such as `Serves specs/a.md#b: src/b.py, tests/test_b.py`."""

    def listed(words: str) -> tuple[str, ...]:
        return tuple(filter(None, (one_line(it, 300).rstrip(".").strip("`*") for it in words.split(","))))

    for refs, names in _SERVES.findall(text):
        yield from ((ref, listed(names)[:_MOST_NAMES]) for ref in listed(refs))


def _assumptions_in(text: str) -> Iterator[str]:
    """Yield what follows each `Assumed:`, on its line or in the list below it."""
    is_in_the_list = False
    for line in filter(str.strip, text.splitlines()):
        if found := _ASSUMED.fullmatch(line):
            is_in_the_list = not found[1]
            yield found[1]
        elif is_in_the_list := is_in_the_list and bool(re.match(_BULLET, line)):
            yield re.sub(_BULLET, "", line, count=1)
