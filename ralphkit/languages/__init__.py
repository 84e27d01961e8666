"""This package holds what ralphkit knows about each programming language and its tools, a file for each."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatch
from posixpath import basename, splitext

from ralphkit.languages.language import Language, combined
from ralphkit.languages.syntax.grammar import Grammar
from ralphkit.system.registry import load_entry

# Each is a file of this folder that defines LANGUAGE. `init` writes the gates of a mixed project in this order.
_FILES = (
    "general",
    "python",
    "node",
    "rust",
    "go",
    "c",
    "java",
    "php",
    "ruby",
)

_LANGUAGES: dict[str, Language] = {name: load_entry(__name__, name, "LANGUAGE") for name in _FILES}
ALL_LANGUAGES = combined(_LANGUAGES.values())
PRESETS = {name: language.preset for name, language in _LANGUAGES.items() if language.preset}
USUAL_TESTS = (*ALL_LANGUAGES.test_files, *ALL_LANGUAGES.test_support)

# These are never part of a change, even in a project whose .gitignore forgets them.
LITTER = (".ralphkit", *ALL_LANGUAGES.caches, *ALL_LANGUAGES.dependency_folders)


def is_source(path: str) -> bool:
    return splitext(path)[1].lower() in ALL_LANGUAGES.source_endings


def grammar_of(path: str) -> Grammar | None:
    return ALL_LANGUAGES.grammars.get(splitext(path)[1].lower())


def languages_of(paths: Iterable[str]) -> list[Language]:
    """Return the languages that have a manifest among these paths."""
    names = set(map(basename, paths))
    return [it for it in _LANGUAGES.values() if any(fnmatch(name, each) for each in it.manifests for name in names)]


def languages_installed_by(programs: Iterable[str]) -> list[Language]:
    """Return the languages that have one of these programs as an installer."""
    names = set(programs)
    return [it for it in _LANGUAGES.values() if it.preset and not names.isdisjoint(it.preset.installers)]


def is_litter(path: str, names: Sequence[str] = LITTER) -> bool:
    """Say whether a path is a cache or a folder of dependencies, or lies inside one."""
    return any(fnmatch(part, name) for part in path.split("/") for name in names)
