import signal

import pytest

from support.checkout import COMPLETE, finish, wait_until

STEP = "echo $SESSION > step$SESSION; echo Step $SESSION"


@pytest.fixture
def classic(repo):
    repo.write({"PROMPT.md": "Do the next {{ thing }}."})
    return repo


def subjects(repo):
    return repo.git("log", "--reverse", "--format=%s", "--grep=^Ralph-Iteration").splitlines()


def test_it_needs_no_file_and_makes_none_of_its_own(folder):
    folder.git("init", "-q")
    folder.commit()
    agent = f"grep Count > step$RALPHKIT_ATTEMPT; [ $RALPHKIT_ATTEMPT = 1 ] || {COMPLETE}"
    assert "no gates to verify" in folder.run("loop", "--task", "Count.", "--command", agent).out
    assert (folder.git("ls-files").split(), folder.read("step2")) == (["step1", "step2"], "Count.\n")
    assert (subjects(folder), folder.git("status", "--porcelain")) == (["Iteration 1", "Iteration 2"], "")


@pytest.mark.slow
def test_each_iteration_is_a_commit_with_the_agents_own_plan_and_notes(classic):
    classic.write({"prd.json": "Not even JSON", "notes.txt": "mine"})
    work = "echo '- [x] Mine' > fix_plan.md; echo $SESSION >> prd.json; echo Learned $SESSION >> progress.txt"
    classic.agent(f"{STEP}; {work}; git add . && git commit -qm Own; [ $SESSION = 1 ] || {COMPLETE}")
    classic.run("loop")
    assert subjects(classic) == ["Step 1", "Step 2"]
    assert classic.prompts[0].startswith("Do the next {{ thing }}.")
    assert "Learned 1" in classic.prompts[1]
    assert (classic.read("fix_plan.md"), classic.read("prd.json")) == ("- [x] Mine\n", "Not even JSON1\n2\n")
    assert classic.git("status", "--porcelain") == "?? notes.txt"


def test_only_the_end_of_long_notes_is_shown_and_ignored_ones_are_kept(classic):
    classic.configure(limits={"progress": 100})
    classic.commit({".gitignore": "progress.txt\nfix_plan.md"})
    classic.git("rm", "-q", "--cached", "fix_plan.md")
    classic.git("commit", "-qm", "Ignore the plan")
    classic.agent(f"{STEP}; seq -f 'Note %g' 999 >> progress.txt; echo Mine > fix_plan.md")
    classic.run("loop", "-n", "2", code=3)
    assert ("Note 999\n" in classic.prompts[1], "Note 900" in classic.prompts[1]) == (True, False)
    assert (classic.read("progress.txt").count("Note 1\n"), classic.read("fix_plan.md")) == (2, "Mine\n")


def test_a_promise_with_red_gates_is_not_the_end(classic):
    classic.agent(f"if [ $SESSION = 1 ]; then echo Broken > bug; else rm bug; fi; {COMPLETE}")
    classic.run("loop")
    assert (len(classic.prompts), "Broken" in classic.prompts[1], classic.has("bug")) == (2, True, False)


@pytest.mark.slow
def test_gates_must_hold_in_a_fresh_workspace(classic):
    classic.configure(gates=["test -e .ruff_cache"])
    classic.agent(f"{STEP}; mkdir -p .ruff_cache; touch .ruff_cache/x; {COMPLETE}")
    classic.run("loop", "-n", "2", code=3)
    assert "In a fresh clone" in classic.prompts[1]


@pytest.mark.slow
@pytest.mark.parametrize("says", ['cat "$OUTSIDE/prompts/$SESSION"', f"{COMPLETE}; echo Not yet", "echo COMPLETE"])
def test_only_the_last_line_promises_and_notes_alone_are_no_progress(classic, says):
    classic.agent(f"echo $SESSION >> progress.txt; {says}")
    assert "3 iterations in a row changed nothing" in classic.run("loop", code=4).err


@pytest.mark.slow
@pytest.mark.parametrize("says", ["ALL DONE", "<promise>ALL DONE</promise>"])
def test_the_promise_can_be_set(classic, says):
    classic.agent(f"{STEP}; [ $SESSION = 1 ] && {COMPLETE} || echo '{says}'")
    classic.run("loop", "--promise", "ALL DONE")
    assert len(classic.prompts) == 2


def test_it_cannot_change_its_prompt_its_gates_or_the_specs(classic):
    classic.write({"mine/task.md": "My task."})
    classic.agent(f"{STEP}; echo 'gates: []' | tee ralphkit.yaml specs/app.md mine/task.md; {COMPLETE}")
    classic.run("loop", "task.md", "-n", "2", cwd="mine", code=3)
    assert "put back: mine/task.md, ralphkit.yaml, specs/app.md" in classic.prompts[1]
    assert classic.git("show", "--format=", "--name-only") == "step2"


@pytest.mark.slow
def test_the_users_edits_and_commits_in_mid_run_are_taken_in(classic):
    edits = 'cd "$CHECKOUT"; echo Another task. > PROMPT.md; touch mine; git add mine; git commit -qm Mine'
    classic.agent(f"{STEP}; if [ $SESSION = 1 ]; then {edits}; else {COMPLETE}; fi")
    classic.run("loop")
    assert (classic.prompts[1].startswith("Another task."), classic.has("mine"), classic.has("step1")) == (True,) * 3


