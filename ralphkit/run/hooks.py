"""Runs the user's `hooks` commands on a run's events, in order and in a thread, so that they never hold the run up."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from queue import SimpleQueue

from ralphkit.events import Emit, Event, Remark
from ralphkit.project.settings.keys import Settings
from ralphkit.system.git.command import environment_without_git_overrides
from ralphkit.system.process.halt import Halt, in_a_thread
from ralphkit.system.process.runner import Launch, in_bash, run_process
from ralphkit.text import last_line, one_line

_MOST_TIMEOUTS = 3
_SLOW_SECONDS = 1


class Hooks:
    def __init__(self, root: Path, settings: Callable[[], Settings]) -> None:
        self._root, self._settings = root, settings
        self._due: SimpleQueue[tuple[str, Event, Halt] | None] = SimpleQueue()
        self._thread: Future[None] | None = None
        self._halt, self._timeouts = Halt(), Counter[str]()

    def fire(self, event: Event, report: Emit) -> None:
        """Queue the hooks of an event. `report` gets a remark for each one that fails."""
        # A hook's own failure fires no hook, or that could go on for ever.
        for command in () if _is_hook_failure(event) else self._settings().hooks.get(event.tag, ()):
            self._thread = self._thread or in_a_thread(lambda: self._work(report))
            self._due.put((command, event, self._halt))

    def drop_the_backlog(self) -> None:
        """Cancel the queued hooks and the one that is running. Hooks of later events still run."""
        halt, self._halt = self._halt, Halt()
        halt.set(KeyboardInterrupt())

    def finish(self, on_slow: Callable[[], None]) -> None:
        """Wait for the queued hooks, and call `on_slow` if that takes a while. Ctrl-C cancels them."""
        if not self._thread:
            return
        self._due.put(None)
        try:
            if not wait([self._thread], _SLOW_SECONDS).done:
                on_slow()
            self._thread.result()
        except KeyboardInterrupt:
            self.drop_the_backlog()
            self._thread.result()

    def _work(self, report: Emit) -> None:
        for command, event, halt in iter(self._due.get, None):
            if self._timeouts[command] < _MOST_TIMEOUTS and (mishap := self._run(command, event, halt)):
                report(Remark("hook", None, f"The hook `{one_line(command, 60)}` on {event.tag} {mishap}"))

    def _run(self, command: str, event: Event, halt: Halt) -> str | None:
        """Run one hook, and return what went wrong, if anything."""
        env = {**environment_without_git_overrides(), "RALPHKIT_EVENT": event.tag}
        launch, timeout = Launch(in_bash(command), self._root, env), self._settings().limits.hook
        try:
            finished = run_process(launch, timeout=timeout, stdin=f"{event.to_json()}\n", halt=halt)
        except KeyboardInterrupt:
            return "was cut off"
        except (OSError, ValueError) as error:
            return f"did not start: {error}"
        self._timeouts[command] += bool(finished.timeout)
        if self._timeouts[command] == _MOST_TIMEOUTS:
            return f"{finished.verdict} {_MOST_TIMEOUTS} times, and is not run again in this run"
        said = one_line(last_line(finished.output), 200)
        return None if finished.passed else f"{finished.verdict}: {said}".removesuffix(": ")


def _is_hook_failure(event: Event) -> bool:
    return isinstance(event, Remark) and event.kind == "hook"
