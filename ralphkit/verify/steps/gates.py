"""The gates' verdict on a change: as it stands, and then with the tests as they were."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from ralphkit.events import Notice, Remark
from ralphkit.project.patterns import matches
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.project.settings.keys import Gate
from ralphkit.system.git.repository import Change
from ralphkit.text import listing, one_line
from ralphkit.verify.gates.gate_commands import judging_patterns, scripts_of
from ralphkit.verify.gates.gate_run import GateRun, run_until_sure
from ralphkit.verify.gates.judging_files import JudgingFiles, is_granted
from ralphkit.verify.gates.ratchet import Ratchet
from ralphkit.workspace.commands import Commands
from ralphkit.workspace.failure import Failure, FailureKind


class GateVerdict:
    """The workspace holds `change`. `before` is what the gates did on its base."""

    def __init__(
        self,
        commands: Commands,
        project: Project,
        items: Sequence[Item],
        change: Change,
        before: Mapping[Gate, GateRun],
    ) -> None:
        self._commands, self._project, self._items = commands, project, items
        self._change, self._before = change, before
        self._repository, settings = commands.workspace.repository, project.settings
        self._grants = [grant for item in items for grant in project.plan.inherited(item, "rewrites")]
        self.checks = project.plan.checks_of(*items)
        self._edits = self._repository.edits(change, renames=False)
        paths = [edit.path for edit in self._edits]
        self._files = {
            gate: JudgingFiles(self._repository, settings, gate, change.base, self._edits, self._grants)
            for gate in settings.gates
            if not gate.paths or matches(gate.paths, paths)
        }
        self._ratchets = {gate: Ratchet(before.get(gate), files) for gate, files in self._files.items()}
        self.runs: dict[Gate, GateRun] = {}

    def on_the_change(self) -> list[Failure]:
        reset = partial(self._commands.workspace.restore, self._change)
        failures = []
        for gate, ratchet in self._ratchets.items():
            run = run_until_sure(self._commands, gate, self._before.get(gate), ratchet.against_change, reset)
            self.runs[gate] = run
            failures.append(ratchet.against_change(run))
        failures += self._commands.checks(self._project.plan, *self._items)
        return list(filter(None, failures)) or list(self._standstill())

    def on_the_old_tests(self) -> Iterator[Failure]:
        for gate, files in self._files.items():
            before, after = self._before.get(gate), self.runs[gate]
            is_repair = bool(before and before.fault and not before.failing)
            tests, others = files.to_take_out(after.cases or (), needs_helpers=is_repair or files.uses_a_grant)
            # A gate that could not run before may have needed just those files, and its report shows that tests pass.
            if suspect := [*files.altered, *([] if is_repair and after.cases else others)]:
                old = self._put_back(suspect, [] if is_repair else tests)
                objection = partial(self._ratchets[gate].against_old_tests, after=after)
                reset = partial(self._commands.workspace.restore, old)
                yield from _without(suspect, objection(run_until_sure(self._commands, gate, before, objection, reset)))
        patterns = judging_patterns(self._project.settings)
        altered = {edit.path for edit in self._edits if edit.old_blob and not is_granted(edit.path, self._grants)}
        for check in self.checks:
            if suspect := [path for path in sorted(altered & scripts_of(check)) if matches(patterns, [path])]:
                self._put_back(suspect, [])
                yield from _without(suspect, self._commands.run("check", one_line(check, 60), check, FailureKind.TEST))

    def remarks(self) -> Iterator[Remark]:
        """What a person should know of a change that has passed."""
        id = self._items[-1].id
        if rewritten := [edit.path for edit in self._edits if edit.old_blob and is_granted(edit.path, self._grants)]:
            yield Remark("rewritten", id, f"Rewrote {listing(rewritten)} under `rewrites`")
        if vanished := [name for gate, run in self.runs.items() for name in self._ratchets[gate].vanished(run)]:
            yield Remark("vanished", id, f"No longer runs {listing(vanished)}")

    def _standstill(self) -> Iterator[Failure]:
        """Over all gates, or two that are both red would hold each other back."""
        gained = sum(self._ratchets[gate].gained(run) for gate, run in self.runs.items())
        for red in filter(None, (run.failure for run in self.runs.values())):
            if gained <= 0 and not self.checks:
                yield Failure("ratchet", f"no more tests pass than before, and {red.reason}", red.detail, red.kind)

    def _put_back(self, suspect: list[str], others: list[str]) -> Change:
        self._commands.emit(Notice(f"Checking again without the change to {listing(suspect, 3)}."))
        old = self._repository.without(self._change, [*suspect, *others])
        self._commands.workspace.restore(old)
        return old


def _without(paths: list[str], failure: Failure | None) -> Iterator[Failure]:
    if failure:
        reason = f"without the change to {listing(paths)}, {failure.reason}"
        yield Failure("old_tests", reason, failure.detail, failure.kind or FailureKind.TEST)
