"""Fitting a prompt's parts into a token budget."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ralphkit.errors import RalphkitError
from ralphkit.keys import redact
from ralphkit.text import BYTES_PER_TOKEN, count_tokens, size_of


@dataclass(frozen=True)
class Part:
    name: str
    text: str
    # Over budget, parts shrink from the lowest rank up, and the largest of a rank first. Without one, never.
    rank: int | None = None
    # The same for every item, and so worth a provider's cache.
    stable: bool = False
    # The file that holds all of it, for an agent that gets only some.
    source: str | None = None


@dataclass(frozen=True)
class Prompt:
    parts: tuple[Part, ...]
    shortened: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return _joined(self.parts)

    @property
    def tokens(self) -> int:
        return count_tokens(self.text)

    @property
    def stable_prefix(self) -> str:
        return _joined([part for part in self.parts if part.stable])


def fit(parts: Sequence[Part], budget: int) -> Prompt:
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
    return size_of(_joined(parts))
