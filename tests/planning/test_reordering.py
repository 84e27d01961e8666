from ralphkit.planning.reordering import put_in_order, read_order
from ralphkit.project.plan.formats import parse_plan

PLAN = """\
- [ ] R1: Lexer
  - paths: a/
- [ ] Mine
- [ ] R2: Parser
  - after: R3
- [ ] R3: Tokenizer
  - paths: b/
  - Keep positions.
"""


def ordered(text, answer):
    plan = parse_plan("plan.md", text)
    items = [item for item in plan.roots if item.label]
    return put_in_order(plan, items, *read_order(answer, items)).text


def test_an_item_that_is_merged_leaves_nothing_behind():
    assert ordered(PLAN, "Here it is:\n1. **R2**\n2. R1\n- `R3` = `R1`\nR9").splitlines() == [
        *("- [ ] R2: Parser", "  - after: R1", "- [ ] Mine"),
        *("- [ ] R1: Lexer", "  - paths: a/, b/", "  - Also: Tokenizer", "  - Keep positions."),
    ]


def test_an_answer_without_labels_changes_nothing():
    assert ordered(PLAN, "I am not sure.") == PLAN


def test_two_items_that_each_are_said_to_be_the_other_become_one():
    assert ordered(PLAN, "R1 = R3\nR3 = R1\nR2 = R2").count("[ ]") == 3


def test_an_item_that_a_person_waits_for_keeps_its_label():
    text = PLAN.replace("Mine\n", "Mine\n  - after: R3\n")
    assert ordered(text, "R3 = R1") == text
