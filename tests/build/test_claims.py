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
        claims.take([item])
        started.append(item.id)
    return started


def after_clashes(plan, *clashes):
    """Return claims that have seen these clashes, each an item's id and a file."""
    claims = Claims()
    for id, file in clashes:
        claims.take([plan.by_id[id]])
        claims.release([plan.by_id[id]], [file])
    return claims


def test_items_that_share_a_file_run_together():
    assert start_all(Claims(), plan_with("a.py", "a.py", ".")) == ["R1", "R2", "R3"]


@pytest.mark.parametrize(
    ("paths", "run_together"),
    [
        ("src/b.py", True),
        ("src/a.py", False),
        ("src/", False),
        ("src2", True),
        ("./src/a.py", False),
        ("/src/a.py", False),
        ("src/*.py", False),
        ("src/*.js", True),
        ("**/a.py", False),
        (".", False),
        ("none", True),
        ("c.py, src/a.py", False),
    ],
)
def test_an_item_that_has_clashed_in_a_file_is_kept_from_those_whose_paths_may_cover_it(paths, run_together):
    for plan, id in ((plan_with("none", paths), "R1"), (plan_with(paths, "none"), "R2")):
        assert start_all(after_clashes(plan, (id, "src/a.py")), plan) == (["R1", "R2"] if run_together else ["R1"])


def test_an_item_that_waits_keeps_its_place_in_the_queue():
    plan = plan_with("a.py", "b.py", "a.py", "c.py")
    assert start_all(after_clashes(plan, ("R2", "a.py")), plan) == ["R1", "R4"]


def test_after_two_clashes_in_a_file_all_items_that_name_it_take_turns():
    plan = plan_with("a.py", "a.py", "b.py", "none", "none")
    assert start_all(after_clashes(plan, ("R4", "a.py")), plan) == ["R1", "R2", "R3", "R5"]
    assert start_all(after_clashes(plan, ("R4", "a.py"), ("R5", "a.py")), plan) == ["R1", "R3"]


def test_after_two_clashes_an_item_is_built_alone():
    plan = plan_with("none", "c.py", "none")
    assert start_all(after_clashes(plan, ("R1", "a.py"), ("R1", "b.py")), plan) == ["R1"]


def test_a_repair_is_built_alone():
    note = "The gates must pass in a fresh clone, with no file that git ignores."
    plan = parse_plan("fix_plan.md", "- [ ] R1: fix: Mend it\n  - " + note + "\n- [ ] R2: Other\n")
    assert start_all(Claims(), plan) == ["R1"]
