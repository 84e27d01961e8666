"""The gates' verdict on a change: as it stands, and then with the tests as they were."""

from collections.abc import Iterator, Mapping
from functools import partial

from ralphkit.events import Notice, Remark
from ralphkit.loop.commands import Commands
from ralphkit.loop.failure import Failure, Kind
from ralphkit.loop.gates import GateRun, run_until_sure
from ralphkit.loop.ratchet import Ratchet
from ralphkit.project.gate_files import named_by, runs_tests
from ralphkit.project.judging_files import JudgingFiles
from ralphkit.project.patterns import matches
from ralphkit.project.plan import Item
from ralphkit.project.project import Project
from ralphkit.project.settings import Gate
from ralphkit.system.repository import Change
from ralphkit.text import listing


class GateVerdict:
    """The workspace holds `change`. `before` is what the gates did on its base."""

    def __init__(
        self, commands: Commands, project: Project, item: Item, change: Change, before: Mapping[Gate, GateRun]
    ) -> None:
        self._commands, self._item, self._change, self._before = commands, item, change, before
        self._workspace = commands.workspace
        grants = project.plan.inherited(item, "rewrites")
        self._files = JudgingFiles(self._workspace.repository, project.settings, change, grants)
        self._plan, self._gates = project.plan, project.settings.gates
        has_check = bool(project.plan.checks_of(item))
        self._ratchets = {gate: Ratchet(before.get(gate), self._files, has_check) for gate in self._gates}
        self.runs: dict[Gate, GateRun] = {}

    def on_the_change(self, paths: list[str]) -> Iterator[Failure | None]:
        reset = partial(self._workspace.restore, self._change)
        for gate in self._gates:
            if not gate.paths or matches(gate.paths, paths):
                objection = self._ratchets[gate].against_change
                self.runs[gate] = run_until_sure(self._commands, gate, self._before.get(gate), objection, reset)
                yield objection(self.runs[gate])
        yield from self._commands.checks(self._plan, self._item)

    def on_the_old_tests(self) -> Iterator[Failure]:
        files, runs = self._files, self.runs
        cases = [case for run in runs.values() for case in run.cases or ()]
        # Without a report there is no telling a granted test that needs a new file from any other.
        needs_added = any(run.failure and not run.failing for run in self._before.values()) or (
            files.granted and not cases
        )
        suspect = [*files.altered, *([] if needs_added else files.added_without_tests(cases))]
        gates = [gate for gate in runs if runs_tests(gate) or named_by(gate).intersection(suspect)]
        if not (suspect and gates):
            return
        self._commands.emit(Notice(f"Running the tests again without the change to {listing(suspect, 3)}."))
        old = self._workspace.repository.without(self._change, [*files.altered, *([] if needs_added else files.added)])
        reset = partial(self._workspace.restore, old)
        reset()
        for gate in gates:
            objection = partial(self._ratchets[gate].against_old_tests, after=runs[gate])
            if failure := objection(run_until_sure(self._commands, gate, self._before.get(gate), objection, reset)):
                reason = f"without the change to {listing(suspect)}, {failure.reason}"
                yield Failure("old_tests", reason, failure.detail, Kind.TEST)

    def remarks(self) -> Iterator[Remark]:
        """What a person should know of a change that has passed."""
        id = self._item.id
        if self._files.granted:
            yield Remark("rewritten", id, f"Rewrote {listing(self._files.granted)} under `rewrites`")
        if vanished := [name for gate, run in self.runs.items() for name in self._ratchets[gate].vanished(run)]:
            yield Remark("vanished", id, f"No longer runs {listing(vanished)}")
