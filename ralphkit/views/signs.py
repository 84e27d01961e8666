"""Shows the signs and what looks stale in them, as text or JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from rich.text import Text

from ralphkit.project.flaw import Flaw
from ralphkit.project.signs import Sign
from ralphkit.text import count_tokens, plural
from ralphkit.views.terminal import styled


def signs_data(signs: Sequence[Sign], warnings: Sequence[Flaw], budget: int) -> dict[str, object]:
    listed = [{"path": sign.path, "tokens": count_tokens(sign.text), "text": sign.text} for sign in signs]
    return {"signs": listed, "budget": budget, "warnings": list(map(asdict, warnings))}


def signs_lines(signs: Sequence[Sign], warnings: Sequence[Flaw], with_text: bool) -> Iterator[Text]:
    if not signs:
        yield styled('No signs. Put one up with `ralphkit signs add DIR "TEXT"`.')
    for sign in signs:
        yield styled((sign.path, "bold"), (f"  {plural(count_tokens(sign.text), 'token')}", "dim"))
        if with_text:
            yield styled(*(f"  {line}".rstrip() + "\n" for line in sign.text.strip().splitlines()))
    for warning in warnings:
        yield styled(("warning: ", "yellow"), str(warning))
