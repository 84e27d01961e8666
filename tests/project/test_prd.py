import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ralphkit.errors import InputError
from ralphkit.project.plan.formats import parse_plan
from support.plans import prds


def parsed(data):
    return parse_plan("prd.json", json.dumps(data, indent=2))


@pytest.mark.parametrize("holder", ["userStories", "stories", None])
@pytest.mark.parametrize(
    ("done", "after"), [("passes", "dependsOn"), ("complete", "dependencies"), ("tested", "after")]
)
def test_priorities_and_dependencies_decide_the_order_in_every_shape(holder, done, after):
    stories = [
        {"id": "S01-set-up", "title": "Late", "priority": 10, done: False},
        {"id": 2, "title": "Waits", "priority": 1, done: False, after: ["S01-set-up", 3]},
        {"id": 3, "title": "Done", "priority": 1, done: True},
        {"id": "a/b c", "title": "Early", "priority": "P2", done: False},
        {"description": "No id, priority or flag"},
    ]
    plan = parsed({"name": "App", holder: stories} if holder else stories)
    assert [item.title for item in plan.ready()] == ["Early", "Late", "No id, priority or flag"]
    assert [item.id for item in plan.items][:4] == ["2", "3", "a-b-c", "S01-set-up"]
    assert next(plan.format.tick(plan, [plan.by_id["S01-set-up"]]).ready()).title == "Waits"


def test_a_builder_is_shown_all_that_a_story_says():
    story = {"id": "US-1", "title": "T", "description": "As a\nuser", "acceptance_criteria": ["A", "B"], "notes": ""}
    (item,) = parsed([{**story, "check": "make it", "spec": ["a.md", "b.md"]}]).items
    assert item.to_markdown().splitlines() == [
        "- [ ] US-1: T",
        "  - spec: a.md, b.md",
        "  - check: make it",
        "  - Description: As a user",
        "  - Acceptance criteria:",
        "    - A",
        "    - B",
    ]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    # Python 3.13 points at the comma, and earlier versions at the bracket after it.
    [
        ('{"stories": [\n{},\n]}', 2 if sys.version_info >= (3, 13) else 3, "not valid JSON"),
        ("", 1, "JSON"),
        ('[\n"x"]', 2, "story"),
    ],
)
def test_a_fault_is_named_with_its_line(text, line, cause):
    with pytest.raises(InputError, match=f"prd.json:{line}: .*{cause}"):
        parse_plan("prd.json", text)


@given(prds())
def test_a_tick_changes_only_that_value(text):
    plan = parse_plan("prd.json", text)
    for item in plan.ready():
        ticked = plan.format.tick(plan, [item])
        start = next(n for n, pair in enumerate(zip(text, ticked.text, strict=False)) if pair[0] != pair[1])
        assert (text[start : start + 5], ticked.text) == ("false", f"{text[:start]}true{text[start + 5 :]}")
        assert ticked.by_id[item.id].state == "done"


@given(prds(), st.text())
def test_a_block_and_its_undoing_leave_every_byte(text, reason):
    plan = parse_plan("prd.json", text)
    for item in plan.ready():
        blocked = plan.format.block(plan, item, f"Why {reason}")
        assert blocked.by_id[item.id].state == "blocked"
        assert blocked.format.reopen(blocked, blocked.by_id[item.id]).text == text


def test_dependencies_are_written_under_the_key_that_they_were_read_from():
    plan = parsed([{"id": "a", "title": "A"}, {"id": "b", "title": "B", "dependsOn": [], "dependencies": ["a"]}])
    freed = plan.format.rewrite(plan, [(plan.by_id["b"], plan.by_id["b"].with_values("after", ()))])
    assert freed.by_id["b"].values("after") == []


def test_a_dotted_id_makes_no_sub_task():
    plan = parsed([{"id": "US-2", "title": "A"}, {"id": "US-2.1", "title": "B", "blockedBy": [{"id": "US-2"}]}])
    assert [plan.closed_by(item) for item in plan.ready()] == [[plan.by_id["US-2"]]]
    assert plan.closed_by(plan.by_id["US-2.1"]) == [plan.by_id["US-2.1"]]


@pytest.mark.parametrize(
    ("story", "state", "reopened"),
    [
        ({"completed": "2026-01-01", "status": "done"}, "done", {"completed": "2026-01-01", "status": "open"}),
        ({"passes": False, "status": "cancelled"}, "blocked", {"passes": False, "status": "open"}),
        ({"passes": True, "status": "any"}, "done", {"passes": False, "status": "any"}),
    ],
)
def test_a_status_is_read_beside_a_flag(story, state, reopened):
    plan = parsed([story])
    assert (plan.items[0].state, json.loads(plan.format.reopen(plan, plan.items[0]).text)) == (state, [reopened])
