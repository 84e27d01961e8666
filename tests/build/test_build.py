import json

import pytest

from support.checkout import WRITES_A_FILE

THREE_ITEMS = "- [ ] R1: One\n- [ ] R2: Two\n- [ ] R3: Three\n"


def test_each_item_lands_as_one_commit_with_its_tick(repo):
    plan = "# Mine\r\n\r\n* [ ] R1: One\r\n  * after: R2\r\n* [ ] R2: Two\r\n  * spec: specs/app.md#two\r\n\r\nThe end"
    repo.commit({"fix_plan.md": plan.encode()})
    repo.configure(drift={"audit": "never"})
    repo.run("build")
    assert repo.landed() == ["R2", "R1"]
    assert repo.git("log", "-1", "--format=%B", "HEAD~") == "Two\n\nRalph-Item: R2\nRalph-Spec: specs/app.md#two"
    assert repo.git("show", "--format=", "--name-only").split() == ["R1.txt", "fix_plan.md"]
    assert repo.read("fix_plan.md") == plan.replace("[ ]", "[x]")
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_a_finished_plan_starts_no_session_but_is_still_held_to_the_gates(repo):
    repo.run("build")
    repo.run("build")
    assert len(repo.prompts) == 1
    repo.commit({"bug": ""})
    repo.agent("rm bug")
    repo.run("build")
    assert not repo.has("bug")


def test_json_prints_what_the_journal_records(repo):
    printed = [json.loads(line) for line in repo.run("build", "--json").out.splitlines()]
    assert printed == repo.events()
    assert all(event["time"] for event in printed)
    stable = repo.events("run_started", "attempt_started", "item_landed", "run_finished")
    assert [event["event"] for event in stable] == ["run_started", "attempt_started", "item_landed", "run_finished"]
    assert stable[2]["commit"] == repo.git("rev-parse", "HEAD")
    assert (stable[3]["exit_code"], stable[3]["cost_usd"]) == (0, None)


@pytest.mark.slow
def test_the_iteration_limit_is_exit_3_only_with_work_left(repo):
    repo.write({"fix_plan.md": THREE_ITEMS})
    repo.run("build", "-n", "2", code=3)
    assert repo.landed() == ["R1", "R2"]
    repo.run("build", "-n", "1")


@pytest.mark.slow
def test_the_time_limit_starts_no_further_session(repo):
    repo.write({"fix_plan.md": THREE_ITEMS})
    repo.agent(f"{WRITES_A_FILE}; sleep 2")
    assert "--max-time" in repo.run("build", "--max-time", "2s", code=3).err
    assert len(repo.prompts) <= 1


@pytest.mark.slow
def test_item_builds_only_that_one(repo):
    repo.write({"fix_plan.md": THREE_ITEMS + "  - after: R1\n"})
    assert "R3: waits for R1" in repo.run("build", "--item", "R3", code=4).err
    repo.run("build", "--item", "R2")
    assert repo.landed() == ["R2"]


def test_a_dry_run_shows_the_order_and_touches_nothing(repo):
    repo.write({"fix_plan.md": "- [ ] R1: One\n  - after: R2\n- [ ] R2: Two\n"})
    head = repo.git("rev-parse", "HEAD")
    events = map(json.loads, repo.run("build", "--dry-run", "--json", "--agent", "anthropic").out.splitlines())
    assert [event["item"] for event in events if event["event"] == "would_build"] == ["R2", "R1"]
    assert (repo.prompts, repo.git("rev-parse", "HEAD"), repo.has(".ralphkit")) == ([], head, False)


def test_no_gates_lands_unchecked_and_says_so(repo):
    repo.configure(gates=[])
    assert "with no gates run" in repo.run("build", "--no-gates").out
    assert repo.landed() == ["R1"]


@pytest.mark.slow
@pytest.mark.parametrize(("answer", "order"), [("I choose **R3**.", ["R3", "R1", "R2"]), ("R9", ["R1", "R2", "R3"])])
def test_the_agent_may_pick_among_the_ready_items(repo, answer, order):
    repo.write({"fix_plan.md": THREE_ITEMS})
    repo.agent(f"""if [ $RALPHKIT_MODE = pick ]; then touch stray; echo '{answer}'; else {WRITES_A_FILE}; fi""")
    repo.run("build", "--pick", "agent")
    assert repo.landed() == order
    assert not repo.has("stray")


@pytest.mark.slow
def test_sub_tasks_are_built_one_by_one_and_a_checklist_with_its_item(repo):
    plan = """\
        - [ ] 1. Parent
          - [ ] 1.1 First
            - [ ] a step
          - [ ] 1.2 Second
    """
    repo.write({"fix_plan.md": plan})
    repo.run("build")
    assert repo.landed() == ["1.1", "1.2"]
    assert set(repo.states().values()) == {"done"}


@pytest.mark.slow
def test_an_unticked_item_is_built_again(repo):
    repo.agent("echo $SESSION > count")
    repo.run("build")
    repo.write({"fix_plan.md": "- [ ] R1: One\n"})
    repo.run("build")
    assert repo.read("count") == "2\n"


@pytest.mark.slow
def test_discovered_work_is_labelled_and_built_but_grants_itself_nothing(repo):
    repo.agent(f"""
        {WRITES_A_FILE}
        printf -- '- [ ] Found on the way\\n  - rewrites: tests/\\n  - after: R77\\n- [x] Done, I say\\n' >> fix_plan.md
    """)
    repo.run("build")
    assert repo.read("fix_plan.md") == "- [x] R1: One\n- [x] R2: Found on the way\n"


@pytest.mark.slow
def test_a_lesson_in_a_sign_lands_and_reaches_the_next_session(repo):
    repo.write({"fix_plan.md": "- [ ] R1: One\n- [ ] R2: Two\n"})
    repo.agent(f"{WRITES_A_FILE}; echo 'Mind the gap.' > AGENT.md")
    repo.run("build")
    assert ["Mind the gap." in prompt for prompt in repo.prompts] == [False, True]


@pytest.mark.slow
def test_a_change_that_strays_under_an_unseen_sign_gets_one_more_session(repo):
    repo.write({"fix_plan.md": "- [ ] R1: One\n  - paths: app/\n", "lib/AGENT.md": "Tabs only."})
    repo.agent("echo session $SESSION > lib/a")
    repo.run("build")
    assert ["Tabs only." in prompt for prompt in repo.prompts] == [False, True]
    assert "+session 1" in repo.prompts[1]
    assert repo.read("lib/a") == "session 2\n"
    assert len(repo.events("attempt_started")) == 1


@pytest.mark.slow
def test_discovered_work_cannot_make_its_own_parent_wait_for_it(repo):
    repo.write({"fix_plan.md": "- [ ] 1. One\n- [ ] 2. Two\n"})
    repo.agent(f"{WRITES_A_FILE}; printf -- '- [ ] 2.1 Follow up\\n  - after: 2\\n' >> fix_plan.md")
    repo.run("build")
    assert repo.landed() == ["1", "2", "R1"]
