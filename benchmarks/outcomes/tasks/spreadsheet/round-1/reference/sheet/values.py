"""Defines the kinds of value, and converts and compares them."""

import math
import operator
from dataclasses import dataclass

from sheet.numerals import numeral

BOOLEANS = {"TRUE": True, "FALSE": False}
COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "<>": operator.ne,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}


@dataclass(frozen=True)
class Error:
    code: str

    def __str__(self):
        return self.code


class Failed(Exception):
    """Carries an error out of a computation, to become its value."""

    def __init__(self, code):
        self.error = Error(code)


def checked(value):
    if isinstance(value, Error):
        raise Failed(value.code)
    return value


def finite(number):
    if not math.isfinite(number):
        raise Failed("#NUM!")
    return number + 0.0  # The sum turns an int into a float, and negative zero into zero.


def shown(value):
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.12G}"
    return "" if value is None else str(value)


def to_text(value):
    return shown(checked(value))


def to_number(value):
    number = numeral(value) if isinstance(value, str) else float(checked(value) or 0)
    if number is None:
        raise Failed("#VALUE!")
    return number


def to_whole(value):
    return int(to_number(value))


def to_boolean(value):
    truth = BOOLEANS.get(value.upper()) if isinstance(value, str) else bool(checked(value))
    if truth is None:
        raise Failed("#VALUE!")
    return truth


def compare(sign, left, right):
    def key(value, other):
        if value is None:
            value = 0.0 if other is None else type(other)()
        if isinstance(value, float):
            return 0, float(shown(value))
        return (1, value.lower()) if isinstance(value, str) else (2, value)

    return COMPARISONS[sign](key(left, right), key(right, left))


def matches(key, value):
    return key is not None and type(key) is type(value) and compare("=", key, value)
