"""Choosing how a run is shown."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

from ralphkit.events import Emit
from ralphkit.views.lines import lines_for
from ralphkit.views.live import LiveView
from ralphkit.views.terminal import console


@contextmanager
def run_view(as_json: bool, stderr: bool = False) -> Iterator[Emit]:
    terminal = console(stderr)
    stream = terminal.file
    if as_json:
        yield lambda event: _write(stream, [event.to_json()])
    elif stream.isatty() and not terminal.is_dumb_terminal:
        view = LiveView(terminal)
        try:
            yield view
        finally:
            view.live.stop()
    else:
        yield lambda event: _write(stream, (line.plain for line in lines_for(event)))


def _write(stream: IO[str], lines: Iterable[str]) -> None:
    try:
        for line in lines:
            print(line, file=stream, flush=True)
    except BrokenPipeError:  # The reader has left, as `head` does. The run goes on, and the journal has it all.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
