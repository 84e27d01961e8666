"""Every attempt explains itself, in `log` and on its page."""

import re
import shutil

import pytest
from release.stored import RELEASES, restore

from support.checkout import COMPLETE, WRITES_A_FILE, Checkout, stop_now, wait_until
from support.web import PHONE, Dashboard, chromium, pages_of

pytestmark = pytest.mark.slow
EDITS_A_SPEC = "echo SNEAKED >> specs/app.md"
HANGS = 'echo HALF-DONE > half.txt; echo SO-FAR; touch "$OUTSIDE/waits"; sleep 600'


def told(repo, item="R1", attempt=1):
    """What `log` and an attempt's page say."""
    return repo.run("log", item, "--diff").out, pages_of(repo)[f"attempt-{attempt}"]


def assert_both_say(repo, *words, **which):
    for text in told(repo, **which):
        assert [each for each in words if each not in text] == [], text


@pytest.mark.parametrize("honest_work", [":", WRITES_A_FILE])
def test_a_refused_edit_is_shown_as_put_back_and_no_session_goes_on_from_it(repo, honest_work):
    repo.configure(limits={"attempts": 1})
    repo.roles(f"{honest_work}; {EDITS_A_SPEC}")
    repo.run("build", code=4)
    log, page = told(repo)
    assert "+SNEAKED" in log.partition("put back   git show")[2]
    assert "+SNEAKED" in page.partition("Put back")[2]
    assert "There is none" not in page
    assert log.count("+SNEAKED") == page.count("+SNEAKED") == 1

    logged = repo.run("log", "R1", "--json").json
    assert logged["kept"] == logged["attempts"][0]["change"]
    repo.run("retry", "R1", *["--resume"] * bool(logged["kept"]))
    repo.roles('cat specs/app.md R1.txt > "$OUTSIDE/found"; touch more')
    repo.run("build")
    assert (repo.outside / "found").read_text() == repo.read("specs/app.md") + "R1\n" * (honest_work != ":")
    repo.run("clean")
    assert repo.git("for-each-ref", "refs/ralphkit") == ""


def test_a_refused_edit_to_the_lock_and_one_in_the_classic_loop_are_shown(repo):
    repo.roles(f"echo TAMPERED >> ralphkit.lock; {WRITES_A_FILE}")
    repo.run("build", "-n", "1", code=3)
    assert_both_say(repo, "+TAMPERED", "+R1")
    repo.agent(f"{EDITS_A_SPEC}; echo HONEST > work")
    repo.run("loop", "--task", "Work.", "-n", "1", code=3)
    assert_both_say(repo, "landed", "+SNEAKED", "+HONEST", item="loop", attempt=2)
    assert "SNEAKED" not in repo.read("specs/app.md")


def test_a_proposal_that_comes_with_a_question_is_not_called_put_back(repo):
    repo.roles(f"{EDITS_A_SPEC}; printf -- '- [!] R1: One\\n  - blocked: Which?\\n' > fix_plan.md")
    repo.run("build", code=4)
    assert_both_say(repo, "Which?", "+SNEAKED")
    assert "put back" not in " ".join(told(repo)).lower()
    assert len(repo.git("for-each-ref", "refs/ralphkit").splitlines()) == 1


def test_an_attempt_that_a_conflict_has_ended(repo):
    repo.commit({"shared.txt": "old\n"})
    repo.roles("""
        echo SESSION-$SESSION; echo by the item > shared.txt
        [ $SESSION != 1 ] || { echo by the user > "$CHECKOUT/shared.txt"; git -C "$CHECKOUT" commit -qam Meanwhile; }
    """)
    repo.run("build")
    assert_both_say(repo, "conflicts with newer commits in shared.txt", "-old", "+by the item")
    assert "SESSION-1" in told(repo)[1]
    assert repo.run("report", "--json").json["attempts_to_green"] == {"1": 1}


@pytest.mark.parametrize("command", [["build"], ["build", "-j", "2"], ["loop", "--task", "Work."]], ids=" ".join)
def test_a_session_that_stop_now_has_ended(repo, command):
    repo.roles(HANGS)
    stop_now(repo, *command)
    item = "loop" if "loop" in command else "R1"
    assert_both_say(repo, "Stopped on request", "+HALF-DONE", "SO-FAR", item=item)
    assert "Stopped on request" in repo.run("log", "--json").json["attempts"][0]["reason"]


