"""`hooks:`, the user's commands on a run's events. They run beside it, in their order, and never hold it up."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from queue import SimpleQueue

from ralphkit.events import Emit, Event, Remark
from ralphkit.project.settings.keys import Settings
from ralphkit.system.git.command import environment_without_git
from ralphkit.system.process.halt import Halt, in_a_thread
from ralphkit.system.process.runner import Launch, in_bash, run_process
from ralphkit.text import last_line, one_line

_MOST_HANGS = 3
_A_MOMENT = 1


class Hooks:
    def __init__(self, root: Path, settings: Callable[[], Settings]) -> None:
        self._root, self._settings = root, settings
        self._due: SimpleQueue[tuple[str, Event, Halt] | None] = SimpleQueue()
        self._working: Future[None] | None = None
        self._halt, self._hangs = Halt(), Counter[str]()

    def fire(self, event: Event, report: Emit) -> None:
        # A hook on the reports of hooks would have no end.
        for command in () if _is_a_report(event) else self._settings().hooks.get(event.tag, ()):
            self._working = self._working or in_a_thread(lambda: self._work(report))
            self._due.put((command, event, self._halt))

    def drop_the_backlog(self) -> None:
        """With the hook that is running. Those of later events still run."""
        halt, self._halt = self._halt, Halt()
        halt.set(KeyboardInterrupt())

    def finish(self, is_slow: Callable[[], None]) -> None:
        """Wait for those that are due, unless Ctrl-C says not to."""
        if not self._working:
            return
        self._due.put(None)
        try:
            if not wait([self._working], _A_MOMENT).done:
                is_slow()
            self._working.result()
        except KeyboardInterrupt:
            self.drop_the_backlog()
            self._working.result()

    def _work(self, report: Emit) -> None:
        for command, event, halt in iter(self._due.get, None):
            if self._hangs[command] < _MOST_HANGS and (mishap := self._run(command, event, halt)):
                report(Remark("hook", None, f"The hook `{one_line(command, 60)}` on {event.tag} {mishap}"))

    def _run(self, command: str, event: Event, halt: Halt) -> str | None:
        env = {**environment_without_git(), "RALPHKIT_EVENT": event.tag}
        launch, timeout = Launch(in_bash(command), self._root, env), self._settings().limits.hook
        try:
            finished = run_process(launch, timeout=timeout, stdin=f"{event.to_json()}\n", halt=halt)
        except KeyboardInterrupt:
            return "was cut off"
        except (OSError, ValueError) as error:
            return f"did not start: {error}"
        self._hangs[command] += bool(finished.timeout)
        if self._hangs[command] == _MOST_HANGS:
            return f"{finished.verdict} {_MOST_HANGS} times, and is not run again in this run"
        said = one_line(last_line(finished.output), 200)
        return None if finished.passed else f"{finished.verdict}: {said}".removesuffix(": ")


def _is_a_report(event: Event) -> bool:
    return isinstance(event, Remark) and event.kind == "hook"
