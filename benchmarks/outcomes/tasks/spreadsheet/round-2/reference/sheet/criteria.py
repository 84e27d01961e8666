"""Defines the functions that choose cells by a criterion."""

import re

from sheet.numerals import numeral
from sheet.values import BOOLEANS, COMPARISONS, Failed, checked, compare, matches


def count_if(cells, criterion):
    return sum(_meets(value, criterion) for value in cells.values)


def sum_if(cells, criterion, addends=None):
    addends = addends or cells
    if (addends.height, addends.width) != (cells.height, cells.width):
        raise Failed("#VALUE!")
    pairs = zip(cells.values, addends.values, strict=True)
    chosen = [checked(addend) for value, addend in pairs if _meets(value, criterion)]
    return sum(value for value in chosen if isinstance(value, float))


def _meets(value, criterion):
    if not isinstance(criterion, str | None):
        return matches(criterion, value)
    sign = next((sign for sign in COMPARISONS if (criterion or "").startswith(sign)), "")
    text = (criterion or "").removeprefix(sign)
    operand = BOOLEANS.get(text.upper(), text) if numeral(text) is None else numeral(text)
    if sign in ("", "=", "<>"):
        return _equals(operand, value) != (sign == "<>")
    return type(value) is type(operand) and compare(sign, value, operand)


def _equals(operand, value):
    if isinstance(operand, str) and isinstance(value, str):
        pieces = re.findall(r"(?s)~[*?~]|.", operand.lower())
        pattern = "".join({"*": ".*", "?": "."}.get(piece) or re.escape(piece[-1]) for piece in pieces)
        return bool(re.fullmatch(pattern, value.lower(), re.DOTALL))
    return matches(operand, value) or (operand == "" and value is None)
