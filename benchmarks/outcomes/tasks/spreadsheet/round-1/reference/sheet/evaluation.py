"""Computes one formula from the values of the cells that it mentions."""

import math
import operator

from sheet.arguments import Cells, single
from sheet.values import COMPARISONS, Error, Failed, checked, compare, finite, to_number, to_text


def _power(base, exponent):
    if base == 0 and exponent < 0:
        raise ZeroDivisionError
    return math.pow(base, exponent)


_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": _power}


def evaluate(tree, value_at):
    value = single(_evaluate(tree, value_at))
    return 0.0 if value is None else value


def _evaluate(tree, value_at):
    match tree:
        case "value", value:
            return value
        case "group", inner:
            return single(_evaluate(inner, value_at))
        case "span", span:
            width = span.columns[-1].number - span.columns[0].number + 1
            return Cells(list(map(value_at, span.places)), width, len(span.rows) > 1)
        case "operator", sign, left, right:
            return _as_value(_operate, sign, single(_evaluate(left, value_at)), single(_evaluate(right, value_at)))
        case "call", function, arguments:
            return _as_value(function, [_evaluate(each, value_at) for each in arguments])


def _operate(sign, left, right):
    left, right = checked(left), checked(right)
    if sign in COMPARISONS:
        return compare(sign, left, right)
    return to_text(left) + to_text(right) if sign == "&" else _ARITHMETIC[sign](to_number(left), to_number(right))


def _as_value(compute, *arguments):
    try:
        result = compute(*arguments)
        return finite(result) if type(result) in (int, float) else result
    except Failed as failed:
        return failed.error
    except ZeroDivisionError:
        return Error("#DIV/0!")
    except (OverflowError, ValueError):
        return Error("#NUM!")
