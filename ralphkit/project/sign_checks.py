"""Warns of signs that are over their token budget, repeat a rule, or name a path that is gone."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from ralphkit.project.flaw import Flaw
from ralphkit.project.markdown import Document
from ralphkit.project.signs import Sign, signs_over
from ralphkit.system.git.repository import Repository
from ralphkit.text import count_tokens

_SHORTEST_RULE_WORDS = 4
_QUOTED = re.compile(r"`([^`\s]+)`|\]\(([^)#\s]+)")
_PATH = re.compile(r"(?<![\w./:@~$*<>{}-])(?:\.{1,2}/)*[\w.-]+(?:/[\w.-]+)*/?(?![\w/*<>{}(:-])")


def check_signs(repository: Repository, signs: Sequence[Sign], budget: int) -> list[Flaw]:
    return [*_over_budget(signs, budget), *_repeats(signs), *_gone_paths(repository, signs)]


def _over_budget(signs: Sequence[Sign], budget: int) -> Iterator[Flaw]:
    for sign in signs:
        chain = signs_over(signs, [sign.path])
        above = sum(count_tokens(other.text) for other in chain[: chain.index(sign)])
        own = count_tokens(sign.text)
        if above <= budget < above + own or own > budget:
            message = (
                f"sessions here carry {above + own:,} tokens of signs, over the budget of {budget:,} "
                "(`limits.signs`). Cut what no longer holds, or move rules to the folders that they concern."
            )
            yield Flaw("budget", sign.path, None, message)


def _repeats(signs: Sequence[Sign]) -> Iterator[Flaw]:
    seen: dict[str, list[tuple[Sign, int]]] = {}
    for sign in signs:
        for number, line in _prose(sign):
            words = re.findall(r"\w+", line.casefold())
            if len(words) < _SHORTEST_RULE_WORDS or line.startswith("#"):
                continue
            places = seen.setdefault(" ".join(words), [])
            if first := next((f"{other.path}:{n}" for other, n in places if other.covers(sign.path)), None):
                yield Flaw("repeat", sign.path, number, f"repeats {first}. Keep one of the two.")
            else:
                places.append((sign, number))


def _gone_paths(repository: Repository, signs: Sequence[Sign]) -> Iterator[Flaw]:
    files = [PurePosixPath(name) for name in repository.files() if (repository.root / name).exists()]
    names = {part for file in files for part in file.parts}
    suffixes = {file.suffix for file in files if file.suffix}
    for sign in signs:
        for number, line in _prose(sign):
            quoted = {code or link for code, link in _QUOTED.findall(line)}
            for word in dict.fromkeys(word.rstrip(".") for word in _PATH.findall(line)):
                path = PurePosixPath(word)
                if "/" in word:  # but not "and/or"
                    is_a_path = word.endswith("/") or bool(path.suffix) or (word in quoted and path.parts[0] in names)
                else:  # but not "os.path" or "Node.js"
                    is_a_path = word in quoted and path.suffix in suffixes and word not in names
                if is_a_path and not _exists_or_is_ignored(repository, sign, word):
                    message = f"names `{word}`, a path that is gone. Correct or remove the line."
                    yield Flaw("gone", sign.path, number, message)


def _exists_or_is_ignored(repository: Repository, sign: Sign, word: str) -> bool:
    folders = (sign.folder, *sign.folder.parents)
    if any((repository.root / folder / word).exists() for folder in folders):
        return True
    return ".." not in word and bool(repository.ignored_among([word]))  # build output comes and goes


def _prose(sign: Sign) -> Iterator[tuple[int, str]]:
    """Yield each line outside code and HTML blocks, with its number counted from 1."""
    document = Document.parse(sign.text)
    verbatim = document.verbatim_lines()
    return ((n + 1, line) for n, line in enumerate(document.lines) if n not in verbatim)
