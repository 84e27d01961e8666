"""Choosing how a run is shown."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ralphkit.events import Emit, Event
from ralphkit.views.lines import lines_for
from ralphkit.views.live import LiveView
from ralphkit.views.terminal import console


@contextmanager
def run_view(as_json: bool) -> Iterator[Emit]:
    terminal = console()
    if as_json:
        yield lambda event: _write(event.to_json())
    elif sys.stdout.isatty() and not terminal.is_dumb_terminal:
        view = LiveView(terminal)
        try:
            yield view
        finally:
            view.live.stop()
    else:
        yield _write_plain


def _write_plain(event: Event) -> None:
    for line in lines_for(event):
        _write(line.plain)


def _write(line: str) -> None:
    try:
        print(line, flush=True)
    except BrokenPipeError:  # The reader has left, as `head` does. The run goes on, and the journal has it all.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
