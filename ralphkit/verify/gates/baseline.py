"""Remembers what the gates last did on the branch.

A landed change brings its own results, and green ones outlast the run, so the gates rarely have to run just for this.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from threading import Lock

from ralphkit.events import Notice, PhaseStarted
from ralphkit.project.project import Project
from ralphkit.project.settings.keys import Gate
from ralphkit.system.git.command import GitError
from ralphkit.system.git.repository import Change
from ralphkit.text import listing
from ralphkit.verify.gates.gate_choice import concerns
from ralphkit.verify.gates.gate_commands import runs_tests
from ralphkit.verify.gates.gate_run import GateRun, run_with_one_retry
from ralphkit.verify.gates.green_results import GreenResults, set_up_of
from ralphkit.workspace.commands import Commands
from ralphkit.workspace.failure import Failure
from ralphkit.workspace.setup import prepare_workspace

_MOST_COMMITS = 64
# This maps each gate to the commit that it last ran on, and to its result there.
_Results = dict[Gate, tuple[str, GateRun]]


class Baseline:
    def __init__(self, kept: GreenResults | None = None) -> None:
        """Without `kept`, nothing outlasts this object."""
        # Results are kept under the set-up that was last seen before their gates ran.
        self._kept, self._set_up = kept, ""
        # These are keyed by commit, the latest last. Several are kept, as a job's base can be some landings behind.
        self._results: dict[str, _Results] = {"": {}}
        self._recording, self._measuring = Lock(), Lock()

    def record(self, commit: str, runs: Mapping[Gate, GateRun]) -> None:
        with self._recording:
            for run in runs.values():
                if self._kept and not run.is_recalled:
                    self._kept.take_note(self._set_up, commit, run)
            results = self._known_at(commit) | {gate: (commit, run) for gate, run in runs.items()}
            self._results = dict([*self._results.items(), (commit, results)][-_MOST_COMMITS:])

    def recall(self, commands: Commands, project: Project, commit: str) -> dict[Gate, GateRun]:
        """Take up and return the green results that earlier runs have kept for the code of `commit`.

        `setup` and the services are still tried, since a session would be paid for before a gate showed their faults.
        """
        self._look_at_set_up(commands)
        kept, gates = self._kept, project.settings.gates
        runs = {gate: run for gate in gates if kept and (run := kept.find(project, self._set_up, commit, gate))}
        if not runs:
            return {}
        prepare_workspace(commands, project, Change.at(commit))
        if commands.settings.services and commands.try_services().failure:
            return {}
        self.record(commit, runs)
        names = listing([f"`{gate.title}`" for gate in runs])
        commands.emit(Notice(f"The base is green from an earlier run, so this check leaves out {names}."))
        return runs

    def confirm(self, commands: Commands, project: Project, commit: str, used: Mapping[Gate, GateRun]) -> bool:
        """Run the gates on `commit` if results of an earlier run stand in for that, and say whether `used` was right.

        It counts as wrong too if it takes a fresh workspace to bear it out, since a change has been judged in the old.
        """
        gates, recalled = project.settings.gates, [run for run in used.values() if run.is_recalled]

        def holds() -> bool:
            now = {gate: run for gate, (_, run) in self._known_at(commit).items()}
            return all(run.gate in now and _outcomes(now[run.gate]) == _outcomes(run) for run in recalled)

        with self._measuring:
            if not any(run.is_recalled for gate, (_, run) in self._known_at(commit).items() if gate in gates):
                return holds()
            commands.emit(PhaseStarted("Checking the base commit, whose results are from an earlier run"))
            self.measure(commands, project, commit, gates)
            if holds():
                return True
            # What a session has done to ignored files must not make the base look red, and so excuse its change.
            commands.workspace.wipe()
            commands.emit(PhaseStarted("Checking it again, in a fresh workspace"))
            self.measure(commands, project, commit, gates)
            return False

    def measure(self, commands: Commands, project: Project, commit: str, gates: Iterable[Gate]) -> list[GateRun]:
        """Run these gates on `commit`, and record and return their results."""
        code, known = Change.at(commit), {gate: run for gate, (_, run) in self._known_at(commit).items()}
        self._look_at_set_up(commands)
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

        self._look_at_set_up(commands)
        self.record(commit, {})
        if any(map(is_stale, gates)):
            with self._measuring:
                if stale := list(filter(is_stale, gates)):
                    commands.emit(PhaseStarted("Checking the new base commit"))
                    self.measure(commands, project, commit, stale)
        return {gate: run for gate, (_, run) in self._known_at(commit).items() if gate in gates}

    def _look_at_set_up(self, commands: Commands) -> None:
        if self._kept:
            self._set_up = set_up_of(commands.workspace.repository.root, commands.settings)

    def _known_at(self, commit: str) -> _Results:
        """Return the results that are recorded for `commit`, or else the latest."""
        results = self._results
        return results.get(commit, next(reversed(results.values())))


def _outcomes(run: GateRun) -> object:
    return bool(run.failure), Counter((case.id, case.outcome) for case in run.cases or ())


def _failure(run: GateRun) -> Failure | None:
    return run.failure