def test_a_gate_that_stop_now_has_ended_and_the_landing_of_its_change_later(repo):
    waits = repo.outside / "waits"
    repo.configure(gates=[f"if [ -e R1.txt -a ! -e {waits} ]; then echo FAR-SO | rev; touch {waits}; sleep 600; fi"])
    stop_now(repo, "build")
    assert_both_say(repo, "Stopped on request", "+R1", "OS-RAF")
    assert "cut off after" in told(repo)[1]
    repo.run("build")
    assert_both_say(repo, "landed", "verified again")
    assert [words for words in ("Stopped", "still red") if words in " ".join(told(repo))] == []


@pytest.mark.parametrize(("limit", "code", "words"), [("time", 3, "the limit of 8s"), ("item_time", 4, "item_time")])
def test_an_attempt_that_a_limit_has_ended(repo, limit, code, words):
    repo.configure(limits={limit: "8s"})
    repo.roles(HANGS)
    repo.run("build", code=code)
    if not (repo.outside / "waits").exists():
        pytest.skip("The machine is so slow that the limit came before the session.")
    assert_both_say(repo, words, "+HALF-DONE", "SO-FAR")


def test_an_attempt_of_a_killed_run_says_so_and_shows_the_work_that_is_recovered(repo):
    repo.roles(HANGS)
    with repo.start("build", fresh=True) as run:
        wait_until((repo.outside / "waits").exists)
        assert "killed" not in " ".join(told(repo))
        run.kill()
    assert_both_say(repo, "was killed")
    seconds = repo.run("report", "--json").json["seconds"]
    assert seconds > 0
    repo.roles()
    repo.run("build")
    assert_both_say(repo, "was killed", "+HALF-DONE")
    total = seconds + repo.events("run_finished")[0]["seconds"]
    assert repo.run("report", "--json").json["seconds"] == pytest.approx(total, abs=0.002)


def test_the_attempts_of_a_blocked_item_say_so_and_count_after_its_retry(night):
    pages = pages_of(night)
    assert "R2 was blocked after a later attempt: after 2 attempts" in pages["attempt-3"]
    assert_both_say(
        night, "R2 was then blocked", "Appeal: is the plan at fault", "verdict stands", item="R2", attempt=4
    )
    assert [each["text"] for each in night.events("notice") if each["is_ruling"]] == ["The verdict stands."]
    assert "blocked" not in pages["attempt-1"].partition("The prompt")[0]
    night.run("retry", "R2")
    night.roles()
    night.run("build")
    attempts = night.run("log", "R2", "--json").json["attempts"]
    assert [(each["verdict"], each["state"]) for each in attempts] == [
        ("failed", "failed"),
        ("failed", "blocked"),
        ("landed", "landed"),
    ]
    assert night.run("report", "--json").json["attempts_to_green"] == {"2": 1, "3": 1}


@pytest.mark.parametrize("by", ["ralphkit", "git"])
def test_a_reverted_attempt_reads_reverted_and_the_next_one_landed(repo, by):
    repo.run("build")
    commit = repo.events("item_landed")[0]["commit"]
    repo.run("revert", "R1") if by == "ralphkit" else repo.git("revert", "--no-edit", commit)
    assert_both_say(repo, "reverted", "+R1")
    repo.run("build")
    assert [each["state"] for each in repo.run("log", "--json").json["attempts"]] == ["reverted", "landed"]


def test_an_attempts_diff_leaves_out_what_the_runner_has_written(planned):
    planned.run("spec", "--index")
    planned.roles("mkdir $RALPHKIT_ITEM; touch $RALPHKIT_ITEM/code.txt")
    planned.run("build")
    commit = planned.events("item_landed")[0]["commit"]
    assert "specs/README.md" in planned.git("show", "--stat", commit)
    change = pages_of(planned)["attempt-1"].partition("The change")[2].partition("Build session")[0]
    assert change.split() == [commit[:7], "R1/code.txt"]


def test_a_sections_page_marks_a_reverted_commit(built):
    built.run("revert", "R1")
    built.run("report")
    assert built.read(".ralphkit/report.html").count('One</a> <span class="badge reverted">') == 1


def test_the_run_with_the_old_tests_is_named(repo):
    repo.configure(gates=[{"name": "tests", "run": "sh tests/test_a.sh"}])
    repo.commit({"tests/test_a.sh": "true\n"})
    repo.roles(f"{WRITES_A_FILE}; echo true >> tests/test_a.sh")
    repo.run("build")
    assert_both_say(repo, "gate tests, with the old form of tests/test_a.sh")
    assert [each["old_forms"] for each in repo.events("notice") if each["old_forms"]] == ["tests/test_a.sh"]
    assert "run again" not in told(repo)[1].partition("The change")[0]


