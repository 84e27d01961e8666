"""Finds and loads signs: AGENT.md files, each of which says how to work in its folder and below."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ralphkit.languages import LITTER
from ralphkit.system.git.repository import CheckoutStatus, Repository
from ralphkit.system.user_files import read_text

SIGN_NAMES = ("AGENT.md", "AGENTS.md", "CLAUDE.md")
_LOWER_CASE_NAMES = tuple(name.lower() for name in (*SIGN_NAMES, "@AGENT.md"))
# In these folders, a lower-case agents.md is far more likely a page about agents than a sign.
_FOLDERS_OF_PAGES = {"doc", "docs", "spec", "specs", "content", "pages", "wiki"}
# Another runner keeps the root's sign here.
_RALPH_FOLDER = PurePosixPath(".ralph")
_IMPORT_OF_A_SIGN = re.compile(r"^@(?:\./)?(?:AGENTS?|CLAUDE)\.md[ \t]*$", re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True)
class Sign:
    path: str
    text: str

    @property
    def folder(self) -> PurePosixPath:
        """Return the folder that the sign applies to, which is the root for a sign in .ralph/."""
        folder = PurePosixPath(self.path).parent
        return folder.parent if folder == _RALPH_FOLDER else folder

    @property
    def depth(self) -> int:
        return len(self.folder.parts)

    def covers(self, path: str) -> bool:
        return PurePosixPath(path).is_relative_to(self.folder)

    def __str__(self) -> str:
        return f'<sign path="{self.path}">\n{self.text.strip()}\n</sign>'


def is_sign(path: str) -> bool:
    if not path.lower().endswith(_LOWER_CASE_NAMES):
        return False
    file = PurePosixPath(path)
    if any(part in LITTER for part in file.parts):
        return False
    is_among_pages = not _FOLDERS_OF_PAGES.isdisjoint(map(str.lower, file.parts))
    return file.name in SIGN_NAMES or (file.name.lower() in _LOWER_CASE_NAMES and not is_among_pages)


def find_sign_files(repository: Repository, status: CheckoutStatus) -> list[str]:
    """Return the paths of the project's signs from the root down, including uncommitted and ignored ones."""
    markdown = [path for path in repository.blobs(status.head) if path[-1] in "dD"]
    paths = set(filter(is_sign, (*markdown, *status.uncommitted, *status.ignored)))
    files = (path for path in paths if (repository.root / path).is_file())
    return sorted(files, key=lambda path: (path.count("/"), path))


def load_signs(root: Path, files: Iterable[str]) -> tuple[Sign, ...]:
    """Read these signs, leaving out any that is empty or has the same words as one that already covers its folder."""
    signs = []
    by_words: dict[str, list[Sign]] = {}
    for path in files:
        sign = Sign(path, _IMPORT_OF_A_SIGN.sub("", read_text(root, path)).rstrip())
        twins = by_words.setdefault(" ".join(sign.text.split()), [])
        if sign.text and not any(twin.covers(path) for twin in twins):
            twins.append(sign)
            signs.append(sign)
    return tuple(signs)


def signs_over(signs: Iterable[Sign], paths: Iterable[str]) -> list[Sign]:
    """Return the signs that cover any of `paths`. A pattern such as `src/**/*.py` counts as its folder."""
    paths = list(paths)
    return [sign for sign in signs if any(map(sign.covers, paths))]
