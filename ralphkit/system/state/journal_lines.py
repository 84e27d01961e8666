"""Reads one line of the journal, which a kill, a disk or an editor may have damaged."""

import json
import logging
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any

import msgspec

from ralphkit.events import Counts, Event

_KINDS = {str(kind.__struct_config__.tag): kind for kind in Event.__subclasses__()}


def event_in(line: bytes) -> dict[str, Any] | None:
    """Return a line's event, or None and a warning if the line is damaged. An unknown kind of event is no damage."""
    with suppress(ValueError, TypeError, KeyError, RecursionError, msgspec.ValidationError):
        event: dict[str, Any] = json.loads(line)
        if kind := _KINDS.get(event["event"]):
            # What an event lacks is filled in, and what it has must be of the right type.
            event = msgspec.to_builtins(msgspec.convert(event, kind)) | event | {"time": event["time"]}
        else:
            msgspec.convert(event, _Unknown)
        if datetime.fromisoformat(event["time"]).tzinfo:
            return event
    warn_of_damage()
    return None


class _Unknown(msgspec.Struct):
    """Holds the keys that are read from events of any kind."""

    event: str
    item: str | None = None
    job: int | None = None
    counts: Counts | msgspec.UnsetType = msgspec.UNSET


@cache
def warn_of_damage() -> None:
    """Warn on stderr, once for each command."""
    logging.getLogger("ralphkit").warning("warning: .ralphkit/events.jsonl has a damaged line, which is skipped.")
