"""Defines what a function is given for a reference or a range, and how it takes its arguments."""

from collections.abc import Callable
from dataclasses import dataclass

from sheet.values import Error, Failed, checked, to_boolean, to_number, to_text, to_whole


@dataclass(frozen=True)
class Cells:
    """Holds the values of a reference or a range, row by row."""

    values: list
    width: int
    is_range: bool

    @property
    def height(self):
        return len(self.values) // self.width


def single(argument):
    if not isinstance(argument, Cells):
        return argument
    return Error("#VALUE!") if argument.is_range else argument.values[0]


def each_value(arguments):
    for argument in arguments:
        yield from argument.values if isinstance(argument, Cells) else [argument]


def collect(arguments, kinds, convert):
    """Convert the plain arguments, and those values of cells that are errors or of one of these kinds."""
    return [
        convert(value)
        for argument in arguments
        for value in each_value([argument])
        if not isinstance(argument, Cells) or isinstance(value, (*kinds, Error))
    ]


def _cells(argument):
    if not isinstance(checked(argument), Cells):
        raise Failed("#VALUE!")
    return argument


_CONVERSIONS = {"n": to_number, "w": to_whole, "t": to_text, "b": to_boolean, "k": checked, "v": lambda value: value}


@dataclass(frozen=True)
class Function:
    # It has a letter for each argument: one of `_CONVERSIONS`, `r` for a range, or `a` for one that stays as it is.
    kinds: str
    compute: Callable
    optional: int = 0
    repeats_the_last: bool = False

    def takes(self, count):
        return len(self.kinds) - self.optional <= count and (self.repeats_the_last or count <= len(self.kinds))

    def __call__(self, arguments):
        kinds = self.kinds.ljust(len(arguments), self.kinds[-1])
        return self.compute(*map(_convert, kinds, arguments))


def _convert(kind, argument):
    if kind == "a":
        return argument
    return _cells(argument) if kind == "r" else _CONVERSIONS[kind](single(argument))
