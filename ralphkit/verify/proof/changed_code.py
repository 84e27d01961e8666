"""Tells a change's code from its tests, and makes the tree that has the old code under the new tests."""

import posixpath
from collections.abc import Collection
from functools import cached_property

from ralphkit.languages import ALL_LANGUAGES, grammar_of, is_source
from ralphkit.languages.syntax.tokens import is_same_code
from ralphkit.project.patterns import matches
from ralphkit.project.project import Project
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.git.trees import LINK_MODE, Edit
from ralphkit.system.user_files import MOST_BYTES
from ralphkit.verify.gates.gate_commands import judging_patterns
from ralphkit.verify.gates.mixed_files import may_have_inline_tests, with_old_part

_MANIFESTS = (*ALL_LANGUAGES.manifests, *ALL_LANGUAGES.lock_files)
_NOT_THE_PRODUCT = (*ALL_LANGUAGES.vendored, *ALL_LANGUAGES.build_scripts, *ALL_LANGUAGES.never_tested)


def is_product_code(project: Project, path: str) -> bool:
    """Say whether a file is source code that the project's tests are there to test."""
    is_code = is_source(path) or posixpath.splitext(path)[1].lower() in ALL_LANGUAGES.page_endings
    return is_code and not matches([*_NOT_THE_PRODUCT, *judging_patterns(project.settings)], [path])


class ChangedCode:
    """Sorts the edits of a change. `judging` are the files that its gates take for tests, whatever their names."""

    def __init__(self, repository: Repository, project: Project, change: Change, judging: Collection[str]) -> None:
        self._repository, self._project, self._change, self._judging = repository, project, change, judging

    @cached_property
    def edits(self) -> list[Edit]:
        """List the edits that need proof: those to source files, unless they touch only comments, layout or tests."""
        edits = (edit for edit in self._repository.edits(self._change) if edit.mode != LINK_MODE)
        return [edit for edit in edits if is_product_code(self._project, edit.path) and self._changes_code(edit)]

    def places(self) -> list[str]:
        """List where each of those edits starts, as `PATH:LINE`."""
        return [f"{it.path}:{min(self._repository.changed_lines(self._change, it), default=1)}" for it in self.edits]

    def old_code(self) -> Change:
        """Return the change with just its tests. Its manifests stay too, since their dependencies are installed."""
        repository, entries = self._repository, dict[str, tuple[str, str] | None]()
        kept = [*judging_patterns(self._project.settings), *_MANIFESTS]
        for edit in (edit for edit in repository.edits(self._change, renames=False) if not matches(kept, [edit.path])):
            if (text := self._old_code_with_new_tests(edit)) is not None:
                entries[edit.path] = edit.mode, repository.write_blob(edit.path, text)
            elif edit.path not in self._judging:
                entries[edit.path] = (edit.old_mode, edit.old_blob) if edit.old_blob else None
        return Change(self._change.base, repository.with_entries(self._change.tree, entries))

    def _changes_code(self, edit: Edit) -> bool:
        with_new_tests = self._old_code_with_new_tests(edit)
        if with_new_tests is None and edit.path in self._judging:
            return False
        old, new = self._repository.texts_of(edit)
        old = old if with_new_tests is None else with_new_tests
        if edit.old_path != edit.path or not (grammar := grammar_of(edit.path)) or len(old + new) > MOST_BYTES:
            return edit.old_path != edit.path or old != new
        return not is_same_code(grammar, old, new)

    def _old_code_with_new_tests(self, edit: Edit) -> str | None:
        """Return the old text of a source file with the tests of its new text, or None if that has no test."""
        if not (edit.blob and may_have_inline_tests(edit.path)):
            return None
        old, new = self._repository.texts_of(edit)
        return with_old_part(edit.path, new, old)
