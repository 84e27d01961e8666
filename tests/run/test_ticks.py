"""A tick and its code travel together, whatever the user does with git during a run or after it."""

import shutil
import subprocess

import pytest

from support.checkout import Checkout

slow = pytest.mark.slow
# Each item adds a line to a file that they share, and a file of its own.
BUILDS = 'echo "print($RALPHKIT_ITEM, runs)" >> shared.py; echo "$RALPHKIT_ITEM = True" >> "$RALPHKIT_ITEM.py"'
ITEMS = "".join(f"- [ ] R{n}: Item {n}\n  - spec: specs/app.md#{slug}\n" for n, slug in ((1, "one"), (2, "two")))
KEEP_THE_PLAN = "git checkout -q HEAD -- fix_plan.md ralphkit.lock"
TICK_BY_HAND = r"sed 's/\[ \] R2/[x] R2/' fix_plan.md > new; mv new fix_plan.md"


def do(repo, script):
    subprocess.run(["bash", "-ec", script], cwd=repo.root, check=True, capture_output=True)


def start(repo, plan=ITEMS):
    repo.configure(drift={"audit": "never"})
    repo.commit({"fix_plan.md": plan, "shared.py": "runs = 0\n"})
    repo.roles(BUILDS)


@pytest.fixture
def done(repo, tmp_path_factory):
    """R1 and R2 are the last two commits. They are built once, and copied with their reflog."""
    original = tmp_path_factory.getbasetemp() / "two-landings"
    if not original.exists():
        start(repo)
        repo.configure(drift={"audit": "never"}, command='bash "$AGENT"')
        repo.run("build", env={"AGENT": str(repo.outside / "agent.sh")})
        shutil.copytree(repo.root, original)
    shutil.rmtree(repo.root.parent)
    shutil.copytree(original, repo.root)
    copy = Checkout(repo.root)
    copy.roles(BUILDS)
    return copy


def build(repo, code=0):
    """Return the run's output, and the items that it has started sessions on."""
    before = len(repo.events("attempt_started"))
    ran = repo.run("build", code=code, env={"AGENT": str(repo.outside / "agent.sh")})
    return ran, [event["item"] for event in repo.events("attempt_started")[before:]]


def case(name, script, *rest, marks=()):
    return pytest.param(script, *rest, id=name, marks=marks)


TAKE_R1_OUT = "git rm -q R1.py; grep -v R1 shared.py > new; mv new shared.py"
SQUASH = "git branch side; git reset -q --hard HEAD~2; git merge -q --squash side"
GONE = [
    case(
        "reverted but for a line",
        f"git revert -n HEAD; {KEEP_THE_PLAN} shared.py; git commit -q --no-edit",
        ["R2"],
        marks=slow,
    ),
    case("revert, keeping the plan", f"git revert -n HEAD; {KEEP_THE_PLAN}; git commit -qm Out", ["R2"]),
    case("by hand, under a later line", f"{TAKE_R1_OUT}; git commit -qam Out", ["R1"]),
    case("amended away", "git checkout -q HEAD~ -- shared.py; git rm -q R2.py; git commit -q --amend -C HEAD", ["R2"]),
    case(
        "amended with a file of the user's, which stays",
        "echo mine > notes.py; git add notes.py; git commit -q --amend -C HEAD; "
        "git checkout -q HEAD~ -- shared.py; git rm -q R2.py; git commit -qm Out",
        ["R2"],
        marks=slow,
    ),
    case("amended into a later item", f"{TAKE_R1_OUT}; git commit -qa --amend -C HEAD", ["R1"], marks=slow),
    case(
        "reset, with only the tick committed",
        "git reset -q HEAD~; git commit -qm Plan fix_plan.md ralphkit.lock; git stash -qu",
        ["R2"],
        marks=slow,
    ),
    case(
        "a squash merge reverted",
        f"{SQUASH}; git commit -qm All; git branch -qD side; git revert -n HEAD; {KEEP_THE_PLAN}; git commit -qm Out",
        ["R1", "R2"],
        marks=slow,
    ),
    case(
        "the revert's tick undone, but not its code",
        "git revert --no-edit HEAD; git checkout -q HEAD~ -- fix_plan.md ralphkit.lock; git commit -qm Back",
        ["R2"],
        marks=slow,
    ),
]


