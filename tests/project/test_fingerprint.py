from copy import deepcopy

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from ralphkit.project.drift.links import Links
from ralphkit.project.drift.lock import Lock, SectionRecord
from ralphkit.project.drift.moves import follow_moves
from ralphkit.project.plan.formats import parse_plan
from ralphkit.project.specs.specs import Spec, Specs
from support.specs import WORDS, Layout, layouts, outlines


def specs_of(files):
    return Specs("specs", tuple(Spec(f"specs/{name}", text) for name, text in files.items()))


def drifted(old, new):
    """The sections that differ from what was planned, once moves have been followed."""
    before, after = specs_of(old), specs_of(new)
    planned = Lock(sections={ref: SectionRecord(it.fingerprint, under=it.under) for ref, it in before.sections.items()})
    plan, lock, _ = follow_moves(after, parse_plan("plan.md", ""), planned)
    assert follow_moves(after, plan, lock)[2] == {}, "following once must be enough"
    links = Links(after, plan, lock)
    return [ref for ref, value in after.fingerprints.items() if links.record(ref).planned != value] + links.removed


@given(outlines, layouts, layouts, st.sampled_from(["a.md", "deep/b.md"]))
def test_layout_and_a_moved_file_are_no_drift(outline, old, new, name):
    assert drifted({"a.md": old.spec(outline)}, {name: new.spec(outline)}) == []


@given(outlines, st.data())
def test_sections_that_only_moved_are_no_drift(outline, data):
    shuffled, cut = data.draw(st.permutations(outline)), data.draw(st.integers(0, len(outline)))
    moved = {"a.md": Layout().spec(shuffled[:cut]), "b.md": Layout().spec(shuffled[cut:])}
    assert drifted({"a.md": Layout().spec(outline)}, moved) == []


@given(outlines, layouts, layouts, st.data())
def test_a_changed_word_number_or_indent_is_drift_in_its_own_section_only(outline, old, new, data):
    edited = deepcopy(outline)
    rows = [(n, kind, row) for n, (_, body) in enumerate(edited) for kind, rows in body for row in rows]
    assume(rows)
    position, kind, row = data.draw(st.sampled_from(rows))
    if kind == "code" and data.draw(st.booleans()):
        row[0] = f" {row[0]}"
    else:
        at = data.draw(st.integers(0, len(row) - 1))
        row[at] = data.draw(WORDS.filter(lambda word: word != row[at]))
    after = {"a.md": new.spec(edited)}
    assert drifted({"a.md": old.spec(outline)}, after) == [list(specs_of(after).sections)[position]]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Run `a b`.", "Run `a  b`."),
        ("- a\n- b", "- a\n  - b"),
        ("1. a\n2. b", "1. a\n3. b"),
        ("| a | b c |\n|---|---|", "| a b | c |\n|---|---|"),
        ("    if x:\n        y", "    if x:\n    y"),
        ("- a\n  ```\n  x\n  ```", "- a\n  ```\n   x\n  ```"),
        ("```\na\nb\n```", "```\na\n\nb\n```"),
        ("[a]: https://example.com/1", "[a]: https://example.com/2"),
        ("<pre>\na\n  b\n</pre>", "<pre>\na\nb\n</pre>"),
        ("<!-- one -->", "<!-- two -->"),
        ("At least 5.", "At least -5."),
    ],
)
def test_small_differences_that_matter(old, new):
    assert drifted({"a.md": f"# A\n\n{old}"}, {"a.md": f"# A\n\n{new}"}) == ["specs/a.md#a"]


def test_fingerprints_never_change_since_locks_hold_them():
    text = "# Rows\n\nA `b  c` well-known\n\n1. one\n   - two\n\n> said\n\n| a | b |\n|---|--:|\n\n```py\n x\n```\n"
    assert Spec("a.md", text).sections[0].fingerprint == "f97841-0f7a387e6504"


ROLES = "## {}\n### Rights\n{}\n## {}\n### Rights\n{}\n"


@pytest.mark.parametrize(
    ("old", "new", "slugs"),
    [
        (ROLES.format("A", "All.", "B", "None."), ROLES.format("A", "None.", "B", "All."), ["rights", "rights-1"]),
        (ROLES.format("A", "All.", "B", "None."), ROLES.format("B", "None.", "A", "All."), []),
        ("# Export\n## CSV\nRows.", "# Output\n## CSV\nRows.", ["output"]),
        ("# Export\n## CSV\nRows.", "# Billing\n## Tax\nSums.", ["billing", "tax", "export", "csv"]),
    ],
)
def test_a_heading_is_known_by_what_is_above_and_below_it(old, new, slugs):
    assert sorted(drifted({"a.md": old}, {"a.md": new})) == sorted(f"specs/a.md#{slug}" for slug in slugs)
