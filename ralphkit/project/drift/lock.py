"""Reads and writes ralphkit.lock, which is committed and holds what the runner must remember about specs and plan."""

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ralphkit.errors import InputError
from ralphkit.project.parse_cache import ParseCache
from ralphkit.project.plan.item import Item
from ralphkit.project.plan.plan import Plan
from ralphkit.project.plan.reading import Aside
from ralphkit.system.project_files import ProjectFiles
from ralphkit.system.user_files import plain, refuse_conflict
from ralphkit.text import MEGABYTE

LOCK_FILE = "ralphkit.lock"
VERSION = 1
_MOST_BYTES = 100 * MEGABYTE
_AFTER_A_CONFLICT = (
    f"Take one side, as in `git restore --ours {LOCK_FILE}`. What only the other side has planned then shows in "
    "`ralphkit drift`, to be planned again or accepted."
)


class SectionRecord(msgspec.Struct, frozen=True, omit_defaults=True):
    """Holds what the lock knows of one section. Work on other sections leaves it alone, so that branches merge."""

    # The section's fingerprint when it was last planned, built and audited.
    planned: str = ""
    built: str = ""
    audited: str = ""
    # The digest of its parent heading, which tells repeated headings apart.
    under: str = ""
    # Whether an item was built from a text of the section other than the planned one.
    strayed: bool = False
    # Whether its last audit found something.
    faulted: bool = False
    # The blob id of the spec file as it was planned, for showing what has changed since.
    blob: str = ""
    # The ids of the items that cite it.
    items: tuple[str, ...] = ()
    # These two map each file that was built for it to the blob id that the loop last left or saw there.
    files: dict[str, str] = msgspec.field(default_factory=dict)
    tests: dict[str, str] = msgspec.field(default_factory=dict)
    # Those of its files that a person has changed since it was last audited or accepted, whatever their blob ids say.
    touched: tuple[str, ...] = ()
    # These tests failed without the code that was built for it, or are acceptance tests that passed, when its
    # fingerprint was `proved`.
    proved: str = ""
    proved_by: tuple[str, ...] = ()
    # The ids of its items that landed with a change that no test proved.
    unproven: tuple[str, ...] = ()
    # What its builders have had to assume since its last audit, each after its item's id.
    assumed: tuple[str, ...] = ()
    # Its fingerprint when acceptance tests were last written for it.
    tested: str = ""

    @property
    def paths(self) -> dict[str, str]:
        return self.files | self.tests


class HeldFile(msgspec.Struct, frozen=True, omit_defaults=True):
    """Holds the old form of a file that judges changes and that an item has altered. Later items must pass it too."""

    blob: str
    mode: str
    # The blob id that the loop last left there, or none if it deleted the file. Any other is a person's work.
    left: str = ""
    # Whether a git hook uses the file.
    is_for_hook: bool = False
    # If the file is held for the sake of tests that do not pass yet, their ids.
    tests: tuple[str, ...] = ()


class WaitingTest(msgspec.Struct, frozen=True, omit_defaults=True):
    """Describes an acceptance test that fails, and so cannot land yet."""

    message: str = ""
    # These are the sections that it tests, each with the fingerprint of the text that it was written from.
    sections: dict[str, str] = msgspec.field(default_factory=dict)
    # The audit of this section rules on it.
    audited_with: str = ""
    # This item has to turn it green. There is none until the audit has ruled.
    item: str = ""

    def is_outdated(self, fingerprints: Mapping[str, str]) -> bool:
        return not set(self.sections.values()) <= set(fingerprints.values())


class WaitingFile(msgspec.Struct, frozen=True, omit_defaults=True):
    """Holds a file of acceptance tests as it was written, while some of them fail."""

    text: str
    # These are by id.
    tests: dict[str, WaitingTest]
    # These tests of the file have been dropped.
    dropped: tuple[str, ...] = ()
    # This is the text that the runner last left on the branch, if it has left any.
    landed: str = ""


