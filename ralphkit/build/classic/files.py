"""The files of the classic loop: its prompt, which is the user's, and the plan and notes, which are the agent's."""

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
from ralphkit.system.user_files import Spelling, read_text
from ralphkit.verify.protection import forbidden_among
from ralphkit.workspace.workspace import Workspace

_PROGRESS = "progress.txt"


@dataclass(frozen=True)
class LoopFiles:
    repository: Repository
    # The prompt's file, or else its text.
    file: str | None
    text: str
    progress: str
    plans: tuple[str, ...]

    @classmethod
    def find(cls, repository: Repository, given: Path | None, text: str | None) -> "LoopFiles":
        root, spelling, file = repository.root, Spelling(repository.root), None
        if given:
            path = given.resolve()
            file = path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)
        elif text is None and not (file := spelling.first_file(CLASSIC_PROMPTS)):
            raise RalphkitError("There is no PROMPT.md. Write one, name another file, or pass --task TEXT.")
        plans = plans_in(spelling)
        beside = (join(dirname(name), _PROGRESS) for name in (file or "", *plans) if not name.startswith("/"))
        progress = spelling.first_file([*beside, _PROGRESS]) or _PROGRESS
        return cls(repository, file, text or "", progress, tuple(dict.fromkeys([*plans, *USUAL_PLANS])))

    @property
    def names(self) -> tuple[str, ...]:
        is_inside = self.file and not self.file.startswith("/")
        return (self.progress, *self.plans, *([str(self.file)] if is_inside else []))

    def prompt(self, project: Project) -> str:
        """Read anew for each iteration. Only the two files that `init` writes can be templates."""
        text = read_text(self.repository.root, self.file) if self.file else self.text
        if not text.strip():
            raise InputError(self.file or "--task", None, "this is empty. Say what the agent should do.")
        if self.file == BUILD_PROMPT:
            return project.build_instructions(Item("the most important open item", id="next"))
        return project.plan_instructions() if self.file == PLAN_PROMPT else text

    def forbidden(self, project: Project, change: Change) -> list[str]:
        files = self.repository.changed_files(change.base, change.tree)
        others = (path for path in files if path not in self._the_agents(project))
        return sorted({*forbidden_among(project, others), *(path for path in files if path == self.file)})

    def permitted(self, project: Project, change: Change) -> Change:
        return self.repository.without(change, self.forbidden(project, change))

    @contextmanager
    def bringing_back_ignored(self, project: Project, workspace: Workspace) -> Iterator[list[str]]:
        """What a session does to its plan and notes is kept even if git ignores them. Yields those that it changed."""
        root, changed = self.repository.root, list[str]()
        before = {
            name: text_of(workspace.file(name)) for name in self.repository.ignored_among(self._the_agents(project))
        }
        try:
            yield changed
        finally:
            for name, old in before.items():
                if (new := redact(text_of(workspace.file(name)))) not in ("", redact(old)):
                    write_atomically(root / name, self.repository.union(text_of(root / name), old, new))
                    changed.append(name)

    def _the_agents(self, project: Project) -> list[str]:
        return [name for name in (project.plan.path, self.progress, *self.plans) if name != self.file]


def text_of(file: Path) -> str:
    return file.read_bytes().decode(errors="replace") if file.is_file() else ""
