"""Reads all of a project's steering files (settings, specs, plan, lock, signs and prompts) into one snapshot."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from ralphkit.keys import learn_keys
from ralphkit.project.drift.archives import follow_archives
from ralphkit.project.drift.baseline import with_baseline
from ralphkit.project.drift.links import Links
from ralphkit.project.drift.lock import LOCK_FILE, Lock
from ralphkit.project.drift.moves import follow_moves
from ralphkit.project.drift.renames import committed_renames, with_renames
from ralphkit.project.plan.formats import format_of
from ralphkit.project.plan.item import Item
from ralphkit.project.plan.plan import Plan
from ralphkit.project.plan.teams import only_runs_the_tests
from ralphkit.project.plan_loading import has_no_open_change, linked_to, load_plan
from ralphkit.project.prompt_files import BUILD_PROMPT, CLASSIC_PROMPTS, PLAN_PROMPT, PromptFile
from ralphkit.project.rules import with_rules
from ralphkit.project.settings.keys import Settings
from ralphkit.project.settings.loading import SETTINGS_FILE, load_settings
from ralphkit.project.settings.overrides import Overrides
from ralphkit.project.signs import Sign, find_sign_files, is_sign, load_signs, private_signs
from ralphkit.project.specs.specs import Specs
from ralphkit.system.git.repository import CheckoutStatus, Repository
from ralphkit.system.git.unwatched import Unwatched
from ralphkit.system.project_files import ProjectFiles
from ralphkit.system.user_files import MOST_BYTES

_NO_FLAGS = Overrides()
RALPHKITS_FILES = {name.lower() for name in (SETTINGS_FILE, LOCK_FILE, PLAN_PROMPT, BUILD_PROMPT, *CLASSIC_PROMPTS)}


@dataclass(frozen=True)
class Project:
    settings: Settings
    specs: Specs
    plan: Plan
    lock: Lock
    signs: tuple[Sign, ...]
    plan_prompt: PromptFile
    build_prompt: PromptFile
    # The steering files that are never committed, and so are copied to a workspace: those that git ignores, the
    # user's untracked signs, and a plan that is a link out of the project.
    private_files: tuple[str, ...]
    # The files that specs, prompts and the settings are links to, and the links that lead to the plan or the specs.
    linked_files: frozenset[str]
    # The steering files that git has been told not to look at.
    unwatched_files: Mapping[str, Unwatched] = field(compare=False)
    has_lock: bool
    # Whether there is no plan file, or just the one that `init` wrote.
    is_unplanned: bool
    # The new refs of moved sections, by old ref. `plan` and `lock` use the new refs, but their files do not yet.
    moves: Mapping[str, str]
    # Likewise, the new paths of the files that a person has renamed.
    renames: Mapping[str, str]
    # The files that steer `ralphkit loop`, such as its plans and progress file. Other commands have none.
    loop_files: tuple[str, ...] = ()
    # The project's folder from the top of its repository, such as `apps/web`. It is empty for a project at the top.
    subfolder: str = ""
    # Whether `lock` has a baseline for another tool's specs that its file does not have yet.
    has_new_baseline: bool = False

    @classmethod
    def load(
        cls,
        repository: Repository,
        overrides: Overrides = _NO_FLAGS,
        status: CheckoutStatus | None = None,
        files: ProjectFiles | None = None,
    ) -> "Project":
        root, status = repository.root, status or repository.status()
        files = files or ProjectFiles(root)
        settings = overrides.applied_to(load_settings(root, overrides.default_plan, files))
        learn_copied_keys(root, settings)
        sign_files = find_sign_files(repository, status, files)
        specs, lock = Specs.load(root, settings.specs, settings.plan, files), Lock.load(root, files)
        steering_files = [*sign_files, *specs.paths, settings.plan, *overrides.loop_files]
        untracked = [name for name in repository.possibly_untracked(steering_files, status) if (root / name).exists()]
        private = {*repository.ignored_among(untracked), *private_signs(repository, status)}
        private |= set() if files.target_of(settings.plan) else {settings.plan}
        is_between_changes = has_no_open_change(files, settings)
        plan, moves, has_new_baseline = Plan(settings.plan, "", format_of(settings.plan)), dict[str, str](), False
        if not overrides.loop_files:
            plan, saved = load_plan(files, settings, lock, overrides), lock
            if is_between_changes or (plan.format.is_another_tools and plan.items):
                lock = with_baseline(repository, status, specs, plan, lock)
            lock = follow_archives(repository, files, specs, lock)
            has_new_baseline = lock is not saved and lock != saved
            plan, lock, moves = follow_moves(specs, plan, lock)
            plan = linked_to(specs, plan, lock)
        renames = committed_renames(repository, lock, status.head)
        has_lock, is_blank = files.is_file(LOCK_FILE), plan.text.split() == plan.format.blank().split()
        project = cls(
            settings=settings,
            specs=specs,
            plan=plan,
            lock=with_renames(lock, renames),
            signs=with_rules(files, load_signs(files, sign_files), sign_files, repository.blobs(status.head)),
            plan_prompt=PromptFile.load(files, PLAN_PROMPT),
            build_prompt=PromptFile.load(files, BUILD_PROMPT, CLASSIC_PROMPTS),
            private_files=tuple(sorted(private)),
            linked_files=_linked_files(files, settings, specs),
            unwatched_files=files.unwatched,
            has_lock=has_lock,
            is_unplanned=is_blank and not (is_between_changes or (has_lock and files.is_file(settings.plan))),
            moves=moves,
            renames=renames,
            loop_files=overrides.loop_files,
            subfolder=repository.subfolder.path,
            has_new_baseline=has_new_baseline,
        )
        if not overrides.loop_files:  # A fault in a template should show now, and not when its session is due.
            project.plan_instructions()
            project.build_instructions(Item("An example", id="R1"))
        return project

    @classmethod
    def without_specs(cls, repository: Repository, settings: Settings, lock: Lock) -> "Project":
        """Return a project that has only what it takes to judge a change, and reads no steering file."""
        learn_copied_keys(repository.root, settings)
        return cls(
            settings=settings,
            specs=Specs(settings.specs, ()),
            plan=Plan(settings.plan, "", format_of(settings.plan)),
            lock=lock,
            signs=(),
            plan_prompt=PromptFile(PLAN_PROMPT, ""),
            build_prompt=PromptFile(BUILD_PROMPT, ""),
            private_files=(),
            linked_files=frozenset(),
            unwatched_files={},
            has_lock=False,
            is_unplanned=True,
            moves={},
            renames={},
            subfolder=repository.subfolder.path,
        )

    @cached_property
    def links(self) -> Links:
        return Links(self.specs, self.plan, self.lock)

    @property
    def has_baseline(self) -> bool:
        """Say whether there is anything to compare the specs with."""
        return self.has_lock or self.has_new_baseline

    @property
    def next_label(self) -> str:
        return next(self.lock.fresh_labels(self.plan))

    def with_plan(self, plan: Plan, lock: Lock) -> "Project":
        saved = replace(self, has_lock=True, is_unplanned=False, moves={}, renames={}, has_new_baseline=False)
        return replace(saved, plan=plan, lock=lock)

    def plan_instructions(self) -> str:
        return self.plan_prompt.render(**self._template_variables())

    def build_instructions(self, item: Item) -> str:
        return self.build_prompt.render(**self._template_variables(), item={"id": item.id, "title": item.title})

    def needs_no_session(self, items: Sequence[Item]) -> bool:
        """Say whether green gates are all that these items ask for, and all that the parents ticked with them do."""
        return bool(self.settings.gates) and all(map(only_runs_the_tests, items)) and not self.plan.checks_of(*items)

    def is_spec(self, path: str) -> bool:
        file = PurePosixPath(path)
        is_markdown = file.suffix.lower() == ".md" and not file.name.startswith(".")
        return (self.is_in_specs_folder(path) or self.specs.is_shared(path)) and is_markdown

    def is_steering(self, path: str) -> bool:
        """Say whether a path is a steering file (settings, spec, plan, lock, sign or prompt) and not code."""
        is_named = path.lower() in RALPHKITS_FILES or path in (self.settings.plan, *self.loop_files)
        return is_named or path in self.linked_files or self.is_spec(path) or is_sign(path)

    @property
    def bookkeeping(self) -> list[str]:
        """Return the files that the runner itself updates in the commit of an item."""
        return [self.plan.path, LOCK_FILE, *filter(None, [self.specs.readme.path])]

    def code_among(self, paths: Iterable[str]) -> list[str]:
        """Return the paths that are not steering files."""
        return [path for path in paths if not self.is_steering(path)]

    def is_in_specs_folder(self, path: str) -> bool:
        return PurePosixPath(path).is_relative_to(self.settings.specs) and path != self.settings.plan

    def _template_variables(self) -> dict[str, object]:
        settings = self.settings
        return {"plan": settings.plan, "specs": settings.specs, "gates": [gate.by_hand for gate in settings.gates]}


def learn_copied_keys(root: Path, settings: Settings) -> None:
    """Register the secrets in the files under `copy` for redaction, since an agent can read and repeat them."""
    for file in (root / name for name in settings.files_to_copy(root)):
        if file.is_file() and file.stat().st_size < MOST_BYTES:
            learn_keys(file.read_text("utf-8-sig", "replace"))


def _linked_files(files: ProjectFiles, settings: Settings, specs: Specs) -> frozenset[str]:
    named = (name for name in files.names_in(".") if name.lower() in RALPHKITS_FILES)
    targets = (files.target_of(name) for name in (*named, *(spec.path for spec in specs.files)) if files.is_link(name))
    to_plan = (name for name in files.names_in(".") if files.is_link(name) and files.target_of(name) == settings.plan)
    return frozenset(filter(None, (*targets, *to_plan, *specs.links))) - {settings.plan}
