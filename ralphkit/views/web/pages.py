"""Renders the pages by name, such as `plan` or `attempt-12`. A link to a page is `#` and its name."""

import hashlib
import os
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ralphkit.commands.overview import Overview
from ralphkit.events import now
from ralphkit.journal.records import SessionRecord
from ralphkit.text import MEGABYTE, clip, duration, one_line, plural, printable
from ralphkit.views.review.highlighting import highlighted
from ralphkit.views.web import charts, markup
from ralphkit.views.web.ending import Ending
from ralphkit.views.web.prose.sections import Sections
from ralphkit.views.web.texts import Texts

_ASSETS = Path(__file__).parent / "templates"
_TOP_PAGES = ("overview", "review", "plan", "attempts", "specs")
_MOST_FOR_IMAGES = 12 * MEGABYTE


def _moment(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%b %d, %H:%M}"


_JINJA = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
)
_JINJA.filters |= {
    "diff": markup.diff,
    "message": markup.message,
    "moment": _moment,
    "duration": duration,
    "plural": plural,
    "one_line": one_line,
    "clip": clip,
    "ending": Ending.of,
    "tally": lambda rows, group_of: Counter(map(group_of, rows)),
    "lookup": lambda key, table: table[key],
}


@cache
def _joined(folder: str) -> Markup:
    """Join the style sheets or the scripts in the order of their names, which puts `base.css` first."""
    return Markup("".join(file.read_text(encoding="utf-8") for file in sorted((_ASSETS / folder).iterdir())))


_JINJA.globals |= {"charts": charts, "highlighted": highlighted, "joined": _joined}


@cache
def content_policy(is_live: bool) -> str:
    """Return a Content-Security-Policy under which text that got past the escaping could run and load nothing."""
    script = b64encode(hashlib.sha256(_joined("scripts").encode()).digest()).decode()
    live = f"; script-src 'sha256-{script}'; connect-src 'self'; frame-ancestors 'none'" * is_live
    return f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'{live}"


def dashboard(name: str) -> str:
    """Render the dashboard's empty frame for the named project. Its script fetches the pages."""
    return _JINJA.get_template("frame.html").render(name=name, live=True)


def refusal(reason: str) -> str:
    """Render the page that a browser gets in place of the dashboard. It tells nothing about the project."""
    return _JINJA.get_template("refusal.html").render(reason=reason)


def report(overview: Overview) -> str:
    """Render all pages into one self-contained HTML document."""
    pages, made = Pages(overview, is_live=False), now()
    return _JINJA.get_template("frame.html").render(
        name=overview.repository.root.name,
        live=False,
        pages=pages,
        made=made,
        policy=content_policy(False),
    )


class Pages:
    """Renders the pages of one overview. `is_live` is true for the dashboard, and false for the report."""

    def __init__(self, overview: Overview, is_live: bool) -> None:
        self.overview, self.is_live = overview, is_live
        self.sections = Sections(overview, self, _MOST_FOR_IMAGES)
        self._subjects_of = cache(self._find_subjects)
        texts = Texts(overview, is_live)
        self.most, self.diff_of = texts.most, texts.diff_of

    def names(self) -> Iterator[str]:
        return (
            name
            for kind in (*_TOP_PAGES, "attempt", "session", "spec", "commit", "test")
            for name in self._subjects_of(kind)
        )

    def render(self, name: str) -> Markup | None:
        """Render the named page, or return None if there is none."""
        kind = name.partition("-")[0]
        if name not in (subjects := self._subjects_of(kind)):
            return None
        overview = self.overview
        variables = {"pages": self, "overview": overview, "journal": overview.journal, "live": self.is_live}
        return Markup(_JINJA.get_template(f"{kind}.html").render(variables, it=subjects[name], page=name))

    def page_of_section(self, ref: str) -> str:
        """Return the name of a section's page with the section's anchor appended, or an empty string if it is gone."""
        found = self.overview.project.specs.resolve(ref)
        return self.sections.id_of(found[0]) if found else ""

    def page_of_commit(self, commit: str) -> str:
        attempt = self.overview.landed_by.get(commit)
        return f"attempt-{attempt.number}" if attempt else f"commit-{commit}"

    @staticmethod
    def page_of_session(session: SessionRecord) -> str:
        return f"attempt-{session.attempt.number}" if session.attempt else f"session-{session.number}"

    def page_of(self, kind: str, path: str) -> str:
        return f"{kind}-{self.key(path)}"

    @staticmethod
    def key(text: str) -> str:
        """Return a short hash of a path or a ref that is safe in a page's name."""
        return hashlib.sha256(os.fsencode(text)).hexdigest()[:10]

    def seconds_worked(self) -> float:
        """Return how long all runs have worked until now."""
        journal, is_idle = self.overview.journal, self.overview.run_state == "idle"
        return journal.seconds if is_idle else int(journal.seconds + journal.seconds_since_last_event(now()))

    def worked_since(self, time: str) -> int:
        """Return the whole seconds for which the run that is going has worked since `time`."""
        return int(self.overview.journal.seconds_worked(now(), time))

    def remains(self) -> str:
        """Estimate in words what the rest of the run will take, or return an empty string unless it is at work."""
        return self.overview.journal.what_remains(now()) if self.overview.condition == "running" else ""

    def _find_subjects(self, kind: str) -> dict[str, object]:
        """Return what each page of this kind is about, by the page's name."""
        overview, journal = self.overview, self.overview.journal
        match kind:
            case "attempt":
                return {f"attempt-{each.number}": each for each in journal.attempts}
            case "session":
                return {f"session-{each.number}": each for each in journal.sessions if not each.attempt}
            case "change":
                return {f"change-{key}": key for key in journal.landed.by_commit}
            case "spec":
                return {self.page_of(kind, path): spec for path, spec in self.sections.files.items()}
            case "commit":
                commits = (each for trace in overview.traces.values() for each in trace.commits)
                return {f"commit-{each.commit}": each for each in commits if each.commit not in overview.landed_by}
            case "test":
                return {self.page_of(kind, path): path for trace in overview.traces.values() for path in trace.tests}
        return {kind: None} if kind in _TOP_PAGES else {}
