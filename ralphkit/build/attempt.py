"""One attempt at one item: a fresh session in the workspace, and then the verdict on its change."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from msgspec.structs import replace as with_changes

from ralphkit.events import Notice
from ralphkit.planning.intake import NO_REASON, discoveries, question_of
from ralphkit.project.plan.item import Item
from ralphkit.project.settings.keys import Gate
from ralphkit.project.signs import is_sign, signs_over
from ralphkit.prompts.item_brief import Brief
from ralphkit.session.sessions import EndedSession, Sessions
from ralphkit.system.git.repository import Change
from ralphkit.text import clip, listing, printable
from ralphkit.verify.gates.gate_run import GateRun
from ralphkit.verify.pipeline import Verdict, verify
from ralphkit.workspace.commands import Commands
from ralphkit.workspace.failure import Failure, FailureKind
from ralphkit.workspace.setup import prepare

_MOST_WORDS = 1_500


@dataclass(frozen=True)
class Outcome:
    """With neither a question nor a failure in its verdict, the change is verified."""

    verdict: Verdict
    question: str | None = None
    discovered: tuple[Item, ...] = ()
    said: str = ""
    ticked_itself: bool = False
    # Its verdict is another machine's, which lacks the user's hooks.
    verified_remotely: bool = False


@dataclass(frozen=True)
class Order:
    """All that an attempt starts from."""

    brief: Brief
    number: int
    # The base commit, with the kept change if there is one.
    start: Change
    # What the gates did on the base.
    before: Mapping[Gate, GateRun]


class InterruptedAttempt(BaseException):
    """By a limit, a fault or Ctrl-C, with work so far that has been paid for."""

    def __init__(self, cause: BaseException, work: Change) -> None:
        self.cause, self.work = cause, work


def attempt(order: Order, commands: Commands, sessions: Sessions) -> Outcome:
    prepare(commands, order.brief.project, order.start)
    try:
        return _build_and_verify(order, commands, sessions)
    except BaseException as cause:
        raise InterruptedAttempt(cause, Change(order.start.base, commands.workspace.snapshot())) from None


def _build_and_verify(order: Order, commands: Commands, sessions: Sessions) -> Outcome:
    brief, number, base = order.brief, order.number, order.start.base
    project, item = brief.project, brief.item
    repository = commands.workspace.repository
    ended = sessions.run(project, brief.prompt(), "build", item.id, number)

    files = [path for path in repository.changed_files(base, ended.tree) if not is_sign(path)]
    missed = signs_over(ended.unseen_signs, files)
    if missed and not (_unfinished(ended) or question_of(item, ended.plan)):
        commands.emit(
            Notice(f"The change reached signs that its session had not seen: {listing([s.path for s in missed])}.")
        )
        prompt = brief.prompt_for_missed_signs(missed, repository.diff(Change(base, ended.tree)))
        ended = sessions.run(project, prompt, "build", item.id, number)

    change, said = Change(base, ended.tree), clip(printable(ended.result.message).strip(), _MOST_WORDS)
    ticked_itself = ended.plan.counts.done > project.plan.counts.done
    outcome = Outcome(Verdict(change), None, tuple(discoveries(project.plan, ended.plan, item)), said, ticked_itself)
    if question := question_of(item, ended.plan):
        return replace(outcome, question=said if question == NO_REASON and said else question)
    if failure := _unfinished(ended):
        return replace(outcome, verdict=Verdict(change, failure))
    verdict = verify(commands, project, [item], change, order.before)
    return replace(outcome, verdict=replace(verdict, failure=_explained(verdict.failure, ended, said)))


def _unfinished(ended: EndedSession) -> Failure | None:
    """Half of an item can pass the gates."""
    if cause := ended.result.cut_short:
        return Failure("session", f"the session {cause}", kind=FailureKind.TIMEOUT if ended.result.timed_out else None)
    return Failure("refused", f"the session {', and '.join(ended.refusals)}") if ended.refusals else None


def _explained(failure: Failure | None, ended: EndedSession, said: str) -> Failure | None:
    if failure is None:
        return None
    if failure.stage == "no_change":  # Often the agent has asked a question.
        failure = with_changes(failure, detail=said)
    if ended.ignored:
        note = f"Git ignores these new files, so they were removed before the gates ran: {listing(ended.ignored)}"
        failure = with_changes(failure, detail=f"{note}\n\n{failure.detail}".rstrip())
    return failure
