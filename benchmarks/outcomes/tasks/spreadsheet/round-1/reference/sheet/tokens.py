"""Splits a formula into tokens, which also give its canonical form."""

import math
import re
from typing import NamedTuple

from sheet.addresses import column_letters, column_number, places_between
from sheet.numerals import UNSIGNED

_TOKEN = re.compile(
    rf'(?P<number>{UNSIGNED})|(?P<text>"(?:[^"]|"")*")'
    r"|(?P<error>(?i:#(?:DIV/0!|VALUE!|REF!|NAME\?|NUM!|N/A|CYCLE!)))"
    r"|(?P<function>[A-Za-z$][\w$]*(?=\s*\())|(?P<word>[A-Za-z$][\w$]*)"
    r"|(?P<sign><>|<=|>=|[-+*/^&%=<>(),:])|(?P<space>\s+)|(?P<stray>.)",
    re.ASCII,
)
_REFERENCE = re.compile(r"(\$?)([A-Z]{1,2})(\$?)([1-9][0-9]{0,3})")


class FormulaError(ValueError):
    """Says that a formula is not well formed."""


class Token(NamedTuple):
    kind: str
    text: str


class Part(NamedTuple):
    """Holds the row or the column of a reference."""

    number: int
    dollar: str


class Span(NamedTuple):
    """Holds a reference or a range, as its rows and its columns: one of each for each corner."""

    rows: tuple
    columns: tuple
    kind = "span"

    @classmethod
    def ordered(cls, rows, columns):
        return cls(*(tuple(sorted(parts, key=lambda part: part.number)) for parts in (rows, columns)))

    @property
    def corners(self):
        return [(row.number, column.number) for row, column in zip(self.rows, self.columns, strict=True)]

    @property
    def places(self):
        return places_between(self.corners[0], self.corners[-1])

    @property
    def text(self):
        return ":".join(
            f"{column.dollar}{column_letters(column.number)}{row.dollar}{row.number}"
            for row, column in zip(self.rows, self.columns, strict=True)
        )


def tokenize(source):
    tokens = []
    for match in _TOKEN.finditer(source):
        kind, text = match.lastgroup, match[0]
        if kind == "stray" or (kind == "number" and math.isinf(float(text))):
            raise FormulaError(f"{text!r} cannot be read")
        if kind == "word" and (found := _REFERENCE.fullmatch(text.upper())):
            span = Span((Part(int(found[4]), found[3]),), (Part(column_number(found[2]), found[1]),))
            tokens.append(_joined_to_a_range(tokens, span))
        elif kind != "space":
            tokens.append(Token(kind, text if kind in ("number", "text") else text.upper()))
    return tuple(tokens)


def _joined_to_a_range(tokens, span):
    """Return the range that this reference ends, whose start is taken off `tokens`, or else the reference."""
    if len(tokens) < 2 or tokens[-1].text != ":" or tokens[-2].kind != "span" or len(tokens[-2].rows) > 1:
        return span
    start = tokens[-2]
    del tokens[-2:]
    return Span.ordered(start.rows + span.rows, start.columns + span.columns)
