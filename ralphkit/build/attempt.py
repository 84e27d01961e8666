"""Makes one attempt at an item or a group: a fresh session in a workspace, and then the verdict on its change."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Protocol

from msgspec.structs import replace as with_changes

from ralphkit.events import Notice
from ralphkit.planning.intake import discoveries, question_of
from ralphkit.project.account import Account
from ralphkit.project.commit_messages import Message
from ralphkit.project.drift.shares import with_named_sections
from ralphkit.project.plan.item import NO_REASON, Item
from ralphkit.project.project import Project
from ralphkit.project.settings.keys import Gate
from ralphkit.project.signs import is_sign, signs_over
from ralphkit.prompts.item_brief import Brief
from ralphkit.run.job import Job
from ralphkit.session.sessions import EndedSession, PromptByAgent, Sessions
from ralphkit.system.git.repository import Change
from ralphkit.text import listing
from ralphkit.verify.context import Context
from ralphkit.verify.gates.gate_run import GateRun
from ralphkit.verify.pipeline import Verdict, verify
from ralphkit.verify.protection import forbidden_among
from ralphkit.verify.steps import BUILD
from ralphkit.workspace.commands import Commands
from ralphkit.workspace.setup import prepare_workspace


@dataclass(frozen=True)
class Order:
    """Holds all that an attempt starts from, so that another machine can make it."""

    brief: Brief
    # This counts the attempts at the item, from 1.
    number: int
    # This is the base commit, with the kept change of an earlier attempt if there is one.
    start: Change
    # This is what the gates did on the base commit.
    baseline: Mapping[Gate, GateRun]
    # This is what earlier sessions have said of the kept change.
    account: Account
    # The kept change has been in conflict with the branch in these files.
    conflicted: Sequence[str] = ()


@dataclass(frozen=True)
class Outcome:
    """Tells what came of an attempt. With no question, and no failure in its verdict, the change is verified."""

    verdict: Verdict
    # The session has blocked these items, by id, with these questions.
    questions: Mapping[str, str] = field(default_factory=dict)
    # These are the new items that the session wrote into its copy of the plan.
    discovered: tuple[Item, ...] = ()
    # This is the session's last message.
    said: str = ""
    # This is true if the session ticked a box in the plan, which only the runner may do.
    ticked_itself: bool = False
    # This is false when a kept change was only verified again.
    had_a_session: bool = True
    # A cluster's worker lacks the user's git hooks, so the runner verifies such a change again.
    verified_remotely: bool = False
    account: Account = field(default_factory=Account)


class Cluster(Protocol):
    """Makes attempts on other machines."""

    address: str
    size: int

    def attempt(self, order: Order, job: Job) -> Outcome: ...


class InterruptedAttempt(BaseException):
    """Carries the work so far out of an attempt that a limit, a fault or Ctrl-C has ended, since it is paid for."""

    def __init__(self, cause: BaseException, work: Change) -> None:
        self.cause, self.work = cause, work


# This is given a session's change before it is verified, whether the session has left it whole, and its account.
Keep = Callable[[Change, bool, Account], object]


def attempt(order: Order, commands: Commands, sessions: Sessions, keep: Keep = lambda *_: None) -> Outcome:
    """Run a session on the order's items and verify its change, unless the session has asked a question."""
    project, items, item, base = order.brief.project, order.brief.items, order.brief.item, order.start.base
    model = next(iter(project.plan.inherited(item, "model")), None)
    prepare_workspace(commands, project, order.start)

    with _keeping_work_on_error(lambda: Change(base, commands.workspace.all_work())):
        session = sessions.run(project, order.brief.prompt_for_agent, "build", item.id, order.number, model)
        account = order.account.followed_by(Account.of(session.message))
        if prompt := _prompt_for_missed_rules(order, commands, session):
            keep(Change(base, session.tree), False, account)
            session = sessions.run(project, prompt, "build", item.id, order.number, model)
            account = account.followed_by(with_changes(Account.of(session.message), summary=""))

    change, questions = Change(base, commands.workspace.work_with_submodules or session.tree), _asked(items, session)
    context = Context(commands, project, change, items, order.baseline, session, sessions, order.number)
    context.messages, context.conflicted = [message_for(project, items, account)], order.conflicted
    with _keeping_work_on_error(lambda: context.change):
        is_whole = session.is_fit_to_verify and not (questions or forbidden_among(project, context.paths_besides_plan))
        keep(change, is_whole, account)
        outcome = Outcome(
            Verdict(change),
            discovered=tuple(discoveries(project.plan, session.plan, *items)),
            said=session.message,
            ticked_itself=session.plan.counts.done > project.plan.counts.done,
            account=account,
        )
        if questions:
            return replace(outcome, questions=questions)
        return replace(outcome, verdict=_with_note_on_ignored_files(verify(context, BUILD), session))


def message_for(project: Project, items: Sequence[Item], account: Account) -> Message:
    """Return the message of the commit that would land these items, from what their builder has said."""
    return Message(with_named_sections(project, items, account.serves), account.commit_body)


def _asked(items: Sequence[Item], session: EndedSession) -> dict[str, str]:
    """Return the questions with which the session has blocked any of these items, by id."""
    found = ((item.id, question_of(item, session.plan)) for item in items)
    return {id: (session.message or text) if text == NO_REASON else text for id, text in found if text}


@contextmanager
def _keeping_work_on_error(work_so_far: Callable[[], Change]) -> Iterator[None]:
    """Turn any exception into an `InterruptedAttempt` that carries the work so far."""
    try:
        yield
    except BaseException as cause:
        raise InterruptedAttempt(cause, work_so_far()) from None


def _prompt_for_missed_rules(order: Order, commands: Commands, session: EndedSession) -> PromptByAgent | None:
    """Return the prompt of a second session, if the first has changed files whose signs or specs it never saw."""
    repository, change, brief = commands.workspace.repository, Change(order.start.base, session.tree), order.brief
    paths = [path for path in repository.changed_files(change.base, change.tree) if not is_sign(path)]
    signs = signs_over(session.unseen_signs, paths)
    specs = brief.standing_specs_missed_by(brief.project.code_among(paths))
    if not ((signs or specs) and session.is_fit_to_verify) or _asked(brief.items, session):
        return None
    names = listing([*(sign.path for sign in signs), *(spec.path for spec in specs)])
    commands.emit(Notice(f"The change reached {'signs' if signs else 'specs'} that its session had not seen: {names}."))
    diff = repository.diff(change)
    return lambda built_in: replace(brief, is_built_in=built_in).prompt_for_missed_rules(signs, paths, names, diff)


def _with_note_on_ignored_files(verdict: Verdict, session: EndedSession) -> Verdict:
    if not (verdict.failure and session.ignored and session.is_fit_to_verify):
        return verdict
    note = f"Git ignores these new files, so they were removed before the gates ran: {listing(session.ignored)}"
    detail = f"{note}\n\n{verdict.failure.detail}".rstrip()
    return replace(verdict, failure=with_changes(verdict.failure, detail=detail))
