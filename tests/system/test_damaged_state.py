"""State that can be rebuilt never stops a command."""

import random
import shutil
from pathlib import Path

import pytest

from support.checkout import WRITES_A_FILE

slow = pytest.mark.slow
# The second item fails once, and leaves progress and a kept change.
FAILS_ONCE = f"{WRITES_A_FILE}; rm -f bug; [ $SESSION != 2 ] || touch bug"
COMMANDS = (["status"], ["log"], ["log", "R2", "--diff"], ["report"], ["prompt"], ["build"], ["clean"])


@pytest.fixture
def midway(planned):
    planned.roles(FAILS_ONCE)
    planned.run("build", "-n", "2", code=3)
    return planned


def workspace_home():
    [index] = Path.home().glob("**/ralphkit/*/index")
    return index.parent


@slow
def test_the_run_goes_on_after_git_clean_and_keeps_its_lock_and_journal(planned):
    second = 'await \'[ -e "$CHECKOUT/.ralphkit/run.pid" ]\'; ls -A "$CHECKOUT/.ralphkit" > listing'
    planned.roles(f'{WRITES_A_FILE}; [ $SESSION != 2 ] || {{ git -C "$CHECKOUT" clean -xfdq; {second}; }}')
    planned.run("build")
    assert {".gitignore", "run.lock"} <= set(planned.read("listing").split())
    assert [event["item"] for event in planned.events("item_landed")] == ["R1", "R2"]


@slow
def test_bad_lines_of_the_journal_get_one_warning_and_a_broken_index_is_made_again(midway):
    midway.edit(".ralphkit/events.jsonl", '"transcript"', '"transcripu"')
    (workspace_home() / "index").write_bytes(b"")
    assert midway.run("build").err.count("damaged line") == 1
    assert midway.landed() == ["R1", "R2"]


@slow
def test_a_damaged_dependency_is_installed_again(planned):
    planned.configure(setup="echo whole > .dependency", gates=["grep whole .dependency"])
    planned.run("build", "-n", "1", code=3)
    next(workspace_home().glob("job/*/.dependency")).write_text("broken")
    planned.run("build")
    assert planned.landed() == ["R1", "R2"]


@slow
def test_a_session_that_breaks_the_runners_index_keeps_its_work(repo):
    repo.agent(f"{WRITES_A_FILE}; echo nonsense > ../../index")
    repo.run("build")
    assert repo.events("item_landed")[0]["files"] == ["R1.txt"]


def with_wrong_bytes(file, chance):
    data = bytearray(file.read_bytes())
    for _ in range(1 + len(data) // 150 if data else 0):
        data[chance.randrange(len(data))] = chance.choice(b'\0\xff"a9-{,')
    file.write_bytes(data)


def cut_short(file, chance):
    file.write_bytes(file.read_bytes()[: chance.randrange(file.stat().st_size + 1)])


def of_the_wrong_kind(path, chance):
    if path.is_dir() and chance.random() < 0.3:
        shutil.rmtree(path)
        path.write_text("a file")
    elif path.is_file() and chance.random() < 0.5:
        path.unlink()
        path.mkdir()


@slow
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("damage", [with_wrong_bytes, cut_short, of_the_wrong_kind])
def test_no_damage_stops_any_command(midway, damage, seed):
    midway.run("hint", "A hint.")
    midway.write({".ralphkit/run.pid": "1"} if seed % 2 else {})  # The last run seems to have been killed.
    chance = random.Random(seed)
    for path in sorted(path for top in (midway.root / ".ralphkit", workspace_home()) for path in top.rglob("*")):
        if path.is_file() or damage is of_the_wrong_kind:
            damage(path, chance)
    for command in COMMANDS:
        midway.run(*command)
    assert (midway.landed(), midway.git("status", "--porcelain")) == (["R1", "R2"], "")
    assert midway.git("ls-files", "*.txt", "bug").split() == ["R1.txt", "R2.txt"]
