"""Reads numbers from text."""

import math
import re

UNSIGNED = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"


def numeral(text):
    """Return the number that the text spells, or None."""
    match = re.fullmatch(rf" *([+-]?{UNSIGNED})(%?) *", text)
    if not match or math.isinf(number := float(match[1])):
        return None
    return (number / 100 if match[2] else number) + 0.0
