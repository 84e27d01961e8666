import pytest

from support.api_rules import KEY
from support.checkout import COMPLETE, PROMISE, WRITES_A_FILE
from support.model_server import Reply, call


@pytest.fixture(autouse=True)
def reviewed(planned):
    planned.configure(review=True, drift={"audit": "never"})


def modes(repo):
    return [event["mode"] for event in repo.events("session_started")]


@pytest.mark.slow
def test_findings_reach_the_next_attempt_and_nothing_that_the_reviewer_changes_lands(repo):
    repo.roles(
        build="echo try $RALPHKIT_ATTEMPT > one.txt",
        review=f"touch by-reviewer; echo mine > one.txt; shown '+try 2' && {COMPLETE} || echo 'Handle zero.'",
    )
    repo.run("build", "--item", "R1")
    assert modes(repo) == ["build", "review", "build", "review"]
    assert all(text in repo.prompts[1] for text in ("First.", "R1: One", "+try 1"))
    assert "Handle zero." in repo.prompts[2]
    assert (repo.read("one.txt"), repo.has("by-reviewer")) == ("try 2\n", False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "review",
    [
        "true",
        "echo Looks good.",
        'cat "$OUTSIDE/prompts/$SESSION"',
        f"{COMPLETE}; echo But no.",
        f"{COMPLETE}; touch x; exit 1",
    ],
)
def test_no_verdict_is_no_pass(repo, review):
    repo.roles(review=review)
    repo.run("build", "-n", "1", code=3)
    assert (repo.events("attempt_failed")[0]["stage"], repo.landed()) == ("review", [])


@pytest.mark.slow
def test_a_change_that_fails_its_gates_is_not_reviewed(repo):
    repo.roles("touch bug")
    repo.run("build", "-n", "1", code=3)
    assert modes(repo) == ["build"]


@pytest.mark.slow
def test_after_a_fault_in_the_review_only_the_review_is_done_again(repo):
    repo.roles(review="exit 1")
    repo.run("build", code=1)
    repo.roles()
    repo.run("build", "--item", "R1")
    assert (modes(repo).count("build"), modes(repo)[-1], repo.landed()) == (1, "review", ["R1"])


@pytest.mark.slow
def test_a_reviewed_change_that_could_not_land_is_not_reviewed_again(repo):
    repo.write({"R1.txt": "mine"})
    repo.run("build", code=4)
    (repo.root / "R1.txt").unlink()
    repo.run("build", "--item", "R1")
    assert modes(repo) == ["build", "review"]


@pytest.mark.slow
def test_a_review_that_is_turned_on_during_an_attempt_holds_for_it(repo):
    repo.configure(drift={"audit": "never"})
    repo.roles(f"{WRITES_A_FILE}; echo 'review: true' >> \"$CHECKOUT/ralphkit.yaml\"")
    repo.run("build", "--item", "R1")
    assert modes(repo) == ["build", "review"]


@pytest.mark.slow
def test_what_a_reviewer_does_to_installed_dependencies_does_not_last(repo):
    setup = "mkdir -p deps; echo good > deps/lib"
    repo.configure(review=True, drift={"audit": "never"}, setup=setup, gates=["grep good deps/lib"])
    repo.commit({".gitignore": "deps\n"})
    repo.roles(review=f"echo bad > deps/lib; touch -t 200001010000 deps/lib; {COMPLETE}")
    repo.run("build")
    assert repo.events("attempt_failed") == []


@pytest.mark.slow
def test_the_built_in_reviewer_has_its_own_model_no_tool_that_writes_and_a_counted_cost(repo, model):
    repo.configure(agent="anthropic", review=True, models={"review": "claude-opus-5-6"})
    model.replies += [call("write", path="one.txt", content=""), Reply("Done."), Reply(PROMISE)]
    repo.run("build", "--item", "R1", env={"ANTHROPIC_API_KEY": KEY})
    assert model.requests[-1]["model"] == "claude-opus-5-6"
    assert {"write", "edit"}.isdisjoint(tool["name"] for tool in model.requests[-1]["tools"])
    assert repo.events("run_finished")[0]["cost_usd"] == 0.012
