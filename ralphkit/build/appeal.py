"""Has a planning session judge whether an item's failure is the plan's fault. Each item gets one such appeal."""

from msgspec.structs import replace

from ralphkit.build import retry_policy
from ralphkit.build.briefing import evidence_prompt
from ralphkit.build.item_work import ItemWork
from ralphkit.build.ruling import AppealRuling, amended, read_ruling
from ralphkit.events import Notice, PhaseStarted, Remark
from ralphkit.planning.plan_commits import add_items, commit_plan_edit
from ralphkit.project.drift.lock import item_digest
from ralphkit.project.drift.records import lock_after_landing
from ralphkit.project.plan.checks import find_problems
from ralphkit.project.plan.item import GRANTS, Item
from ralphkit.project.project import Project
from ralphkit.run.job import Job
from ralphkit.run.progress import Appeal, Progress, asked_for
from ralphkit.system.git.repository import Change
from ralphkit.system.packaged import render_packaged
from ralphkit.text import listing, one_line
from ralphkit.verify.proof.waiting_tests import tests_due_with
from ralphkit.workspace.setup import prepare_workspace


def appeal(work: ItemWork, base: str) -> None:
    """Run the appeal's session, and carry out its ruling: block, tick or edit the item, or let the failure stand."""
    job, project, item, code = work.job, work.project, work.item, Change.at(base)
    job.emit(PhaseStarted(f"Appeal: is the plan at fault for {item.id}?"))
    request = render_packaged(
        "briefs/appeal.md",
        settings=project.settings,
        words=project.plan.format.prompt_words(project.plan),
        next_label=project.next_label,
        attempts_left=project.settings.limits.attempts - work.progress.attempts,
        waiting=tests_due_with(project, [item]),
    )
    try:
        # The session sees the base commit. With the kept change, all work would seem to be there already.
        prepare_workspace(job.commands(project), project, code)
        prompt = evidence_prompt(job.run.repository, project, item, work.progress, request)
        ended = job.sessions.run(project, prompt, "plan", item.id)
    except BaseException:
        work.save(work.progress)  # The appeal is still due, but what it has spent counts towards the item's limits.
        raise
    work.save(replace(work.progress, appeal=Appeal.SPENT))
    progress = work.progress
    ruling = read_ruling(project.plan, ended.plan, item)
    if not (ended.ended_normally and _is_impartial(job, project, progress, ruling, Change(code.base, ended.tree))):
        ruling = AppealRuling()
    if ruling.question:
        work.block(item, ruling.question, progress.ref)
    elif ruling.ticks and not tests_due_with(project, [item]) and _checks_pass(job, project, item, code):
        job.run.steering.transact(lambda: _tick(job, project, item, one_line(ended.result.message, 300)))
    elif ruling.edited or ruling.parts:
        add_items(job.run.steering, job.emit, ruling.others, may_grant=True)
        job.run.steering.transact(lambda: _amend(job, item, ruling, progress))
    else:
        job.emit(Notice("The verdict stands.", is_ruling=True))


def _is_impartial(job: Job, project: Project, progress: Progress, ruling: AppealRuling, session_change: Change) -> bool:
    """Say whether the ruling counts. A session that did the builder's work has judged code that is not kept."""

    def code_in(change: Change | None) -> set[str]:
        paths = job.run.repository.changed_files(change.base, change.tree) if change else ()
        return set(project.code_among(paths))

    if ruling.ticks:
        return not (progress.ticked_itself or code_in(session_change))
    return code_in(session_change).isdisjoint(code_in(job.run.repository.kept(progress.ref)))


def _checks_pass(job: Job, project: Project, item: Item, code: Change) -> bool:
    commands = job.commands(project)
    job.workspace.restore(code)
    return not any(map(commands.check, project.plan.checks_of(item)))


def _tick(job: Job, shown: Project, item: Item, why: str) -> None:
    """Tick the item without a change to the code. `shown` is the project as the appeal's session saw it."""
    project = job.run.steering.sync()
    if current := _if_unedited(project, item):
        closed = project.plan.closed_by(current)
        # Its sections are recorded as built, so that the audit looks at them.
        lock = lock_after_landing(project, {current: shown.specs.cited(shown.plan.inherited(item, "spec"))})
        title, body = f"tick {item.id} on appeal, as its work is there already", f"{why}\n\nRalph-Appeal: {item.id}\n"
        plan = project.plan.format.tick(project.plan, closed)
        job.run.steering.commit_plan(plan, title, lock=lock, ticked=closed, body=body)
        job.emit(Remark("ticked", item.id, f"Ticked on appeal, with no change. {why}".strip()))
        job.run.kept_work.forget(item.id)


def _amend(job: Job, item: Item, ruling: AppealRuling, progress: Progress) -> None:
    """Commit the ruling's edit or split of the item, unless that would leave the plan with a fault."""
    project = job.run.steering.sync()
    if not (current := _if_unedited(project, item)):
        return
    plan, new, parts = amended(project, current, ruling)
    after = project.with_plan(plan, project.lock)
    if problem := next(find_problems(after, new.walk()), None):
        job.emit(Notice(f"The verdict stands, since the planner's edit has a fault: {problem.problem}", is_ruling=True))
        return
    # Progress is saved before the commit, so that a kill can cost an item its appeal but never give it a second.
    for part in parts:
        job.run.kept_work.save(part, Progress(part.wording, appeal=Appeal.SPENT))
    if parts:
        progress = Progress(new.wording)
    else:
        has_new_grant = any(new.values(name) != current.values(name) for name in GRANTS)
        limit = project.settings.limits.attempts
        progress = retry_policy.after_amendment(progress, new.wording, asked_for(after, new), has_new_grant, limit)
    job.run.kept_work.save(new, progress)
    what = _what_changed(current, new, parts)
    written = [new.id] if project.lock.written_by_agent(current) else []
    commit_plan_edit(job.run.steering, job.emit, "appeal", f"on appeal, {item.id} {what}", plan, written, project.lock)
    job.emit(Remark("appeal", item.id, f"On appeal, it {what}"))
    for part in parts:  # They land in the item's place, so a review of them has to tell of the ruling.
        job.emit(Remark("appeal", part.id, f"{part.id} comes from {item.id}, which on appeal {what}"))


def _what_changed(old: Item, new: Item, parts: list[Item]) -> str:
    """Describe the edit in words that follow the item's id, such as "is split into R4, R5"."""
    phrases = [f"is split into {listing([part.id for part in parts])}"] if parts else []
    grants = (grant for each in (new, *parts) for grant in each.values("rewrites"))
    if granted := [grant for grant in grants if grant not in old.values("rewrites")]:
        phrases.append(f"may rewrite {listing(granted)}")
    if kinds := [each.kind for each in (new, *parts) if each.kind and each.kind != old.kind]:
        phrases.append(f"is granted `kind: {kinds[0]}`, which needs no proof")
    if new.values("check") != old.values("check"):
        phrases.append(f"has the check `{' && '.join(new.values('check'))}`" if new.values("check") else "has no check")
    return " and ".join(phrases) or "is reworded"


def _if_unedited(project: Project, item: Item) -> Item | None:
    """Return the item as the plan has it now, or None if a person has edited it meanwhile, since their edit wins."""
    current = project.plan.by_id.get(item.id)
    return current if current and current.state == item.state and item_digest(current) == item_digest(item) else None
