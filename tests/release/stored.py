"""Keeps a project as text files that git does not ignore, and makes the project again from them."""

import re
import subprocess
from pathlib import Path

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/surface.json"))

_UNREACHABLE = "refs/unreachable/"
# These tell of a process, and nothing that a user has stored.
_OF_A_PROCESS = (".ralphkit/run.lock", ".ralphkit/run.pid")
# In JSON, a path can follow an escaped line end.
_ABSOLUTE_PATH = re.compile(r"(?:(?<=\\n)|(?<![\w.~*/<$-]))/(?!api/|dev/)[\w.-]+/[\w./-]*")


def save(root, folder):
    """Writes the history as a `git fast-export` stream, and beside it every file that is not committed."""
    names = _git(root, "ls-files", "-z", "--others", "--modified").decode().split("\0")[:-1]
    files = {name: (root / name).read_bytes() for name in names if name not in _OF_A_PROCESS}
    for name, content in files.items():
        _write(folder / "uncommitted" / re.sub(r"(^|/)\.", r"\1dot-", name), content)
    # A note can name a commit that no ref leads to.
    for commit in re.findall(rb"commit (\w+)", _git(root, "fsck", "--unreachable", "--no-reflogs")):
        if any(commit in content for content in files.values()):
            _git(root, "update-ref", _UNREACHABLE + commit.decode(), commit.decode())
    _write(folder / "history.txt", _git(root, "fast-export", "--all"))
    _write(folder / "refs.txt", _git(root, "show-ref"))


def restore(folder, root):
    """Makes the project again in `root`, with the commit ids that it had."""
    root.mkdir(parents=True, exist_ok=True)
    _git(root, "init", "--quiet", "--initial-branch=main", "--object-format=sha1")
    _git(root, "fast-import", "--quiet", stdin=(folder / "history.txt").read_bytes())
    refs = (folder / "refs.txt").read_text()
    assert _git(root, "show-ref").decode() == refs, "The commit ids have not survived."
    for ref in re.findall(rf"{_UNREACHABLE}\w+", refs):
        _git(root, "update-ref", "-d", ref)
    _git(root, "reset", "--quiet", "--hard")
    for file in files_in(folder / "uncommitted"):
        name = file.relative_to(folder / "uncommitted").as_posix()
        _write(root / re.sub(r"(^|/)dot-", r"\1.", name), file.read_bytes())


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)


def absolute_paths_in(folder):
    """Returns each one with the name of the file that holds it."""
    return [(file.name, path) for file in files_in(folder) for path in _ABSOLUTE_PATH.findall(file.read_text("utf-8"))]


def _write(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)


def _git(root, *args, stdin=b""):
    return subprocess.run(["git", *args], cwd=root, input=stdin, check=True, stdout=subprocess.PIPE).stdout
