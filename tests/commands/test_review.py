import os
import pty
import shutil
import subprocess

import pytest

from support.checkout import COMPLETE, RALPHKIT, WRITES_A_FILE, Checkout, stop_now
from support.morning import MARKUP, RISKIEST_FIRST, build_a_night
from support.shop import HONEST

slow = pytest.mark.slow


@pytest.fixture
def morning(repo, gate_of_pytest, tmp_path_factory):
    """The night is built once."""
    original = tmp_path_factory.getbasetemp() / "morning"
    if not original.exists():
        shutil.copytree(build_a_night(repo, gate_of_pytest).root, original)
    copy = Checkout(shutil.copytree(original, repo.root.parent / "copy"))
    copy.configure(gates=[gate_of_pytest])
    copy.commit()
    return copy


def to_review(repo, *flags):
    return [id for change in repo.run("review", "--json", *flags).json["changes"] for id in change["items"]]


def test_a_landed_item_is_counted_until_it_is_seen(repo):
    repo.items(1)
    assert "Nothing is left" in repo.run("review").out
    repo.roles(f"{WRITES_A_FILE}; echo 'Assumed: much.'")
    repo.run("build")
    assert all(text in repo.run("status").out for text in ("1 landed change is unseen", "Assumed: much."))
    repo.run("review", stdin="s\n")
    status = repo.run("status", "--json").json
    assert (status["unseen"], status["remarks"]) == (0, [])


@slow
def test_the_riskiest_come_first_and_reading_marks_nothing(morning):
    changes = morning.run("review", "--json").json["changes"]
    assert [change["items"][0] for change in changes] == RISKIEST_FIRST
    kinds = [[risk["kind"] for risk in change["risks"]] for change in changes]
    assert kinds == [["unproven"], ["rewritten"], ["assumed"], ["dependency"], []]
    out = morning.run("review").out
    assert all(f"{place}/5  {id}" in out for place, id in enumerate(RISKIEST_FIRST, 1))
    assert morning.run("status", "--json").json["unseen"] == 5


@slow
def test_a_change_shows_its_spec_summary_files_tests_code_and_proof_in_that_order(morning):
    out = morning.run("review", "R1").out
    parts = ["## One", f"I wrote {MARKUP}.", "added   export.py", "deleted gone.txt", "renamed old.txt → new.txt"]
    parts += ["def test_export", "def export", "It is a binary file", "1 test fails"]
    places = [out.index(part) for part in parts]
    assert places == sorted(places)
    assert "4 +         if price > 0:\n        ^ No test noticed: `price > 0` with `>=` for `>`" in out
    assert [text for text in ("fix_plan.md", "ralphkit.lock", "Ralph-Item", "\x1b") if text in out] == []
    assert r"\x1b[2J" in out


@slow
def test_each_choice_does_what_it_says(morning):
    revert, back_and_forth = "r\nn\nr\ny\n", "n\np\n"
    sign, send_back = "a\ntests\nKeep old tests.\n", "b\n\nb\nUse euros.\n"
    out = morning.run("review", stdin=f"what\n{revert}{sign}s\n{back_and_forth}{send_back}q\n").out
    assert "Still unseen: 2 changes" in out
    assert [id for id, state in morning.states().items() if state == "open"] == ["R3", "R5"]
    assert ("round" in morning.read("shop.py"), morning.read("tests/AGENT.md")) == (False, "- Keep old tests.\n")
    status = morning.run("status", "--json").json
    assert (status["unseen"], [each["item"] for each in status["remarks"]]) == (2, ["R2"])
    morning.run("build", "--item", "R3")
    assert "Use euros." in morning.prompts[-1]
    assert to_review(morning) == ["R2", "R1", "R3"]
    assert "Use euros." in morning.run("review", "R3").out
    assert "Type one of the letters" in out


@slow
def test_an_earlier_item_of_a_spec_is_reverted_with_its_remarks_and_its_place_in_the_index(planned):
    planned.run("spec", "--index")
    planned.roles("mkdir $RALPHKIT_ITEM; touch $RALPHKIT_ITEM/code.txt; echo 'Assumed: much.'")
    planned.run("build")
    assert "R1/" in planned.read("specs/README.md")
    assert "specs/README.md" not in planned.run("review").out
    planned.run("revert", "R1")
    assert [each in planned.read("specs/README.md") for each in ("R1/", "R2/")] == [False, True]
    assert [each["item"] for each in planned.run("status", "--json").json["remarks"]] == ["R2"]