@pytest.mark.slow
def test_work_that_a_hook_rejects_goes_to_the_next_iteration(classic):
    classic.hook("pre-commit", "[ -e step2 ] || { echo Needs more; exit 1; }")
    classic.hook("commit-msg", 'grep -q "^chore: " "$1"')
    classic.agent(f"{STEP}; {COMPLETE}")
    classic.run("loop")
    assert ("Needs more" in classic.prompts[1], subjects(classic), classic.has("step1")) == (
        True,
        ["chore: Step 2"],
        True,
    )


@pytest.mark.slow
def test_after_ctrl_c_the_next_run_goes_on_from_the_work(classic):
    classic.agent(f'{STEP}; [ $SESSION = 1 ] && touch "$OUTSIDE/ready" && sleep 600; {COMPLETE}')
    running = classic.start("loop", fresh=True)
    wait_until((classic.outside / "ready").exists)
    running.send_signal(signal.SIGINT)
    finish(running, 130)
    classic.run("loop")
    assert (classic.has("step1"), classic.has("step2")) == (True, True)


@pytest.mark.slow
def test_a_collision_with_uncommitted_work_loses_neither(classic):
    classic.write({"step1": "mine"})
    classic.agent(f"{STEP}; {COMPLETE}")
    assert "step1" in classic.run("loop", code=4).err
    assert classic.read("step1") == "mine"
    (classic.root / "step1").unlink()
    classic.run("loop")
    assert classic.read("step1") == "1\n"


def test_a_failing_agent_and_a_missing_prompt_are_errors(repo):
    assert "--task" in repo.run("loop", code=1).err
    repo.agent("exit 1")
    assert "3 times in a row" in repo.run("loop", "--task", "Go.", code=1).err


@pytest.mark.slow
def test_ignored_notes_that_the_user_deletes_during_a_session_stop_nothing(classic):
    classic.commit({".gitignore": "progress.txt\n", "progress.txt": "Old notes.\n"})
    classic.agent(f'touch work; rm "$CHECKOUT/progress.txt"; {COMPLETE}')
    classic.run("loop")
    assert classic.has("work")


@pytest.mark.slow
def test_an_ignored_plan_takes_both_the_agents_edits_and_the_users_even_if_no_commit_is_made(classic):
    classic.commit({".gitignore": "IMPLEMENTATION_PLAN.md"})
    classic.hook("pre-commit", "false")
    by_user = '[ $SESSION != 2 ] || echo Mine >> "$CHECKOUT/IMPLEMENTATION_PLAN.md"'
    classic.agent(f"touch same; echo $SESSION >> IMPLEMENTATION_PLAN.md; {by_user}")
    classic.run("loop", "-n", "5", code=3)
    assert classic.read("IMPLEMENTATION_PLAN.md").split() == ["1", "Mine", "2", "3", "4", "5"]


@pytest.mark.slow
def test_specs_beside_the_plan_are_put_back_and_that_is_no_progress(classic):
    classic.git("rm", "-q", "fix_plan.md")
    classic.commit({".ralph/fix_plan.md": "", ".ralph/specs/a.md": "Mine"})
    classic.agent(f"echo $SESSION > .ralph/specs/a.md; {COMPLETE}")
    classic.run("loop", code=4)
    assert (classic.read(".ralph/specs/a.md"), len(classic.prompts)) == ("Mine", 3)


@pytest.mark.slow
def test_a_change_to_a_gates_script_and_the_lack_of_a_review_are_pointed_out(classic):
    classic.configure(gates=["sh gate.sh"], review=True)
    classic.commit({"gate.sh": "false"})
    classic.agent(f"echo true > gate.sh; {COMPLETE}")
    assert "`review` applies only to `build`" in classic.run("loop").out
    assert classic.events("run_finished")[0]["remarks"] == ["loop: Changed gate.sh, which a gate runs"]


@pytest.mark.slow
def test_work_that_conflicts_with_the_users_commit_is_set_aside_and_not_lost(classic):
    classic.agent(f"""
        [ $SESSION = 1 ] || {{ {COMPLETE}; exit; }}
        echo agent > shared; cd "$CHECKOUT"; echo user > shared; git add shared; git commit -qm Mine
    """)
    classic.run("loop")
    ref = classic.prompts[1].partition("is set aside as ")[2].split()[0].rstrip(".")
    assert (classic.read("shared"), classic.git("show", f"{ref}:shared")) == ("user\n", "agent")


@pytest.mark.slow
def test_a_message_that_the_hook_rejects_even_with_a_prefix_is_not_committed(classic):
    classic.hook("commit-msg", "echo 'Name a ticket.'; exit 1")
    classic.agent(STEP)
    classic.run("loop", "-n", "2", code=3)
    assert subjects(classic) == []
    assert "Name a ticket." in classic.prompts[1]


def test_a_nul_byte_in_ignored_notes_stops_nothing(classic):
    classic.commit({".gitignore": "progress.txt\n", "progress.txt": "Old notes.\n"})
    classic.agent(f"touch work; printf 'New \\0 notes.\\n' >> progress.txt; {COMPLETE}")
    classic.run("loop")
    assert (classic.has("work"), classic.read("progress.txt")) == (True, "Old notes.\nNew \ufffd notes.\n")
