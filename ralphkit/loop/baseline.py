"""What the gates last did on the branch. A landed change brings its results along, so they are rarely run for this."""

from collections.abc import Iterable, Mapping
from functools import cache, partial

from ralphkit.events import PhaseStarted
from ralphkit.loop.commands import Commands
from ralphkit.loop.failure import Failure
from ralphkit.loop.gates import GateRun, run_until_sure
from ralphkit.loop.setup import prepare
from ralphkit.project.gate_files import runs_tests
from ralphkit.project.patterns import matches
from ralphkit.project.project import Project
from ralphkit.project.settings import Gate
from ralphkit.system.repository import Change


class Baseline:
    def __init__(self) -> None:
        self._runs: dict[Gate, GateRun] = {}
        self._trees: dict[Gate, str] = {}

    def record(self, tree: str, runs: Mapping[Gate, GateRun]) -> None:
        self._runs |= runs
        self._trees |= dict.fromkeys(runs, tree)

    def measure(self, commands: Commands, project: Project, commit: str, gates: Iterable[Gate]) -> list[GateRun]:
        code = Change(commit, commit)
        prepare(commands, project, code)
        reset = partial(commands.workspace.restore, code)
        runs = {gate: run_until_sure(commands, gate, self._runs.get(gate), _failure, reset) for gate in gates}
        self.record(commit, runs)
        return list(runs.values())

    def at(self, commands: Commands, project: Project, commit: str) -> dict[Gate, GateRun]:
        """Tests run again if somebody else has changed their code."""

        @cache
        def changed_since(tree: str) -> list[str]:
            paths = commands.workspace.repository.changed_files(tree, commit)
            return [path for path in paths if not project.is_steering(path)]

        def is_stale(gate: Gate) -> bool:
            if gate not in self._runs:
                return runs_tests(gate)
            if self._runs[gate].cases is None and not self._runs[gate].fault:
                return False
            paths = changed_since(self._trees[gate])
            return matches(gate.paths, paths) if gate.paths else bool(paths)

        gates = project.settings.gates
        if stale := list(filter(is_stale, gates)):
            commands.emit(PhaseStarted("Checking the new base commit"))
            self.measure(commands, project, commit, stale)
        return {gate: self._runs[gate] for gate in gates if gate in self._runs}


def _failure(run: GateRun) -> Failure | None:
    return run.failure
