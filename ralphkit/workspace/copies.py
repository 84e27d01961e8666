"""Keeps the files that `copy` names the same in a workspace as in the user's checkout."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from os.path import realpath
from pathlib import Path, PurePosixPath

from ralphkit.project.settings.keys import Settings
from ralphkit.system.files import remove, tree
from ralphkit.system.state.notes import load_note, save_note
from ralphkit.workspace.workspace import Workspace

_MOST_FILES_OF_A_COPY = 1000


def renew_copies(workspace: Workspace, settings: Settings) -> None:
    """Copy what the settings name, and remove the copies that they no longer do.

    A pattern such as `.env*` may match tracked files too. Those are left alone, since a session may have edited them.
    """
    root, earlier = workspace.repository.root, copies_in(workspace)
    if not (earlier or settings.copy):
        return
    files = set(workspace.tracked()) - set(workspace.submodules())
    folders = {str(folder) for path in files for folder in PurePosixPath(path).parents}

    def untracked_among(names: Iterable[str]) -> Iterator[str]:
        for name in names:
            if name in folders:
                yield from untracked_among(f"{name}/{it.name}" for it in (root / name).glob("*") if it.exists())
            elif name not in files:
                yield name

    wanted = sorted(set(untracked_among(settings.files_to_copy(root))))
    for name in set(earlier).difference(wanted, files, folders):
        remove(workspace.file(name))
    save_note(_note(workspace), wanted)
    workspace.bring(wanted)


def copies_in(workspace: Workspace) -> list[str]:
    """Return the paths that were last copied into a workspace."""
    return load_note(_note(workspace), list[str]) or []


def stamps_of_copies(root: Path, settings: Settings) -> list[str]:
    """Return the name, size and time of each file that `copy` names, inside folders and behind links too."""
    sources = (Path(realpath(root / name)) for name in settings.files_to_copy(root))
    return sorted(_stamp_of(file) for source in sources for file in islice(tree(source), _MOST_FILES_OF_A_COPY))


def _stamp_of(file: Path) -> str:
    with suppress(OSError):
        stat = file.stat()
        return f"{file} {stat.st_size} {stat.st_mtime_ns}"
    return str(file)


def _note(workspace: Workspace) -> Path:
    return workspace.home / "copies.json"
