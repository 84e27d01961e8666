"""Says what becomes of a reference or a range when cells are moved. None means `#REF!`."""

from sheet.tokens import Span


def moved(span, landings, replaced):
    if not all(corner in landings for corner in span.corners):
        return None if len(span.corners) == 1 and span.corners[0] in replaced else span
    places = [landings[corner] for corner in span.corners]

    def along(axis):
        return tuple(part._replace(number=place[axis]) for part, place in zip(span[axis], places, strict=True))

    return Span(along(0), along(1))
