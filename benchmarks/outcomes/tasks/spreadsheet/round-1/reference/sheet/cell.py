"""Turns what is typed into a cell."""

from dataclasses import dataclass

from sheet.numerals import numeral
from sheet.parser import parse
from sheet.tokens import Token, tokenize
from sheet.values import BOOLEANS

_GONE = Token("error", "#REF!")


@dataclass(frozen=True)
class Cell:
    input: str
    # A formula has its tokens and their tree. Any other cell has no tokens, and a tree that is just its value.
    tree: tuple
    tokens: tuple = ()

    @classmethod
    def typed(cls, text):
        if text.startswith("="):
            return cls._formula(tokenize(text[1:]))
        if text.startswith("'"):
            return cls(text, ("value", text[1:]))
        number = numeral(text)
        return cls(text, ("value", BOOLEANS.get(text.strip(" ").upper(), text) if number is None else number))

    @classmethod
    def _formula(cls, tokens):
        return cls("=" + "".join(token.text for token in tokens), parse(tokens), tokens)

    @property
    def mentions(self):
        return [place for token in self.tokens if token.kind == "span" for place in token.places]

    def rewritten(self, change):
        """Return the cell with each reference and range put through `change`, which returns None for `#REF!`."""
        tokens = tuple((change(token) or _GONE) if token.kind == "span" else token for token in self.tokens)
        return self._formula(tokens) if tokens != self.tokens else self
