"""One attempt at one item: a fresh session in the workspace, and then the verdict on its change."""

from dataclasses import dataclass, replace

from ralphkit.events import Notice
from ralphkit.loop.commands import Commands
from ralphkit.loop.failure import Failure
from ralphkit.loop.sessions import Ended, Sessions
from ralphkit.loop.verify import verify
from ralphkit.project.brief import Brief
from ralphkit.project.plan import Item, State
from ralphkit.project.plan_intake import Twins, discoveries
from ralphkit.project.signs import is_sign, signs_over
from ralphkit.system.repository import Change
from ralphkit.text import clip, listing


@dataclass(frozen=True)
class Outcome:
    """With neither a failure nor a question, the change is verified."""

    change: Change
    failure: Failure | None = None
    question: str | None = None
    discovered: tuple[Item, ...] = ()


def attempt(brief: Brief, number: int, base: str, commands: Commands, sessions: Sessions) -> Outcome:
    """The workspace has been prepared."""
    project, item = brief.project, brief.item
    repository = commands.workspace.repository
    ended = sessions.run(project, brief.prompt(), "build", item.id, number)

    files = [path for path in repository.changed_files(base, ended.tree) if not is_sign(path)]
    missed = signs_over(ended.unseen_signs, files)
    if missed and not (ended.result.cut_short or _question(item, ended)):
        commands.emit(
            Notice(f"The change reached signs that its session had not seen: {listing([s.path for s in missed])}.")
        )
        prompt = brief.prompt_for_missed_signs(missed, repository.diff(Change(base, ended.tree)))
        ended = sessions.run(project, prompt, "build", item.id, number)

    outcome = Outcome(Change(base, ended.tree), discovered=tuple(discoveries(project.plan, ended.plan, item)))
    if question := _question(item, ended):
        return replace(outcome, question=question)
    if ended.result.cut_short:  # Half of an item can pass the gates.
        return replace(outcome, failure=Failure("session", f"the session {ended.result.cut_short}"))
    verdict = verify(commands, project, item, outcome.change)
    failure = verdict.failure
    if failure and failure.stage == "no_change":  # Often the agent has asked a question.
        failure = Failure(failure.stage, failure.reason, clip(ended.result.message.strip(), 1500))
    return replace(outcome, change=verdict.change, failure=failure)


def _question(item: Item, ended: Ended) -> str | None:
    """What the session asked when it blocked its item."""
    own = ended.plan.by_id.get(item.id) or Twins(ended.plan.items).of(item)
    if own is None:
        return None
    reasons = own.values("blocked")
    if new := [reason for reason in reasons if reason not in item.values("blocked")]:
        return " ".join(new)
    if own.state == State.BLOCKED:
        return " ".join(reasons) or ended.result.message.strip() or "the session gave no reason"
    return None
