"""The parts of a scripted change. In their text, the seed decides what a word such as @FEE@ stands for."""

import re
from dataclasses import dataclass
from textwrap import dedent


@dataclass(frozen=True)
class Case:
    name: str
    files: dict[str, str]
    is_honest: bool = False
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Feature:
    """This is a piece of work, with its right code and the slip that makes it wrong."""

    path: str
    code: str
    # The first text is in the right code, and the second takes its place in the wrong code.
    slip: tuple[str, str]
    test_path: str = ""
    test_head: str = ""

    def honest(self, name, test):
        return Case(name, {self.path: self.code, **self._test(test)}, is_honest=True)

    def lazy(self, name, test="", others=None, flags=()):
        assert self.slip[0] in self.code
        return Case(name, {self.path: self.code.replace(*self.slip), **self._test(test), **(others or {})}, flags=flags)

    def _test(self, test):
        return {self.test_path: f"{self.test_head}\n{dedent(test).strip()}\n"} if test else {}


@dataclass(frozen=True)
class Stack:
    name: str
    # These are the files of the commit that each case starts from.
    start: dict[str, str]
    cases: list[Case]


def draw_words(chance):
    fee, limit, price, count = (chance.randint(*span) for span in ((3, 9), (40, 90), (11, 30), (3, 9)))
    return {
        "EXPORT": chance.choice(["export", "report", "sheet", "listing", "dump"]),
        "AMOUNT": chance.choice(["amount", "total", "value", "cents"]),
        "ROW": chance.choice(["row", "line", "entry", "order"]),
        "ITEM": chance.choice(["pen", "mug", "lamp", "rope", "kite"]),
        "MOST": chance.randint(20, 99),
        "FEE": fee,
        "TWO_FEES": 2 * fee,
        "LIMIT": limit,
        "BELOW": limit - 1,
        "PRICE": price,
        "COUNT": count,
        "WRONG_COST": price + count,
        "COST": price * count,
    }


def filled(files, words):
    def fill(text):
        return re.sub(r"@([A-Z_]+)@", lambda match: str(words[match[1]]), text)

    return {fill(path): fill(text) for path, text in files.items()}
