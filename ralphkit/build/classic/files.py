"""Finds and guards the files of `ralphkit loop`: the user's prompt, and the agent's plan and notes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from posixpath import dirname, join

from ralphkit.errors import InputError, RalphkitError
from ralphkit.keys import redact
from ralphkit.project.layout import USUAL_PLANS, plans_in
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.project.prompt_files import BUILD_PROMPT, CLASSIC_PROMPTS, PLAN_PROMPT
from ralphkit.system.files import write_atomically
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.project_files import ProjectFiles
from ralphkit.verify.protection import forbidden_among
from ralphkit.workspace.workspace import Workspace

_PROGRESS = "progress.txt"


@dataclass(frozen=True)
class LoopFiles:
    repository: Repository
    # The prompt is in `file`, or is `text` if there is no file.
    file: str | None
    text: str
    # These are the paths of the agent's notes, and of the files that may be its plan.
    progress: str
    plans: tuple[str, ...]

    @classmethod
    def find(cls, repository: Repository, given: Path | None, text: str | None) -> "LoopFiles":
        root, files, file = repository.root, ProjectFiles(repository.root), None
        if given:
            path = given.resolve()
            file = path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)
        elif text is None and not (file := files.first_file(CLASSIC_PROMPTS)):
            raise RalphkitError("There is no PROMPT.md. Write one, name another file, or pass --task TEXT.")
        plans = plans_in(files)
        beside = (join(dirname(name), _PROGRESS) for name in (file or "", *plans) if not name.startswith("/"))
        progress = files.first_file([*beside, _PROGRESS]) or _PROGRESS
        return cls(repository, file, text or "", progress, tuple(dict.fromkeys([*plans, *USUAL_PLANS])))

    @property
    def names(self) -> tuple[str, ...]:
        """List the paths of the notes, the plans and, if it is in the project, the prompt."""
        is_inside = self.file and not self.file.startswith("/")
        return (self.progress, *self.plans, *([str(self.file)] if is_inside else []))

    def prompt(self, project: Project) -> str:
        """Read the prompt anew, for each iteration. Only the two files that `init` writes can be templates."""
        text = ProjectFiles(self.repository.root).read_text(self.file) if self.file else self.text
        if not text.strip():
            raise InputError(self.file or "--task", None, "this is empty. Say what the agent should do.")
        if self.file == BUILD_PROMPT:
            return project.build_instructions(Item("the most important open item", id="next"))
        return project.plan_instructions() if self.file == PLAN_PROMPT else text

    def forbidden(self, project: Project, change: Change) -> list[str]:
        """List the change's files that a session may not edit: the prompt, and those that `build` protects.

        The agent's plan and notes are never among them.
        """
        files = self.repository.changed_files(change.base, change.tree)
        others = (path for path in files if path not in self._agent_files(project))
        return sorted({*forbidden_among(project, others), *(path for path in files if path == self.file)})

    def permitted(self, project: Project, change: Change) -> Change:
        """Return the change with its forbidden files put back."""
        return self.repository.without(change, self.forbidden(project, change))

    @contextmanager
    def bringing_back_ignored(self, project: Project, workspace: Workspace) -> Iterator[list[str]]:
        """Copy a session's edits to its plan and notes into the checkout, if git ignores those files.

        The list that is yielded has the paths of the changed files once the block has ended.
        """
        root, changed = self.repository.root, list[str]()
        before = {
            name: text_of(workspace.file(name)) for name in self.repository.ignored_among(self._agent_files(project))
        }
        try:
            yield changed
        finally:
            for name, old in before.items():
                if (new := redact(text_of(workspace.file(name)))) not in ("", redact(old)):
                    write_atomically(root / name, self.repository.union(text_of(root / name), old, new))
                    changed.append(name)

    def _agent_files(self, project: Project) -> list[str]:
        return [name for name in (project.plan.path, self.progress, *self.plans) if name != self.file]


def text_of(file: Path) -> str:
    """Return a file's text, if it has any. A NUL is replaced like any other bad byte, or git would not merge it."""
    return file.read_bytes().decode(errors="replace").replace("\0", "\ufffd") if file.is_file() else ""
