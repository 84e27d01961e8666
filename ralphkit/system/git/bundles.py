"""Commits as bytes, for a repository on another machine."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile
from uuid import uuid4

from ralphkit.system.git.command import Git
from ralphkit.system.git.repository import Change, Repository

_ON_ITS_WAY = "refs/ralphkit/bundle/"
_RECEIVED = "refs/heads/received"


def bundle(repository: Repository, change: Change, known: Sequence[str], with_tags: bool = False) -> bytes:
    """With its history, less that of the commits which the other side knows."""
    ref = f"{_ON_ITS_WAY}{uuid4().hex}"
    repository.keep(ref, change, f"{ref}\n")
    try:
        wanted = [ref, *["--tags"] * with_tags, "--ignore-missing", *(f"^{commit}" for commit in known)]
        return repository.git.run("bundle", "create", "--quiet", "-", *wanted)
    finally:
        repository.delete_refs([ref])


def unbundle(repository: Repository, data: bytes) -> dict[str, str]:
    """Takes in its objects, and changes no ref. Returns the refs that it names."""
    with NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        return {
            ref: id for id, ref in map(str.split, repository.git.text("bundle", "unbundle", file.name).splitlines())
        }


class Mirror(Repository):
    """It keeps what it has been sent, so that only new commits travel."""

    def __init__(self, root: Path, objects: str) -> None:
        root.mkdir(parents=True, exist_ok=True)
        Git(root).run("init", "--quiet", "--template=", f"--object-format={objects}")
        super().__init__(root)

    def known(self) -> list[str]:
        return self.git.text("for-each-ref", "--format=%(objectname)", _RECEIVED).split()

    def receive(self, data: bytes, base: str) -> None:
        tags = {ref: id for ref, id in unbundle(self, data).items() if ref.startswith("refs/tags/")}
        updates = "".join(f"update {ref} {id}\n" for ref, id in {**tags, _RECEIVED: base}.items())
        self.git.run("update-ref", "--stdin", stdin=updates.encode(errors="surrogateescape"))
