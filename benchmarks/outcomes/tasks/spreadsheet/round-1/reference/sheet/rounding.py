"""Rounds numbers as decimals."""

from decimal import ROUND_HALF_UP, Context, Decimal

# No float has a digit this far from the point.
_FARTHEST = 400


def rounded(number, digits=0):
    unit = Decimal(1).scaleb(-max(-_FARTHEST, min(digits, _FARTHEST)))
    return float(Decimal(repr(number)).quantize(unit, ROUND_HALF_UP, Context(prec=2 * _FARTHEST)))
