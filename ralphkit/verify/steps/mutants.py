"""Runs a change's own tests on mutants, which are copies of its code with one small fault each.

In a new module any test fails first, so this is what tells a hollow test from a real one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ralphkit.events import Notice
from ralphkit.sandbox.choice import sandbox_for
from ralphkit.system.process.clock import awake_seconds
from ralphkit.text import duration, listing, plural
from ralphkit.verify.context import Context
from ralphkit.verify.proof.mutation import Fate, MutatedFile, mutants_in_order, without_all_exits
from ralphkit.verify.step import Step
from ralphkit.verify.steps.fails_first import STAGE, is_wanted, unproven, warning_if_allowed
from ralphkit.workspace.failure import Failure, FailureKind

# Honest tests miss about one mutant in four, so fewer survivors than this show too little.
_FEWEST_TO_JUDGE = 3
# Those that show nothing do not count towards `limits.mutants`, up to this many tries for each that does.
_TRIES_FOR_EACH = 2
_SPARE_SECONDS, _MOST_SLOWDOWN = 10, 3


@dataclass
class _Tally:
    died: int = 0
    survivors: list[MutatedFile] = field(default_factory=list)
    is_out_of_time: bool = False

    @property
    def counted(self) -> int:
        return self.died + len(self.survivors)

    @property
    def shows_hollow_tests(self) -> bool:
        return not self.died and self.counted >= _FEWEST_TO_JUDGE


def _run(context: Context) -> Iterator[Failure]:
    limits, repository = context.project.settings.limits, context.repository
    if not (context.proof and context.proof.tests and limits.mutants):
        return
    is_confined = sandbox_for(context.project.settings, repository.root).confines
    mutants = mutants_in_order(repository, context.change, context.changed_code.edits, is_confined)
    tally = _try_all(context, mutants[: limits.mutants * _TRIES_FOR_EACH]) if mutants else _Tally()
    survivors = tuple(map(str, tally.survivors))
    context.proof = replace(context.proof, survivors=tuple(it.as_survivor() for it in tally.survivors), died=tally.died)
    shown = listing(survivors, 3)
    if tally.shows_hollow_tests:
        objection = f"its tests notice none of {tally.counted} small faults in the changed lines: {shown}"
        detail = "".join(f"\n{survivor}" for survivor in survivors)
        yield from unproven(context, objection, f"The tests still pass with each of these faults:{detail}")
    elif tally.survivors:
        context.commands.emit(Notice(f"The tests missed {len(tally.survivors)} of {tally.counted} mutants: {shown}"))
    if tally.is_out_of_time:
        text = f"Time ran out after {plural(tally.counted, 'mutant')}, at `limits.proof` ({duration(limits.proof)})."
        context.commands.emit(Notice(text))
        if not (tally.died or context.proof.objection):
            context.proof = replace(context.proof, doubt=f"{text} None had died, so its tests may be hollow.")
    elif not (tally.died or context.proof.objection) and (new := _new_files(context)):
        doubt = f"No mutant died, so the tests of {listing(new, 3)} may be hollow: in a new file any test fails first."
        context.proof = replace(context.proof, doubt=doubt)
    elif not tally.counted:
        context.commands.emit(Notice("No mutant of the changed lines could be tried, so a hollow test would pass."))


def _new_files(context: Context) -> list[str]:
    return [edit.path for edit in context.changed_code.edits if not edit.old_blob]


def _try_all(context: Context, mutants: Sequence[MutatedFile]) -> _Tally:
    limits, tally = context.project.settings.limits, _Tally()
    deadline = awake_seconds() + limits.proof
    with context.commands.reporting(STAGE.name, "mutants") as result:
        for mutant in mutants:
            fate = _fate_of(context, [mutant], deadline)
            tally.died += fate == Fate.DIED
            tally.survivors += [mutant] * (fate == Fate.SURVIVED)
            tally.is_out_of_time = fate is None
            if fate is None or tally.counted == limits.mutants:
                break
        if tally.shows_hollow_tests:
            _try_exits_together(context, tally, deadline)
        context.workspace.restore(context.change)
        result.passed, result.warning = bool(tally.died), _warning(context, tally)
        result.output = "\n".join([f"{tally.died} of {tally.counted} died.", *map(str, tally.survivors)])
    return tally


def _warning(context: Context, tally: _Tally) -> str:
    """Say why a poor result does not fail the change. Return an empty string if it is good, or does fail it."""
    if tally.shows_hollow_tests:
        return warning_if_allowed(context, "No mutant died.")
    if not tally.died:
        return f"No mutant died, but it takes {_FEWEST_TO_JUDGE} survivors to fail a change."
    return "Most mutants survived, but one that dies is enough to pass." if len(tally.survivors) > tally.died else ""


def _try_exits_together(context: Context, tally: _Tally, deadline: float) -> None:
    """Drop all surviving exits at once. Guards can stand in for each other, so that no test could miss just one."""
    files = without_all_exits(tally.survivors)
    fate = _fate_of(context, files, deadline) if files else None
    tally.died += fate == Fate.DIED
    if fate == Fate.SHOWED_NOTHING:  # The tests do need these guards, so their survival says nothing against the tests.
        tally.survivors = [each for each in tally.survivors if not each.mutant.drops_an_exit]


def _fate_of(context: Context, files: Sequence[MutatedFile], deadline: float) -> Fate | None:
    """Run the tests of each gate on a mutant until one kills it. Return None if the time is up first."""
    code, fates = context.change, set()
    for file in files:
        code = file.put_into(context.repository, code)
    for tests in (tests for tests in context.item_tests if tests.are_any):
        left, enough = deadline - awake_seconds(), _SPARE_SECONDS + _MOST_SLOWDOWN * tests.control.seconds
        if left <= 0:
            return None
        run = tests.run_on(code, min(left, enough))
        if run.fault and run.fault.kind == FailureKind.TIMEOUT and left < enough:
            return None
        fates.add(files[0].fate_in(run, tests.control))
        if Fate.DIED in fates:
            return Fate.DIED
    return Fate.SURVIVED if fates == {Fate.SURVIVED} else Fate.SHOWED_NOTHING


STEP = Step(_run, STAGE, is_wanted, runs_on_landing=False)
