"""Defines the functions on text."""

from sheet.arguments import Function, each_value
from sheet.values import Failed, to_number, to_text


def _at_least(least, number):
    if number < least:
        raise Failed("#VALUE!")
    return number


def _find(part, text, start=1):
    if (place := text.find(part, _at_least(1, start) - 1)) < 0:
        raise Failed("#N/A")
    return place + 1


def _substitute(text, old, new, nth=None):
    pieces = text.split(old) if old else [text]
    if nth is None:
        return new.join(pieces)
    return text if _at_least(1, nth) >= len(pieces) else old.join(pieces[:nth]) + new + old.join(pieces[nth:])


def _join(separator, skips_empty, *arguments):
    return separator.join(text for text in map(to_text, each_value(arguments)) if text or not skips_empty)


TEXT_FUNCTIONS = {
    "LEN": Function("t", len),
    "UPPER": Function("t", str.upper),
    "LOWER": Function("t", str.lower),
    "TRIM": Function("t", lambda text: " ".join(filter(None, text.split(" ")))),
    "LEFT": Function("tw", lambda text, count=1: text[: _at_least(0, count)], optional=1),
    "RIGHT": Function("tw", lambda text, count=1: text[max(0, len(text) - _at_least(0, count)) :], optional=1),
    "MID": Function("tww", lambda text, start, count: text[_at_least(1, start) - 1 :][: _at_least(0, count)]),
    "FIND": Function("ttw", _find, optional=1),
    "SUBSTITUTE": Function("tttw", _substitute, optional=1),
    "CONCAT": Function("a", lambda *arguments: "".join(map(to_text, each_value(arguments))), repeats_the_last=True),
    "TEXTJOIN": Function("tba", _join, repeats_the_last=True),
    "VALUE": Function("t", to_number),
}
