"""Works out which form of commit subject a project uses, from its tools' settings, its hook and its history."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch

from ralphkit.project.settings.subject_template import CONVENTIONAL_PREFIX
from ralphkit.project.trailers import WITHOUT_HOUSEKEEPING
from ralphkit.system.git.repository import Repository
from ralphkit.system.user_files import MOST_BYTES
from ralphkit.verify.commit_rule import CONVENTIONAL, CONVENTIONAL_IN_LOWER_CASE
from ralphkit.workspace.git_hooks import GitHook

_COMMITLINT_FILES = (".commitlintrc*", "commitlint.config.*")
# These may have a rule among other things. Husky's script is here since a new clone has not installed it yet.
_OTHER_FILES = (
    *(".husky/commit-msg", ".githooks/commit-msg", ".pre-commit-config.yaml", "lefthook.yml", ".gitlint"),
    *("package.json", "pyproject.toml", ".cz.toml"),
)
_COMMITLINT = re.compile(r"@commitlint/config-(conventional|angular)")
_OTHER_RULE = re.compile(
    r"\bfeat\|\w|\w\|feat\b|\^\(?feat\b|conventional-pre-commit|cz_conventional_commits|title-conventional-commits"
)
_RECENT_COMMITS, _FEWEST_COMMITS, _LEAST_SHARE = 50, 3, 0.7


def subject_template(repository: Repository) -> str | None:
    """Return the value for `commit.subject` that follows the project's convention, or None if it shows none."""
    return template_from_rules(repository) or _template_from_history(repository)


def template_from_rules(repository: Repository) -> str | None:
    """Return the template that a commit-msg hook or a tool's settings ask for. Nothing is run to find out."""
    text = "\n".join(_rules(repository))
    if _COMMITLINT.search(text):
        return CONVENTIONAL_IN_LOWER_CASE
    return CONVENTIONAL if _OTHER_RULE.search(text) else None


def _rules(repository: Repository) -> Iterator[str]:
    if (hook := GitHook(repository, "commit-msg")).is_installed:
        yield hook.text
    top = repository.top
    own = (file for file in top.iterdir() if any(fnmatch(file.name, name) for name in _COMMITLINT_FILES))
    for file in (*own, *(top / name for name in _OTHER_FILES)):
        if file.is_file() and file.stat().st_size < MOST_BYTES:
            yield file.read_text(errors="replace")


def _template_from_history(repository: Repository) -> str | None:
    # Bots write such subjects whatever the project's people do, and the runner's commits only follow the setting.
    not_the_runners = (*WITHOUT_HOUSEKEEPING, "--grep=^Ralph-")
    entries = repository.log(f"-{4 * _RECENT_COMMITS}", *not_the_runners, form="%an%n%s") if repository.head() else []
    authored = (entry.partition("\n") for entry in entries)
    subjects = [subject for author, _, subject in authored if not author.endswith("[bot]")][:_RECENT_COMMITS]
    titles = [it[found.end() :] for it in subjects if (found := CONVENTIONAL_PREFIX.match(it)) and it[0].islower()]
    if len(titles) < max(_FEWEST_COMMITS, _LEAST_SHARE * len(subjects)):
        return None
    is_lower = sum(title[:1].islower() for title in titles) >= _LEAST_SHARE * len(titles)
    return CONVENTIONAL_IN_LOWER_CASE if is_lower else CONVENTIONAL
