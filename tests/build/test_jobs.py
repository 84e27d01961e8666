import signal
import sys
import threading
import time
from datetime import UTC, datetime

import pytest

from support.api_rules import KEY
from support.checkout import COMPLETE, DETACHES, WRITES_A_FILE, finish, is_running, wait_until
from support.model_server import Error, Reply, call

ALL_AT_ONCE = "await 'seen session_started {}'"


def order(repo):
    """Of the starts and landings, as +R1 and -R1."""
    return [f"{'-+'['attempt' in e['event']]}{e['item']}" for e in repo.events("attempt_started", "item_landed")]


def gate_that_holds_the_first_batch(repo, count, fails="false", **settings):
    """The landing job's runs are listed in `batches`. Its first lasts until all other changes wait."""
    gate = f"""
        if [ $RALPHKIT_JOB = 0 ]; then
            echo R*.txt >> '{repo.outside}/batches'
            journal='{repo.root}/.ralphkit/events.jsonl'
            until [ $(grep -c 'job_idle.*"job": [1-9]' "$journal") -ge {count} ]; do sleep 0.05; done
        fi
        ! {fails}
    """
    repo.configure(gates=[{"name": "lint", "run": gate}], **settings)
    repo.items(count)
    in_turn = (
        "case $RALPHKIT_ITEM in R1) ;; R2) await 'seen item_landed' ;; *) await '[ -e \"$OUTSIDE/batches\" ]' ;; esac"
    )
    repo.roles(f"{ALL_AT_ONCE.format(count)}; {in_turn}; {WRITES_A_FILE}; ! shown CLASH || touch mended")


def test_items_are_built_at_once_each_with_its_own_workspace_number_and_temporary_folder(repo):
    repo.items(3)
    repo.roles(
        f'{ALL_AT_ONCE.format(3)}; touch "$TMPDIR/x" && printf "%s\\n" $RALPHKIT_JOB "$PWD" "$TMPDIR" > $RALPHKIT_ITEM'
    )
    assert "[3] R3 Item R3" in repo.run("build", "-j", "3").out
    jobs, *folders = zip(*(repo.read(id).splitlines() for id in repo.landed()), strict=True)
    assert sorted(jobs) == ["1", "2", "3"]
    assert [len(set(each)) for each in folders] == [3, 3]
    assert [event["job"] for event in repo.events("item_landed")] == [0, 0, 0]
    assert repo.git("for-each-ref", "refs/ralphkit") == ""
    assert repo.run("clean", "--json").json["workspaces"] == 4


@pytest.mark.slow
def test_each_job_has_its_number_and_its_own_tmp_in_a_sandbox_too(repo, sandbox):
    command = "cat > /dev/null; mkdir /tmp/own && echo $RALPHKIT_JOB > $RALPHKIT_ITEM"
    repo.configure(sandbox=sandbox, command=command)
    repo.items(2)
    repo.run("build", "-j", "2")
    assert (repo.read("R1"), repo.read("R2")) == ("1\n", "2\n")


@pytest.mark.slow
def test_items_that_share_a_file_run_together_and_git_merges_them_while_after_still_holds(repo):
    repo.configure(jobs=8)
    repo.write({"shared": "".join(f"old R{number}\n\n" for number in range(1, 5))})
    repo.items(4, R1="- paths: shared", R2="- paths: shared", R3="- paths: .", R4="- after: R3")
    repo.roles(f'{ALL_AT_ONCE.format(3)}; sed "s/old $RALPHKIT_ITEM/new/" shared > edited; mv edited shared')
    repo.run("build")
    steps = order(repo)
    assert (sorted(steps[:3]), len(steps), repo.read("shared").split()) == (["+R1", "+R2", "+R3"], 8, ["new"] * 4)
    assert steps.index("-R3") < steps.index("+R4")


