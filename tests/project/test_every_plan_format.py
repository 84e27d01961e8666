"""The runner relies on these edits in every plan format, so a new format is tried here as soon as it is listed."""

import pytest

from ralphkit.project.plan.formats import FORMATS
from ralphkit.project.plan.item import Field, Item, State

VALUES = {"spec": "specs/app.md#one", "paths": "src/", "after": "R2", "check": "test -e a", "rewrites": "tests/a.py"}
ITEMS = (
    Item("One", label="R1", fields=tuple(Field(*pair) for pair in VALUES.items())),
    Item("Two", label="R2", children=(Item("Half", label="R3"),)),
)


def saved(plan):
    """Returns the plan as the next run would read it from its file."""
    return plan.format.parse(plan.path, plan.text)


@pytest.fixture(params=[each for each in FORMATS if each.usual_paths], ids=lambda each: each.usual_paths[0])
def plan(request):
    blank = request.param.parse(request.param.usual_paths[0], request.param.blank())
    assert not blank.items
    return saved(blank.format.add(blank, ITEMS))


def test_added_items_keep_their_fields_and_sub_tasks_and_each_has_a_place(plan):
    assert [(item.id, item.title) for item in plan.items] == [("R1", "One"), ("R2", "Two"), ("R3", "Half")]
    assert {name: plan.by_id["R1"].values(name)[0] for name in VALUES} == VALUES
    assert [child.id for child in plan.by_id["R2"].children] == ["R3"]
    assert len({item.place for item in plan.items}) == 3


def test_a_tick_can_be_undone(plan):
    ticked = saved(plan.format.tick(plan, [plan.by_id["R1"]]))
    assert [item.state for item in ticked.items] == [State.DONE, State.OPEN, State.OPEN]
    assert plan.format.reopen(ticked, ticked.by_id["R1"]).text == plan.text


def test_a_block_keeps_its_reason_and_can_be_undone(plan):
    blocked = saved(plan.format.block(plan, plan.by_id["R1"], "Which colour?"))
    item = blocked.by_id["R1"]
    assert (item.state, item.values("blocked")) == (State.BLOCKED, ["Which colour?"])
    assert plan.format.reopen(blocked, item).text == plan.text


def test_an_item_can_be_rewritten_and_dropped(plan):
    one, two = plan.roots
    [left] = saved(plan.format.rewrite(plan, [(one, one.with_values("check", ["true"])), (two, None)])).items
    assert (left.id, left.values("check")) == ("R1", ["true"])
