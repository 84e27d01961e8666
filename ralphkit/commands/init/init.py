"""Sets a project up for ralphkit, with starter code if it is new, and with its settings and steering files."""

import keyword
import os
import re
import sys
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ralphkit.agents.clis import installed_clis
from ralphkit.commands.init.commit_convention import subject_template
from ralphkit.commands.init.presets import detect, packages_below, survey_of, toolchain_for
from ralphkit.commands.init.sandbox import sandbox_to_write
from ralphkit.commands.init.scaffold import Written, render_folder, write_missing, yaml_scalar
from ralphkit.commands.init.services import services_of
from ralphkit.errors import InputError
from ralphkit.keys import CLOUD_KEYS
from ralphkit.languages import PRESETS
from ralphkit.languages.survey import Survey
from ralphkit.project.commit_messages import shaped
from ralphkit.project.layout import OWN_PLAN, USUAL_PLANS, SeveralPlans, plans_in, refuse_unchosen_plans
from ralphkit.project.plan.formats import format_of, parse_plan
from ralphkit.project.plan.left_out import headings_to_suggest
from ralphkit.project.prompt_files import BUILD_PROMPT, CLASSIC_PROMPTS, PLAN_PROMPT
from ralphkit.project.settings.keys import Settings
from ralphkit.project.settings.loading import SETTINGS_FILE, load_settings
from ralphkit.project.signs import SIGN_NAMES, Sign, is_sign, note_own_signs
from ralphkit.project.specs.deltas import MAIN_SPECS
from ralphkit.project.specs.specs import Specs
from ralphkit.system.git.repository import Repository
from ralphkit.system.git.subfolder import has_mark, project_around
from ralphkit.system.packaged import packaged, render_packaged
from ralphkit.system.project_files import ProjectFiles
from ralphkit.text import listing

# A folder with nothing but these has no code yet.
_NON_CODE_FILES = (
    "*.md",
    "*.rst",
    "*.txt",
    ".*",
    "COPYING*",
    "LICEN[CS]E*",
    "docs/*",
    "[sS]pecs/*",
    "openspec/*",
    "*prd.json",
    "ralphkit.*",
    *USUAL_PLANS,
)


@dataclass(frozen=True)
class Initialised:
    """Tells what `init` has written, and what the user has yet to do."""

    root: Path
    stacks: list[str]
    files: dict[str, Written]
    settings: Settings
    notes: list[str]
    needs_commit: bool
    needs_specs: bool
    needs_key: bool
    other_agents: list[str]
    brings_a_plan: bool
    needs_a_choice: bool


def initialise(folder: Path, stack: str | None) -> Initialised:
    repository = _repository_for(folder)
    root = repository.root
    settings, choice = _settings_so_far(root)
    survey = survey_of(repository, settings)
    found = detect(survey)
    is_new = not found and survey.find(*_NON_CODE_FILES) == survey.files
    stacks = [stack] if stack else found or ["python"] * is_new
    missing = [name for name in stacks if name not in found]
    starter = render_folder(f"stacks/{missing[0]}", _package_name(root.name)) if missing else {}
    files = write_missing(root, starter)

    survey = replace(survey_of(repository, settings), is_new=bool(starter)) if starter else survey
    toolchain, learned = toolchain_for(survey, stacks), services_of(survey)
    if learned.others:
        toolchain.notes.append(f"Your CI also runs {listing(learned.others)}. Add what the tests need to `services`.")
    if survey.find(".pre-commit-config.yaml") and (repository.hooks_folder / "pre-commit").exists():
        toolchain.setup.append("pre-commit install-hooks")  # The hook itself has no network.
    subject = subject_template(repository)
    chosen: dict[str, Any] = {"toolchain": toolchain, "services": learned.services, "subject": subject}
    chosen["sandbox"] = sandbox_to_write(toolchain, (service.run for service in learned.services.values()))
    chosen |= _for_the_plans(root, settings, is_undecided=bool(choice))
    files |= write_missing(root, _steering_files(survey, settings, chosen, is_undecided=bool(choice)))
    created = [path for path, written in files.items() if written == Written.CREATED]
    if is_new and (to_commit := sorted(set(created) - set(repository.ignored_among(created)))):
        template = load_settings(root, settings.plan).commit.subject
        repository.commit_files(to_commit, shaped(template, f"Start a {stacks[0].title()} project for ralphkit"))
    else:
        note_own_signs(repository, filter(is_sign, created))

    notes = toolchain.notes if SETTINGS_FILE in created else []
    if files.get(".gitignore") == Written.KEPT:
        notes.append(f"See that .gitignore lists {' '.join(starter['.gitignore'].split())}")
    settings = load_settings(root, settings.plan)
    notes += filter(None, [choice])
    if toolchain.gates and not settings.gates:
        notes.append(f"{SETTINGS_FILE} has no gates. To have them written, move it away and run `ralphkit init` again.")
    below = [name for folder, name in packages_below(survey) if folder in toolchain.members]
    return Initialised(
        root=root,
        stacks=list(dict.fromkeys([*stacks, *below])),
        files=files,
        settings=settings,
        notes=notes,
        needs_commit=not is_new and bool(starter or not repository.head()),
        needs_specs=not (chosen["has_tools_tasks"] or Specs.load(root, settings.specs, settings.plan).files),
        needs_key=settings.agent == "anthropic" and settings.api not in CLOUD_KEYS and not _has_key(),
        other_agents=[name for name in installed_clis() if name != settings.agent],
        needs_a_choice=bool(choice),
        brings_a_plan=files.get(settings.plan, Written.KEPT) == Written.KEPT and (root / settings.plan).is_file(),
    )


