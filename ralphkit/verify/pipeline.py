"""Puts a change through rounds of steps. What the agent says about the change counts for nothing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ralphkit.events import Remark
from ralphkit.project.commit_messages import Message
from ralphkit.project.drift.lock import HeldFile
from ralphkit.project.settings.keys import Gate
from ralphkit.system.git.repository import Change
from ralphkit.verify.context import Context
from ralphkit.verify.gates.gate_run import GateRun
from ralphkit.verify.proof.evidence import Proof
from ralphkit.verify.step import Round
from ralphkit.workspace.failure import Failure


@dataclass(frozen=True)
class Verdict:
    # This is what may land or, after a failure, what is kept. It has nothing that the gates left in the workspace.
    change: Change
    failure: Failure | None = None
    runs: Mapping[Gate, GateRun] = field(default_factory=dict)
    remarks: tuple[Remark, ...] = ()
    # These are the items' `check` commands that have passed.
    checks: tuple[str, ...] = ()
    # These files are to be held in these forms once the change has landed. None releases one.
    held: Mapping[str, HeldFile | None] = field(default_factory=dict)
    # These are for the commits that land the change, in their order, and the user's commit-msg hook accepts them.
    messages: tuple[Message, ...] = ()
    # This is None if the change needs no proof, or was only verified again for its landing.
    proof: Proof | None = None
    # If this is true, the failure may be the base's, which no gate of this run has seen.
    doubts_the_base: bool = False


def verify(context: Context, rounds: Iterable[Round]) -> Verdict:
    """Run the rounds in order until one fails. The workspace must hold the context's change."""
    if failures := first_failures(context, rounds):
        return Verdict(context.change, Failure.of_all(failures), doubts_the_base=doubts_the_base(context, failures))
    return Verdict(
        context.change,
        None,
        context.gate_runs,
        tuple(context.remarks),
        tuple(context.checks),
        context.old_forms.updates(),
        tuple(context.messages),
        context.proof,
    )


def first_failures(context: Context, rounds: Iterable[Round]) -> list[Failure]:
    """Return each failure of the first round that has any."""
    return next(filter(None, (_run_round(context, steps) for steps in rounds)), [])


def doubts_the_base(context: Context, failures: Sequence[Failure]) -> bool:
    """Say whether the failures may rest on what an earlier run has seen a gate do without the change."""
    stages = {failure.stage for failure in failures}
    return any(
        stages & {"ratchet", "old_tests"} or (run.failure and "gate" in stages)
        for gate, run in context.gate_runs.items()
        if gate in context.baseline and context.baseline[gate].is_recalled
    )


def _run_round(context: Context, steps: Round) -> list[Failure]:
    failures: list[Failure] = []
    for step in steps:
        own = list(step.run(context)) if step.is_wanted(context.project.settings) else []
        if own and step.overrides_others:
            return own
        failures += own
    return failures
