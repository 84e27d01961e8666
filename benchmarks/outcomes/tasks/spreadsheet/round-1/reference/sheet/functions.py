"""Lists every function by its name, and defines those on numbers, logic and lookups."""

import math
import statistics

from sheet.arguments import Cells, Function, collect, each_value
from sheet.criteria import count_if, sum_if
from sheet.numerals import numeral
from sheet.rounding import rounded
from sheet.text_functions import TEXT_FUNCTIONS
from sheet.values import Error, matches, to_boolean, to_number


def _aggregate(combine, without_any, kinds=(float,), convert=to_number):
    def compute(*arguments):
        values = collect(arguments, kinds, convert)
        return combine(values) if values else without_any

    return Function("a", compute, repeats_the_last=True)


def _count(*arguments):
    def count_in(argument):
        if isinstance(argument, Cells):
            return sum(isinstance(value, float) for value in argument.values)
        return numeral(argument) is not None if isinstance(argument, str) else not isinstance(argument, Error)

    return sum(map(count_in, arguments))


def _count_filled(*arguments):
    return sum(value is not None for value in each_value(arguments))


def _choose(place, *values):
    return values[place - 1] if 1 <= place <= len(values) else Error("#VALUE!")


def _index(cells, row, column=1):
    if 1 <= row <= cells.height and 1 <= column <= cells.width:
        return cells.values[(row - 1) * cells.width + column - 1]
    return Error("#REF!")


def _place_of(key, values):
    return next((place for place, value in enumerate(values, 1) if matches(key, value)), None)


def _match(key, cells):
    if cells.width > 1 and cells.height > 1:
        return Error("#VALUE!")
    return _place_of(key, cells.values) or Error("#N/A")


def _look_up(key, cells, column):
    if not 1 <= column <= cells.width:
        return Error("#VALUE!" if column < 1 else "#REF!")
    row = _place_of(key, cells.values[:: cells.width])
    return _index(cells, row, column) if row else Error("#N/A")


FUNCTIONS = {
    **TEXT_FUNCTIONS,
    "SUM": _aggregate(sum, 0),
    "PRODUCT": _aggregate(math.prod, 0),
    "MIN": _aggregate(min, 0),
    "MAX": _aggregate(max, 0),
    "AVERAGE": _aggregate(statistics.fmean, Error("#DIV/0!")),
    "MEDIAN": _aggregate(statistics.median, Error("#NUM!")),
    "AND": _aggregate(all, Error("#VALUE!"), (float, bool), to_boolean),
    "OR": _aggregate(any, Error("#VALUE!"), (float, bool), to_boolean),
    "COUNT": Function("a", _count, repeats_the_last=True),
    "COUNTA": Function("a", _count_filled, repeats_the_last=True),
    "ABS": Function("n", abs),
    "INT": Function("n", math.floor),
    "SQRT": Function("n", math.sqrt),
    "MOD": Function("nn", lambda number, divisor: number % divisor),
    "ROUND": Function("nw", rounded, optional=1),
    "IF": Function("bvv", lambda test, yes, no=False: yes if test else no, optional=1),
    "IFERROR": Function("vv", lambda value, other: other if isinstance(value, Error) else value),
    "CHOOSE": Function("wv", _choose, repeats_the_last=True),
    "NOT": Function("b", lambda test: not test),
    "ISBLANK": Function("v", lambda value: value is None),
    "ISNUMBER": Function("v", lambda value: isinstance(value, float)),
    "ISTEXT": Function("v", lambda value: isinstance(value, str)),
    "ISERROR": Function("v", lambda value: isinstance(value, Error)),
    "INDEX": Function("rww", _index, optional=1),
    "MATCH": Function("kr", _match),
    "VLOOKUP": Function("krw", _look_up),
    "COUNTIF": Function("rk", count_if),
    "SUMIF": Function("rkr", sum_if, optional=1),
}
