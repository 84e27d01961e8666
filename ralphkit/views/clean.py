"""Shows what `clean` has removed, as text or JSON."""

from collections.abc import Iterator

from rich.text import Text

from ralphkit.commands.clean import Cleaned
from ralphkit.text import disk_space, listing, plural
from ralphkit.views.terminal import styled
from ralphkit.workspace.orphans import Cleared


def cleaned_lines(done: Cleaned) -> Iterator[Text]:
    counts = (
        plural(done.workspaces, "workspace"),
        plural(done.changes, "kept change"),
        plural(done.transcripts, "transcript"),
    )
    spared = f" Kept the attempts at {listing(done.spared)}, which --all removes too." if done.spared else ""
    yield styled(f"Removed {listing(counts)}.{spared}")


def cleared_data(done: Cleared) -> dict[str, object]:
    return vars(done) | {"left": [{"path": path, "reason": reason} for path, reason in done.left.items()]}


def cleared_lines(done: Cleared) -> Iterator[Text]:
    if done.projects:
        yield styled(
            f"Removed {plural(done.workspaces, 'workspace')} with {disk_space(done.bytes)}, as these are gone:"
        )
    else:
        yield styled("Removed no workspace.")
    yield from (styled(f"  {project}") for project in done.projects)
    yield from (styled(("! ", "yellow"), f"Left {path}, as {reason}.") for path, reason in done.left.items())
