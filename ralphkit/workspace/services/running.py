"""Keeps track of the services that are running for one workspace."""

from contextlib import ExitStack


class RunningServices:
    def __init__(self) -> None:
        self._started = ExitStack()

    def stop(self) -> None:
        self._started.close()
