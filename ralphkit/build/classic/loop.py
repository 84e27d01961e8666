"""Runs `ralphkit loop`, which repeats one prompt until the agent says that it is done and the gates are green."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from ralphkit.build.branch_checks import check_in_fresh_workspace
from ralphkit.build.classic.brief import loop_prompt
from ralphkit.build.classic.files import LoopFiles, text_of
from ralphkit.errors import NeedsPerson
from ralphkit.events import AttemptFailed, AttemptStarted, AttemptStopped, ChangeKept, Emit, ItemLanded, Notice, Remark
from ralphkit.project.commit_messages import shaped
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.project.settings.overrides import Overrides
from ralphkit.prompts.promise import ends_with_loop_promise, loop_promise
from ralphkit.run.branch import UncommittedWorkInTheWay
from ralphkit.run.job import Job
from ralphkit.run.kept_work import KeptWork
from ralphkit.run.lifecycle import open_run
from ralphkit.run.progress import Progress
from ralphkit.run.reloading import Validate
from ralphkit.run.replay import replay
from ralphkit.run.run import Run
from ralphkit.session.sessions import EndedSession
from ralphkit.shipping.shipping import tag_if_wanted
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.packaged import render_packaged
from ralphkit.system.state.hints import take_hints
from ralphkit.system.user_files import plain
from ralphkit.text import fenced, listing, one_line
from ralphkit.verify.context import Context
from ralphkit.verify.gates.gate_commands import scripts_of
from ralphkit.verify.gates.gate_run import run_gate
from ralphkit.verify.pipeline import verify
from ralphkit.verify.steps import LOOP
from ralphkit.workspace.failure import Failure
from ralphkit.workspace.setup import prepare_workspace

_MOST_IDLE_ITERATIONS = 3
_ID = "loop"


def loop(repository: Repository, file: Path | None, text: str | None, overrides: Overrides, listener: Emit) -> None:
    files = LoopFiles.find(repository, file, text)
    overrides = replace(overrides, default_plan=files.plans[0], loop_files=files.names)

    def validate(project: Project) -> None:
        files.prompt(project)

    with open_run("loop", repository, overrides, listener, validate) as run:
        _ClassicLoop(run, files).run(validate)
        tag_if_wanted(run)


class _ClassicLoop:
    def __init__(self, run: Run, files: LoopFiles) -> None:
        self._run, self._files = run, files
        self._repository, self._job = run.repository, Job(run)
        # `loop` has no items. This stand-in lets it keep uncommitted work in the same way as `build`.
        self._item = Item(one_line(files.file or files.text, 100), _ID)
        self._kept = KeptWork(run.repository, run.steering.branch, plan="")
        self._feedback: list[str] = []
        self._idle = 0

    def run(self, validate: Validate) -> None:
        run = self._run
        while True:
            run.wait_while_paused()
            project = run.steering.sync(validate)
            if self._iterate(project, run.budget.take_iteration()) and self._passes_in_fresh_workspace():
                verified = "every gate is green" if project.settings.gates else "there are no gates to verify that"
                run.closing_words = f"The agent says that it is done, and {verified}."
                return
            if self._idle >= _MOST_IDLE_ITERATIONS:
                raise NeedsPerson(
                    f"{self._idle} iterations in a row changed nothing, and none ended with "
                    f"{loop_promise(project.settings)} and green gates. `ralphkit log {_ID}` has their transcripts."
                    f"\n\n{chr(10).join(self._feedback)}"
                )

    def _iterate(self, project: Project, number: int) -> bool:
        """Run one session and commit its work. Return whether the agent says that it is done, and nothing failed."""
        job, base = self._job, self._run.steering.head
        job.emit(AttemptStarted(_ID, f"Iteration {number}", number, project.plan.counts))
        start = self._kept_work(base)
        prepare_workspace(job.commands(project), project, start)
        try:
            with self._files.bringing_back_ignored(project, job.workspace) as changed:
                ended = self._session(project, number)
            if with_submodules := job.workspace.work_with_submodules:
                self._tell(
                    f"What it did there is kept as {self._kept.keep(self._item, Change(base, with_submodules))}."
                )
            unverified = self._keep_permitted(project, Change(base, ended.tree))
            context = Context(
                job.commands(project),
                project,
                Change(base, ended.tree),
                permitted_part=partial(self._files.permitted, project),
                is_lenient=True,
                commit_message=self._commit_message(project, ended, number),
            )
            objection = self._verify(context)
        except BaseException as cause:  # Keep the work so far after a limit, a fault or Ctrl-C, since it is paid for.
            self._keep_permitted(project, Change(base, job.workspace.snapshot()))
            job.emit(AttemptStopped.by(_ID, cause))
            raise
        changed += self._repository.changed_files(start.tree, context.change.tree)
        # An iteration that changes only the agent's notes counts as idle.
        self._idle = 0 if set(changed) - {self._files.progress} else self._idle + 1
        if objection:
            self._report(number, objection, self._keep(context.change))
        has_landed = not objection and self._commit(project, context.change, context.commit_message)
        self._kept.discard(unverified)
        if not objection and (red := self._red_gates(project, has_landed)):
            self._report(number, red, None)
        return ends_with_loop_promise(project.settings, ended.result.message) and not self._feedback

    def _report(self, number: int, failure: Failure, ref: str | None) -> None:
        self._feedback.append(f"Mend this first: {failure.reason}.\n\n{fenced(failure.detail)}")
        self._job.emit(AttemptFailed(_ID, number, failure.stage, failure.kind, failure.reason, failure.detail, ref))

    def _kept_work(self, base: str) -> Change:
        progress = self._kept.progress_of(self._item)
        kept = self._kept.change_on(progress, base)
        if progress.ref and not kept:
            self._set_aside(progress.ref)
        return kept or Change.at(base)

    def _session(self, project: Project, number: int) -> EndedSession:
        if hints := take_hints(self._run.state, _ID):
            self._feedback.append(render_packaged("briefs/hints.md", hints=hints))
        name, feedback = self._files.progress, "\n\n".join(self._feedback)
        notes = name, plain(text_of(self._job.workspace.file(name)))
        prompt = partial(loop_prompt, project, self._files.prompt(project), notes, feedback)
        ended = self._job.sessions.run(project, prompt, "loop", _ID, number)
        self._feedback = []
        for mishap in filter(None, [ended.result.unfinished, *ended.refusals]):
            self._tell(f"The session {mishap}.")
        return ended

    def _verify(self, context: Context) -> Failure | None:
        """Put protected files back, and return what stands in the way of committing the rest."""
        if forbidden := self._files.forbidden(context.project, context.change):
            self._tell(f"These may not change, and were put back: {listing(forbidden)}.")
        context.take_in(context.change.tree)
        return verify(context, LOOP).failure if context.paths else None

    def _commit(self, project: Project, change: Change, message: str) -> bool:
        """Commit an iteration's change, and say whether anything has landed."""
        run, files = self._run, self._repository.changed_files(change.base, change.tree)

        def move() -> bool:
            run.steering.sync()
            if replayed := replay(self._repository, change, run.steering.head):
                run.steering.commit(replayed.tree, message, {})
            return replayed is not None

        try:
            has_moved = run.steering.transact(move)
        except BaseException as error:
            run.emit(AttemptStopped.by(_ID, error, self._keep(change)))
            if isinstance(error, UncommittedWorkInTheWay):
                raise NeedsPerson(
                    f"An iteration's change is kept, since {error}. Commit or stash that, and go on."
                ) from None
            raise
        if not has_moved:
            self._set_aside(ref := self._kept.keep(self._item, change))
            run.emit(AttemptStopped(_ID, "Its change conflicts with newer commits.", ref))
            return False
        self._kept.forget(_ID)
        if files:
            run.emit(ItemLanded(_ID, message.partition("\n")[0], run.steering.head, files, project.plan.counts))
        else:
            run.emit(AttemptStopped(_ID, "It left nothing to commit."))
        if scripts := [path for gate in project.settings.gates for path in scripts_of(gate.run) if path in files]:
            run.emit(Remark("rewritten", _ID, f"Changed {listing(scripts)}, which a gate runs"))
        return bool(files)

    def _red_gates(self, project: Project, has_landed: bool) -> Failure | None:
        commands, head = self._job.commands(project), self._run.steering.head
        try:
            if project.settings.gates:
                prepare_workspace(commands, project, Change.at(head))
            failures = list(filter(None, (run_gate(commands, gate).failure for gate in project.settings.gates)))
        except BaseException:
            if has_landed:
                self._run.emit(Remark("unverified", _ID, "The run ended before the gates had judged its last commit."))
            raise
        return Failure.of_all(failures) if failures else None

    def _passes_in_fresh_workspace(self) -> bool:
        for failure in filter(None, (each.failure for each in check_in_fresh_workspace(self._run))):
            self._tell(f"In a fresh clone, with no file that git ignores, {failure.reason}.", failure.detail)
        return not self._feedback

    def _commit_message(self, project: Project, ended: EndedSession, number: int) -> str:
        said = ended.result.message.splitlines()
        lines = (line.strip("#* \t") for line in said if not ends_with_loop_promise(project.settings, line))
        title = one_line(next(filter(None, lines), f"Iteration {number}"), 72)
        return f"{shaped(project.settings.commit.subject, title, _ID)}\n\nRalph-Iteration: {number}\n"

    def _set_aside(self, ref: str | None) -> None:
        self._kept.forget(_ID)
        self._tell(f"Work that was not committed conflicts with newer commits, and is set aside as {ref}.")

    def _keep(self, change: Change) -> str | None:
        """Keep a change for the next iteration to start from, in this run or a later one, and return its ref."""
        ref = self._kept.keep(self._item, change)
        self._kept.save(self._item, Progress(self._item.wording, ref=ref))
        return ref

    def _keep_permitted(self, project: Project, change: Change) -> str | None:
        """Keep a session's change with its forbidden files put back, and record where those edits can be seen."""
        put_back = self._kept.keep_refused(self._item, change, self._files.forbidden(project, change))
        ref = self._keep(self._files.permitted(project, change))
        self._job.emit(ChangeKept(_ID, ref, put_back))
        return ref

    def _tell(self, text: str, detail: str = "") -> None:
        """Tell both the user and the next session. Only the session gets `detail`."""
        self._run.emit(Notice(text))
        self._feedback.append(f"{text}\n\n{fenced(detail)}" if detail else text)
