"""Defines the types of value in ralphkit.yaml that have their own syntax. Each error says how to write one."""

import re
from typing import Annotated

import msgspec

from ralphkit.project.patterns import matches

NonEmptyText = Annotated[str, msgspec.Meta(min_length=1)]


class Keys(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Is a table of keys, in which a key of any other name is an error."""


class Duration(float):
    """Holds a number of seconds, which is written with units, as in `1h30m`."""

    _PART = r"(\d+(?:\.\d+)?) *([smhd]) *"
    FORM = f"(?:{_PART})+"

    def __new__(cls, text: str) -> "Duration":
        if not re.fullmatch(cls.FORM, str(text)) or not re.search("[1-9]", text):
            raise ValueError(f"`{text}` is not a time above 0 with its unit. Write it like 90s, 30m or 1h30m")
        units = {"s": 1, "m": 60, "h": 3600, "d": 86400}
        return super().__new__(cls, sum(float(n) * units[unit] for n, unit in re.findall(cls._PART, text)))

    def __reduce__(self) -> tuple[type["Duration"], tuple[str]]:
        return Duration, (f"{self:f}s",)


class Pattern(str):
    """Holds a pattern of paths, as in .gitignore."""

    FORM = r"(?!.*, ).*"

    def __new__(cls, text: str) -> "Pattern":
        if not re.fullmatch(cls.FORM, str(text), re.DOTALL):
            raise ValueError(f"`{text}` would be one pattern. Put a list between brackets: [{text}]")
        try:
            matches([text], [])
        except (AttributeError, TypeError, ValueError, re.error):
            raise ValueError(f"`{text}` is not a pattern. Write it as in .gitignore, like vendor/**") from None
        return super().__new__(cls, text)


class Audit(str):
    """Says when audits run: `end`, `never`, or after a number of items."""

    FORM = r"end|never|(?:every )?([1-9]\d{0,8})(?: items?)?"

    def __new__(cls, text: str) -> "Audit":
        if not (match := re.fullmatch(cls.FORM, str(text))):
            raise ValueError(f"`{text}` is no time for an audit. Write end, never, or a number of items such as 5")
        return super().__new__(cls, match[1] or text)

    def is_due_after(self, items: int) -> bool:
        return self.isdigit() and items >= int(self)


class Memory(str):
    """Holds an amount of memory, such as `512m` or `4g`."""

    FORM = r"([1-9]\d{0,5}) *([mgMG])[iI]?[bB]?"

    def __new__(cls, text: str) -> "Memory":
        if not (match := re.fullmatch(cls.FORM, str(text))):
            raise ValueError(f"`{text}` is not an amount of memory with its unit. Write it like 512m or 4g")
        return super().__new__(cls, match[1] + match[2].lower())


class Variable(str):
    """Names environment variables for a sandbox: a name, a pattern such as `AWS_*`, or `NAME=value`."""

    FORM = r"[\w*]+|\w+=[^\x00]*"

    def __new__(cls, text: str) -> "Variable":
        if not re.fullmatch(cls.FORM, str(text)):
            raise ValueError(f"`{text}` is not a variable. Write a list like [DATABASE_URL, AWS_*, DEBUG=1]")
        return super().__new__(cls, text)
