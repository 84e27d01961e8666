"""Turns addresses into places, which are pairs of a row and a column, and back."""

import re

ROWS, COLUMNS = 9999, 702


def column_number(letters):
    if not re.fullmatch("[A-Za-z]{1,2}", letters):
        raise ValueError(f"{letters!r} is not a column")
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper())))


def column_letters(number):
    first, last = divmod(number - 1, 26)
    return (chr(64 + first) if first else "") + chr(65 + last)


def place_of(address):
    if not (match := re.fullmatch("([A-Za-z]{1,2})([1-9][0-9]{0,3})", address)):
        raise ValueError(f"{address!r} is not an address")
    return int(match[2]), column_number(match[1])


def address_of(place):
    return f"{column_letters(place[1])}{place[0]}"


def is_on_grid(place):
    return 1 <= place[0] <= ROWS and 1 <= place[1] <= COLUMNS


def places_between(first, last):
    return [(row, column) for row in range(first[0], last[0] + 1) for column in range(first[1], last[1] + 1)]


def places_in(area):
    """Return the places of an area, row by row."""
    first, colon, last = area.partition(":")
    rows, columns = zip(place_of(first), place_of(last if colon else first), strict=True)
    return places_between((min(rows), min(columns)), (max(rows), max(columns)))