class Lock(msgspec.Struct, frozen=True):
    version: int = VERSION
    # The highest number that each series of labels has reached, so that none is given out twice.
    labels: dict[str, int] = msgspec.field(default_factory=dict)
    # The digests of the items that agents wrote, by id. Once a person edits one, it counts as that person's.
    items: dict[str, str] = msgspec.field(default_factory=dict)
    # The titles of the done items that have been pruned from the plan, by id.
    pruned: dict[str, str] = msgspec.field(default_factory=dict)
    sections: dict[str, SectionRecord] = msgspec.field(default_factory=dict)
    held: dict[str, HeldFile] = msgspec.field(default_factory=dict)
    waiting: dict[str, WaitingFile] = msgspec.field(default_factory=dict)
    # For each plan of another tool that has been worked on, by its path and then by item id.
    asides: dict[str, dict[str, Aside]] = msgspec.field(default_factory=dict)
    # The OpenSpec changes whose archiving has been followed, or None while its main specs have no baseline.
    archived: tuple[str, ...] | None = None

    @classmethod
    def load(cls, root: Path, files: ProjectFiles | None = None) -> "Lock":
        files = files or ProjectFiles(root)
        return cls.parse(files.read_exact(LOCK_FILE, _MOST_BYTES)) if files.is_file(LOCK_FILE) else cls()

    @classmethod
    def parse(cls, text: str) -> "Lock":
        return _parsed.get(LOCK_FILE, text, _parse)

    def to_json(self) -> str:
        unused: dict[str, object] = {"held": {}, "waiting": {}, "asides": {}, "archived": None}
        data = {key: value for key, value in msgspec.to_builtins(self).items() if unused.get(key, self) != value}
        text = json.dumps(data, sort_keys=True, ensure_ascii=False)
        # msgspec does the indenting, for which `json` would take ten times as long.
        text = msgspec.json.format(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")
        text = text.encode(errors="backslashreplace").decode() + "\n"  # A file's name need not be UTF-8.
        _parsed.remember(LOCK_FILE, text, self)
        return text

    def written_by_agent(self, item: Item) -> bool:
        """Say whether an agent wrote this item and no person has edited it since."""
        return self.items.get(item.id) == item_digest(item)

    def updated_for(self, plan: Plan, written: Iterable[str] = ()) -> "Lock":
        """Return the lock updated for `plan`. `written` holds the ids of the items that an agent has just written."""
        items = {id: value for id, value in self.items.items() if id in plan.by_id}
        items |= {id: item_digest(plan.by_id[id]) for id in written if id in plan.by_id}
        labels = dict(self.labels)
        for series, number in (split_label(item.label) for item in plan.items if item.label):
            labels[series] = max(number, labels.get(series, 0))
        return replace(self.with_asides_of(plan), labels=labels, items=items)

    def with_asides_of(self, plan: Plan) -> "Lock":
        """Return the lock with what is kept in it for the items of another tool's plan."""
        if not (plan.format.is_another_tools and plan.reading):
            return self
        asides = {item.id: aside for item in plan.items if (aside := plan.reading.aside_of(item))}
        return replace(self, asides=self.asides | {plan.path: asides})

    def with_records(self, records: Mapping[str, SectionRecord | None]) -> "Lock":
        """Return the lock with these sections' records replaced. A record of None removes its section."""
        merged = {**self.sections, **records}
        return replace(self, sections={ref: record for ref, record in merged.items() if record is not None})

    def with_held(self, files: Mapping[str, HeldFile | None]) -> "Lock":
        """Return the lock with these files held in these forms. None releases a file."""
        return replace(self, held={path: file for path, file in {**self.held, **files}.items() if file})

    def with_waiting(self, files: Mapping[str, WaitingFile]) -> "Lock":
        """Return the lock with these files of acceptance tests. One in which no test waits any more is forgotten."""
        return replace(self, waiting={path: file for path, file in {**self.waiting, **files}.items() if file.tests})

    def touched_paths(self, blobs: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
        """Return the files that have been changed outside the loop, by section. `blobs` has the files' blob ids."""
        # Sections share files, and a landing records a new blob only in its own sections, so any section's blob counts.
        known = {pair for record in self.sections.values() for pair in record.paths.items()}

        def touched_in(record: SectionRecord) -> tuple[str, ...]:
            present = (path for path in record.paths if path in blobs)
            return tuple(path for path in present if path in record.touched or (path, blobs[path]) not in known)

        return {ref: paths for ref, record in self.sections.items() if (paths := touched_in(record))}

    def fresh_labels(self, plan: Plan, avoided: Collection[str | None] = ()) -> Iterator[str]:
        """Yield labels for new items: those of the plan's own series if it has one, else R numbers not `avoided`."""
        used = {*self.pruned, *(item.label for item in plan.items if item.label)}
        while label := plan.format.next_label(plan, used):
            used.add(label)
            yield label
        labels = (f"R{number}" for number in count(self.updated_for(plan).labels.get("R", 0) + 1))
        yield from (label for label in labels if label not in avoided)


class _Versioned(msgspec.Struct):
    version: int


_parsed = ParseCache[Lock]()


def _parse(name: str, saved: str) -> Lock:
    remedy = f"Only ralphkit writes this file: restore it from git, as in `git restore {name}`."
    refuse_conflict(name, text := plain(saved), _AFTER_A_CONFLICT)
    try:
        data = json.loads(text)
        if msgspec.convert(data, _Versioned).version > VERSION:
            raise InputError(name, None, "a newer ralphkit wrote this file. Upgrade ralphkit.")
        return msgspec.convert(data, Lock)
    except json.JSONDecodeError as error:
        raise InputError(name, error.lineno, f"this is not valid JSON. {remedy}") from None
    except msgspec.ValidationError as error:
        raise InputError(name, None, f"{error}. {remedy}") from None


def split_label(label: str) -> tuple[str, int]:
    """Split a label such as `R12` into its series and number. A label with no number, as in prd.json, gets 0."""
    numbers = list(re.finditer(r"\d+", label))
    return (label[: numbers[-1].start()], int(numbers[-1][0])) if numbers else (label, 0)


def item_digest(item: Item, ignoring: Collection[str] = ()) -> str:
    """Return a digest of what an item asks for. Ticking, blocking and re-wrapping the item do not change it."""
    words = []
    for each in item.walk():
        fields = (f"{field.name}: {field.value}" for field in each.fields if field.name not in ("blocked", *ignoring))
        words += " ".join([each.title, *fields, *each.notes]).split()
    return hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()[:12]
