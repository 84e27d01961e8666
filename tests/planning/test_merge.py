import pytest
from hypothesis import given
from hypothesis import strategies as st

from ralphkit.planning.mandate import Mandate, items_a_planner_may_edit
from ralphkit.planning.merge import merge_draft
from ralphkit.planning.scope import Goal, Scope
from ralphkit.project.drift.links import Links
from ralphkit.project.drift.lock import Lock
from ralphkit.project.plan.formats import parse_plan
from ralphkit.project.specs.specs import Specs
from support.plans import PROSE, plans


def merge(plan, draft, lock):
    specs = Specs("specs", ())
    mandate = Mandate(Links(specs, plan, lock), Scope(Goal.FULL, specs, ()))
    return merge_draft(plan, parse_plan("plan.md", draft), plan, lock, mandate).plan


def merged(old, draft, planners=None):
    plan = parse_plan("plan.md", old)
    lock = Lock().updated_for(plan, plan.by_id if planners is None else planners)
    return merge(plan, draft, lock).text


@pytest.mark.slow
@given(plans(), st.one_of(plans(), plans("Other")), st.data())
def test_no_draft_can_tick_or_lose_what_is_not_the_planners(old, draft, data):
    plan = parse_plan("plan.md", old)
    lock = Lock().updated_for(plan, [id for id in plan.by_id if data.draw(st.booleans()) and id.startswith("R")])
    new = merge(plan, draft, lock)
    theirs = [root.to_markdown() for root in plan.roots if root not in items_a_planner_may_edit(plan, lock)]
    assert [text for root in new.roots if (text := root.to_markdown()) in theirs] == theirs
    assert new.counts.done == plan.counts.done
    assert all(new.text.count(prose.split("\n")[0]) >= old.count(prose.split("\n")[0]) for prose in PROSE)
    labels = [item.label for item in new.items if item.label]
    assert len(labels) == len(set(labels))


@given(plans())
def test_a_draft_that_is_the_plan_changes_no_byte(text):
    labelled = [item.id for item in parse_plan("plan.md", text).items if item.label]
    assert merged(text, text, labelled) == text


def test_the_planner_rewords_reorders_and_drops_its_own_items():
    old = "- [ ] R1: One\n- [ ] R2: Two\n- [ ] R3: Three\n"
    assert merged(old, "- [ ] R3: Three\n- [ ] R1: Better one\n") == "- [ ] R3: Three\n- [ ] R1: Better one\n"


def test_after_follows_a_label_that_had_to_change():
    new = merged("- [x] R1: Old\n", "- [x] R1: Old\n- [ ] R1: New\n- [ ] R2: Next\n  - after: R1\n")
    assert new.splitlines()[1:3] == ["- [ ] R3: New", "- [ ] R2: Next"]
    new = merged("- [x] R1: Old\n", "- [ ] R1: New\n- [ ] R2: Next\n  - after: R1\n")
    assert "  - after: R3" in new


def test_an_item_that_a_persons_item_waits_for_is_not_dropped():
    old = "- [ ] R1: Base\n- [ ] Mine\n  - after: R1\n"
    assert merged(old, "- [ ] Mine\n  - after: R1\n", planners=["R1"]) == old


def test_new_headings_come_along_and_new_prose_does_not():
    assert (
        merged("# Plan\n", "# Plan\n\nI thought hard.\n\n## Core\n- [ ] One\n")
        == "# Plan\n\n## Core\n\n- [ ] R1: One\n"
    )


def test_only_titles_that_say_the_same_are_duplicates():
    titles = ["Support `+`", "Support `-`", "Add -v", "Add -V"]
    draft = "".join(f"- [ ] {title}\n" for title in [*titles, "add  -v."])
    assert [item.title for item in parse_plan("plan.md", merged("", draft)).items] == titles