@slow
def test_a_change_to_source_that_could_not_be_proved_is_a_risk(repo):
    repo.items(1)
    repo.builds({"shop.py": "price = 1"})
    repo.run("build")
    assert "[unchecked]" in repo.run("review").out


@slow
def test_what_was_seen_and_noted_outlasts_a_rebase(morning):
    morning.run("review", "R4", "--seen")
    morning.git("rebase", "--force-rebase", "--root", "--committer-date-is-author-date", "--signoff")
    morning.git("reflog", "expire", "--expire=now", "--all")
    morning.git("gc", "--prune=now", "-q")
    changes = morning.run("review", "--json").json["changes"]
    assert [change["items"][0] for change in changes] == ["R5", "R3", "R2", "R1"]
    assert (changes[-1]["summary"], len(changes[-1]["survivors"])) == (f"I wrote {MARKUP}.", 1)


@slow
def test_only_this_branch_counts_and_since_reads_what_was_built_elsewhere(morning):
    before = morning.git("log", "--format=%H", "--grep=Ralph-Item: R1") + "^"
    morning.git("switch", "-qc", "other", before)
    assert (to_review(morning), morning.run("status", "--json").json["unseen"]) == ([], 0)
    morning.git("switch", "-q", "main")
    shutil.rmtree(morning.root / ".ralphkit")
    assert (to_review(morning), to_review(morning, "--since", "other")[0]) == ([], "R4")
    assert morning.run("review", "--since", "other").out.count("built in another checkout") == 5
    assert "names no commit" in morning.run("review", "--since", "nothing", code=1).err
    assert "Nothing has landed for R9" in morning.run("review", "R9", code=1).err


@slow
def test_a_change_that_git_has_reverted_is_left_out_until_it_is_brought_back(morning):
    before = morning.git("log", "--format=%H", "--grep=Ralph-Item: R1") + "^"
    morning.git("revert", "--no-edit", morning.git("log", "--format=%H", "--grep=Ralph-Item: R5"))
    assert to_review(morning) == to_review(morning, "--since", before) == RISKIEST_FIRST[1:]
    assert morning.run("status", "--json").json["unseen"] == 4
    morning.git("revert", "--no-edit", "HEAD")
    assert to_review(morning) == RISKIEST_FIRST


@slow
def test_an_id_that_has_gone_to_other_work_is_not_sent_back(morning):
    morning.edit("fix_plan.md", "R5: Round", "R5: Another thing")
    assert "has no done item" in morning.run("review", stdin="b\nAgain.\nq\n").out
    assert morning.states()["R5"] == "done"


@slow
def test_remarks_on_no_change_are_seen_last(repo):
    repo.configure(hooks={"item_landed": "exit 1"})
    repo.items(1)
    repo.run("build")
    assert "Other remarks" in repo.run("review", stdin="s\nn\n").out
    assert "The hook" in repo.run("status").out
    repo.run("review", stdin="y\n")
    assert "The hook" not in repo.run("status").out


@slow
def test_a_group_is_one_change_and_one_of_its_items_can_be_sent_back(repo):
    repo.items(2)
    repo.run("build", "--group", "2")
    assert [change["items"] for change in repo.run("review", "--json").json["changes"]] == [["R1", "R2"]]
    repo.run("review", stdin="b\nR2\nAgain.\n")
    assert repo.states() == {"R1": "done", "R2": "open"}


@slow
def test_the_commits_of_loop_are_reviewed(repo):
    repo.commit({"PROMPT.md": "Work.\n"})
    repo.agent("echo $SESSION > work.txt")
    repo.run("loop", "-n", "2", code=None)
    assert "2 changes to review" in repo.run("review").out
    repo.git("revert", "--no-edit", "HEAD")
    assert "1 change to review" in repo.run("review").out
    repo.git("reset", "--hard", "HEAD^")
    assert "Marked 2 changes as seen" in repo.run("review", "--seen").out


