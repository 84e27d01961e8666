"""Why a change did not pass, in a form short enough for the next prompt."""

import hashlib
import re
from collections.abc import Sequence

import msgspec

from ralphkit.text import clip

_MOST_DETAIL = 8_000


class Failure(msgspec.Struct, frozen=True):
    stage: str  # no_change, protected, session, setup, hook, gate or check
    reason: str
    detail: str = ""

    @classmethod
    def of_all(cls, failures: Sequence["Failure"]) -> "Failure":
        share = _MOST_DETAIL // len(failures)
        detail = "\n\n".join(clip(failure.detail, share) for failure in failures)
        return cls(failures[0].stage, "; ".join(failure.reason for failure in failures), detail)

    @property
    def signature(self) -> str:
        """The same for two failures that differ only in timings, addresses and line numbers."""
        text = re.sub(r"0x[0-9a-f]+|\d+\.\d+|\d+ ?m?s\b|(?<=line )\d+|(?<=:)\d+|tmp\w+|pytest-\d+", "", self.detail)
        return hashlib.sha256(f"{self.reason}\n{text}".encode(errors="replace")).hexdigest()[:12]
