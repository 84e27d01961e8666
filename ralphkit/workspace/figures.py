"""Compares the figures in two outputs of one command, such as a coverage of 41.0% and one of 89.5%."""

import re

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
# Times, line numbers, addresses and temporary names differ from run to run, and say nothing about the code.
_NOISE = re.compile(
    r"0x[0-9a-f]+|tmp\w+|pytest-\d+|line \d+|\d*(:\d+)+(\.\d+)?(?![\d.]*%)"
    r"|[\d.]+ ?([mnuµ]?s|sec\w*|min\w*|\w+/s)\b|\b(duration|time|took|elapsed|memory)\w*\W+[\d.]+",
    re.IGNORECASE,
)
_MORE_IS_BETTER = re.compile(r"(?i:\b(cover|score|rated|pass|accura))|^TOTAL\b")
_NAMES_A_LIMIT = re.compile(r"threshold|limit|budget|exceed|required|\b(max|min)|[<>]", re.IGNORECASE)


def has_improved(before: str, now: str) -> bool:
    """Say whether a figure has improved between two outputs that have the same words.

    A figure improves by nearing a limit that its line names. Without one, any change counts unless the words tell.
    """
    lines = (_NOISE.sub("", text).splitlines() for text in (before, now))
    return any(_line_has_improved(old, new) for old, new in zip(*lines, strict=False) if old != new)


def _line_has_improved(before: str, now: str) -> bool:
    pairs = list(zip(*(map(float, _NUMBER.findall(line)) for line in (before, now)), strict=False))
    limits, moved = [old for old, new in pairs if old == new], [(old, new) for old, new in pairs if old != new]
    if _MORE_IS_BETTER.search(now) and not (limits and _NAMES_A_LIMIT.search(now)):
        return any(new > old for old, new in moved)
    return any(not limits or abs(new - limits[-1]) < abs(old - limits[-1]) for old, new in moved)
