"""Packs commits into git bundles and unpacks them, to send them to a repository on another machine."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile
from uuid import uuid4

from ralphkit.system.git.command import Git
from ralphkit.system.git.repository import Change, Repository

_TEMPORARY_REF_PREFIX = "refs/ralphkit/bundle/"
_RECEIVED_REF = "refs/heads/received"


def bundle(repository: Repository, change: Change, known: Sequence[str], with_tags: bool = False) -> bytes:
    """Return a bundle of a change and its history, without the history of the commits `known` to the receiver."""
    ref = f"{_TEMPORARY_REF_PREFIX}{uuid4().hex}"
    repository.keep(ref, change, f"{ref}\n")
    try:
        wanted = [ref, *["--tags"] * with_tags, "--ignore-missing", *(f"^{commit}" for commit in known)]
        return repository.git.run("bundle", "create", "--quiet", "-", *wanted)
    finally:
        repository.delete_refs([ref])


def unbundle(repository: Repository, data: bytes) -> dict[str, str]:
    """Add a bundle's objects to the repository, without changing any ref. Return the bundle's ids by ref name."""
    with NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        return {
            ref: id for id, ref in map(str.split, repository.git.text("bundle", "unbundle", file.name).splitlines())
        }


class Mirror(Repository):
    """Keeps the commits that a worker has received, so that only new ones have to be sent."""

    def __init__(self, root: Path, objects: str) -> None:
        root.mkdir(parents=True, exist_ok=True)
        Git(root).run("init", "--quiet", "--template=", f"--object-format={objects}")
        super().__init__(root)

    def known(self) -> list[str]:
        """Return the commits whose history this mirror already has, for `bundle` to leave out."""
        return self.git.text("for-each-ref", "--format=%(objectname)", _RECEIVED_REF).split()

    def receive(self, data: bytes, base: str) -> None:
        """Add a bundle's objects and tags, and record `base` as known."""
        tags = {ref: id for ref, id in unbundle(self, data).items() if ref.startswith("refs/tags/")}
        updates = "".join(f"update {ref} {id}\n" for ref, id in {**tags, _RECEIVED_REF: base}.items())
        self.git.run("update-ref", "--stdin", stdin=updates.encode(errors="surrogateescape"))
