"""Defines `Sheet`, which holds the cells and has the methods that change them."""

from functools import partial

from sheet.addresses import address_of, column_number, is_on_grid, place_of, places_in
from sheet.calculation import calculate
from sheet.cell import Cell
from sheet.moving import moved
from sheet.rewriting import LAST, copied, ends_after_deletion, ends_after_insertion, with_new_ends
from sheet.values import shown


class Sheet:
    def __init__(self):
        self._cells, self._values = {}, {}
        # Each entry has the cells that put the sheet back as it was.
        self._undoable, self._redoable = [], []

    def set(self, address, text):
        self._change({place_of(address): Cell.typed(text) if text else None})

    def value(self, address):
        place = place_of(address)
        if place in self._cells and place not in self._values:
            calculate(self._cells, self._values, place)
        return self._values.get(place)

    def display(self, address):
        return shown(self.value(address))

    def input(self, address):
        cell = self._cells.get(place_of(address))
        return cell.input if cell else ""

    def used(self):
        return [address_of(place) for place in sorted(self._cells)]

    def clear(self, area):
        self._change(dict.fromkeys(places_in(area)))

    def copy(self, area, target):
        self._change({new: self._copy_of(old, new) for old, new in _landings(area, target).items()})

    def fill(self, source, area):
        self._change({new: self._copy_of(place_of(source), new) for new in places_in(area)})

    def move(self, area, target):
        landings, changes = _landings(area, target), dict.fromkeys(self._cells)
        replaced = {*landings.values()} - {*landings}
        for place in self._cells.keys() - replaced:
            cell = self._cells[place].rewritten(partial(moved, landings=landings, replaced=replaced))
            changes[landings.get(place, place)] = cell
        self._change(changes)

    def undo(self):
        return self._step(self._undoable, self._redoable)

    def redo(self):
        return self._step(self._redoable, self._undoable)

    def insert_rows(self, row, count=1):
        self._shift(0, row, count, ends_after_insertion)

    def insert_columns(self, column, count=1):
        self._shift(1, column_number(column), count, ends_after_insertion)

    def delete_rows(self, row, count=1):
        self._shift(0, row, count, ends_after_deletion)

    def delete_columns(self, column, count=1):
        self._shift(1, column_number(column), count, ends_after_deletion)

    def _copy_of(self, old, new):
        cell = self._cells.get(old)
        return cell and cell.rewritten(partial(copied, down=new[0] - old[0], right=new[1] - old[1]))

    def _shift(self, axis, start, count, rule):
        is_deletion = rule is ends_after_deletion
        if min(start, count) < 1 or start + (count - 1) * is_deletion > LAST[axis]:
            raise ValueError("those rows or columns are not on the grid")
        new_ends, changes = partial(rule, axis=axis, start=start, count=count), dict.fromkeys(self._cells)
        for place, cell in self._cells.items():
            number, last = new_ends(place[axis], place[axis])
            if number <= last:
                new = (place[0], number) if axis else (number, place[1])
                changes[new] = cell.rewritten(partial(with_new_ends, axis=axis, new_ends=new_ends))
            elif not is_deletion:
                raise ValueError(f"{address_of(place)} would be pushed off the grid")
        self._change(changes)

    def _change(self, changes):
        if any(self.input(address_of(place)) != (cell.input if cell else "") for place, cell in changes.items()):
            self._undoable.append(self._put(changes))
            self._redoable.clear()

    def _step(self, source, target):
        if not source:
            return False
        target.append(self._put(source.pop()))
        return True

    def _put(self, changes):
        """Put cells into their places, where None empties one, and return those that were there."""
        before = {place: self._cells.get(place) for place in changes}
        for place, cell in changes.items():
            if cell:
                self._cells[place] = cell
            else:
                self._cells.pop(place, None)
        self._values = {}
        return before


def _landings(area, target):
    """Return the place on which each place of the area lands."""
    places, (row, column) = places_in(area), place_of(target)
    landings = {place: (place[0] + row - places[0][0], place[1] + column - places[0][1]) for place in places}
    if not is_on_grid(landings[places[-1]]):
        raise ValueError(f"{area} does not fit at {target}")
    return landings
