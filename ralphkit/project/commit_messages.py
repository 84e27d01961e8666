"""Writes commit messages, with the `Ralph-` trailers that say which item and sections a commit was made for.

Where `commit.subject` has shaped a subject, `Ralph-Title` has the plain one, so history reads alike under any setting.
"""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ralphkit.errors import InputError
from ralphkit.project.plan.item import Item
from ralphkit.project.plan.plan import Plan
from ralphkit.project.project import Project
from ralphkit.project.settings.loading import SETTINGS_FILE
from ralphkit.project.settings.subject_template import SubjectTemplate
from ralphkit.project.trailers import HOUSEKEEPING_PREFIX, SUBJECT_WIDTH, TITLE
from ralphkit.text import one_line, plural

_ITEM_TITLE = "Ralph-Item-Title: "
# Linters of commit messages limit the length of every line.
_TRAILER_WIDTH = 72


@dataclass(frozen=True)
class Message:
    """Holds what the commit that lands an item, or a group of them, is to say."""

    items: Sequence[Item]
    summary: str = ""
    # This stands in for the template in the settings.
    template: SubjectTemplate | None = None

    @property
    def title(self) -> str:
        first, *others = self.items
        more = f", and {plural(len(others), 'more item')}" if others else ""
        return one_line(first.title, SUBJECT_WIDTH - len(more)) + more

    def subject(self, project: Project) -> str:
        return shaped(self.template or project.settings.commit.subject, self.title, self.items[0].id)

    def text(self, project: Project) -> str:
        plan, items = project.plan, self.items
        trailers = [f"Ralph-Item: {item.id}" for item in items]
        trailers += [_folded(_ITEM_TITLE, one_line(item.title, SUBJECT_WIDTH)) for item in items if items[1:]]
        for name in ("spec", "rewrites"):
            trailers += [f"Ralph-{name.capitalize()}: {value}" for value in plan.all_values(items, name)]
        trailers += [f"Ralph-Kind: {kind}"] if (kind := plan.kind_of(items[0])) else []
        trailers += _plan_trailer(plan)
        body = "".join(f"{line}\n" for line in (*([self.summary, ""] if self.summary else []), *trailers))
        return _message(self.title, self.subject(project), body)


def housekeeping_message(template: SubjectTemplate | None, title: str, body: str = "") -> str:
    """Return the message of a commit that holds no item's work. A `body` must end with a line of trailers."""
    plain = HOUSEKEEPING_PREFIX + title
    return _message(plain, shaped(template, title) if template else plain, body)


def revert_trailers(plan: Plan, commits: Iterable[str], ids: Iterable[str]) -> str:
    """Return the body of a commit that reopens these items, and after which their landings no longer count."""
    reverted = "".join(f"This reverts commit {commit}.\n" for commit in commits)
    return (
        reverted
        + "\n"
        + "".join(f"{line}\n" for line in (*(f"Ralph-Revert: {id}" for id in ids), *_plan_trailer(plan)))
    )


def shaped(template: SubjectTemplate | None, title: str, id: str = "") -> str:
    """Return the subject that the template makes of a title, or the title itself if there is no template."""
    try:
        return (template.subject(title, id) or title) if template else title
    except ValueError as error:
        raise InputError(SETTINGS_FILE, None, f"correct `commit.subject`: for `{title}`, {error}.") from None


def _message(plain_subject: str, subject: str, body: str) -> str:
    if subject != plain_subject:
        body += f"{_folded(TITLE, plain_subject)}\n"
    return f"{subject}\n\n{body}" if body else f"{subject}\n"


def _folded(key: str, value: str) -> str:
    return textwrap.TextWrapper(_TRAILER_WIDTH, key, " ", break_long_words=False, break_on_hyphens=False).fill(value)


def _plan_trailer(plan: Plan) -> list[str]:
    """Name a plan that is one of many, since each of them has a T001."""
    return [f"Ralph-Plan: {one_line(plan.path)}"] * plan.format.is_another_tools
