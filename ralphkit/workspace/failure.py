"""Describes why a change did not pass, briefly enough for the next prompt."""

import hashlib
import re
from collections.abc import Sequence
from enum import StrEnum

import msgspec

from ralphkit.languages import ALL_LANGUAGES
from ralphkit.text import clip
from ralphkit.workspace.figures import has_improved

_MOST_DETAIL = 8_000
_NOT_EXECUTABLE, _NOT_FOUND, _KILLED = 126, 127, 137
_INFRASTRUCTURE = re.compile(
    r"No space left on device|Cannot allocate memory|Could not resolve host|Temporary failure in name resolution"
    r"|ECONNREFUSED|ENOTFOUND|EAI_AGAIN|[Cc]onnection refused|Address already in use|EADDRINUSE|Too many open files"
    r"|Network is unreachable|Name or service not known|NewConnectionError|`pre-commit` not found"
)
_COMPILE_ERROR = re.compile("|".join(ALL_LANGUAGES.compile_errors))


class FailureKind(StrEnum):
    COMPILE = "compile"
    TEST = "test"
    LINT = "lint"
    INFRASTRUCTURE = "infrastructure"
    TIMEOUT = "timeout"

    @classmethod
    def of(cls, code: int, output: str, otherwise: "FailureKind") -> "FailureKind":
        """Guess the kind from a command's exit code and output, falling back on `otherwise`.

        The kind chooses the advice for the next session. It never decides whether a change passes.
        """
        if _COMPILE_ERROR.search(output):
            return cls.COMPILE
        if code in (_NOT_EXECUTABLE, _NOT_FOUND, _KILLED) or code < 0 or _INFRASTRUCTURE.search(output):
            return cls.INFRASTRUCTURE
        return otherwise


class Failure(msgspec.Struct, frozen=True):
    # The stage of verification that failed. docs/events.md lists them.
    stage: str
    reason: str
    detail: str = ""
    # None if no command failed.
    kind: FailureKind | None = None

    @classmethod
    def of_all(cls, failures: Sequence["Failure"]) -> "Failure":
        """Combine several failures into one. A compile error comes first, since it is the likely cause of the rest."""
        failures = sorted(failures, key=lambda failure: failure.kind != FailureKind.COMPILE)
        share = _MOST_DETAIL // len(failures)
        detail = "\n\n".join(clip(failure.detail, share) for failure in failures)
        return cls(failures[0].stage, "; ".join(failure.reason for failure in failures), detail, failures[0].kind)

    def repeats(self, earlier: "Failure") -> bool:
        """Say whether this is an earlier failure over again, with no figure in it that has improved."""
        return self.signature == earlier.signature and not has_improved(earlier.detail, self.detail)

    @property
    def signature(self) -> str:
        """Return a hash that is the same for failures that differ only in decimals, addresses and line numbers."""
        text = re.sub(r"0x[0-9a-f]+|\d+\.\d+|\d+ ?m?s\b|(?<=line )\d+|(?<=:)\d+|tmp\w+|pytest-\d+", "", self.detail)
        return hashlib.sha256(f"{self.reason}\n{text}".encode(errors="replace")).hexdigest()[:12]
