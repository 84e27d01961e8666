"""Says what becomes of a reference or a range when cells are copied, inserted or deleted. None means `#REF!`."""

from sheet.addresses import COLUMNS, ROWS, is_on_grid
from sheet.tokens import Span

# Along axis 0 run the rows, and along axis 1 the columns.
LAST = (ROWS, COLUMNS)


def copied(span, down, right):
    def along(parts, distance):
        return [part if part.dollar else part._replace(number=part.number + distance) for part in parts]

    copy = Span.ordered(along(span.rows, down), along(span.columns, right))
    return copy if all(map(is_on_grid, copy.corners)) else None


def ends_after_insertion(first, last, axis, start, count):
    first, last = (number + count * (number >= start) for number in (first, last))
    return first, min(last, LAST[axis])


def ends_after_deletion(first, last, axis, start, count):
    new_first = max(first - count, start) if first >= start else first
    return new_first, max(last - count, start - 1) if last >= start else last


def with_new_ends(span, axis, new_ends):
    parts = span[axis]
    first, last = new_ends(parts[0].number, parts[-1].number)
    if first > last:
        return None
    moved = tuple(part._replace(number=number) for part, number in zip(parts, (first, last), strict=False))
    return Span(span.rows, moved) if axis else Span(moved, span.columns)
