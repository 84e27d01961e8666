"""Verifies a change that no session has just made, in a job's workspace."""

from collections.abc import Iterable, Mapping, Sequence

from ralphkit.events import Verifying
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.run.job import Job
from ralphkit.system.git.repository import Change
from ralphkit.verify.context import Context
from ralphkit.verify.pipeline import Verdict, verify
from ralphkit.verify.step import Round
from ralphkit.workspace.setup import prepare_workspace


def verify_again(
    job: Job,
    project: Project,
    items: Sequence[Item],
    change: Change,
    rounds: Iterable[Round],
    why: str,
    summaries: Mapping[str, str],
) -> Verdict:
    """Say `why` the steps are run, and run them. `summaries` are the bodies of the items' commits, by id."""
    commands = job.commands(project)
    baseline = job.run.baseline.at(commands, project, change.base)
    job.emit(Verifying([item.id for item in items], why))
    prepare_workspace(commands, project, change)
    context = Context(commands, project, change, items, baseline, sessions=job.sessions, summaries=dict(summaries))
    return verify(context, rounds)
