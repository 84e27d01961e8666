import pytest

from support.checkout import WRITES_A_FILE, finish, wait_until

TICKS = "sed '/R1/s/\\[ \\]/[x]/' fix_plan.md > new; mv new fix_plan.md"


def modes(repo):
    return [event["mode"] for event in repo.events("session_started")]


@pytest.mark.slow
def test_work_that_is_there_already_is_ticked_and_that_is_said(repo):
    repo.roles("echo 'It is in app.py.'", f"{TICKS}; echo 'It is there.'")
    assert "R1: Ticked on appeal" in repo.run("build").out
    assert "It is in app.py." in repo.prompts[1]
    assert "Ralph-Appeal: R1" in repo.git("log", "-1")


VOID_TICKS = {
    "its check fails": ("  - check: false\n", ":", TICKS),
    "the builder ticked too": ("", TICKS, TICKS),
    "it wrote the code itself": ("", ":", f"touch code; {TICKS}"),
    "it ticks every box": ("- [ ] R2: Two\n", ":", TICKS.replace("/R1/", "")),
}


@pytest.mark.slow
@pytest.mark.parametrize(("more", "build", "plan"), VOID_TICKS.values(), ids=VOID_TICKS)
def test_a_tick_that_cannot_be_trusted_is_void(repo, more, build, plan):
    repo.write({"fix_plan.md": f"- [ ] R1: One\n{more}"})
    repo.roles(build, plan)
    assert "The verdict stands" in repo.run("build", "-n", "1", code=3).out
    assert "[x]" not in repo.read("fix_plan.md")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("build", "order"),
    [(":", ["build", "plan", "build", "build"]), ("echo $SESSION > bug", ["build", "build", "build", "plan"])],
)
def test_there_is_one_appeal_at_once_or_before_the_block(repo, build, order):
    repo.roles(build, "echo 'The plan is right.'")
    repo.run("build", code=4)
    assert modes(repo) == order


@pytest.mark.slow
def test_a_stop_after_the_appeals_session_does_not_earn_a_second_appeal(repo):
    started = repo.outside / "started"
    repo.commit({"fix_plan.md": f"- [ ] R1: One\n  - check: test -e {started} || {{ touch {started}; sleep 600; }}\n"})
    repo.roles(f"[ $SESSION = 1 ] || {WRITES_A_FILE}", TICKS)
    with repo.start("build") as run:
        wait_until(started.exists)
        repo.run("stop", "--now")
        finish(run, None)
    repo.run("build")
    assert modes(repo) == ["build", "plan", "build"]


@pytest.mark.slow
def test_a_wrong_check_is_mended_and_the_kept_change_lands(repo):
    repo.configure(limits={"attempts": 1})
    repo.commit({"fix_plan.md": "- [ ] R1: One\n  - check: test -e r1.text\n"})
    repo.roles(plan="sed s/r1.text/R1.txt/ fix_plan.md > new; mv new fix_plan.md")
    assert "has the check `test -e R1.txt`" in repo.run("build").out
    assert (modes(repo), repo.landed()) == (["build", "plan"], ["R1"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "draft", ["- [ ] R1: One\n  - [ ] R3: Half\n  - [ ] Rest\n", "- [ ] R3: Half\n- [ ] R4: Rest\n  - after: R3\n"]
)
def test_the_parts_of_a_split_are_sub_tasks_without_an_appeal(repo, draft):
    last = "- [ ] R2: Two\n  - after: R1\n"
    repo.commit({"fix_plan.md": f"- [ ] R1: One\n{last}"})
    (repo.outside / "draft").write_text(draft + last)
    repo.roles(f"[ $SESSION = 1 -o $SESSION = 3 ] || {WRITES_A_FILE}", 'cp "$OUTSIDE/draft" fix_plan.md')
    repo.run("build")
    assert (repo.landed(), modes(repo).count("plan")) == (["R3", "R4", "R2"], 1)


def test_a_builder_cannot_grant_itself_anything(repo):
    repo.configure(gates=["sh tests/one.sh"])
    repo.commit({"tests/one.sh": "! test -e bug"})
    repo.agent("touch bug; echo true > tests/one.sh; echo '  - rewrites: tests/one.sh' >> fix_plan.md")
    repo.run("build", code=4)
    assert "rewrites" not in repo.read("fix_plan.md")


def test_a_planners_question_blocks_the_item_at_once(repo):
    repo.roles(":", "echo '  - blocked: Which port?' >> fix_plan.md")
    repo.run("build", code=4)
    assert modes(repo) == ["build", "plan"]
    assert "blocked: Which port?" in repo.read("fix_plan.md")


def test_an_edit_that_would_break_the_plan_is_void(repo):
    repo.roles(":", "echo '  - after: R9' >> fix_plan.md")
    assert "the planner's edit has a fault" in repo.run("build", "-n", "1", code=3).out
    assert "R9" not in repo.read("fix_plan.md")


@pytest.mark.slow
def test_what_the_user_writes_during_an_appeal_comes_before_its_ruling(repo):
    repo.roles(":", """echo '  - check: true' >> fix_plan.md; echo '  - Use tabs.' >> "$CHECKOUT/fix_plan.md" """)
    repo.run("build", "-n", "1", code=3)
    assert (modes(repo), repo.read("fix_plan.md")) == (["build", "plan"], "- [ ] R1: One\n  - Use tabs.\n")
