"""Finds the test files that a refactoring has changed in nothing but their imports and the names that it renames."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from ralphkit.languages import grammar_of, is_source
from ralphkit.languages.syntax.grammar import Grammar
from ralphkit.languages.syntax.tokens import Token, tokens_of
from ralphkit.project.patterns import matches
from ralphkit.project.project import Project
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.git.trees import Edit
from ralphkit.system.user_files import MOST_BYTES
from ralphkit.verify.gates.mixed_files import may_have_inline_tests, with_old_part
from ralphkit.verify.proof.changed_code import is_product_code
from ralphkit.verify.reports.cases import Case

# A string that such a call is given names code, and is no value.
_NAMES_CODE = re.compile(r"[\w.]*(patch|mock|spyOn|setattr|import|require)[\w.]*\(")
_DEFINES = re.compile(r"_(definition|declaration|declarator|item)$|^assignment$|^method$")
_KEYWORDS_OF_IMPORTS = {"import", "from", "as", "use", "const", "type", "require", "crate", "super", "self", "static"}


def renamed_test_files(repository: Repository, project: Project, change: Change, known: Iterable[Case]) -> list[str]:
    """Return the paths of those files, with both for one that has moved. `known` are the tests before the change."""
    places = {case.place for case in known if not case.is_in_source}
    tests = {edit.path for edit in repository.edits(change) if _is_a_test(project, edit.old_path, places)}
    edits = [edit for edit in repository.edits(change) if is_source(edit.path) and edit.path not in project.lock.held]
    of_the_product = [edit for edit in edits if is_product_code(project, edit.path) and edit.path not in tests]
    code = _Code(repository, project, change, of_the_product)
    found = []
    for edit in edits:
        if not (edit.old_blob and edit.blob and (grammar := grammar_of(edit.path))):
            continue
        old, new = repository.texts_of(edit)
        with_old_tests = _with_old_tests(repository, edit)
        is_a_test = edit.path in tests or with_old_tests not in (None, new)
        before = old if with_old_tests is None else with_old_tests
        if is_a_test and len(new) <= MOST_BYTES and _is_only_renamed(grammar, before, new, _words(old), code):
            found += [edit.old_path, edit.path]
    return list(dict.fromkeys(found))


def _is_a_test(project: Project, path: str, places: Collection[str]) -> bool:
    return path in places or matches(project.settings.tests, [path])


def _with_old_tests(repository: Repository, edit: Edit) -> str | None:
    """Return a source file's new text with the tests inside it as they were, or None if it had none."""
    if not (edit.old_blob and edit.blob and may_have_inline_tests(edit.path)):
        return None
    return with_old_part(edit.path, *repository.texts_of(edit))


class _Code:
    """Knows which names a change has taken out of the product's code, and which it has put in."""

    def __init__(self, repository: Repository, project: Project, change: Change, edits: list[Edit]) -> None:
        self._old = _words(*(f"{it.old_path} {repository.read_blob(it.old_blob)}" for it in edits if it.old_blob))
        kept = ((it, repository.read_blob(it.blob)) for it in edits if it.blob)
        self._new = _words(*(f"{it.path} {_with_old_tests(repository, it) or text}" for it, text in kept))
        self._modules = _words(*(path for edit in edits for path in (edit.old_path, edit.path)))
        self._paths = _words(*(path for path in repository.blobs(change.tree) if is_product_code(project, path)))

    def has_renamed(self, old: str, new: str) -> bool:
        has_moved = old in self._modules and new in self._modules
        return has_moved or (self._new[old] < self._old[old] and self._new[new] > self._old[new])

    def offers(self, word: str) -> bool:
        return word in self._new or word in self._paths


def _is_only_renamed(grammar: Grammar, old: str, new: str, known: Counter[str], code: _Code) -> bool:
    """Say whether two texts have the same values and structure. `known` are the words that the old file had."""
    before, after = (list(tokens_of(grammar, text)) for text in (old, new))
    imported = _words(*(token.text for token in after if token.is_in_an_import))
    # A test that imports a stand-in would no longer test the code.
    if not all(word in known or word in _KEYWORDS_OF_IMPORTS or code.offers(word) for word in imported):
        return False
    before, after = ([token for token in tokens if not token.is_in_an_import] for tokens in (before, after))
    if [token.depth for token in before] != [token.depth for token in after]:
        return False
    own, meanings = {token.text for token in before if _is_being_defined(token)}, dict[tuple[bool, str], str]()
    for was, now in zip(before, after, strict=True):
        if not _is_a_name(grammar, was) or re.sub(r"\w+", "w", was.text) != re.sub(r"\w+", "w", now.text):
            if was.text != now.text:
                return False
            continue
        for old_word, new_word in _word_pairs(was, now):
            is_own = old_word in own and not _is_a_member(was) and new_word not in known
            is_renamed = old_word == new_word or is_own or code.has_renamed(old_word, new_word)
            is_consistent = meanings.setdefault((_is_a_member(was), old_word), new_word) == new_word
            if not (is_renamed and is_consistent and was.node.kind() == now.node.kind()):
                return False
    return True


def _word_pairs(was: Token, now: Token) -> Iterator[tuple[str, str]]:
    return zip(re.findall(r"\w+", was.text), re.findall(r"\w+", now.text), strict=True)


def _is_a_name(grammar: Grammar, token: Token) -> bool:
    if token.node.kind() in grammar.texts:
        call = next((each for each in token.node.ancestors()[:3] if each.kind() in grammar.calls), None)
        return bool(call and _NAMES_CODE.match(call.text()))
    return token.node.kind().endswith(("identifier", "constant"))


def _is_a_member(token: Token) -> bool:
    return bool((previous := token.node.prev()) and previous.text() in (".", "?.", "->"))


def _is_being_defined(token: Token) -> bool:
    parent = token.node.ancestors()[0]
    name = parent.field("name") or parent.field("left") or parent.field("pattern")
    return bool(_DEFINES.search(parent.kind()) and name and name.range() == token.node.range())


def _words(*texts: str) -> Counter[str]:
    return Counter(word for text in texts for word in re.findall(r"\w+", text))
