"""Holds what the cases of the DB-API hand to the project or do with it, where one line of Python cannot say it."""


class Product:
    def __init__(self):
        self.product = 1

    def step(self, factor):
        self.product *= factor

    def inverse(self, factor):
        self.product //= factor

    def value(self):
        return self.product

    finalize = value


class Point:
    def __init__(self, x, y):
        self.x, self.y = x, y


def within(manager, *actions):
    with manager:
        for action in actions:
            action()