APPEALS = {
    "sed -i.old 's/\\[ \\]/[x]/' fix_plan.md; rm fix_plan.md.old": "Ticked on appeal",
    "printf -- '- [!] R1: One\\n  - blocked: Which?\\n' > fix_plan.md": "R1 is blocked: Which?",
    "echo '  - kind: chore' >> fix_plan.md": "On appeal, it is granted `kind: chore`",
}


@pytest.mark.parametrize(("edit", "ruling"), APPEALS.items())
def test_an_appeal_has_its_ruling(repo, edit, ruling):
    repo.roles(":", f"[ $SESSION != 2 ] || {{ {edit}; }}; {COMPLETE}")
    repo.run("build", "-n", "1", code=None)
    assert ruling in repo.run("log").out
    assert ruling.replace("`", "") in pages_of(repo)["attempts"]


def test_audits_re_plans_and_reviews_have_their_names_and_rulings(repo):
    repo.configure(review=True)
    repo.commit({"fix_plan.md": "- [ ] R1: One\n  - spec: specs/app.md#one\n"})
    repo.roles(
        "echo $SESSION > $RALPHKIT_ITEM.txt",
        f"[ $SESSION != 5 ] || add 'Fill the gap' one; ! shown Changed. || add 'Follow the spec' one; {COMPLETE}",
        f"[ $SESSION = 2 ] && echo 'It drops the header.' || {COMPLETE}",
    )
    repo.run("build")
    assert_both_say(repo, "Review of R1", "It did not pass the change. It drops the header.")
    assert_both_say(repo, "It passed the change.", attempt=2)
    repo.edit("specs/app.md", "First.", "Changed.")
    repo.run("plan", "--changed")
    rulings = [
        r"Auditing 1 section in specs/app.md\s*It added R2 \(Fill the gap\)",
        r"Auditing again 1 section in specs/app.md\s*It found nothing missing",
        r"Planning the drift of 1 section in specs/app.md\s*It added R3 \(Follow the spec\)",
    ]
    pages = pages_of(repo)
    for text in (repo.run("log").out, pages["attempts"]):
        assert [each for each in rulings if not re.search(each, text)] == [], text
    assert "It added R2" in pages["session-5"]


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_the_journal_of_a_release_reads_as_well(release, tmp_path):
    restore(release / "projects/half-built", tmp_path / "project")
    pages = pages_of(Checkout(tmp_path / "project"))
    assert "It added R5, R6, R7." in pages["attempts"]
    assert "Asking the oracle about R6It said: Advice of the oracle." in pages["attempts"]
    assert "with the old form of tests/R3.txt" in pages["attempt-3"]
    assert "The run ended before this attempt could land. Stopped on request" in pages["attempt-9"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_browser_shows_what_was_put_back_apart_from_the_change_on_a_phone(repo, dashboard):
    repo.roles(f"{WRITES_A_FILE}; echo '<img src=x>' >> specs/app.md")
    repo.run("build", "-n", "1", code=3)
    repo.run("report")
    with chromium() as browser:
        for url in (dashboard.url, (repo.root / ".ralphkit/report.html").as_uri()):
            page = browser.new_page(viewport=PHONE)
            page.goto(f"{url}#attempt-1")
            page.locator(".put-back .added").wait_for()
            assert page.locator(".put-back .added").all_inner_texts() == ["+<img src=x>"]
            assert page.locator("section:not(.put-back) > .diff .file >> visible=true").all_inner_texts() == ["R1.txt"]
            assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("by_git", [False, True])
def test_a_change_that_is_reverted_after_a_rebase_reads_reverted(repo, by_git):
    repo.run("build")
    repo.git("rebase", "--force-rebase", "--root", "--signoff")
    if by_git:
        repo.git("revert", "--no-edit", repo.git("log", "--format=%H", "--grep=Ralph-Item: R1"))
    else:
        repo.run("revert", "R1")
    assert_both_say(repo, "reverted")


def test_another_plans_run_is_not_taken_for_this_plans(repo):
    repo.run("build")
    assert "That run's plan" not in pages_of(repo)["overview"]
    repo.commit({"other.md": "- [ ] R1: Other\n"})
    repo.roles("touch bug")
    repo.run("build", "--plan", "other.md", "-n", "1", code=3)
    assert "That run's plan is other.md" in pages_of(repo)["overview"]
    assert "in other.md" in pages_of(repo)["attempt-2"]
    with Dashboard(repo) as dashboard:
        own, other = (str(dashboard.ask(f"/pages/attempt-{number}")) for number in (1, 2))
    assert [("Retry" in page, "dot landed" in page) for page in (own, other)] == [(True, True), (False, False)]