def _settings_so_far(root: Path) -> tuple[Settings, str | None]:
    """Return the settings and, if the user has yet to choose among several plans, a note that says so.

    The rest of `init` can go on without that choice.
    """
    try:
        settings, files = load_settings(root), ProjectFiles(root)
        if settings.plan == OWN_PLAN and not (files.is_file(OWN_PLAN) or Specs.load(root, settings.specs).files):
            refuse_unchosen_plans(files, SETTINGS_FILE)
        return settings, None
    except SeveralPlans as several:
        return load_settings(root, OWN_PLAN), str(several)


def _for_the_plans(root: Path, settings: Settings, is_undecided: bool) -> dict[str, object]:
    """Return whether the tasks are another tool's, and the headings whose boxes do not sound like tasks."""
    files, headings = ProjectFiles(root), list[str]()
    paths = plans_in(files) if is_undecided or _is_one_of_many(settings.plan) else [settings.plan]
    for path in filter(files.is_file, paths):
        with suppress(InputError):  # `status` and `build` name a plan's faults.
            headings += headings_to_suggest(parse_plan(path, files.read_exact(path)))
    is_tools = settings.specs == MAIN_SPECS or any(format_of(path).is_another_tools for path in paths)
    return {"has_tools_tasks": is_tools, "leave_out": list(dict.fromkeys(headings))}


def _is_one_of_many(plan: str) -> bool:
    """Say whether the next feature will have a plan of its own, so that the settings should name none."""
    return bool(format_of(plan).names(plan))


def _has_key() -> bool:
    return any(map(os.environ.get, ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")))


def _available_agent() -> str:
    return "anthropic" if _has_key() else next(iter(installed_clis()), "anthropic")


def _repository_for(folder: Path) -> Repository:
    """Return the repository of the project to set up. A folder that git does not track gets a new one of its own.

    A tracked subfolder with a manifest becomes a project. If it is part of a project further up, it does so only when
    the user has named it on the command line.
    """
    is_named = folder != Path()
    folder.mkdir(parents=True, exist_ok=True)
    folder = folder.resolve()
    if not (around := Repository.around(folder)):
        return Repository.create(folder)
    if around.top not in folder.parents:
        return around
    own = Repository(folder, around.top)
    is_claimed = has_mark(project_around(folder.parent, around.top))
    if not own.git.paths("ls-files"):
        return around if is_claimed and any(folder.iterdir()) else Repository.create(folder)
    survey = Survey(folder, own.files())
    has_manifest = any(survey.find(*preset.marks) for preset in PRESETS.values())
    return own if has_manifest and (is_named or not is_claimed) else around


def _steering_files(survey: Survey, settings: Settings, chosen: dict[str, Any], is_undecided: bool) -> dict[str, str]:
    """Return the text of each steering file by path, under the name that the project has for it, if it has one."""
    present = ProjectFiles(survey.root)
    sign = next((name for name in survey.files if is_sign(name) and not Sign(name, "").depth), SIGN_NAMES[0])
    folders = sorted({name.partition("/")[0] for name in survey.files if "/" in name})
    is_named = settings.plan != OWN_PLAN and not _is_one_of_many(settings.plan)
    variables = {"agent": _available_agent(), "plan": settings.plan if is_named else None}
    readme = present.spelling_of(f"{settings.specs}/README.md")
    files = {
        readme: packaged("specs/README.md"),
        sign: render_packaged("AGENT.md", **chosen, folders=folders, specs=settings.specs),
        present.spelling_of(PLAN_PROMPT): packaged(PLAN_PROMPT),
        present.first_file([BUILD_PROMPT, *CLASSIC_PROMPTS]) or BUILD_PROMPT: packaged(BUILD_PROMPT),
        settings.plan: format_of(settings.plan).blank(),
        present.spelling_of(SETTINGS_FILE): render_packaged(
            "ralphkit.yaml.jinja", **variables, **chosen, quoted=yaml_scalar
        ),
    }
    # A folder that has both specs and their plan belongs to another tool, so it gets no README.
    is_tools = format_of(settings.plan).is_another_tools or settings.specs == MAIN_SPECS
    if is_undecided or is_tools or settings.plan.startswith(f"{settings.specs}/"):
        del files[readme]
    if is_undecided or is_tools:
        files.pop(settings.plan, None)
    return files


def _package_name(folder: str) -> str:
    """Derive a package name that is valid in every stack, and shadows no standard module of Python or Rust."""
    letters = unicodedata.normalize("NFKD", folder).encode("ascii", "ignore").decode()
    name = "_".join(re.findall(r"[a-z0-9]+", letters.lower()))
    taken = keyword.iskeyword(name) or name in {*sys.stdlib_module_names, "test", "tests", "core", "std"}
    return name if name[:1].isalpha() and not taken else f"app_{name}".rstrip("_")
