"""Locates and replaces values in valid JSON text, so that one value can change while all other bytes stay."""

import json
import re
from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from ralphkit.system.user_files import line_end_of

_DECODER = json.JSONDecoder()
_PUNCTUATION = re.compile(r"[\ufeff\s,:]*")


@dataclass(frozen=True)
class Member:
    """Locates one member of an object or an array. In an array it has no key, and starts with its value."""

    key: str
    value: object
    start: int
    value_start: int
    end: int

    def lines_in(self, text: str) -> range:
        """Return the numbers of the member's lines in its text, counted from 0."""
        breaks = _line_breaks(text)
        return range(bisect(breaks, self.start), bisect(breaks, self.end - 1) + 1)


def members(text: str, opening: int = 0) -> list[Member]:
    """Return the members of the object or array that starts at the offset `opening`."""
    opening = _skip_punctuation(text, opening)
    found, position = [], _skip_punctuation(text, opening + 1)
    while text[position] not in "]}":
        key, after_key = _DECODER.raw_decode(text, position) if text[opening] == "{" else ("", position)
        value, end = _DECODER.raw_decode(text, value_start := _skip_punctuation(text, after_key))
        found.append(Member(key, value, position, value_start, end))
        position = _skip_punctuation(text, end)
    return found


def with_values(text: str, values: Mapping[str, object], style: "Style") -> str:
    """Return the text of an object changed to hold exactly `values`. Keys that it did not have go last."""
    old = members(text)
    last = {each.key: each.value for each in old}  # If a key is repeated, its last value counts.
    margin = _leading_space(text, old).rpartition("\n")[2]
    entries = [
        text[each.start : each.end]
        if _same(last[each.key], values[each.key])
        else text[each.start : each.value_start] + style.dump(values[each.key], margin)
        for each in old
        if each.key in values
    ]
    colon = _PUNCTUATION.findall(text[old[0].start : old[0].value_start].rpartition('"')[2])[0] if old else ": "
    entries += [style.dump(key) + colon + style.dump(values[key], margin) for key in values if key not in last]
    return with_entries(text, entries, style)


def with_entries(text: str, entries: Sequence[str], style: "Style", margin: str = "") -> str:
    """Return the text of an object or an array, indented by `margin`, with `entries` in place of its members."""
    if not (old := members(text)):
        inside = f"{style.line_end}{margin}{style.indent}" if style.indent else ""
        closing = f"{style.line_end}{margin}" if style.indent else ""
        return f"{text[0]}{inside}{f',{inside}'.join(entries)}{closing}{text[-1]}" if entries else text
    gaps = [text[before.end : after.start] for before, after in pairwise(old)]
    gaps += [gaps[-1] if gaps else f",{_leading_space(text, old)}"] * len(entries)
    body = "".join(gap + entry for gap, entry in zip(["", *gaps], entries, strict=False))
    return text[: old[0].start] + body + text[old[-1].end :] if entries else text[0] + text[-1]


@dataclass(frozen=True)
class Style:
    """Holds the indent and the line end of a JSON file, so that new values are written to match."""

    indent: str
    line_end: str

    @classmethod
    def of(cls, text: str) -> "Style":
        indent = re.search(r"^[ \t]+(?=\S)", text, re.MULTILINE)
        return cls(indent[0] if indent else "", line_end_of(text))

    def dump(self, value: object, margin: str = "") -> str:
        text = json.dumps(value, indent=self.indent or None, ensure_ascii=False)
        return text.replace("\n", self.line_end + margin).encode(errors="backslashreplace").decode()


def margin_at(text: str, position: int) -> str:
    """Return the indent of the line that holds the offset `position`."""
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line.removesuffix(line.lstrip(" \t"))


@lru_cache(maxsize=1)
def _line_breaks(text: str) -> list[int]:
    return [match.start() for match in re.finditer("\n", text)]


def _leading_space(text: str, old: Sequence[Member]) -> str:
    return text[1 : old[0].start] if old else ""


def _same(one: object, other: object) -> bool:
    """Say whether two values are equal as JSON. Python's `==` would take 0 for False."""
    return json.dumps(one) == json.dumps(other)


def _skip_punctuation(text: str, position: int) -> int:
    found = _PUNCTUATION.match(text, position)
    return found.end() if found else position
