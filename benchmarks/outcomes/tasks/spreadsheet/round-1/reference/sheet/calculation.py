"""Computes cells in the order of their mentions, and finds cycles with Tarjan's algorithm, without recursion."""

from sheet.evaluation import evaluate
from sheet.values import Error


def calculate(cells, values, start):
    """Put the value of the cell at `start` into `values`, with those of all the cells that it leads to."""
    order, lowest, unfinished, path = {}, {}, [], []

    def enter(place):
        order[place] = lowest[place] = len(order)
        path.append((place, iter(cells[place].mentions), len(unfinished)))
        unfinished.append(place)

    enter(start)
    while path:
        place, mentions, depth = path[-1]
        other = next((each for each in mentions if each in cells and each not in values), None)
        if other in order:
            lowest[place] = min(lowest[place], order[other])
        elif other:
            enter(other)
        elif lowest[path.pop()[0]] < order[place]:
            parent = path[-1][0]
            lowest[parent] = min(lowest[parent], lowest[place])
        else:
            component, unfinished[depth:] = unfinished[depth:], []
            if len(component) > 1 or place in cells[place].mentions:
                values.update(dict.fromkeys(component, Error("#CYCLE!")))
            else:
                values[place] = evaluate(cells[place].tree, values.get)
