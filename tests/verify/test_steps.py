import pytest

from support.checkout import WRITES_A_FILE


@pytest.mark.slow
@pytest.mark.parametrize(
    "script",
    [
        "echo '<promise>COMPLETE</promise>'",
        "echo '- [x] R1: One' > fix_plan.md",
        "rm fix_plan.md",
        "echo 'R1 is done.' >> AGENT.md",
        "mkdir __pycache__; touch __pycache__/x.pyc",
    ],
)
def test_words_ticks_and_litter_are_no_progress(repo, script):
    repo.agent(script)
    repo.run("build", "-n", "1", code=3)
    assert repo.events("attempt_failed")[0]["stage"] == "no_change"
    assert repo.read("fix_plan.md") == "- [ ] R1: One\n"


@pytest.mark.slow
def test_a_question_in_place_of_a_change_is_shown(repo):
    repo.agent("echo 'Which database?'")
    assert "Which database?" in repo.run("build", code=4).err


def test_only_the_sessions_own_item_is_ticked(repo):
    repo.write({"fix_plan.md": "- [ ] R1: One\n- [ ] R2: Two\n"})
    repo.agent(f"{WRITES_A_FILE}; printf -- '- [x] R1: One\\n- [x] R2: Two\\n' > fix_plan.md")
    repo.run("build", "-n", "1", code=3)
    assert repo.states() == {"R1": "done", "R2": "open"}


@pytest.mark.parametrize(
    "name", ["specs/app.md", "specs/new.md", "ralphkit.yaml", "ralphkit.lock", "PROMPT_build.md", "vendor/a/b"]
)
def test_a_change_to_a_protected_file_is_rejected_and_put_back(repo, name):
    repo.configure(protect=["vendor/**"])
    repo.agent(f"""
        if [ $SESSION = 1 ]; then mkdir -p vendor/a; echo tampered >> {name}; echo kept > kept; fi
    """)
    repo.run("build")
    assert name in repo.events("attempt_failed")[0]["reason"]
    assert name in repo.prompts[1].partition("last attempt failed")[2]
    assert repo.has("kept")
    assert "tampered" not in repo.git("log", "-p")


@pytest.mark.slow
def test_allow_rejects_all_that_it_does_not_list(repo):
    repo.configure(allow=["src/"])
    repo.agent("mkdir -p src; touch src/a; [ $SESSION = 2 ] || touch elsewhere")
    repo.run("build")
    assert (repo.has("src/a"), repo.has("elsewhere"), len(repo.prompts)) == (True, False, 2)


@pytest.mark.slow
def test_repairs_are_kept_and_what_gates_leave_behind_is_not(repo):
    tidy = "echo tidy > R1.txt; echo reformatted >> specs/app.md"
    repo.configure(fix=[tidy], gates=["! grep -s R1 R1.txt && touch coverage.out && echo x >> tracked"])
    repo.commit({"tracked": ""})
    repo.run("build")
    assert (repo.read("R1.txt"), repo.read("tracked"), repo.has("coverage.out")) == ("tidy\n", "", False)
    assert "reformatted" not in repo.read("specs/app.md")


@pytest.mark.slow
def test_the_items_check_must_pass(repo):
    repo.write({"fix_plan.md": "- [ ] R1: One\n  - check: `grep 2 count`\n"})
    repo.agent("echo $SESSION > count")
    repo.run("build")
    assert [event["stage"] for event in repo.events("attempt_failed")] == ["check"]


@pytest.mark.slow
def test_a_gate_with_paths_runs_for_the_changes_that_touch_them_and_for_those_that_no_gate_covers(repo):
    repo.configure(gates=[{"name": name, "run": "true", "paths": [f"{name}.*"]} for name in ("R1", "R2")])
    repo.write({"fix_plan.md": "- [ ] R1: One\n- [ ] R3: Three\n"})
    repo.run("build")
    story = [event.get("name", "landed") for event in repo.events("command_finished", "item_landed")]
    assert story == ["R1", "R2", "R1", "landed", "R1", "R2", "landed", "R1", "R2"]


@pytest.mark.slow
def test_what_a_hook_reformats_is_what_lands(repo):
    repo.hook("pre-commit", "grep -q tidy R1.txt || { echo tidy > R1.txt; exit 1; }")
    repo.run("build")
    assert (repo.read("R1.txt"), len(repo.prompts)) == ("tidy\n", 1)


@pytest.mark.slow
def test_the_agents_own_commits_are_folded_into_one(repo):
    repo.agent("git switch -qc side; for f in a b; do touch $f; git add $f; git commit -qm wip; done; touch c")
    repo.run("build", "-n", "1")
    assert repo.git("log", "--format=%s").splitlines() == [
        "One",
        "ralphkit: take the specs as the baseline",
        "By the user",
    ]
    assert all(map(repo.has, "abc"))


def test_a_hook_that_no_agent_can_satisfy_ends_the_run_at_once(repo):
    repo.hook("pre-commit", "venv/bin/lint")
    assert "`setup`" in repo.run("build", code=4).err
    assert (len(repo.prompts), repo.states()) == (1, {"R1": "open"})


@pytest.mark.slow
def test_a_sign_that_the_runner_could_not_read_does_not_land(repo):
    repo.agent(rf"{WRITES_A_FILE}; [ $SESSION = 1 ] && printf 'caf\xe9' > AGENT.md || rm AGENT.md")
    repo.run("build")
    assert "AGENT.md:1: this is not UTF-8" in repo.prompts[1]


@pytest.mark.slow
def test_a_page_about_agents_is_no_sign(repo):
    repo.agent("mkdir docs; echo 'A manual.' > docs/agents.md")
    repo.run("build")
    assert repo.run("signs", "--json").json["signs"] == []


@pytest.mark.slow
def test_the_drift_hook_of_pre_commit_is_skipped_in_the_workspace(repo):
    repo.hook("pre-commit", 'test "$SKIP" = ralphkit-drift,mine')
    repo.run("build", env={"SKIP": "mine"})
    assert repo.landed() == ["R1"]


@pytest.mark.slow
def test_every_line_of_a_gate_must_pass(repo):
    repo.configure(gates=["test ! -e R1.txt\necho all is well\n"], limits={"attempts": 1})
    repo.run("build", code=4)
    assert repo.landed() == []
