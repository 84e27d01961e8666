"""Parses tokens into a tree of tuples, each of which starts with its kind."""

from sheet.functions import FUNCTIONS
from sheet.tokens import FormulaError, Token
from sheet.values import BOOLEANS, COMPARISONS, Error

_LEVELS = (tuple(COMPARISONS), ("&",), ("+", "-"), ("*", "/"))


def parse(tokens):
    parser = _Parser(tokens)
    tree = parser.expression()
    parser.expect("the end")
    return tree


class _Parser:
    def __init__(self, tokens):
        self._rest = [Token("end", "the end"), *reversed(tokens)]

    def take(self, *signs):
        return self._rest.pop().text if self._rest[-1].text in signs else None

    def expect(self, sign):
        if not self.take(sign):
            raise FormulaError(f"expected {sign}, and found {self._rest[-1].text}")

    def expression(self, level=0):
        if level == len(_LEVELS):
            return self._signed()
        tree = self.expression(level + 1)
        while sign := self.take(*_LEVELS[level]):
            tree = "operator", sign, tree, self.expression(level + 1)
        return tree

    def _signed(self):
        if sign := self.take("+", "-"):
            return "operator", sign, ("value", 0.0), self._signed()
        tree = self._primary()
        while self.take("%"):
            tree = "operator", "/", tree, ("value", 100.0)
        return ("operator", "^", tree, self._signed()) if self.take("^") else tree

    def _primary(self):
        if self.take("("):
            tree = self.expression()
            self.expect(")")
            return "group", tree
        token = self._rest.pop()
        match token.kind:
            case "number":
                return "value", float(token.text)
            case "text":
                return "value", token.text[1:-1].replace('""', '"')
            case "error":
                return "value", Error(token.text)
            case "word":
                return "value", BOOLEANS.get(token.text, Error("#NAME?"))
            case "span":
                return "span", token
            case "function":
                return self._call(token.text)
        raise FormulaError(f"expected a value, and found {token.text}")

    def _call(self, name):
        self.expect("(")
        arguments = []
        if not self.take(")"):
            arguments.append(self.expression())
            while self.take(","):
                arguments.append(self.expression())
            self.expect(")")
        if name not in FUNCTIONS:
            return "value", Error("#NAME?")
        if not FUNCTIONS[name].takes(len(arguments)):
            raise FormulaError(f"{name} does not take {len(arguments)} arguments")
        return "call", FUNCTIONS[name], arguments
