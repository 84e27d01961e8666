import pytest

from ralphkit.build.claims import Claims
from ralphkit.project.plan.formats import parse_plan


def plan_with(*paths):
    """Return a plan of R1, R2 and so on, each of which has one of these as its `paths`."""
    lines = (f"- [ ] R{number}: Item\n  - paths: {each}\n" for number, each in enumerate(paths, 1))
    return parse_plan("fix_plan.md", "".join(lines))


def start_all(claims, plan):
    """Start every item that may run now, as the dispatcher does, and return their ids."""
    started = []
    while item := next(claims.free(plan, plan.ready()), None):
        claims.take(plan, item)
        started.append(item.id)
    return started


@pytest.mark.parametrize(
    ("one", "other", "run_together"),
    [
        ("a.py", "b.py", True),
        ("a.py", "a.py", False),
        ("src/", "src/a.py", False),
        ("src", "src2/a.py", True),
        ("./src/a.py", "/src/a.py", False),
        ("src/*.py", "src/a.py", False),
        ("src/*.py", "src/a.js", True),
        ("src/*.py", "src/a*", False),
        ("**/a.py", "docs/x.md", False),
        (".", "a.py", False),
        (".", "none", True),
        ("a.py, b.py", "c.py, b.py", False),
    ],
)
def test_items_run_together_unless_their_paths_may_overlap(one, other, run_together):
    for plan in (plan_with(one, other), plan_with(other, one)):
        assert start_all(Claims(), plan) == (["R1", "R2"] if run_together else ["R1"])


def test_an_item_that_waits_keeps_its_place_in_the_queue():
    assert start_all(Claims(), plan_with("a.py", "a.py, b.py", "b.py", "c.py")) == ["R1", "R4"]


def test_a_repair_is_built_alone():
    note = "The gates must pass in a fresh clone, with no file that git ignores."
    plan = parse_plan("fix_plan.md", "- [ ] R1: fix: Mend it\n  - " + note + "\n- [ ] R2: Other\n")
    assert start_all(Claims(), plan) == ["R1"]


@pytest.mark.parametrize(("clashes", "started"), [(0, ["R1", "R2", "R3"]), (1, ["R1", "R3"]), (2, ["R1"])])
def test_a_clash_shows_where_an_item_works_and_after_two_it_is_built_alone(clashes, started):
    claims, plan = Claims(), plan_with("none", "a.py", "none")
    for _ in range(clashes):
        claims.take(plan, plan.items[0])
        claims.release(plan.items[0], ["a.py"])
    assert start_all(claims, plan) == started