@slow
@pytest.mark.parametrize(("script", "reopened"), GONE)
def test_an_item_whose_code_is_gone_is_built_again(done, script, reopened):
    do(done, script)
    ran, built = build(done)
    assert built == reopened
    assert f"{reopened[0]}: Its code was reverted or reset away" in ran.out
    assert {"print(R1, runs)", "print(R2, runs)"} <= set(done.git("show", "HEAD:shared.py").splitlines())


@pytest.mark.parametrize(
    "script",
    [
        case("rewritten", "echo other > R2.py; echo 'print(runs)' > shared.py; git commit -qam Mine"),
        case("one file deleted", "git rm -q R2.py; git commit -qm Mine", marks=slow),
        case("moved", "mkdir src; git mv R1.py R2.py shared.py src; git commit -qm Mine"),
        case("rebased", "git rebase -q --onto $(git commit-tree -p HEAD~2 -m Up HEAD~2^{tree}) HEAD~2", marks=slow),
        case(
            "made part of other code",
            "git checkout HEAD~ shared.py; rm R2.py; echo 'class A: R2 = 1' > a.py; git add .; git commit -qm A",
            marks=slow,
        ),
        case("squashed", f"{SQUASH}; git commit -qm All; git branch -qD side"),
        case(
            "rewritten, then squashed",
            f"echo a | tee R1.py shared.py; git commit -qam A; {SQUASH.replace('~2', '~3')}; git commit -qm All",
            marks=slow,
        ),
        case(
            "reworked after a reset",
            "git reset -q HEAD~; echo a | tee R2.py shared.py; git add .; git commit -qm A",
            marks=slow,
        ),
        case("ticked by hand after a revert", f"git revert --no-edit HEAD; {TICK_BY_HAND}"),
        case("ticked by hand after a reset", f"git reset -q --hard HEAD~; {TICK_BY_HAND}", marks=slow),
    ],
)
def test_later_edits_rebases_squash_merges_and_a_persons_own_tick_hold(done, script):
    do(done, script)
    assert build(done)[1] == []
    assert done.states() == {"R1": "done", "R2": "done"}


@slow
def test_a_later_item_may_take_an_earlier_ones_code_out(done):
    done.write({"fix_plan.md": done.read("fix_plan.md") + "- [ ] R3: Take the first out\n"})
    done.roles("rm R1.py; grep -v R1 shared.py > new; mv new shared.py")
    assert build(done)[1] == ["R3"]
    do(done, f"{SQUASH.replace('~2', '~4')}; git commit -qm All")
    assert build(done)[1] == []


@slow
def test_a_reworded_title_does_not_hide_a_revert(done):
    do(done, f"git revert -n HEAD; {KEEP_THE_PLAN}; git commit -qm Out")
    done.edit("fix_plan.md", "Item 2", "Item two")
    assert build(done)[1] == ["R2"]


@slow
def test_lines_that_another_item_has_too_or_a_changelog_keeps_are_no_trace(repo):
    start(repo)
    repo.roles('printf "validate_the_input()\\n$RALPHKIT_ITEM()\\n" >> shared.py; echo $RALPHKIT_ITEM >> CHANGELOG')
    build(repo)
    repo.commit({"shared.py": "runs = 0\nvalidate_the_input()\nR2()\n"})
    assert build(repo)[1] == ["R1"]


@slow
def test_a_rename_that_is_taken_back_is_no_later_edit(repo):
    start(repo, "- [ ] R1: Rename it\n")
    repo.roles("mv shared.py common.py")
    build(repo)
    do(repo, "git mv common.py shared.py; git commit -qm Back")
    assert build(repo)[1] == ["R1"]


@slow
def test_an_item_that_replaced_an_earlier_ones_line_can_be_reverted(repo):
    start(repo)
    repo.roles('echo "by = $RALPHKIT_ITEM" > code.py')
    build(repo)
    repo.commit({"code.py": "by = R1\n"})
    assert build(repo)[1] == ["R2"]


@pytest.fixture
def tried_twice(done):
    """R2 has landed again, on top of the commit `leftover`, which has a file of its first try."""
    do(done, "git reset -q HEAD~; git checkout -q .; git add .; git commit -qm Leftover; git tag leftover")
    done.roles("echo 'again = 1' >> shared.py")
    build(done)
    return done


