import shlex
import subprocess

import pytest

from support.checkout import RALPHKIT


@pytest.fixture
def asked(repo):
    """R1 is blocked with a question, half of its work and a proposal. R2 has landed with a new dependency."""
    repo.commit({"fix_plan.md": "- [ ] R2: Two\n- [ ] R1: One\n", "requirements.txt": "click\n"})
    repo.roles("""
        if [ $RALPHKIT_ITEM = R2 ]; then echo 'left-pad==1' >> requirements.txt
        else touch half; echo 'Exit 2.' >> specs/app.md; echo '  - blocked: Which [red]code?' >> fix_plan.md; fi
    """)
    repo.run("build", code=4)
    return repo


@pytest.mark.slow
def test_status_leads_with_what_needs_a_person(asked):
    out = asked.run("status").out
    places = [
        out.index(text) for text in ("Which [red]code?", "Added left-pad to", "Proposes an edit to specs/", "Done")
    ]
    assert places == sorted(places)
    command = out.partition("specs/app.md: ")[2].splitlines()[0]
    assert "+Exit 2." in asked.git(*command.split()[1:])


@pytest.mark.slow
def test_log_tells_why_an_item_is_blocked_and_how_to_take_up_its_change(asked):
    out = asked.run("log", "R1").out
    assert all(text in out for text in ("Blocked: Which [red]code?", ".ralphkit/sessions/0002-build-R1.jsonl", "half"))
    subprocess.run(out.splitlines()[-1].split()[:4], cwd=asked.root, check=True)
    assert asked.has("half")
    attempts = asked.run("log", "--json").json["attempts"]
    assert [(each["item"], each["verdict"]) for each in attempts] == [("R2", "landed"), ("R1", "blocked")]
    table = asked.run("log").out
    assert all(text in table for text in ("Two", "Which [red]code?"))
    assert "+left-pad" in asked.run("log", "R2", "--diff").out
    assert "names no item" in asked.run("log", "R9", code=1).err


@pytest.mark.parametrize("flags", [[], ["--resume"]])
@pytest.mark.slow
def test_retry_brings_the_answer_to_the_next_session(asked, flags):
    asked.run("retry", "R1", "Use 2.\n- [ ] No item", *flags)
    asked.roles()
    asked.run("build")
    assert all(text in asked.prompts[-1] for text in ("Which [red]code?", "Answer: Use 2."))
    assert (asked.has("half"), "Exit 2." in asked.read("specs/app.md")) == (bool(flags), False)
    assert (asked.states(), asked.run("status", "--json").json["remarks"][1:]) == ({"R2": "done", "R1": "done"}, [])


@pytest.mark.slow
def test_retry_reopens_what_the_current_run_has_just_landed(repo):
    repo.write({"fix_plan.md": "- [ ] R1: One\n- [ ] R2: Two\n"})
    retry = shlex.join([*RALPHKIT, "retry", "R1"])
    repo.roles(f'echo $SESSION >> work; [ $SESSION != 2 ] || (cd "$CHECKOUT"; {retry})')
    repo.run("build")
    assert repo.landed() == ["R1", "R2", "R1"]


@pytest.mark.slow
def test_revert_undoes_code_tick_and_lock_entry_in_one_commit(built):
    built.run("retry", "R1")
    built.roles("echo again >> R1.txt")
    built.run("build")
    before = built.git("rev-parse", "HEAD")
    built.run("revert", "R1")
    assert built.git("rev-parse", "HEAD~") == before
    assert (built.has("R1.txt"), built.has("R2.txt"), built.states()["R1"]) == (False, True, "open")
    assert (built.drift(code=0), "R1.txt" in built.read("ralphkit.lock")) == ([("pending", "one")], False)
    assert "nothing to revert" in built.run("revert", "R1", code=1).err
    built.run("build")
    assert built.has("R1.txt")


@pytest.mark.slow
def test_revert_changes_nothing_if_other_work_is_in_its_way(built):
    built.write({"R1.txt": "mine"})
    assert "uncommitted R1.txt" in built.run("revert", "R1", code=4).err
    built.commit()
    assert "Later commits" in built.run("revert", "R1", code=4).err
    assert (built.read("R1.txt"), built.states()["R1"]) == ("mine", "done")


@pytest.mark.slow
def test_clean_spares_the_attempts_at_unfinished_items(asked):
    assert asked.run("clean", "--json").json == {"workspaces": 1, "changes": 0, "transcripts": 1, "spared": ["R1"]}
    assert asked.run("log", "R1", "--json").json["kept"]
    assert asked.run("clean", "--all", "--json").json == {"workspaces": 0, "changes": 1, "transcripts": 1, "spared": []}
    assert "Leave out --resume" in asked.run("retry", "R1", "--resume", code=1).err
