"""Fits a prompt's parts into a token budget."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ralphkit.errors import RalphkitError
from ralphkit.keys import redact
from ralphkit.text import BYTES_PER_TOKEN, count_tokens, size_of


@dataclass(frozen=True)
class Part:
    name: str
    text: str
    # Over budget, parts are cut from the lowest rank up, the largest of a rank first. A part with no rank is never cut.
    rank: int | None = None
    # Whether the text is the same for every item, and so worth a provider's cache.
    stable: bool = False
    # The file or command that gives the whole text, for an agent whose copy has been cut.
    source: str | None = None


@dataclass(frozen=True)
class Prompt:
    parts: tuple[Part, ...]
    # The names of the parts that were cut to fit.
    shortened: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return _joined(self.parts)

    @property
    def tokens(self) -> int:
        return count_tokens(self.text)

    @property
    def stable_prefix(self) -> str:
        """Return the start of the text that is the same for every item, which a provider can cache."""
        return _joined([part for part in self.parts if part.stable])


def fit(parts: Sequence[Part], budget: int) -> Prompt:
    """Return a prompt of at most `budget` tokens, with secrets redacted and the stable parts first.

    Parts are cut by rank. Raise RalphkitError if the parts that may not be cut are too large.
    """
    kept = sorted(
        (replace(part, text=redact(part.text)) for part in parts if part.text.strip()), key=lambda part: not part.stable
    )
    excess = size(kept) - budget * BYTES_PER_TOKEN
    shortened = []
    for rank in sorted({part.rank for part in kept if part.rank is not None}):
        if excess <= 0:
            break
        # From the smallest up, each part of this rank gets at most an equal share of the room that is left.
        peers = sorted((n for n, part in enumerate(kept) if part.rank == rank), key=lambda n: size([kept[n]]))
        room = size([kept[n] for n in peers]) - excess
        for taken, n in enumerate(peers):
            share = room // (len(peers) - taken)
            if size([kept[n]]) > share:
                shortened.append(kept[n].name)
                kept[n] = _shrunk(kept[n], share)
            room -= size([kept[n]])
        excess = -room
    prompt = Prompt(tuple(part for part in kept if part.text), tuple(dict.fromkeys(shortened)))
    if excess > 0:
        largest = max(prompt.parts, key=lambda part: len(part.text))
        raise RalphkitError(
            f"The prompt needs {prompt.tokens:,} tokens and `limits.prompt` allows {budget:,}. Its largest part "
            f"is `{largest.name}`, with {count_tokens(largest.text):,}. Shorten that, or raise the limit."
        )
    return prompt


def _shrunk(part: Part, share: int) -> Part:
    note = f"\n[Cut to fit. Read the rest in {part.source}.]" if part.source else "\n[Cut to fit.]"
    room = max(0, share - size([replace(part, text=f".{note}")]))
    start = part.text.encode(errors="replace")[:room].decode(errors="ignore").strip()
    return replace(part, text=start + note if start else "")


def _joined(parts: Sequence[Part]) -> str:
    return "".join(f"{part.text.strip()}\n\n" for part in parts if part.text)


def size(parts: Sequence[Part]) -> int:
    """Return the size in bytes of these parts when they are joined."""
    return size_of(_joined(parts))
