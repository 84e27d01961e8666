"""Defines the piece of shell that a CI job or a task runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Script:
    """Holds shell text, with the folder, job and variables that it adds to those of the command which calls it."""

    text: str
    folder: str = ""
    # A script with a job's name has an environment of its own to install into, as each of tox's has.
    job: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
