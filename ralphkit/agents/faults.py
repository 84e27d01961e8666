"""Defines the faults of a model's provider, and the one loop that retries the temporary ones."""

import re
from collections.abc import Callable
from typing import TypeVar

from ralphkit.errors import RalphkitError

T = TypeVar("T")
_BACK_OFF_SECONDS = (1, 2, 5, 15, 30, 60, 120, 300)


class AgentFault(RalphkitError):
    """Reports a fault that keeps every session from working until a person has fixed it."""


class PassingFault(Exception):
    """Reports a temporary fault: the same request may work later. `seconds` is the wait that the provider asked for."""

    def __init__(self, reason: str, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds


def retrying(action: Callable[[], T], wait: Callable[[float, str], None]) -> T:
    """Call `action`, and wait and retry after each PassingFault. Raise AgentFault if it keeps failing."""
    back_off = iter(_BACK_OFF_SECONDS)
    while True:
        try:
            return action()
        except PassingFault as fault:
            if (seconds := fault.seconds or next(back_off, None)) is None:
                raise AgentFault(f"The provider keeps failing: {fault}. Run this again later.") from None
            wait(seconds, str(fault))


def is_temporary(status: int) -> bool:
    """Say whether a failure with this HTTP status is temporary. An error in mid-stream has the stream's opening 200."""
    return status in (200, 408, 409, 429) or status >= 500


def fault_of_api(provider: str, status: int, reason: str, retry_after: str) -> Exception:
    """Return the exception for an API's error: a PassingFault if it is temporary, or else an AgentFault."""
    reason, prefix = reason.rstrip("."), provider.upper()
    if is_temporary(status):
        seconds = float(retry_after) if re.fullmatch(r"\d{1,9}(\.\d+)?", retry_after) else None
        return PassingFault(f"the API answered: {reason}", seconds)
    remedy = {
        401: f"Check {prefix}_API_KEY.",
        402: "Check the account's credit and spend limit.",
        403: "Check what the key is allowed to use.",
        404: f"Check `model` in ralphkit.yaml, and {prefix}_BASE_URL if it is set.",
    }.get(status, "Check the account's credit, and `model` and `effort` in ralphkit.yaml.")
    return AgentFault(f"The {provider} API refused the request ({status}): {reason}. {remedy}")
