"""`ralphkit loop`: one prompt again and again, until the agent's promise and green gates."""

from dataclasses import dataclass, replace
from pathlib import Path
from posixpath import dirname, join

from ralphkit.agents.registry import is_built_in
from ralphkit.errors import InputError, NeedsPerson, RalphkitError
from ralphkit.events import AttemptFailed, AttemptStarted, Emit, ItemLanded, Notice
from ralphkit.keys import redact
from ralphkit.loop.branch_checks import check_in_fresh_workspace
from ralphkit.loop.failure import Failure
from ralphkit.loop.gates import run_gate
from ralphkit.loop.progress import Progress, forget_progress, keep, load_progress, resume, save_progress
from ralphkit.loop.run import Run, open_run
from ralphkit.loop.sessions import Ended
from ralphkit.loop.setup import prepare, set_up
from ralphkit.loop.steering import Collision, despite_edits
from ralphkit.loop.tidy import unfit_files
from ralphkit.loop.verify import unusable_signs
from ralphkit.project.files import first_file, plain, read_text
from ralphkit.project.layout import OWN_PLAN, plans_in
from ralphkit.project.loop_brief import has_promised, loop_prompt, promise_in
from ralphkit.project.plan import Item
from ralphkit.project.project import Project
from ralphkit.project.prompts import BUILD_PROMPT, CLASSIC_PROMPTS
from ralphkit.project.settings import Overrides
from ralphkit.system.repository import Change, Repository
from ralphkit.text import fenced, listing, one_line

_MOST_IDLE_ITERATIONS = 3
_PROGRESS = "progress.txt"
_ID = "loop"


@dataclass(frozen=True)
class _Task:
    """A file, which is read anew for each iteration, or the text itself."""

    file: str | None
    text: str | None

    def read(self, root: Path) -> str:
        text = read_text(root, self.file) if self.file else self.text or ""
        if not text.strip():
            raise InputError(self.file or "--task", None, "this is empty. Say what the agent should do.")
        return text


def loop(repository: Repository, file: Path | None, text: str | None, overrides: Overrides, listener: Emit) -> None:
    root = repository.root
    task = _Task(None if text is not None else _prompt_file(root, file), text)
    beside = (join(dirname(name), _PROGRESS) for name in (task.file or "", *plans_in(root)) if not name.startswith("/"))
    progress = first_file(root, [*beside, _PROGRESS]) or _PROGRESS
    inside = [task.file] if task.file and not task.file.startswith("/") else []
    overrides = replace(overrides, usual_plan=OWN_PLAN, loop_files=(progress, *plans_in(root), *inside))

    def validate(_: Project) -> None:
        task.read(root)

    with open_run("loop", repository, overrides, listener, validate) as run:
        _Loop(run, task, progress).run()


def _prompt_file(root: Path, given: Path | None) -> str:
    if given:
        path = given.resolve()
        return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)
    if found := first_file(root, CLASSIC_PROMPTS):
        return found
    raise RalphkitError(f"There is no PROMPT.md. Write one, name a file such as {BUILD_PROMPT}, or pass --task TEXT.")


