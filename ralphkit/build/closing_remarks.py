"""Says at the end of a build what a person should look over, though no item of it may have been the cause."""

import shlex
from collections.abc import Iterator

from ralphkit.events import Remark
from ralphkit.project.project import Project
from ralphkit.system.git.repository import Repository
from ralphkit.text import listing
from ralphkit.verify.old_forms import held_on


def closing_remarks(repository: Repository, project: Project, head: str) -> Iterator[Remark]:
    marks = project.lock.touched_paths(repository.blobs(head))
    if refs := [ref for ref in marks if ref in project.specs.sections]:
        paths = sorted({path for ref in refs for path in marks[ref]})
        text = f"Changed by hand, and not audited or accepted since: {listing(paths)}, which `drift` shows as touched"
        yield Remark("touched", None, f"{text} for {listing(refs, 3)}")
    files = held_on(repository, project.lock, head)
    # A test file can be held for its helper's sake, without having been changed itself.
    if held := sorted(path for path, file in files.items() if file.left != file.blob or not file.tests):
        text = f"An item has changed {listing(held)}, so later ones must pass the old form too"
        yield Remark("held", None, f"{text}. To end that for a file: ralphkit drift --accept {shlex.quote(held[0])}")
