import re

from hypothesis import given
from hypothesis import strategies as st

from ralphkit.project.plan.formats import parse_plan
from ralphkit.project.plan.item import Item
from support.plans import plans, prds


def outline(plan):
    return [(item.id, item.title, item.state, len(item.children)) for item in plan.items]


def holds_in_order(new, old):
    lines = iter(new.lstrip("\ufeff").splitlines())
    return all(line in lines for line in old.lstrip("\ufeff").splitlines())


@given(plans())
def test_a_tick_changes_one_character(text):
    plan = parse_plan("plan.md", text)
    for item in plan.ready():
        ticked = plan.format.tick(plan, [item])
        assert [pair for pair in zip(text, ticked.text, strict=True) if pair[0] != pair[1]] == [(" ", "x")]
        assert ticked.by_id[item.id].state == "done"
        assert ticked.roots == parse_plan("another.md", ticked.text).roots


@given(plans())
def test_no_reason_for_a_block_can_add_an_item_or_a_field(text):
    plan = parse_plan("plan.md", text)
    for item in plan.ready():
        blocked = plan.format.block(plan, item, "why\n- [ ] New\n  - check: rm x\n```")
        assert [each.id for each in blocked.items] == [each.id for each in plan.items]
        assert blocked.by_id[item.id].values("blocked") == ["why - [ ] New - check: rm x ```"]
        assert blocked.by_id[item.id].notes == item.notes


@given(plans())
def test_adding_leaves_every_other_line_and_item(text):
    plan = parse_plan("plan.md", text)
    new = ("R99", "New", "open", 0)
    for first, expected in ((True, [new, *outline(plan)]), (False, [*outline(plan), new])):
        added = plan.format.add(plan, [Item("New", label="R99")], first)
        assert outline(added) == expected
        assert holds_in_order(added.text, text)


def is_within(old, new):
    characters = iter(new)
    return all(character in characters for character in old)


FILES = st.tuples(st.just("plan.md"), plans()) | st.tuples(st.just("prd.json"), prds())
STEPS = st.lists(st.tuples(st.sampled_from(["tick", "block", "add", "add first"]), st.integers(0, 99)), max_size=8)


@given(FILES, STEPS)
def test_any_sequence_of_edits_changes_only_what_it_should_and_parses_back(file, steps):
    plan = parse_plan(*file)
    expected = {item.id: [item.title, item.state, item.notes, item.values("blocked")] for item in plan.items}
    for number, (step, choice) in enumerate(steps, 100):
        before, ready = plan.text, list(plan.ready())
        item = ready[choice % len(ready)] if ready else None
        if step.startswith("add"):
            plan = plan.format.add(plan, [Item(f"New {number} é", label=f"R{number}")], first=step != "add")
            expected[f"R{number}"] = [f"New {number} é", "open", (), []]
            assert plan.roots[-1 if step == "add" else 0].id == f"R{number}"
            assert is_within(before, plan.text)
        elif item and step == "tick":
            plan = plan.format.tick(plan, [item])
            expected[item.id][1] = "done"
            assert re.sub(r"\[[ x]\]|true|false", "", plan.text) == re.sub(r"\[[ x]\]|true|false", "", before)
        elif item:
            plan = plan.format.block(plan, item, 'Why "so"?')
            expected[item.id][1::2] = "blocked", ['Why "so"?']
            assert is_within(before.replace("[ ]", ""), plan.text)
        read = parse_plan(f"copy of {plan.path}", plan.text)
        assert {
            each.id: [each.title, each.state, each.notes, each.values("blocked")] for each in read.items
        } == expected
        assert "\r\n" not in before or "\n" not in plan.text.replace("\r\n", "")
