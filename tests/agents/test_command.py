import pytest

from support.checkout import COMPLETE


@pytest.mark.slow
def test_it_runs_outside_the_checkout_and_is_told_what_it_is_for(repo):
    repo.agent('echo "$RALPHKIT_MODE $RALPHKIT_ITEM $RALPHKIT_ATTEMPT $ANTHROPIC_API_KEY" > said; pwd > where')
    repo.run("build", env={"ANTHROPIC_API_KEY": "its-own"})
    assert repo.read("said") == "build R1 1 its-own\n"
    assert not repo.read("where").startswith(str(repo.root))


@pytest.mark.slow
@pytest.mark.parametrize("script", ["echo 'not logged in' >&2; exit 7", "no-such-agent"])
def test_three_crashes_without_a_change_end_the_run_and_cost_no_attempt(repo, script):
    repo.agent(script)
    assert "Check `command`" in repo.run("build", code=1).err
    assert len(repo.prompts) == 3
    assert repo.states() == {"R1": "open"}
    assert not repo.events("attempt_failed")


def test_half_of_an_item_does_not_land_and_the_next_session_goes_on_from_it(repo):
    repo.agent(f"[ -e half ] || {{ touch half; {COMPLETE}; echo More.; echo 'cut off' >&2; exit 1; }}; touch rest")
    repo.run("build")
    assert "the session exited with 1: cut off" in repo.prompts[1]
    assert [event["files"] for event in repo.events("item_landed")] == [["half", "rest"]]


@pytest.mark.slow
def test_an_error_after_the_promise_does_not_hold_good_work_back(repo):
    repo.agent(f"echo x > x; {COMPLETE}; exit 1")
    assert "though the agent exited with 1" in repo.run("build").out
    assert (repo.landed(), len(repo.prompts)) == (["R1"], 1)


@pytest.mark.slow
def test_talk_of_rate_limits_is_no_fault(repo):
    repo.agent("echo x > x; echo 'Error 429: rate limit exceeded' | tee /dev/stderr")
    repo.run("build")
    assert not repo.events("waiting")


@pytest.mark.slow
def test_a_silent_agent_is_ended_and_the_next_attempt_has_its_work(repo):
    repo.configure(limits={"idle": "2s"})
    repo.agent('if [ "$SESSION" = 1 ]; then echo Step 1 of 2 | tee half; sleep 600; fi; echo rest > rest')
    repo.run("build")
    assert "was silent for 2s" in repo.prompts[1]
    assert repo.has("half")


@pytest.mark.slow
def test_a_large_prompt_reaches_it_whole(repo):
    repo.configure(limits={"prompt": 200_000})
    repo.write({"specs/big.md": "word " * 60_000 + "end", "fix_plan.md": "- [ ] R1: One\n  - spec: specs/big.md\n"})
    repo.run("build")
    assert repo.read("specs/big.md") in repo.prompts[0]


@pytest.mark.slow
def test_an_agent_that_hangs_after_its_result_is_ended_and_its_work_verified(repo):
    repo.configure(limits={"idle": "1s"})
    repo.agent(f"touch work; {COMPLETE}; sleep 600")
    repo.run("build")
    assert (repo.has("work"), len(repo.prompts)) == (True, 1)


@pytest.mark.slow
def test_it_does_not_learn_that_ralphkit_runs_inside_another_agent(repo):
    repo.agent('echo "[$CLAUDECODE]" > nested')
    repo.run("build", env={"CLAUDECODE": "1"})
    assert repo.read("nested") == "[]\n"


@pytest.mark.slow
def test_the_runs_time_limit_ends_a_session_and_costs_no_attempt(repo):
    repo.agent("touch half; sleep 600")
    repo.run("build", "--max-time", "3s", code=3)
    assert repo.events("attempt_failed") == []


@pytest.mark.slow
def test_an_items_time_limit_blocks_it(repo):
    repo.configure(limits={"item_time": "1s"})
    repo.agent("sleep 600")
    assert "1s of `limits.item_time`" in repo.run("build", code=4).err


def test_the_work_of_an_agent_that_was_killed_is_not_taken_for_whole(repo):
    repo.agent("touch half; kill -9 $$")
    repo.run("build", "-n", "1", code=3)
    assert repo.events("attempt_failed")[0]["reason"] == "the session was killed"


@pytest.mark.slow
@pytest.mark.parametrize("limit", ["session", "idle", "gate"])
def test_time_in_which_the_runner_is_stopped_counts_against_no_limit(repo, limit):
    pid = f"$(cat '{repo.root}/.ralphkit/run.pid')"
    stop = f"kill -STOP {pid}; sleep 4; kill -CONT {pid}; sleep 0.3"
    repo.configure(limits={limit: "3s"}, gates=[f"[ ! -e work ] || {{ {stop}; }}" if limit == "gate" else "true"])
    repo.agent(f"touch work; {'true' if limit == 'gate' else stop}")
    repo.run("build")
    assert repo.events("attempt_failed") == []
