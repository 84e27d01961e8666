"""`ralphkit loop`: one prompt again and again, until the agent's promise and green gates."""

from dataclasses import replace
from pathlib import Path

from ralphkit.agents.registry import is_built_in
from ralphkit.build.branch_checks import check_in_fresh_workspace
from ralphkit.build.classic.brief import has_promised, loop_prompt, promise_in
from ralphkit.build.classic.files import LoopFiles, text_of
from ralphkit.errors import NeedsPerson
from ralphkit.events import AttemptFailed, AttemptStarted, Emit, ItemLanded, Notice, Remark
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.project.settings.overrides import Overrides
from ralphkit.run.lifecycle import open_run
from ralphkit.run.progress import Progress, forget_progress, keep, load_progress, resume, save_progress
from ralphkit.run.run import Run
from ralphkit.run.steering import Collision, Validate
from ralphkit.session.sessions import EndedSession
from ralphkit.shipping.shipping import tag_if_wanted
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.packaged import render_packaged
from ralphkit.system.state.hints import take_hints
from ralphkit.system.user_files import plain
from ralphkit.text import fenced, listing, one_line
from ralphkit.verify.gates.gate_commands import scripts_of
from ralphkit.verify.gates.gate_run import run_gate
from ralphkit.verify.pipeline import unusable_signs
from ralphkit.workspace.failure import Failure
from ralphkit.workspace.setup import prepare, set_up
from ralphkit.workspace.tidy import save_fit_files

_MOST_IDLE_ITERATIONS = 3
_ID = "loop"


def loop(repository: Repository, file: Path | None, text: str | None, overrides: Overrides, listener: Emit) -> None:
    files = LoopFiles.find(repository, file, text)
    overrides = replace(overrides, usual_plan=files.plans[0], loop_files=files.names)

    def validate(project: Project) -> None:
        files.prompt(project)

    with open_run("loop", repository, overrides, listener, validate) as run:
        _Loop(run, files).run(validate)
        tag_if_wanted(run)