@pytest.mark.slow
def test_changes_that_wait_are_verified_together_and_land_as_a_commit_each(repo):
    gate_that_holds_the_first_batch(repo, 6)
    repo.run("build", "-j", "6")
    assert [len(line.split()) for line in (repo.outside / "batches").read_text().splitlines()] == [2, 6]
    for event in repo.events("item_landed"):
        files = repo.git("show", "--name-only", "--format=", event["commit"]).split()
        assert set(files) - {"ralphkit.lock"} == {f"{event['item']}.txt", "fix_plan.md"}


@pytest.mark.slow
def test_of_two_that_pass_alone_and_fail_together_the_later_is_redone_at_no_attempt(repo):
    clash = "{ [ -e R3.txt -a -e R4.txt -a ! -e mended ] && echo clash | tr a-z A-Z; }"
    gate_that_holds_the_first_batch(repo, 6, clash, limits={"attempts": 1})
    repo.run("build", "-j", "6")
    [failed] = repo.events("attempt_failed")
    assert (repo.landed()[-1], len(repo.landed())) == (failed["item"], 6)
    assert {event["attempt"] for event in repo.events("attempt_started")} == {1}
    for commit in repo.git("reflog", "--format=%H").split():
        files = set(repo.git("ls-tree", "--name-only", commit).split())
        assert "mended" in files or not {"R3.txt", "R4.txt"} <= files


@pytest.mark.slow
def test_a_conflict_is_resolved_on_the_new_base_at_no_attempt_and_not_again_and_again(repo):
    repo.configure(limits={"attempts": 1})
    repo.items(5)
    repo.roles(f"{ALL_AT_ONCE.format(5)}; echo $RALPHKIT_ITEM >> list")
    repo.run("build", "-j", "5")
    assert repo.read("list").split() == repo.landed()
    assert (len(repo.landed()), len(repo.events("attempt_started")), repo.events("attempt_failed")) == (5, 9, [])


@pytest.mark.slow
def test_two_changes_of_a_batch_that_add_one_file_write_nothing_into_the_checkout(repo):
    gate_that_holds_the_first_batch(repo, 4)
    with (repo.outside / "agent.sh").open("a") as agent:
        agent.write("case $RALPHKIT_ITEM in R3|R4) echo $RALPHKIT_ITEM >> both ;; esac\n")
    repo.run("build", "-j", "4")
    assert (repo.read("both").split(), repo.git("status", "--porcelain")) == (repo.landed()[2:], "")


@pytest.mark.slow
def test_lines_that_two_jobs_add_to_one_sign_are_no_conflict(repo):
    repo.write({"AGENT.md": "Be brief.\n"})
    repo.items(2)
    repo.roles(f"{ALL_AT_ONCE.format(2)}; {WRITES_A_FILE}; echo $RALPHKIT_ITEM >> AGENT.md")
    repo.run("build", "-j", "2")
    assert sorted(repo.read("AGENT.md").splitlines()) == ["Be brief.", "R1", "R2"]
    assert len(repo.events("attempt_started")) == 2


@pytest.mark.slow
def test_a_rule_that_the_user_takes_out_of_a_sign_is_not_merged_back(repo):
    repo.commit({"AGENT.md": "Be brief.\nWrong.\n"})
    repo.roles(f'{WRITES_A_FILE}; echo Learned. >> AGENT.md; echo Be brief. > "$CHECKOUT/AGENT.md"')
    repo.run("build")
    assert repo.read("AGENT.md") == "Be brief.\nLearned.\n"


@pytest.mark.slow
def test_no_change_of_a_batch_may_undo_a_test_that_another_turns_green(repo):
    case = "<testcase name='t$n'>$([ -e R$n.txt ] && [ $n != 3 -o ! -e R4.txt ] || echo '<failure/>')</testcase>"
    report = f"""echo "<testsuite>$(for n in 1 2 3 4; do echo "{case}"; done)</testsuite>" > "$RALPHKIT_JUNIT" """
    gate_that_holds_the_first_batch(
        repo, 4, f"{{ {report}; grep -q failure $RALPHKIT_JUNIT; }}", limits={"attempts": 1}
    )
    repo.run("build", "-j", "4", code=4)
    assert "no longer does: t3" in "".join(event["text"] for event in repo.events("notice"))
    assert len(repo.landed()) == 3


