"""Sends a run's events to the journal, to the listener that shows them, and to the user's hooks."""

from threading import RLock

from msgspec.structs import replace

from ralphkit.events import Emit, Event, PhaseStarted, Remark, RunFinished
from ralphkit.run.hooks import Hooks
from ralphkit.system.state.folder import StateFolder


class Reporting:
    def __init__(self, state: StateFolder, listener: Emit, hooks: Hooks) -> None:
        self._state, self._listener, self._hooks = state, listener, hooks
        self._remarks: dict[str, None] = {}
        self._one_at_a_time = RLock()

    def __call__(self, event: Event) -> None:
        with self._one_at_a_time:
            self._record(event)
            self._listener(event)

    def finish(self, event: RunFinished) -> None:
        """Emit the run's last event, and wait for the hooks.

        The journal gets the event before the hooks, which may read it. The listener gets it after them, so that it
        stays the last.
        """
        with self._one_at_a_time:
            self._record(replace(event, remarks=list(self._remarks)))
        self._hooks.finish(on_slow=self._tell_of_hooks)
        with self._one_at_a_time:
            self._listener(replace(event, remarks=list(self._remarks)))

    def _tell_of_hooks(self) -> None:
        with self._one_at_a_time:
            self._listener(PhaseStarted("Waiting for hooks. Ctrl-C cuts them off."))

    def _record(self, event: Event) -> None:
        if isinstance(event, Remark):
            self._remarks[str(event)] = None
        self._state.record(event)
        self._hooks.fire(event, report=self)
