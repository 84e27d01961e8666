"""A change that conflicts with newer commits is not thrown away: a session goes on from it."""

import pytest

from ralphkit.run.replay import replay_in_part
from ralphkit.system.git.repository import Change, Repository
from support.checkout import finish, wait_until

# The first session's work meets a commit that the user makes meanwhile.
FIRST = """
    if [ $SESSION = 1 ]; then
        echo costly > own.txt; echo by the item > shared.txt
        echo by the user > "$CHECKOUT/shared.txt"; git -C "$CHECKOUT" commit -qam Meanwhile
        exit
    fi
"""
RESOLVES = "echo by the item >> shared.txt"
LEAVES_MARKERS = r"printf '<<<<<<< ours\nby the user\n=======\nby the item\n>>>>>>> theirs\n' > shared.txt"


@pytest.fixture
def shared(repo):
    repo.commit({"shared.txt": "old\n"})
    return repo


@pytest.mark.slow
def test_a_session_goes_on_from_the_kept_change_and_is_shown_the_hunks_that_did_not_apply(shared):
    shared.configure(limits={"attempts": 1})
    shared.roles(f'{FIRST}\n    cat own.txt shared.txt > "$OUTSIDE/found"; {RESOLVES}')
    shared.run("build")
    assert (shared.outside / "found").read_text() == "costly\nby the user\n"
    assert (shared.read("own.txt"), shared.read("shared.txt")) == ("costly\n", "by the user\nby the item\n")
    assert "-old\n+by the item\n" in shared.prompts[1]
    assert "+costly" not in shared.prompts[1]
    assert "failed" not in shared.prompts[1]


def test_conflict_markers_never_land(shared):
    cleans_up = "grep '^by' shared.txt > clean; mv clean shared.txt"
    shared.roles(f"{FIRST}\n    if [ $SESSION = 2 ]; then {LEAVES_MARKERS}; else {cleans_up}; fi")
    shared.run("build")
    assert [event["stage"] for event in shared.events("attempt_failed")] == ["conflict_markers"]
    assert shared.read("shared.txt") == "by the user\nby the item\n"
    assert "did not apply" not in shared.prompts[2]


@pytest.mark.slow
def test_markers_do_not_land_through_a_change_that_is_only_verified_again(shared):
    grants = "echo '  - kind: chore' >> fix_plan.md"
    shared.configure(limits={"attempts": 1})
    shared.roles(f"{FIRST}\n    {LEAVES_MARKERS}", plan=grants)
    shared.run("build", code=4)
    assert shared.events("verifying")
    assert (shared.landed(), shared.read("shared.txt")) == ([], "by the user\n")


@pytest.mark.slow
def test_an_item_may_write_markers_on_purpose_where_there_was_no_conflict(shared):
    shared.roles(LEAVES_MARKERS)
    shared.run("build")
    assert shared.landed() == ["R1"]


@pytest.mark.slow
@pytest.mark.parametrize("first", [FIRST, FIRST.replace("echo costly > own.txt;", "")])
def test_the_hunks_outlive_a_session_that_is_stopped_before_it_has_used_them(shared, first):
    stopped = 'touch "$OUTSIDE/waiting"; sleep 60'
    shared.roles(f"{first}\n    if [ $SESSION = 2 ]; then {stopped}; else {RESOLVES}; fi")
    run = shared.start("build", fresh=True)
    wait_until((shared.outside / "waiting").exists)
    run.terminate()
    finish(run, 130)
    assert "+by the item" in shared.run("prompt").out
    shared.run("build")
    assert "+by the item" in shared.prompts[2]
    assert shared.has("own.txt") == (first == FIRST)


@pytest.mark.parametrize(
    ("ours", "theirs", "conflicts"),
    [
        ({"a": "1\n2\n3\nours\n"}, {"a": "theirs\n2\n3\n4\n"}, []),
        ({"a": "ours\n"}, {"a": None}, ["a"]),
        ({"a": None}, {"a": "theirs\n"}, ["a"]),
        ({"b c": "ours\n"}, {"b c": "theirs\n"}, ["b c"]),
        ({"b": b"\0ours"}, {"b": b"\0theirs"}, ["b"]),
        ({"b": "ours\n"}, {"b/c": "theirs\n"}, ["b"]),
        ({"b/c": "ours\n"}, {"b": "theirs\n"}, ["b/c"]),
    ],
)
def test_only_the_files_in_conflict_are_left_out_of_a_change(repo, ours, theirs, conflicts):
    def commit(files):
        for name in (name for name in files if files[name] is None):
            repo.git("rm", "-q", name)
        repo.commit({name: text for name, text in files.items() if text is not None})
        return repo.git("rev-parse", "HEAD")

    base = commit({"a": "1\n2\n3\n4\n"})
    change = Change(base, commit({**ours, "own": "costly\n"}))
    repo.git("reset", "-q", "--hard", base)
    repository, head = Repository(repo.root), commit(theirs)
    start, paths = replay_in_part(repository, change, head)
    assert paths == conflicts
    assert set(repository.changed_files(head, start.tree)) == {*ours, "own"} - {*conflicts}


@pytest.mark.slow
def test_markers_land_neither_after_a_fresh_start_nor_after_a_block(shared):
    shared.roles(f"{FIRST}\n    if [ $SESSION -lt 5 ]; then {LEAVES_MARKERS}; else touch other.txt; fi")
    shared.run("build", code=4)
    shared.run("retry", "R1", "--resume")
    shared.run("build", "-n", "1", code=3)
    assert [event["stage"] for event in shared.events("attempt_failed")] == ["conflict_markers"] * 4


@pytest.mark.slow
@pytest.mark.parametrize("first", [FIRST, FIRST.replace("echo costly > own.txt;", "")])
def test_the_hunks_outlive_a_question(shared, first):
    asks = "echo '  - blocked: Which side wins?' >> fix_plan.md"
    shared.roles(f"{first}\n    if [ $SESSION = 2 ]; then {asks}; else {RESOLVES}; fi")
    shared.run("build", code=4)
    shared.run("retry", "R1", "--resume", "Both")
    shared.run("build")
    assert shared.prompts[2].count("+by the item") == 1


@pytest.mark.slow
def test_the_hunks_go_with_the_items_of_a_group_that_are_not_blocked(shared):
    shared.items(2)
    asks = "echo '  - blocked: Which?' >> fix_plan.md"
    shared.roles(f"{FIRST}\n    if [ $SESSION = 2 ]; then {asks}; else {RESOLVES}; fi")
    shared.run("build", "--group", "2", code=4)
    assert ("+by the item" in shared.prompts[2], shared.landed()) == (True, ["R1"])
