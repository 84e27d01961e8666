"""Verifies a change that no session has just made, in a job's workspace."""

from collections.abc import Mapping, Sequence

from ralphkit.errors import NeedsPerson
from ralphkit.events import Notice, Verifying
from ralphkit.project.commit_messages import Message
from ralphkit.project.project import Project
from ralphkit.project.settings.keys import Gate
from ralphkit.run.job import Job
from ralphkit.system.git.repository import Change
from ralphkit.text import clip, listing
from ralphkit.verify.context import Context
from ralphkit.verify.gates.gate_run import GateRun
from ralphkit.verify.pipeline import Verdict, verify
from ralphkit.verify.step import Round
from ralphkit.workspace.failure import Failure
from ralphkit.workspace.setup import prepare_workspace


def verify_again(
    job: Job,
    project: Project,
    messages: Sequence[Message],
    change: Change,
    rounds: Sequence[Round],
    why: str,
    conflicted: Sequence[str] = (),
) -> Verdict:
    """Say `why` the steps are run, and run them. `messages` has one for each commit, with its items."""
    commands = job.commands(project)
    items = [project.plan.by_id[item.id] for message in messages for item in message.items]
    baseline = job.run.baseline.at(commands, project, change.base)
    job.emit(Verifying([item.id for item in items], why))
    prepare_workspace(commands, project, change)
    context = Context(commands, project, change, items, baseline, sessions=job.sessions)
    context.messages, context.conflicted = list(messages), conflicted
    verdict = verify(context, rounds)
    if verdict.doubts_the_base and not confirm_base(job, project, change.base, baseline):
        return verify_again(job, project, messages, change, rounds, why, conflicted)
    return verdict


def confirm_base(job: Job, project: Project, commit: str, used: Mapping[Gate, GateRun]) -> bool:
    """Say whether the results in `used` that are from an earlier run still hold on `commit`, by running the gates.

    As before the first session, a gate that is red and names no failing test ends the run.
    """
    commands, recalled = job.commands(project), [gate for gate, run in used.items() if run.is_recalled]
    if not recalled or job.run.baseline.confirm(commands, project, commit, used):
        return True
    runs = [run for gate, run in job.run.baseline.at(commands, project, commit).items() if gate in recalled]
    if unexplained := [run for run in runs if run.fault and not run.failing]:
        raise stop_at(
            "Without any change",
            unexplained,
            "It passed on this code in an earlier run, so look for what else is new, such as a tool. No attempt is "
            "lost. If the code is at fault, run `ralphkit build --repair`.",
        )
    if failing := [case.id for run in runs for case in run.failing]:
        job.emit(Notice(f"Tests that passed in an earlier run now fail without any change: {listing(failing)}."))
    return False


def stop_at(when: str, red: list[GateRun], remedy: str) -> NeedsPerson:
    """Return the error that ends a run because of red gates."""
    failure = Failure.of_all([each.failure for each in red if each.failure])
    return NeedsPerson(f"{when}, {failure.reason}:\n\n{clip(failure.detail, 3000)}\n\n{remedy}")
