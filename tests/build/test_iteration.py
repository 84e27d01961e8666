import signal

import pytest

from support.checkout import WRITES_A_FILE, finish, is_running, wait_until


def test_the_next_attempt_starts_from_the_change_and_is_told_what_failed(repo):
    repo.agent("if [ $RALPHKIT_ATTEMPT = 1 ]; then touch work; echo 'off by one' > bug; else rm bug; fi")
    repo.run("build")
    assert ["off by one" in prompt for prompt in repo.prompts] == [False, True]
    assert repo.has("work")
    assert repo.git("show", repo.events("attempt_failed")[0]["ref"] + ":bug") == "off by one"


@pytest.mark.slow
def test_an_item_that_keeps_failing_is_blocked_and_the_others_go_on(repo):
    repo.write({"fix_plan.md": "- [ ] R1: One\n- [ ] R2: Two\n  - after: R1\n- [ ] R3: Three\n"})
    repo.agent(f'{WRITES_A_FILE}; [ $RALPHKIT_ITEM != R1 ] || echo "wrong, take $SESSION" > bug')
    err = repo.run("build", code=4).err
    assert repo.states() == {"R1": "blocked", "R2": "open", "R3": "done"}
    assert "wrong, take 3" in repo.read("fix_plan.md")
    assert "R2: waits for R1" in err
    assert not repo.has("R1.txt")


@pytest.mark.slow
def test_the_same_failure_twice_means_a_clean_tree(repo):
    repo.agent("touch try-$SESSION; [ $SESSION = 3 ] || echo same > bug")
    repo.run("build")
    assert repo.git("ls-files", "try-*") == "try-3"
    assert "Take another approach" in repo.prompts[2]


@pytest.mark.slow
def test_three_items_blocked_by_one_failure_end_the_run(repo):
    repo.configure(limits={"attempts": 1})
    repo.write({"fix_plan.md": "".join(f"- [ ] R{n}: Item {n}\n" for n in range(1, 6))})
    repo.agent("echo 'no database' > bug")
    assert "3 items in a row" in repo.run("build", code=4).err
    assert len(repo.events("attempt_started")) == 3


@pytest.mark.slow
def test_a_question_blocks_at_once_and_its_spec_edit_is_kept_aside(repo):
    repo.agent("echo '  - blocked: Exit 1 or exit 2?' >> fix_plan.md; echo 'Exit 2.' >> specs/app.md")
    assert "Exit 1 or exit 2?" in repo.run("build", code=4).err
    assert repo.read("fix_plan.md") == "- [!] R1: One\n  - blocked: Exit 1 or exit 2?\n"
    assert "Exit 2." not in repo.read("specs/app.md")
    assert "+Exit 2." in repo.git("show", repo.events("item_blocked")[0]["ref"])
    assert len(repo.prompts) == 1

    repo.write({"fix_plan.md": repo.read("fix_plan.md").replace("[!]", "[ ]") + "  - Answer: 2.\n"})
    repo.agent(WRITES_A_FILE)
    repo.run("build")
    assert "Answer: 2." in repo.prompts[1]


@pytest.mark.slow
def test_attempts_are_counted_across_runs(repo):
    repo.configure(limits={"attempts": 2})
    repo.agent("echo $SESSION > bug")
    repo.run("build", "-n", "1", code=3)
    repo.run("build", code=4)
    assert len(repo.events("attempt_started")) == 2


@pytest.mark.slow
def test_a_flood_from_a_gate_leaves_the_next_prompt_and_the_screen_small_and_clean(repo):
    repo.agent(r"""
        if [ $SESSION = 1 ]; then { printf 'first \033[2J\xff\n'; yes noise | head -c 5000000; echo last; } > bug
        else rm bug; touch mended; fi
    """)
    out = repo.run("build").out
    assert len(repo.prompts[1]) < 15_000
    assert "first \ufffd" in repo.prompts[1]
    assert "last\n" in repo.prompts[1]
    assert len(out) < 5_000
    assert "\x1b" not in out + repo.prompts[1]


@pytest.mark.slow
def test_ctrl_c_ends_the_agent_and_keeps_its_work(repo):
    repo.agent('touch half; echo $$ > "$OUTSIDE/pid.new"; mv "$OUTSIDE/pid.new" "$OUTSIDE/pid"; sleep 600')
    running = repo.start("build", fresh=True)
    wait_until((repo.outside / "pid").exists)
    assert f"process {running.pid}" in repo.run("build", code=1).err
    running.send_signal(signal.SIGINT)
    finish(running, 130)
    assert not is_running(int((repo.outside / "pid").read_text()))
    assert repo.events()[-1]["exit_code"] == 130

    repo.agent("touch rest")
    repo.run("build")
    assert repo.has("half")


@pytest.mark.slow
def test_at_a_plateau_the_oracles_advice_reaches_the_next_attempt(repo):
    repo.configure(models={"oracle": "wise"})
    repo.agent("""
        if [ $RALPHKIT_MODE = oracle ]; then touch by-oracle; echo 'Mind the gap.'
        elif grep -q 'Mind the gap.' "$OUTSIDE/prompts/$SESSION"; then touch work
        else echo same > bug; fi
    """)
    repo.run("build")
    assert (len(repo.prompts), "+same" in repo.prompts[2], repo.has("by-oracle")) == (4, True, False)


@pytest.mark.parametrize(
    ("name", "script", "kind"),
    [
        ("tests", "echo 'error[E0425]: cannot find value'; false", "compile"),
        ("tests", "echo 'expected 1'; false", "test"),
        ("lint", "echo 'line too long'; false", "lint"),
        ("tests", "echo 'Connection refused'; false", "infrastructure"),
        pytest.param("tests", "sleep 600", "timeout", marks=pytest.mark.slow),  # It waits for the limit.
    ],
)
def test_a_failure_is_one_of_five_kinds_and_the_next_prompt_says_which(repo, name, script, kind):
    limits = {"gate": "1s"} if kind == "timeout" else {}
    repo.configure(gates=[{"name": name, "run": f"[ ! -e R1.txt ] || {{ {script}; }}"}], limits=limits)
    repo.run("build", "-n", "1", code=3)
    assert repo.events("attempt_failed")[0]["kind"] == kind
    assert kind in repo.run("prompt").out.partition("What went wrong")[2].split("\n")[1]


@pytest.mark.slow
def test_agents_that_keep_adding_items_are_bounded(repo):
    repo.roles(f'{WRITES_A_FILE}; add "More $SESSION"; add Same')
    repo.run("build", "-n", "3", code=3)
    assert repo.read("fix_plan.md").count("Same") == 1


@pytest.mark.parametrize(
    "asks",
    [
        'echo "  - blocked: $QUESTION" >> fix_plan.md',
        pytest.param('echo "- [!] R1: One" > fix_plan.md; echo "$QUESTION"', marks=pytest.mark.slow),
        pytest.param('echo "$QUESTION"', marks=pytest.mark.slow),
    ],
)
def test_a_question_is_kept_whole(repo, asks):
    question = " ".join(f"Option {number}?" for number in range(1500))
    repo.roles(asks)
    repo.run("build", code=4, env={"QUESTION": question})
    assert question in repo.read("fix_plan.md")
    assert question in repo.events("item_blocked")[0]["reason"]
