import pytest

from support.checkout import COMPLETE


@pytest.mark.slow
def test_a_placeholder_behind_green_gates_is_built_and_looked_at_again(planned):
    planned.roles(
        "case $RALPHKIT_ITEM in R1) echo done > one;; R2) echo TODO > two;; *) echo done > two;; esac",
        f"if grep -q TODO two; then add 'Finish two' two; else {COMPLETE}; fi",
    )
    planned.run("build")
    assert (planned.goals(), planned.read("two")) == (["audit", "second_audit"], "done\n")
    assert ["First." in planned.prompts[n] for n in (2, 4)] == [True, False]
    planned.run("build")
    assert len(planned.prompts) == 5


@pytest.mark.parametrize("script", ['add "Gap $SESSION" two', 'add "Gap $SESSION"', "add Gap two"])
@pytest.mark.slow
def test_what_the_second_round_still_finds_is_blocked(planned, script):
    planned.roles(plan=script)
    for _ in range(2):
        assert "second audit still found" in planned.run("build", code=4).err
    assert planned.states() == {"R1": "done", "R2": "done", "R3": "done", "R4": "blocked"}


@pytest.mark.slow
@pytest.mark.parametrize(("note", "landed"), [("", 2), ("echo '  - It is a stub.' >> fix_plan.md", 3)])
def test_a_done_title_counts_only_if_it_says_something_new(planned, note, landed):
    planned.roles(plan=f"if [ $SESSION = 3 ]; then add Two two; {note or ':'}; else {COMPLETE}; fi")
    planned.run("build")
    assert len(planned.landed()) == landed


@pytest.mark.slow
def test_a_silent_audit_is_no_exit_0_and_is_due_again(planned):
    planned.roles(plan="echo Looks fine.")
    planned.run("build", code=1)
    planned.roles()
    planned.run("build")
    assert planned.goals() == ["audit"]


@pytest.mark.slow
@pytest.mark.parametrize(("when", "story"), [("never", "LL"), ("end", "LLP"), (1, "LPLP"), (5, "LLP")])
def test_the_setting_says_when(planned, when, story):
    planned.configure(drift={"audit": when})
    planned.run("build")
    events = planned.events("item_landed", "planned")
    assert "".join("P" if event["event"] == "planned" else "L" for event in events) == story


@pytest.mark.slow
def test_an_audit_cannot_drop_open_items(planned):
    planned.roles(plan="add Later one")
    planned.run("plan")
    planned.configure(drift={"audit": 1})
    planned.roles(plan=f"echo '# Plan' > fix_plan.md; {COMPLETE}")
    planned.run("build")
    assert planned.landed() == ["R1", "R2", "R3"]


@pytest.mark.slow
def test_audits_that_point_at_each_others_sections_come_to_an_end(planned):
    planned.configure(drift={"audit": 1})
    planned.roles(plan='if shown First.; then add "Gap $SESSION" two; else add "Gap $SESSION" one; fi')
    planned.run("build", "-n", "8", code=4)
