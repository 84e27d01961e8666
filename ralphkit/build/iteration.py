"""Takes an item's next action: an attempt, or the appeal or the block that its failures have led to."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from ralphkit.agents.faults import ModelRefused
from ralphkit.build import retry_policy
from ralphkit.build.appeal import appeal
from ralphkit.build.attempt import Cluster, InterruptedAttempt, Order, Outcome, attempt, message_for
from ralphkit.build.briefing import brief_for
from ralphkit.build.checkpoints import tick_if_the_gates_show_it
from ralphkit.build.grouping import take_hints_for
from ralphkit.build.item_work import ItemWork
from ralphkit.build.oracle import ask_oracle
from ralphkit.build.retry_policy import Action
from ralphkit.events import AttemptStarted, Notice, Remark
from ralphkit.project.account import Account
from ralphkit.run.verifying import confirm_base, verify_again
from ralphkit.session.meter import ItemLimitReached
from ralphkit.system.git.repository import Change
from ralphkit.text import last_line, listing, one_line, plural
from ralphkit.verify.context import Context
from ralphkit.verify.pipeline import verify
from ralphkit.verify.proof.waiting_tests import with_waiting_tests
from ralphkit.verify.steps import BUILD, FINAL, something_changed
from ralphkit.workspace.failure import Failure


@dataclass(frozen=True)
class NothingToLand:
    # This failure has used up the item's attempts, if that is why it is now blocked.
    blocked_by: Failure | None = None


def iterate(work: ItemWork, base: str, cluster: Cluster | None) -> Outcome | NothingToLand:
    """Work on the item on top of the commit `base`, and return an outcome only if its change is verified."""
    if tick_if_the_gates_show_it(work, base):
        return NothingToLand()
    kept = _change_to_verify(work, base)
    try:
        match retry_policy.next_action(work.progress, work.most_attempts, has_change_to_verify=kept is not None):
            case Action.APPEAL:
                appeal(work, base)
                return NothingToLand()
            case Action.BLOCK if work.is_a_group:
                work.break_up(f"they have failed {plural(work.progress.attempts, 'attempt')} together")
                return NothingToLand()
            case Action.BLOCK:
                _block_for_last_failure(work)
                return NothingToLand(blocked_by=work.progress.failure)
            case _:
                outcome = _verify_kept_change(work, kept) if kept else _attempt(work, base, cluster)
                return outcome if _conclude(work, outcome) else NothingToLand()
    except ItemLimitReached as limit:
        reason = f"their group has reached the limit of one item, as {limit}" if work.is_a_group else str(limit)
    except ModelRefused as refusal:
        reason = refusal.reason
    if work.is_a_group:
        work.break_up(reason)
    else:
        work.block(work.item, reason, work.progress.ref)
    return NothingToLand()


def _attempt(work: ItemWork, base: str, cluster: Cluster | None) -> Outcome:
    job, run, project, item, items = work.job, work.job.run, work.project, work.item, work.items
    run.budget.check_iterations()
    job.meter.check()
    has_an_oracle = project.settings.models.oracle or project.settings.agents.oracle
    if work.progress.is_stuck and has_an_oracle and not work.progress.advice:
        work.save(replace(work.progress, advice=ask_oracle(job, project, base, item, work.progress)))
    baseline = run.baseline.at(job.commands(project), project, base)
    if hints := take_hints_for(run.state, project.plan, items):
        work.save(replace(work.progress, hints=(*work.progress.hints, *hints)))
    kept, progress = work.kept_work.start_on(work.progress, base)
    work.progress = progress
    brief = brief_for(run.repository, project, items, base, progress, is_resumed=kept is not None)
    start = with_waiting_tests(run.repository, project, items, kept or Change.at(base))
    account = progress.account if kept else Account()
    order = Order(brief, progress.attempts + 1, start, baseline, account, progress.conflicts.files)

    run.budget.take_iteration()
    started = AttemptStarted(item.id, item.title, order.number, project.plan.counts)
    job.emit(replace(started, items=[each.id for each in items]) if work.is_a_group else started)
    if unresolved := [path for each in progress.conflicts.unapplied for path in each.paths]:
        job.emit(Notice(f"It goes on from the kept change, whose edits to {listing(unresolved, 3)} are in conflict."))
    for hint in hints:
        job.emit(Notice(f"It gets your hint: {one_line(hint, 200)}"))
    try:
        if cluster:
            outcome = cluster.attempt(order, job)
        else:
            outcome = attempt(order, job.commands(project), job.sessions, work.save_session)
    except InterruptedAttempt as interrupted:
        work.save_interrupted(interrupted.work, interrupted.cause)
        raise interrupted.cause from None
    return _with_base_confirmed(work, order, outcome) if outcome.verdict.doubts_the_base else outcome


def _with_base_confirmed(work: ItemWork, order: Order, outcome: Outcome) -> Outcome:
    """Check the base before a change is blamed, and judge the change anew if the base is not as it was taken to be."""
    work.save_session(change := outcome.verdict.change, True, outcome.account)
    if confirm_base(work.job, work.project, change.base, order.baseline):
        return outcome
    return dataclasses.replace(outcome, verdict=_verify_kept_change(work, change).verdict, verified_remotely=False)


def _conclude(work: ItemWork, outcome: Outcome) -> bool:
    """Record what came of an attempt, and return whether its change may land."""
    change, may_land = outcome.verdict.change, False
    work.progress = replace(work.progress, account=outcome.account)
    if outcome.questions:
        _block_with_questions(work, outcome.questions, change)
    elif failure := outcome.verdict.failure or _run_final_steps(work, outcome):
        work.fail(outcome, change, failure)
    else:
        work.job.meter.set_clock(False)
        work.save_for_later(change)
        if work.job.run.job_count == 1 and not outcome.verified_remotely:
            return True  # It lands at once, and its discoveries go into the same commit.
        may_land = True
    work.add_discoveries(outcome)
    return may_land


def _run_final_steps(work: ItemWork, outcome: Outcome) -> Failure | None:
    """Run the steps that cost money, such as the review, unless this very change has passed them before."""
    job, project, change = work.job, work.project, outcome.verdict.change
    has_passed = work.progress.reviewed_as == work.asked_for and not outcome.had_a_session
    if has_passed or not any(step.is_wanted(project.settings) for steps in FINAL for step in steps):
        return None
    number = work.progress.attempts + 1
    context = Context(job.commands(project), project, change, work.items, sessions=job.sessions, attempt=number)
    try:
        failure = verify(context, FINAL).failure
    except BaseException:
        work.save(replace(work.progress, ref=work.keep(change), verify_as=work.asked_for, reviewed_as=None))
        raise
    # This is not saved yet: it is saved later, together with the change that was reviewed.
    work.progress = replace(work.progress, reviewed_as=None if failure else work.asked_for)
    return failure


def _change_to_verify(work: ItemWork, base: str) -> Change | None:
    """Return the kept change if it needs no new session, as it passed earlier or an appeal has edited its item."""
    is_due = work.progress.verify_as == work.asked_for
    return work.kept_work.change_on(work.progress, base) if is_due else None


def _verify_kept_change(work: ItemWork, change: Change) -> Outcome:
    why = f"Verifying the kept change for {work.ids}, which needs no new session."
    message = message_for(work.project, work.items, account := work.progress.account)
    verdict = verify_again(work.job, work.project, [message], change, BUILD, why, work.progress.conflicts.files)
    return Outcome(verdict, had_a_session=False, account=account)


def _block_for_last_failure(work: ItemWork) -> None:
    progress = work.progress
    assert progress.failure
    failure = progress.failure
    # A session that changes nothing has often asked a question, which is kept whole.
    has_asked = failure.stage == something_changed.STAGE.name and "?" in failure.detail
    ending = progress.said if has_asked else one_line(last_line(failure.detail))
    reason = f"after {plural(progress.attempts, 'attempt')}, {failure.reason}"
    work.block(work.item, f"{reason}: {ending}" if ending else reason, progress.ref)


def _block_with_questions(work: ItemWork, questions: Mapping[str, str], change: Change) -> None:
    """Block these items, and keep the session's change. Here an edit to a spec is kept too, as a proposal."""
    repository, project = work.job.run.repository, work.project
    paths = repository.changed_files(change.base, change.tree)
    for item in (item for item in work.items if item.id in questions):
        work.block(item, questions[item.id], ref := work.keep_with_proposal(item, change))
    work.go_on_without(questions, change)
    if specs := list(filter(project.is_spec, paths)):
        text = f"Proposes an edit to {listing(specs)}: git show {ref} -- {project.specs.folder}"
        work.job.emit(Remark("proposal", next(iter(questions)), text))