@slow
def test_a_survivor_keeps_its_line_when_another_job_lands_above_it(repo, gate_of_pytest):
    repo.configure(gates=[gate_of_pytest])
    filler = "".join(f"# {number}\n" for number in range(9))
    repo.commit({"export.py": filler, "test_old.py": "def test_old(): assert True\n"})
    (repo.outside / "code").write_text(HONEST["export.py"])
    (repo.outside / "test").write_text(HONEST["tests/test_export.py"].replace(", ('b', 0)", ""))
    repo.items(2)
    repo.roles("""
        if [ $RALPHKIT_ITEM = R1 ]; then await 'seen session_started 2'; sed -i '1i # A new first line' export.py
        else await 'seen item_landed'; cat "$OUTSIDE/code" >> export.py; cp "$OUTSIDE/test" test_export.py; fi
    """)
    repo.run("build", "-j", "2")
    [survivor] = repo.run("review", "R2", "--json").json["changes"][0]["survivors"]
    assert repo.read("export.py").splitlines()[survivor["line"] - 1].strip() == "if price > 0:"


@slow
def test_on_a_terminal_a_long_change_goes_to_the_pager_in_colour(morning):
    own, theirs = pty.openpty()
    pager = morning.outside / "less"
    pager.write_text(f"#!/bin/sh\ncat > {morning.outside}/paged\n")
    pager.chmod(0o755)
    env = {**os.environ, "PAGER": str(pager), "TERM": "xterm", "LINES": "10"}
    process = subprocess.Popen([*RALPHKIT, "review", "R1"], cwd=morning.root, env=env, stdin=theirs, stdout=theirs)
    os.close(theirs)
    shown = b""
    while b"uit?" not in shown:
        shown += os.read(own, 9999)
    os.write(own, b"s\n")
    assert (process.wait(), to_review(morning)) == (0, RISKIEST_FIRST[:-1])
    assert "\x1b[35mdef\x1b[0m" in (morning.outside / "paged").read_text()
    os.close(own)


def risks_of(repo):
    return [[risk["kind"] for risk in change["risks"]] for change in repo.run("review", "--json").json["changes"]]


@slow
def test_a_commit_of_loop_that_fails_a_gate_comes_first_and_leads_to_its_attempt(repo):
    repo.agent("echo $SESSION > work.txt; [ $SESSION = 1 ] || touch bug")
    repo.run("loop", "--task", "Work.", "-n", "2", code=3)
    assert risks_of(repo) == [["red"], []]
    page = repo.run("report", "-o", "-").out.partition('id="review"')[2].partition('<div class="page"')[0]
    assert page.index('href="#attempt-2"') < page.index("red gate") < page.index('href="#attempt-1"')


@slow
@pytest.mark.parametrize("command", [["build"], ["loop", "--task", "Work.", "-n", "1"]], ids=" ".join)
def test_a_change_that_no_gate_has_run_on_is_a_risk(repo, command):
    repo.run(*command, "--no-gates", code=None)
    assert risks_of(repo) == [["unverified"]]


@slow
def test_so_is_a_commit_of_loop_whose_gates_were_stopped(repo):
    waits = repo.outside / "waits"
    repo.configure(gates=[f"if [ -e loop.txt ]; then touch {waits}; sleep 600; fi"])
    stop_now(repo, "loop", "--task", "Work.")
    assert risks_of(repo) == [["unverified"]]


@slow
def test_the_parts_of_an_item_that_an_appeal_has_split_carry_its_ruling(repo):
    split = "printf -- '- [ ] R2: Half\\n  - kind: refactor\\n- [ ] R3: Rest\\n' > fix_plan.md"
    repo.roles(f"[ $SESSION = 1 ] || {WRITES_A_FILE}", split)
    repo.run("build")
    assert risks_of(repo) == [["appeal"], ["appeal"]]
    assert "R2 comes from R1, which on appeal is split into R2, R3 and is granted" in repo.run("review", "R2").out


@slow
@pytest.mark.parametrize(("first_work", "risks"), [("touch work", ["abrupt"]), ("touch bug", [])])
def test_an_abrupt_end_is_a_risk_only_if_that_sessions_work_has_passed(repo, first_work, risks):
    repo.roles(f"if [ $SESSION = 1 ]; then {first_work}; {COMPLETE}; exit 1; fi; rm bug; touch work")
    repo.run("build")
    assert risks_of(repo) == [risks]