@pytest.mark.slow
def test_a_submodule_that_git_is_told_to_ignore_can_come_and_go_during_a_run(repo):
    repo.items(3)
    repo.commit({".gitmodules": '[submodule "sm"]\npath = sm\nurl = x\nignore = all\n'})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.git('rev-parse', 'HEAD')},sm")
    repo.git("commit", "-m", "Add it", "--allow-empty")
    removes = 'cd "$CHECKOUT"; git rm -q --cached sm; git rm -qf .gitmodules; git commit -qm "Take it out"'
    repo.roles(f"{WRITES_A_FILE}; [ $RALPHKIT_ITEM != R2 ] || {{ {removes}; }}")
    repo.run("build")
    assert (len(repo.landed()), repo.git("ls-files", "sm")) == (3, "")


@pytest.mark.slow
def test_the_check_of_a_parent_runs_though_its_last_two_parts_are_built_at_once(repo):
    repo.configure(limits={"attempts": 1})
    repo.commit({"fix_plan.md": "- [ ] R1: All\n  - check: false\n  - [ ] R2: One\n  - [ ] R3: Other\n"})
    repo.roles(f"{ALL_AT_ONCE.format(2)}; {WRITES_A_FILE}")
    repo.run("build", "-j", "2", code=4)
    assert sorted(repo.states().values()) == ["blocked", "done", "open"]


@pytest.mark.slow
def test_the_limit_on_iterations_holds_across_jobs_and_what_is_under_way_lands(repo):
    repo.items(6)
    repo.run("build", "-j", "4", "-n", "3", code=3)
    assert len(repo.landed()) == len(repo.prompts) == 3


@pytest.mark.slow
def test_drift_is_planned_once_the_jobs_are_idle_and_before_any_other_item(repo):
    repo.items(3)
    edits = (
        """case $RALPHKIT_ITEM in R1) echo More. >> "$CHECKOUT/specs/app.md" ;; R2) await 'seen item_landed' ;; esac"""
    )
    repo.roles(f"{ALL_AT_ONCE.format(2)}; {edits}; {WRITES_A_FILE}", plan=COMPLETE)
    repo.run("build", "-j", "2")
    steps = [event["event"] for event in repo.events("attempt_started", "item_landed", "planned")]
    assert steps[2:] == ["item_landed", "item_landed", "planned", "attempt_started", "item_landed"]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")
def test_a_job_that_ends_takes_its_own_strays_along_and_leaves_those_of_another(repo):
    repo.items(2)
    repo.roles(f"""
        (cd /; env -i {DETACHES}) > "$OUTSIDE/bare-$RALPHKIT_ITEM"; {DETACHES} > "$OUTSIDE/$RALPHKIT_ITEM"
        if [ $RALPHKIT_ITEM = R1 ]; then await '[ -s "$OUTSIDE/R2" ]'; else
            await 'seen item_landed'
            kill -0 $(cat "$OUTSIDE/R2") && kill -0 $(cat "$OUTSIDE/bare-R2") || exit 0
            ! kill -0 $(cat "$OUTSIDE/R1") || exit 0
        fi
        {WRITES_A_FILE}
    """)
    repo.run("build", "-j", "2", "-n", "2")
    assert not any(is_running(file.read_text().strip()) for file in repo.outside.glob("*R[12]"))


@pytest.mark.slow
@pytest.mark.parametrize(("how", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9), ("stop", 3)])
def test_however_a_run_is_ended_each_jobs_work_is_kept_and_no_agent_lives_on(repo, how, code):
    repo.items(3)
    repo.roles('touch half-$RALPHKIT_ITEM; echo $$ > "$OUTSIDE/pid-$RALPHKIT_ITEM"; exec sleep 600')
    running = repo.start("build", "-j", "3", fresh=how != "stop")
    wait_until(lambda: len(list(repo.outside.glob("pid-*"))) == 3)
    repo.run("stop", "--now") if how == "stop" else running.send_signal(how)
    finish(running, code)
    repo.roles()
    repo.run("build")
    assert not any(is_running(file.read_text().strip()) for file in repo.outside.glob("pid-*"))
    kept = repo.git("show", "--name-only", "--format=", *repo.git("rev-parse", "--glob=refs/ralphkit").split())
    assert kept.split() == ["half-R1", "half-R2", "half-R3"]
    assert repo.landed() == ["R1", "R2", "R3"]