class _Loop:
    def __init__(self, run: Run, files: LoopFiles) -> None:
        self._run, self._files = run, files
        self._repository, self._workspace = run.repository, run.workspace
        # It stands in for an item, so that work which is not committed is kept in the same way.
        self._item = Item(one_line(files.file or files.text, 100), _ID)
        self._feedback: list[str] = []
        self._idle = 0

    def run(self, validate: Validate) -> None:
        run = self._run
        while True:
            run.wait_while_paused()
            project = run.steering.sync(validate)
            if self._iterate(project, run.budget.take_iteration()) and self._holds_in_a_fresh_workspace():
                verified = "every gate is green" if project.settings.gates else "there are no gates to verify that"
                run.closing_words = f"The agent says that it is done, and {verified}."
                return
            if self._idle >= _MOST_IDLE_ITERATIONS:
                raise NeedsPerson(
                    f"{self._idle} iterations in a row changed nothing, and none ended with {promise_in(project)} and "
                    f"green gates. `ralphkit log {_ID}` has their transcripts.\n\n{chr(10).join(self._feedback)}"
                )

    def _iterate(self, project: Project, number: int) -> bool:
        """Returns whether the agent has promised, and nothing speaks against that."""
        run, base = self._run, self._run.steering.head
        run.emit(AttemptStarted(_ID, f"Iteration {number}", number, project.plan.counts))
        start = self._kept_work(base)
        prepare(run.commands(project), project, start)
        try:
            with self._files.bringing_back_ignored(project, self._workspace) as changed:
                ended = self._session(project, number)
            change, objection = self._ready_to_commit(project, Change(base, ended.tree))
        except BaseException:  # A limit, a fault or Ctrl-C: the work so far has been paid for.
            self._keep(self._files.permitted(project, Change(base, self._workspace.snapshot())))
            raise
        changed += self._repository.changed_files(start.tree, change.tree)
        self._idle = 0 if set(changed) - {self._files.progress} else self._idle + 1
        objection = objection or self._commit(project, change, self._message(project, ended, number))
        ref = self._keep(change) if objection else None
        failure = objection or self._red_gates(project)
        if failure:
            self._feedback.append(f"Mend this first: {failure.reason}.\n\n{fenced(failure.detail)}")
            run.emit(AttemptFailed(_ID, number, failure.stage, failure.kind, failure.reason, failure.detail, ref))
        return has_promised(project, ended.result.message) and not self._feedback

    def _kept_work(self, base: str) -> Change:
        progress = load_progress(self._repository, self._item)
        kept = resume(self._repository, progress, base)
        if progress.ref and not kept:
            self._set_aside(progress.ref)
        return kept or Change.at(base)

    def _session(self, project: Project, number: int) -> EndedSession:
        if hints := take_hints(self._run.state, _ID):
            self._feedback.append(render_packaged("briefs/hints.md", hints=hints))
        name, feedback = self._files.progress, "\n\n".join(self._feedback)
        notes = name, plain(text_of(self._workspace.file(name)))
        prompt = loop_prompt(project, self._files.prompt(project), notes, feedback, not is_built_in(project.settings))
        ended = self._run.sessions.run(project, prompt, "loop", _ID, number)
        self._feedback = []
        for mishap in filter(None, [ended.result.cut_short, *ended.refusals]):
            self._tell(f"The session {mishap}.")
        return ended

    def _ready_to_commit(self, project: Project, change: Change) -> tuple[Change, Failure | None]:
        """With what `fix` and the pre-commit hook make of it, and what stands in its way."""
        commands, workspace = self._run.commands(project), self._workspace
        if forbidden := self._files.forbidden(project, change):
            self._tell(f"These may not change, and were put back: {listing(forbidden)}.")
        workspace.restore(change := self._files.permitted(project, change))
        if not (files := self._repository.changed_files(change.base, change.tree)):
            return change, None
        if failure := unusable_signs(workspace.path, files) or set_up(commands):
            return change, failure
        commands.fix()
        save_fit_files(workspace, project.settings.limits)

        def take_in(tree: str) -> None:
            workspace.restore(self._files.permitted(project, Change(change.base, tree)))

        take_in(workspace.tree)
        failure = commands.pre_commit(take_in)
        return Change(change.base, workspace.tree), failure

    def _commit(self, project: Project, change: Change, message: str) -> Failure | None:
        run, commands = self._run, self._run.commands(project)
        files = self._repository.changed_files(change.base, change.tree)
        if files and commands.commit_msg(message) and (failure := commands.commit_msg(message := f"chore: {message}")):
            return failure

        def move() -> bool:
            run.steering.sync()
            if replayed := self._repository.replay(change, run.steering.head):
                run.steering.commit(replayed.tree, message, {})
            return replayed is not None

        try:
            has_moved = run.steering.transact(move)
        except BaseException as error:
            self._keep(change)
            if isinstance(error, Collision):
                raise NeedsPerson(
                    f"An iteration's change is kept, since {error}. Commit or stash that, and go on."
                ) from None
            raise
        if not has_moved:
            self._set_aside(keep(self._repository, self._item, change))
            return None
        forget_progress(self._repository, self._item)
        if files:
            run.emit(ItemLanded(_ID, message.partition("\n")[0], run.steering.head, files, project.plan.counts))
        if scripts := [path for gate in project.settings.gates for path in scripts_of(gate.run) if path in files]:
            run.emit(Remark("rewritten", _ID, f"Changed {listing(scripts)}, which a gate runs"))
        return None

    def _red_gates(self, project: Project) -> Failure | None:
        commands, head = self._run.commands(project), self._run.steering.head
        if project.settings.gates:
            prepare(commands, project, Change.at(head))
        failures = list(filter(None, (run_gate(commands, gate).failure for gate in project.settings.gates)))
        return Failure.of_all(failures) if failures else None

    def _holds_in_a_fresh_workspace(self) -> bool:
        for failure in filter(None, (each.failure for each in check_in_fresh_workspace(self._run))):
            self._tell(f"In a fresh clone, with no file that git ignores, {failure.reason}.", failure.detail)
        return not self._feedback

    def _message(self, project: Project, ended: EndedSession, number: int) -> str:
        lines = (line.strip("#* \t") for line in ended.result.message.splitlines() if not has_promised(project, line))
        return f"{one_line(next(filter(None, lines), f'Iteration {number}'), 72)}\n\nRalph-Iteration: {number}\n"

    def _set_aside(self, ref: str | None) -> None:
        forget_progress(self._repository, self._item)
        self._tell(f"Work that was not committed conflicts with newer commits, and is set aside as {ref}.")

    def _keep(self, change: Change) -> str | None:
        """For the next iteration to start from, in any run."""
        ref = keep(self._repository, self._item, change)
        save_progress(self._repository, self._item, Progress(self._item.wording, ref=ref))
        return ref

    def _tell(self, text: str, detail: str = "") -> None:
        """Both the user and the next session."""
        self._run.emit(Notice(text))
        self._feedback.append(f"{text}\n\n{fenced(detail)}" if detail else text)