@slow
def test_a_file_that_is_left_of_an_earlier_try_does_not_hide_a_revert(tried_twice):
    do(tried_twice, "git checkout -q HEAD~ -- shared.py; git commit -qm Out")
    assert build(tried_twice)[1] == ["R2"]


@slow
def test_what_a_second_try_found_in_place_is_its_code_too(tried_twice):
    do(tried_twice, "git rebase -q --onto leftover~ leftover")
    assert build(tried_twice)[1] == ["R2"]
    assert build(tried_twice)[1] == []


@slow
def test_a_reopened_item_can_be_ticked_by_hand(done):
    do(done, f"git revert -n HEAD; {KEEP_THE_PLAN}; git commit -qm Out")
    done.run("build", "--item", "R1", env={"AGENT": "unused"})
    assert done.states()["R2"] == "open"
    do(done, TICK_BY_HAND)
    assert build(done)[1] == []


@slow
@pytest.mark.parametrize(
    ("script", "says"),
    [
        case("reset", "git reset -q HEAD~", "tick for R2, but its code is not committed: R2.py, shared.py"),
        case("squash merge", SQUASH, "tick for R1, R2, but its code is not committed"),
        case("soft reset", "git reset -q --soft HEAD~", "not committed", marks=slow),
        case(
            "code thrown away", "git reset -q HEAD~; git checkout shared.py; rm R2.py", "not on the branch", marks=slow
        ),
        case(
            "git has forgotten the commit",
            "git reset -q HEAD~; rm -r .ralphkit; git reflog expire --expire=now --all; git gc -q --prune=now",
            "tells of new work, but its code is not committed: R2.py",
            marks=slow,
        ),
    ],
)
def test_a_tick_is_never_committed_apart_from_its_code_and_the_remedy_works(done, script, says):
    do(done, script)
    before = done.git("status", "--porcelain=v2", "--branch")
    assert says in build(done, code=4)[0].err
    assert done.git("status", "--porcelain=v2", "--branch") == before
    done.git("stash", "-u")
    assert build(done)[1][-1] == "R2"


@slow
def test_a_commit_that_misses_the_new_file_is_refused(done):
    do(done, "git reset -q HEAD~; git commit -qam Mine")
    assert "not committed: R2.py" in build(done, code=4)[0].err
    done.commit()
    assert build(done)[1] == []


@slow
@pytest.mark.parametrize("how", ["reset -q --hard HEAD~1", pytest.param("revert --no-edit HEAD", marks=slow)])
def test_an_item_that_the_user_takes_out_in_mid_run_is_open_again(repo, how):
    start(repo)
    repo.roles(f'touch $RALPHKIT_ITEM.txt; [ $SESSION != 2 ] || git -C "$CHECKOUT" {how}')
    assert build(repo)[1] == ["R1", "R2", "R1"]
    assert repo.has("R1.txt")


@slow
def test_without_specs_a_left_over_tick_is_told_from_one_by_hand(repo):
    start(repo, "- [ ] R1: Item 1\n- [ ] R2: Item 2\n")
    build(repo)
    do(repo, "git reset -q HEAD~; git checkout shared.py; rm R2.py")
    assert "not on the branch" in build(repo, code=4)[0].err
    do(repo, f"git checkout .; {TICK_BY_HAND}")
    assert build(repo)[1] == []


@slow
def test_a_rebase_that_drops_an_item_and_keeps_its_tick_opens_it(repo):
    start(repo, "- [ ] R1: Item 1\n- [ ] R2: Item 2\n")
    repo.roles("touch $RALPHKIT_ITEM.txt")
    build(repo)
    repo.git("rebase", "-Xtheirs", "--onto", "HEAD~2", "HEAD~")
    assert (repo.states()["R1"], build(repo)[1]) == ("done", ["R1"])


@slow
def test_a_plan_that_git_ignores_loses_its_tick_with_the_code(repo):
    repo.git("rm", "-q", "--cached", "fix_plan.md")
    repo.write({".gitignore": "fix_plan.md\n"})
    start(repo)
    build(repo)
    repo.git("reset", "--hard", "HEAD~")
    assert build(repo)[1] == ["R2"]
