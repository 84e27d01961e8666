"""The planner is told how large an item should be, and `plan` says what is ahead."""

import pytest

from ralphkit.planning.forecast import chain_lengths
from ralphkit.project.plan.formats import parse_plan
from support.api_rules import KEY
from support.checkout import PROMISE
from support.model_server import Reply, call


@pytest.mark.parametrize(
    ("plan", "lengths"),
    [
        ("- [ ] R1: a\n- [ ] R2: b\n  - after: R1\n- [ ] R3: c\n  - after: R2, R1", {"R1": 1, "R2": 2, "R3": 3}),
        ("- [x] R1: a\n- [ ] R2: b\n  - after: R1\n  - [ ] A checklist", {"R2": 1}),
        ("- [!] R1: a\n- [ ] R2: b\n  - after: R1\n- [ ] R3: c", {"R3": 1}),
        ("- [ ] R1: a\n  - [ ] R2: b\n  - [ ] R3: c\n- [ ] R4: d\n  - after: R1", {"R2": 1, "R3": 1, "R4": 2}),
        ("- [ ] R1: a\n  - after: R2\n- [ ] R2: b\n  - after: R1\n- [ ] R3: c", {"R3": 1}),
    ],
)
def test_only_items_that_need_a_session_and_no_person_are_counted(plan, lengths):
    assert chain_lengths(parse_plan("fix_plan.md", plan)) == lengths


def test_the_planner_gets_the_size_and_is_asked_to_split_only_for_several_jobs(repo):
    prompt = repo.run("prompt", "--plan").out
    assert ("about 800 lines" in prompt, "side by side" in prompt) == (True, False)
    repo.configure(jobs=4, limits={"item_lines": 300})
    prompt = repo.run("prompt", "--plan").out
    assert all(text in prompt for text in ("about 300 lines", "Up to 4 items", "side by side"))


def test_plan_ends_with_the_sessions_ahead_and_no_cost_without_a_history(repo):
    repo.roles(plan="add Two two; echo '  - after: R1' >> fix_plan.md")
    repo.run("plan")
    assert repo.events("run_finished")[0]["message"] == (
        "Ahead: at least 3 sessions (2 to build, 1 to audit). The longest chain is 2 items. "
        "Read fix_plan.md, then run `ralphkit build`."
    )


@pytest.mark.slow
def test_the_cost_is_that_of_the_items_that_have_landed_here(repo, model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    repo.configure(
        agent="anthropic", model="claude-sonnet-5-6", prices={"claude-sonnet-5-6": {"input": 1000, "output": 1000}}
    )
    repo.items(3)
    model.replies = [call("write", path="a.txt", content="a"), Reply("Done."), Reply(PROMISE)]
    repo.run("build", "-n", "1", code=3)
    repo.run("plan")
    build, plan = repo.events("run_finished")
    assert build["cost_usd"] > 0.01
    assert f"about ${2 * build['cost_usd']:.2f}, going by the last 1 item here" in plan["message"]
