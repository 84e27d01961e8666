"""Makes the `.git` folder inside a workspace, which belongs to the agent. The runner never reads it."""

import shutil
from pathlib import Path

from ralphkit.system.files import remove
from ralphkit.system.git.command import Git
from ralphkit.system.git.repository import OWN_TAGS, Repository

_BLANK = "blank.git"


def renew_agents_git(source: Repository, folder: Path, home: Path, head: str) -> Path:
    """Recreate the agent's git folder at the commit `head`, and return the folder.

    Nothing that an earlier session did to refs, the stash, hooks or settings reaches the next.
    """
    if folder.is_symlink() or not folder.is_dir():
        remove(folder)
    for entry in folder.glob("*"):
        if entry.name != "modules":  # Submodules that `setup` fetched live there.
            remove(entry)
    shutil.copytree(_blank_clone(source, home), folder, dirs_exist_ok=True)
    (folder / "refs/heads/work").write_text(f"{head}\n")
    return folder


def forget_blank_clone(home: Path) -> None:
    """Remove the clone that the agent's git folder is copied from. The next one is whole, and has current tags."""
    remove(home / _BLANK)


def _blank_clone(source: Repository, home: Path) -> Path:
    """Return a git folder, made on first use, that borrows the user's objects and has no remote to push to."""
    folder, draft = home / _BLANK, home / "draft"
    if folder.exists():
        return folder
    remove(draft)
    object_format = f"--object-format={source.object_format}"
    # Its refs are written as files, whichever format the user's git would choose.
    Git(home).with_env(GIT_DEFAULT_REF_FORMAT="files").run(
        "init", "--quiet", "--template=", "--initial-branch=work", object_format, str(draft)
    )
    for key, value in source.identity.items():
        Git(draft).run("config", key, value)
    (draft / ".git/info").mkdir(exist_ok=True)
    (draft / ".git/objects/info/alternates").write_bytes(bytes(source.git_path("objects")) + b"\n")
    # Build tools take a project's version from its tags.
    tags = source.git.run("show-ref", "--tags", ok=(0, 1)).splitlines(keepends=True)
    (draft / ".git/packed-refs").write_bytes(b"".join(tag for tag in tags if f"/tags/{OWN_TAGS}".encode() not in tag))
    if (shallow := source.git_path("shallow")).exists():
        shutil.copy(shallow, draft / ".git")
    return (draft / ".git").rename(folder)