@pytest.mark.slow
def test_a_change_that_waits_to_land_outlives_a_kill(repo):
    hangs = f"[ $RALPHKIT_JOB != 0 ] || {{ touch '{repo.outside}/landing'; sleep 600; }}"
    repo.configure(gates=[hangs])
    repo.items(2)
    repo.roles(f"{ALL_AT_ONCE.format(2)}; {WRITES_A_FILE}")
    running = repo.start("build", "-j", "2", fresh=True)
    wait_until((repo.outside / "landing").exists)
    running.kill()
    finish(running, -9)
    repo.run("build")
    assert (sorted(repo.landed()), len(repo.prompts)) == (["R1", "R2"], 2)


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 2])
def test_stop_lets_the_current_attempts_land_and_starts_no_other(repo, jobs):
    repo.items(3)
    assert "No run" in repo.run("stop", code=1).err
    repo.roles(f"await 'seen Stopping'; {WRITES_A_FILE}")
    running = repo.start("build", "-j", str(jobs))
    wait_until(lambda: len(repo.events("session_started")) == jobs)
    repo.run("stop")
    assert "on request" in finish(running, 3).err
    assert len(repo.landed()) == jobs
    repo.run("build")


@pytest.fixture
def two_paid_items(repo, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    repo.configure(agent="anthropic")
    repo.items(2)
    return repo


@pytest.mark.slow
def test_no_job_makes_a_call_that_those_under_way_may_leave_no_money_for(two_paid_items, model):
    repo, sixty_cents = two_paid_items, {"input_tokens": 0, "output_tokens": 60_000}

    def once_the_other_could_ask_again():
        wait_until(lambda: repo.events("tool_called"))
        time.sleep(1)

    calls = call("bash", command="true").calls
    first = Reply(calls=calls, usage=sixty_cents, after=lambda: wait_until(lambda: len(model.requests) == 2))
    model.replies += [
        first,
        Reply(calls=calls, usage=sixty_cents, after=once_the_other_could_ask_again),
        Reply("Done."),
    ]
    repo.run("build", "-j", "2", "--max-cost", "1", code=3)
    assert len(model.requests) == 2


@pytest.mark.slow
def test_a_rate_limit_that_one_job_meets_holds_the_others_too(two_paid_items, model):
    repo, asked = two_paid_items, []
    writes = (call("write", path=id, content=id).calls for id in ("R1", "R2"))
    model.replies += [
        Reply(calls=next(writes), when="Item R1", after=lambda: wait_until(lambda: repo.events("waiting"))),
        Error(429, "rate_limit_error", "Slow down", {"retry-after": 2}, when="Item R2"),
        Reply("Done.", when="Item R1", after=lambda: asked.append(datetime.now(UTC))),
        Reply(calls=next(writes), when="Item R2"),
        Reply("Done.", when="Item R2"),
    ]
    repo.run("build", "-j", "2")
    assert (asked[0] - datetime.fromisoformat(repo.events("waiting")[0]["time"])).total_seconds() > 1.9


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 2])
def test_stop_now_does_not_wait_for_the_model(two_paid_items, model, jobs):
    repo, is_over = two_paid_items, threading.Event()
    model.replies += [Reply("Done.", after=is_over.wait)] * 2
    running = repo.start("build", "-j", str(jobs))
    wait_until(lambda: len(model.requests) == jobs)
    repo.run("stop", "--now")
    finish(running, 3)
    is_over.set()
    assert repo.events("attempt_failed") == []
