import os
import subprocess

import pytest

from support.checkout import PROMISE, RALPHKIT, WRITES_A_FILE, finish, wait_until


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_pause_starts_nothing_and_what_is_edited_in_it_holds_for_the_next_session(repo, jobs):
    repo.items(jobs + 1)
    repo.roles(f"await 'seen Pausing'; {WRITES_A_FILE}")
    running = repo.start("build", "-j", str(jobs))
    wait_until(lambda: len(repo.prompts) == jobs)
    repo.run("pause")
    wait_until(lambda: repo.events("waiting"))
    assert len(repo.landed()) == len(repo.prompts) == jobs
    assert "is paused" in repo.run("status").out
    repo.run("signs", "add", ".", "Use tabs.")
    repo.run("hint", "Mind", "the gap.")
    repo.configure(limits={"session": "5m"})
    repo.run("resume")
    out = finish(running, 0).out
    assert all(words in repo.prompts[-1] for words in ("Use tabs.", "Mind the gap."))
    assert all(
        words in out for words in ("AGENT.md, ralphkit.yaml. They apply from the next", "session: 5m", "your hint")
    )


@pytest.mark.slow
def test_a_paused_run_can_be_stopped_and_the_next_is_not_paused(repo):
    repo.items(2)
    repo.roles(f"await 'seen Pausing'; {WRITES_A_FILE}")
    running = repo.start("build")
    wait_until(lambda: repo.prompts)
    repo.run("pause")
    wait_until(lambda: repo.events("waiting"))
    repo.run("stop")
    finish(running, 3)
    assert repo.landed() == ["R1"]
    repo.run("build")


@pytest.mark.slow
def test_a_hint_waits_for_its_item_and_stays_with_it(repo):
    repo.items(3)
    repo.roles(f"{WRITES_A_FILE}; [ $RALPHKIT_ITEM$RALPHKIT_ATTEMPT = R11 ] && touch bug || rm -f bug")
    repo.run("hint", "FIRST {{ x }}")
    repo.run("hint", "--item", "R3", "THIRD")
    assert "no item" in repo.run("hint", "--item", "R9", "x", code=1).err
    foreseen = repo.run("prompt", fresh=True).out  # With another hash seed than that of the build.
    repo.run("build")
    assert repo.prompts[0] == foreseen
    assert [("FIRST {{ x }}" in each, "THIRD" in each) for each in repo.prompts] == [(1, 0), (1, 0), (0, 0), (0, 1)]


def test_the_classic_loop_takes_a_hint_too(repo):
    repo.agent(f"touch done; echo '{PROMISE}'")
    repo.run("hint", "Mind the gap.")
    repo.run("loop", "--task", "Work.")
    repo.git("rm", "fix_plan.md")
    assert repo.run("status", "--json").json["run_state"] == "idle"
    assert "Mind the gap." in repo.prompts[0]


@pytest.mark.slow
def test_step_shows_tests_first_and_takes_a_sign_a_hint_and_then_the_change(repo):
    repo.configure(limits={"attempts": 1})
    repo.commit({"test_old.py": "old\n"})
    repo.roles("echo $SESSION | tee -a a_code.py test_old.py z_test.py")
    out = repo.run("build", "--step", stdin="?\na\n\nUse tabs.\nr\n\nr\nName it well.\nL\n").out
    shown = out.partition("New and altered tests")[2]
    assert (
        shown.index("test_old.py") < shown.index("z_test.py") < shown.index("Other changes") < shown.index("a_code.py")
    )
    assert all(words in repo.prompts[1] for words in ("Use tabs.", "Name it well."))
    assert (repo.landed(), repo.read("a_code.py")) == (["R1"], "1\n2\n")


@pytest.mark.slow
@pytest.mark.parametrize(("typed", "code", "landed"), [("s\nl\n", 4, ["R2"]), ("q\n", 3, []), ("", 3, [])])
def test_a_change_that_is_skipped_or_left_lands_later_without_a_session(repo, typed, code, landed):
    repo.items(2)
    assert ("skipped" in repo.run("build", "--step", stdin=typed, code=code).err) == (code == 4)
    assert repo.landed() == landed
    repo.run("build")
    assert (len(repo.landed()), len(repo.prompts)) == (2, 2)


@pytest.mark.slow
def test_step_hides_no_character_of_a_change_and_gives_way_to_stop_now(repo):
    repo.roles(r"printf 'a\033[2Jb\342\200\256c\n' > code")
    with subprocess.Popen([*RALPHKIT, "build", "--step"], cwd=repo.root, stdin=-1, stdout=-1, text=True) as running:
        assert r"+a\x1b[2Jb\u202ec" in next(line for line in running.stdout if line.startswith("+"))
        repo.run("stop", "--now")
        assert running.wait(60) == 3


def test_status_shows_the_hints_that_wait_until_they_are_cleared(repo):
    repo.run("hint", "Mind the gap.")
    assert "Mind the gap." in repo.run("status").out
    repo.run("hint", "--clear")
    assert repo.run("status", "--json").json["hints"] == []


def test_clearing_one_items_hints_leaves_the_others(repo):
    repo.items(2)
    for flags in (["For any."], ["--item", "R1", "For one."], ["--item", "R2", "For two."]):
        repo.run("hint", *flags)
    assert repo.run("hint", "--clear", "--item", "R2").out == "Withdrew 1 hint.\n"
    shown = repo.run("status").out
    assert [hint in shown for hint in ("For any.", "For one.", "For two.")] == [True, True, False]


def test_a_process_that_has_the_id_of_a_killed_run_is_not_taken_for_it(repo):
    repo.write({".ralphkit/run.pid": str(os.getpid())})
    assert "No run" in repo.run("stop", code=1).err


@pytest.mark.slow
def test_stop_ends_a_run_that_is_waiting_for_an_edit(repo):
    running = repo.start("build", "--watch")
    wait_until(lambda: repo.events("waiting"))
    repo.run("stop")
    finish(running, 0)
    assert repo.landed() == ["R1"]


@pytest.mark.slow
def test_step_tells_what_happens_to_each_file_and_outlasts_a_sign_that_is_typed_as_its_folder(repo):
    repo.commit({"run.sh": "old\n", "empty.txt": ""})
    repo.roles("echo new | tee run.sh test_größe.py; chmod +x run.sh; rm empty.txt")
    out = repo.run("build", "--step", stdin=f"a\n{'Use tabs. ' * 40}\nl\n").out
    expected = "are in test_größe.py.", "empty.txt\ndeleted file", "new mode 100755\n@@", "is not a folder"
    assert [words for words in expected if words not in out] == []
    assert repo.landed() == ["R1"]
