"""Finds a form of subject that the user's commit-msg hook accepts, by trying the common ones on it."""

from collections.abc import Callable, Iterable

from ralphkit.project.settings.subject_template import SubjectTemplate
from ralphkit.workspace.commands import Commands

# The runner's own commits are no features, and must stay out of a changelog that is made from subjects.
_TYPE = "{{ 'feat' if id else 'chore' }}: "
CONVENTIONAL = _TYPE + "{{ title }}"
# commitlint's usual rules refuse a capital after the type.
CONVENTIONAL_IN_LOWER_CASE = _TYPE + "{{ title | uncapitalize }}"
# Those that keep the most of a title come first.
_COMMON_TEMPLATES = (
    CONVENTIONAL,
    "feat: {{ title }}",
    CONVENTIONAL_IN_LOWER_CASE,
    _TYPE + "{{ title | uncapitalize | trim('.') | truncate(65, end='…', leeway=0) }}",
    "{{ title | trim('.') | truncate(72, end='…', leeway=0) }}",
    "{{ title | trim('.') | truncate(50, end='…', leeway=0) }}",
)


def accepted_template(
    commands: Commands, messages: Callable[[SubjectTemplate], Iterable[str]]
) -> SubjectTemplate | None:
    """Return the first common template with which the hook accepts all of `messages`, or None if there is none."""
    templates = map(SubjectTemplate, _COMMON_TEMPLATES)
    return next((each for each in templates if not any(map(commands.quietly.commit_msg, messages(each)))), None)


def as_setting(template: str) -> str:
    """Return the line of ralphkit.yaml that sets one of the common templates."""
    return f'`commit: {{subject: "{template}"}}`'
