"""Defines a flaw: something to mend in a file that people write, such as a spec or a sign."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Flaw:
    kind: str
    path: str
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}" if self.line else f"{self.path}: {self.message}"
