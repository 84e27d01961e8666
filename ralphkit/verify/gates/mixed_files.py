"""Handles the files of which only a part judges a change: manifests with a runner's settings, and code with tests."""

import posixpath

from ralphkit.languages import ALL_LANGUAGES, USUAL_TESTS
from ralphkit.project.patterns import matches


def is_manifest_with_settings(path: str) -> bool:
    """Say whether a file has a test runner's settings among other things, such as dependencies."""
    return posixpath.basename(path) in ALL_LANGUAGES.runner_settings


def may_have_inline_tests(path: str) -> bool:
    return posixpath.splitext(path)[1] in ALL_LANGUAGES.inline_tests and not matches(USUAL_TESTS, [path])


def may_be_mixed(path: str) -> bool:
    return is_manifest_with_settings(path) or may_have_inline_tests(path)


def with_old_part(path: str, old: str, new: str) -> str | None:
    """Return a file's new text with the part that judges as it was, or None if the file has no such part.

    A manifest that does not parse comes back as it was.
    """
    if may_have_inline_tests(path):
        return ALL_LANGUAGES.inline_tests[posixpath.splitext(path)[1]](old, new)
    try:
        return ALL_LANGUAGES.runner_settings[posixpath.basename(path)](old, new)
    except (ValueError, AttributeError, TypeError):
        return old


def changes_how_gates_run(path: str, old: str, new: str) -> bool:
    """Say whether an edit to a mixed file reaches the part that judges.

    One that does not parse might, and so might a source file with no such part, since all of it may be a test.
    """
    return with_old_part(path, old, new) != new