class _Loop:
    def __init__(self, run: Run, task: _Task, progress_file: str) -> None:
        self._run, self._task, self._progress_file = run, task, progress_file
        self._repository, self._workspace = run.repository, run.workspace
        # It stands in for an item, so that work which is not committed is kept in the same way.
        self._item = Item(one_line(task.file or task.text or "", 100), _ID)
        self._feedback: list[str] = []
        self._idle = 0

    def run(self) -> None:
        run = self._run
        while True:
            project = run.steering.sync(lambda _: self._validate())
            run.budget.check_iterations()
            run.budget.check()
            if self._iterate(project) and self._holds_in_a_fresh_workspace():
                verified = "every gate is green" if project.settings.gates else "there are no gates to verify that"
                run.closing_words = f"The agent says that it is done, and {verified}."
                return
            if self._idle >= _MOST_IDLE_ITERATIONS:
                raise NeedsPerson(
                    f"{self._idle} iterations in a row changed nothing, and none ended with {promise_in(project)} and "
                    f"green gates. `ralphkit log {_ID}` has their transcripts.\n\n{chr(10).join(self._feedback)}"
                )

    def _validate(self) -> None:
        self._task.read(self._repository.root)

    def _iterate(self, project: Project) -> bool:
        """Returns whether the agent has promised, and nothing speaks against that."""
        run, base = self._run, self._run.steering.head
        run.budget.iterations += 1
        number = run.budget.iterations
        run.emit(AttemptStarted(_ID, f"Iteration {number}", number, project.plan.counts))
        start = resume(self._repository, load_progress(self._repository, self._item), base) or Change(base, base)
        project = self._with_ignored_progress(project)
        prepare(run.commands(project), project, start)
        try:
            ended = self._session(project, number)
            change, message = Change(base, ended.tree), self._message(project, ended, number)
            self._idle = 0 if self._code_in(Change(start.tree, ended.tree)) else self._idle + 1
            change, objection = self._ready_to_commit(project, change)
        except BaseException:  # A limit, a fault or Ctrl-C: the work so far has been paid for.
            self._keep(self._permitted(project, Change(base, self._workspace.snapshot())))
            raise
        objection = objection or self._commit(project, change, message)
        ref = self._keep(change) if objection else None
        failure = objection or self._red_gates(project)
        if failure:
            self._feedback.append(f"Mend this first: {failure.reason}.\n\n{fenced(failure.detail)}")
            run.emit(AttemptFailed(_ID, number, failure.stage, failure.kind, failure.reason, failure.detail, ref))
        return has_promised(project, ended.result.message) and not self._feedback

    def _session(self, project: Project, number: int) -> Ended:
        file = self._workspace.file(self._progress_file)
        notes = plain(file.read_bytes().decode(errors="replace")) if file.is_file() else ""
        task, feedback = self._task.read(self._repository.root), "\n\n".join(self._feedback)
        prompt = loop_prompt(project, task, (self._progress_file, notes), feedback, not is_built_in(project.settings))
        ended = self._run.sessions.run(project, prompt, "loop", _ID, number)
        self._feedback = []
        for mishap in filter(None, [ended.result.cut_short, *ended.refusals]):
            self._tell(f"The session {mishap}.")
        return ended

    def _ready_to_commit(self, project: Project, change: Change) -> tuple[Change, Failure | None]:
        """With what `fix` and the pre-commit hook make of it, and what stands in its way."""
        commands, workspace = self._run.commands(project), self._workspace
        if forbidden := self._forbidden(project, change):
            self._tell(f"These may not change, and were put back: {listing(forbidden)}.")
        workspace.restore(change := self._permitted(project, change))
        if not (files := self._repository.changed_files(change.base, change.tree)):
            return change, None
        if failure := unusable_signs(workspace.path, files) or set_up(commands):
            return change, failure
        commands.fix()
        unfit_files(workspace, project.settings.limits)
        for _ in range(2):  # A hook that reformats a file may fail just to have the commit made again.
            workspace.restore(change := self._permitted(project, Change(change.base, workspace.snapshot(not failure))))
            if not (failure := commands.hook("pre-commit")):
                break
        return self._permitted(project, Change(change.base, workspace.snapshot(new_files=False))), failure

    def _commit(self, project: Project, change: Change, message: str) -> Failure | None:
        run, commands = self._run, self._run.commands(project)
        files = self._repository.changed_files(change.base, change.tree)
        if files and commands.commit_msg(message) and (failure := commands.commit_msg(message := f"chore: {message}")):
            return failure
        ignored = self._ignored_files_written(project)

        def move() -> bool:
            run.steering.sync()
            if replayed := self._repository.replay(change, run.steering.head):
                run.steering.commit(replayed.tree, message, ignored)
            return replayed is not None

        try:
            has_moved = despite_edits(move)
        except BaseException as error:
            self._keep(change)
            if isinstance(error, Collision):
                raise NeedsPerson(
                    f"An iteration's change is kept, since {error}. Commit or stash that, and go on."
                ) from None
            raise
        forget_progress(self._repository, self._item)
        if not has_moved:
            ref = keep(self._repository, self._item, change)
            self._tell(f"The change conflicts with newer commits, and was set aside as {ref}.")
        elif files:
            run.emit(ItemLanded(_ID, message.partition("\n")[0], run.steering.head, files, project.plan.counts))
        return None

    def _red_gates(self, project: Project) -> Failure | None:
        commands, head = self._run.commands(project), self._run.steering.head
        if project.settings.gates:
            prepare(commands, project, Change(head, head))
        failures = list(filter(None, (run_gate(commands, gate).failure for gate in project.settings.gates)))
        return Failure.of_all(failures) if failures else None

    def _holds_in_a_fresh_workspace(self) -> bool:
        for failure in filter(None, (each.failure for each in check_in_fresh_workspace(self._run))):
            self._tell(f"In a fresh clone, with no file that git ignores, {failure.reason}.", failure.detail)
        return not self._feedback

    def _message(self, project: Project, ended: Ended, number: int) -> str:
        lines = (line.strip("#* \t") for line in ended.result.message.splitlines() if not has_promised(project, line))
        return f"{one_line(next(filter(None, lines), f'Iteration {number}'), 72)}\n\nRalph-Iteration: {number}\n"

    def _with_ignored_progress(self, project: Project) -> Project:
        """A new file that git ignores would be removed after the session."""
        name = self._progress_file
        if name in project.extras or not self._repository.ignored_among([name]):
            return project
        (self._repository.root / name).touch()
        return self._run.steering.sync()

    def _ignored_files_written(self, project: Project) -> dict[str, str]:
        """The agent's plan and notes are kept even if git ignores them."""
        names = [name for name in project.extras if self._is_the_agents(project, name)]
        files = {name: self._workspace.file(name) for name in names}
        return {
            name: redact(file.read_bytes().decode(errors="replace")) for name, file in files.items() if file.is_file()
        }

    def _is_the_agents(self, project: Project, path: str) -> bool:
        return path in (project.plan.path, *project.loop_files) and path != self._task.file

    def _code_in(self, change: Change) -> list[str]:
        return [
            path for path in self._repository.changed_files(change.base, change.tree) if path != self._progress_file
        ]

    def _forbidden(self, project: Project, change: Change) -> list[str]:
        files = self._repository.changed_files(change.base, change.tree)
        others = (path for path in files if not self._is_the_agents(project, path))
        return sorted({*project.forbidden(others), *{self._task.file or ""}.intersection(files)})

    def _permitted(self, project: Project, change: Change) -> Change:
        return self._repository.without(change, self._forbidden(project, change))

    def _keep(self, change: Change) -> str | None:
        """For the next iteration to start from, in any run."""
        ref = keep(self._repository, self._item, change)
        save_progress(self._repository, self._item, Progress(self._item.wording, ref=ref))
        return ref

    def _tell(self, text: str, detail: str = "") -> None:
        """Both the user and the next session."""
        self._run.emit(Notice(text))
        self._feedback.append(f"{text}\n\n{fenced(detail)}" if detail else text)
