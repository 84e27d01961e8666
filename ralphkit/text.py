"""Measures, shortens and sanitises text that comes from users, agents and commands."""

import re
from collections.abc import Sequence

from ralphkit.keys import redact

# Prose runs at about four bytes a token and code at fewer; a budget should err on the safe side.
BYTES_PER_TOKEN = 3
MEGABYTE = 1_000_000

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def size_of(text: str) -> int:
    """Return the size of the text in bytes, as UTF-8."""
    return len(text.encode(errors="replace"))


def count_tokens(text: str) -> int:
    """Estimate the number of tokens from the text's size, erring on the high side."""
    return -(-size_of(text) // BYTES_PER_TOKEN)


def pieces(text: str, size: int) -> list[str]:
    """Split the text into pieces of at most `size` bytes. Each ends after a line, or else a word, where possible."""
    found = []
    while text:
        start = text[:size].encode(errors="replace")[:size].decode(errors="ignore")
        end = len(text) if len(start) == len(text) else start.rfind("\n") + 1 or start.rfind(" ") + 1 or len(start)
        found.append(text[:end])
        text = text[end:]
    return found


def printable(text: str) -> str:
    """Return the text without terminal escape sequences or control characters, and with secret keys redacted."""
    return redact(_CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", text)))


def escape_control_characters(text: str) -> str:
    """Return the text with its control characters as visible escapes.

    This is for diffs, whose reader has to see the very characters that `printable` would remove.
    """
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def unwrapped(text: str) -> str:
    """Return all of the text as one printable line."""
    return " ".join(printable(text).split())


def one_line(text: str, width: int = 1000) -> str:
    """Return the text as one printable line, cut to at most `width` characters."""
    line = unwrapped(text)
    return line if len(line) <= width else line[: width - 1] + "…"


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2].strip()


def clip(text: str, size: int) -> str:
    """Keep `size` characters from the two ends of a long output, and say how many were left out.

    Compilers print the cause of a failure first, and test runners print it last.
    """
    if len(text) <= size:
        return text
    head = size // 3
    return f"{text[:head]}\n[… {len(text) - size} characters left out …]\n{text[head - size :]}"


def backticks_around(text: str, fewest: int = 1) -> str:
    """Return a run of backticks that is longer than any in the text, so that nothing in it can close them."""
    return "`" * max(fewest, max(map(len, re.findall("`+", text)), default=0) + 1)


def fenced(text: str) -> str:
    """Return the text as a Markdown code block that nothing in the text can close."""
    fence = backticks_around(text, fewest=3)
    return f"{fence}\n{text.rstrip()}\n{fence}"


def plural(count: int, noun: str, nouns: str = "") -> str:
    """Return the count with its noun, as in "2 items". Give `nouns` for an irregular plural."""
    return f"{count:,} {noun if count == 1 else nouns or f'{noun}s'}"


def listing(names: Sequence[str], most: int = 8) -> str:
    """Join the first `most` names with commas, and say how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def disk_space(size: int) -> str:
    return f"{size / MEGABYTE:.0f} MB" if size < 999.5 * MEGABYTE else f"{size / MEGABYTE / 1000:.1f} GB"


def duration(seconds: float) -> str:
    """Format a length of time, as in "2.5s" or "1h5m"."""
    if seconds < 10:
        return f"{round(seconds, 1):g}s"
    minutes, rest = divmod(round(seconds), 60)
    parts = zip((*divmod(minutes, 60), rest), "hms", strict=True)
    return "".join(f"{amount}{unit}" for amount, unit in parts if amount)
