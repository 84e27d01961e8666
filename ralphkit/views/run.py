"""Chooses how a run is shown: live on a terminal, as plain lines, or as JSON."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import msgspec

from ralphkit.events import Emit, Event
from ralphkit.journal.reader import Journal
from ralphkit.views.lines import lines_for
from ralphkit.views.live import LiveView
from ralphkit.views.terminal import console


@contextmanager
def run_view(as_json: bool, stderr: bool = False, plain: bool = False) -> Iterator[Emit]:
    """Yield the function that shows each event of a run. `plain` turns the live panel off."""
    terminal, journal = console(stderr), Journal()
    stream = terminal.file
    is_live = stream.isatty() and not (as_json or plain or terminal.is_dumb_terminal)
    live = LiveView(terminal, journal) if is_live else None

    def show(event: Event) -> None:
        journal.follow(msgspec.to_builtins(event))
        with _tolerating_closed_output(stream):
            if live:
                live(event)
            else:
                lines = [event.to_json()] if as_json else (line.plain for line in lines_for(event, journal))
                print(*(f"{line}\n" for line in lines), sep="", end="", file=stream, flush=True)

    try:
        yield show
    finally:
        if live:
            with _tolerating_closed_output(stream):
                live.live.stop()


@contextmanager
def _tolerating_closed_output(stream: IO[str]) -> Iterator[None]:
    """Discard all further output once a pipe or a terminal has closed. The run goes on, and the journal has it all."""
    try:
        yield
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
