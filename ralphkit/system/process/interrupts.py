"""Puts off Ctrl-C for the moment between starting a process and arranging for its end."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import current_thread, main_thread

# The command turns each of these into KeyboardInterrupt.
INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def interrupts_held() -> Iterator[None]:
    """Handle an interrupt that comes during the block only when the block has ended.

    The handlers are swapped, since a process that starts in the block would inherit a mask of blocked signals.
    """
    held: list[int] = []
    try:
        with ExitStack() as restoring:
            for number in INTERRUPTS if current_thread() is main_thread() else ():
                if callable(handler := signal.getsignal(number)):
                    restoring.callback(signal.signal, number, handler)
                    signal.signal(number, lambda came, _: held.append(came))
            yield
    finally:
        if held:
            signal.raise_signal(held[0])
