"""Verifies a change that no session has just made, in a job's workspace."""

from collections.abc import Iterable, Sequence

from ralphkit.events import Verifying
from ralphkit.project.project import Project
from ralphkit.project.trailers import Message
from ralphkit.run.job import Job
from ralphkit.system.git.repository import Change
from ralphkit.verify.context import Context
from ralphkit.verify.pipeline import Verdict, verify
from ralphkit.verify.step import Round
from ralphkit.workspace.setup import prepare_workspace


def verify_again(
    job: Job,
    project: Project,
    messages: Sequence[Message],
    change: Change,
    rounds: Iterable[Round],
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
    return verify(context, rounds)
