"""Asks another model for advice on an item that has failed twice in the same way."""

from ralphkit.build.briefing import evidence_prompt
from ralphkit.events import PhaseStarted
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.run.job import Job
from ralphkit.run.progress import Progress
from ralphkit.system.git.repository import Change
from ralphkit.system.packaged import render_packaged
from ralphkit.text import clip

_MOST_ADVICE = 4_000


def ask_oracle(job: Job, project: Project, base: str, item: Item, progress: Progress) -> str:
    """Run a session of the oracle model, and return its advice. Nothing that the session changes is kept."""
    job.emit(PhaseStarted(f"Asking the oracle about {item.id}"))
    job.workspace.check_out(Change.at(base), project.private_files)
    prompt = evidence_prompt(job.run.repository, project, item, progress, render_packaged("briefs/oracle.md"))
    return clip(job.sessions.run(project, prompt, "oracle", item.id).result.message.strip(), _MOST_ADVICE)
