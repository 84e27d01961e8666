"""Remembers what the gates last did on the branch.

A landed change brings its own results, so the gates rarely have to run just for this.
"""

from collections.abc import Iterable, Mapping
from threading import Lock

from ralphkit.events import PhaseStarted
from ralphkit.project.project import Project
from ralphkit.project.settings.keys import Gate
from ralphkit.system.git.command import GitError
from ralphkit.system.git.repository import Change
from ralphkit.verify.gates.gate_choice import concerns
from ralphkit.verify.gates.gate_commands import runs_tests
from ralphkit.verify.gates.gate_run import GateRun, run_with_one_retry
from ralphkit.workspace.commands import Commands
from ralphkit.workspace.failure import Failure
from ralphkit.workspace.setup import prepare_workspace

_MOST_COMMITS = 64
# This maps each gate to the commit that it last ran on, and to its result there.
_Results = dict[Gate, tuple[str, GateRun]]


class Baseline:
    def __init__(self) -> None:
        # These are keyed by commit, the latest last. Several are kept, as a job's base can be some landings behind.
        self._results: dict[str, _Results] = {"": {}}
        self._recording, self._measuring = Lock(), Lock()

    def record(self, commit: str, runs: Mapping[Gate, GateRun]) -> None:
        with self._recording:
            results = self._known_at(commit) | {gate: (commit, run) for gate, run in runs.items()}
            self._results = dict([*self._results.items(), (commit, results)][-_MOST_COMMITS:])

    def measure(self, commands: Commands, project: Project, commit: str, gates: Iterable[Gate]) -> list[GateRun]:
        """Run these gates on `commit`, and record and return their results."""
        code, known = Change.at(commit), {gate: run for gate, (_, run) in self._known_at(commit).items()}
        prepare_workspace(commands, project, code)
        runs = {gate: run_with_one_retry(commands, gate, known.get(gate), _failure, code) for gate in gates}
        self.record(commit, runs)
        return list(runs.values())

    def at(self, commands: Commands, project: Project, commit: str) -> dict[Gate, GateRun]:
        """Return the gates' results on `commit`, after running the tests again if code has changed since they ran.

        One job does that for all, while the others wait.
        """
        gates = project.settings.gates

        def is_stale(gate: Gate) -> bool:
            if gate not in (known := self._known_at(commit)):
                return runs_tests(gate)
            ran_on, run = known[gate]
            if run.cases is None and not run.fault:
                return False
            repository = commands.workspace.repository
            try:
                has_new_code = bool(project.code_among(repository.changed_files(ran_on, commit)))
            except GitError:  # The commit that it ran on has been reset away and pruned.
                return True
            return has_new_code and concerns(repository, project, gate, Change(ran_on, commit), run)

        self.record(commit, {})
        if any(map(is_stale, gates)):
            with self._measuring:
                if stale := list(filter(is_stale, gates)):
                    commands.emit(PhaseStarted("Checking the new base commit"))
                    self.measure(commands, project, commit, stale)
        return {gate: run for gate, (_, run) in self._known_at(commit).items() if gate in gates}

    def _known_at(self, commit: str) -> _Results:
        """Return the results that are recorded for `commit`, or else the latest."""
        results = self._results
        return results.get(commit, next(reversed(results.values())))


def _failure(run: GateRun) -> Failure | None:
    return run.failure
