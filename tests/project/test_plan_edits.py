from hypothesis import given

from ralphkit.project import plan_edits
from ralphkit.project.plan import Item
from ralphkit.project.plan_parser import parse_plan
from support.plans import plans


def outline(plan):
    return [(item.id, item.title, item.state, len(item.children)) for item in plan.items]


def holds_in_order(new, old):
    lines = iter(new.lstrip("\ufeff").splitlines())
    return all(line in lines for line in old.lstrip("\ufeff").splitlines())


@given(plans())
def test_a_tick_changes_one_character(text):
    plan = parse_plan("plan.md", text)
    for item in plan.ready():
        ticked = plan_edits.tick(plan, [item])
        assert [pair for pair in zip(text, ticked.text, strict=True) if pair[0] != pair[1]] == [(" ", "x")]
        assert ticked.by_id[item.id].state == "done"


@given(plans())
def test_no_reason_for_a_block_can_add_an_item_or_a_field(text):
    plan = parse_plan("plan.md", text)
    for item in plan.ready():
        blocked = plan_edits.block(plan, item, "why\n- [ ] New\n  - check: rm x\n```")
        assert [each.id for each in blocked.items] == [each.id for each in plan.items]
        assert blocked.by_id[item.id].values("blocked") == ["why - [ ] New - check: rm x ```"]
        assert blocked.by_id[item.id].notes == item.notes


@given(plans())
def test_adding_leaves_every_other_line_and_item(text):
    plan = parse_plan("plan.md", text)
    new = ("R99", "New", "open", 0)
    for first, expected in ((True, [new, *outline(plan)]), (False, [*outline(plan), new])):
        added = plan_edits.add(plan, [Item("New", label="R99")], first)
        assert outline(added) == expected
        assert holds_in_order(added.text, text)
