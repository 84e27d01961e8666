"""Shows a diff without the header lines that only git needs."""

import re
from collections.abc import Iterator, Sequence

from rich.text import Text

from ralphkit.text import escape_control_characters, plural
from ralphkit.views.terminal import styled

_KINDS = {"+": "added", "-": "removed", "@": "hunk"}
_STYLES = {"file": "bold", "added": "green", "removed": "red", "hunk": "cyan", "same": ""}
_HEADER_PREFIXES = ("index ", "--- ", "+++ ", "new file mode")


def diff_parts(diff: str) -> Iterator[tuple[str, str]]:
    """Yield each line of a diff as its kind and its text. The kind is file, hunk, added, removed or same."""
    is_header = False
    for line in escape_control_characters(diff).removesuffix("\n").split("\n") if diff else ():
        is_header = line.startswith("diff --git") or (is_header and not line.startswith("@@"))
        if line.startswith("diff --git"):
            yield "file", line.rpartition(" b/")[2] or line
        elif not (is_header and line.startswith(_HEADER_PREFIXES)):
            yield _KINDS.get(line[:1], "same"), line


def cut_diff(diff: str, most: int) -> str:
    """Shorten a diff to about `most` characters. Every file keeps its name, and the first of its own lines."""
    if len(diff) <= most:
        return diff
    files = [re.split(r"(?m)^(?=@@)|\Z", each, maxsplit=1) for each in re.split(r"(?m)^(?=diff --git )", diff)]
    share = largest_share([len(lines) for _, lines in files], most - sum(len(header) for header, _ in files))
    return "".join(header + _first_lines(lines, share) for header, lines in files)


def largest_share(sizes: Sequence[int], budget: int) -> int:
    """Return the size to which texts must be cut to fit a budget. Small texts leave their unused share to the rest."""
    left = max(budget, 0)
    for number, size in enumerate(sorted(sizes)):
        if size > (share := left // (len(sizes) - number)):
            return share
        left -= size
    return max(budget, 0)


def _first_lines(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    end = text.rfind("\n", 0, most) + 1
    return f"{text[:end]}[… {plural(text.count(chr(10), end), 'line')} of this file left out …]\n"


def diff_lines(diff: str) -> Iterator[Text]:
    return (styled("\n" * (kind == "file"), (line, _STYLES[kind])) for kind, line in diff_parts(diff))
