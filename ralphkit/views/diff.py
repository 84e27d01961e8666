"""Shows a diff without the header lines that only git needs."""

from collections.abc import Iterator

from rich.text import Text

from ralphkit.text import escape_control_characters
from ralphkit.views.terminal import styled

_KINDS = {"+": "added", "-": "removed", "@": "hunk"}
_STYLES = {"file": "bold", "added": "green", "removed": "red", "hunk": "cyan", "same": ""}
_HEADER_PREFIXES = ("index ", "--- ", "+++ ", "new file mode", "deleted file mode")


def diff_parts(diff: str) -> Iterator[tuple[str, str]]:
    """Yield each line of a diff as its kind and its text. The kind is file, hunk, added, removed or same."""
    is_header = False
    for line in escape_control_characters(diff).removesuffix("\n").split("\n") if diff else ():
        is_header = line.startswith("diff --git") or (is_header and line.startswith(_HEADER_PREFIXES))
        if line.startswith("diff --git"):
            yield "file", line.rpartition(" b/")[2] or line
        elif not is_header:
            yield _KINDS.get(line[:1], "same"), line


def diff_lines(diff: str) -> Iterator[Text]:
    return (styled("\n" * (kind == "file"), (line, _STYLES[kind])) for kind, line in diff_parts(diff))
