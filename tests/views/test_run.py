import os
import pty
import re
import signal
import subprocess
from contextlib import suppress

import pytest

from support.checkout import RALPHKIT, WRITES_A_FILE, wait_until

HOSTILE = "[red]x[/nope] \x1b]0;title\x07"


def on_a_terminal(repo, *args):
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "80"}
    with subprocess.Popen([*RALPHKIT, *args], cwd=repo.root, env=env, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        screen = b""
        with suppress(OSError):  # Linux ends a terminal with an error, and macOS with an empty read.
            while chunk := os.read(ours, 65536):
                screen += chunk
    os.close(ours)
    assert process.returncode == 0, screen
    return screen.decode()


@pytest.mark.slow
def test_a_terminal_gets_a_live_panel_in_which_text_stays_text(repo):
    repo.write({"fix_plan.md": f"- [ ] R1: {HOSTILE}\n"})
    repo.agent(f"{WRITES_A_FILE}; printf '%s' '{HOSTILE}'; sleep 1")
    screen = on_a_terminal(repo, "build")
    assert all(text in screen for text in ("0/1 done · cost unknown", "build session", "[red]x[/nope]", "Landed R1"))
    assert "\x1b]0;" not in screen


@pytest.mark.slow
def test_the_panel_has_a_row_for_each_job_and_tells_what_remains(repo):
    repo.items(3)
    waits = "await 'seen item_landed'; await 'seen session_started 3'; sleep 1"
    repo.roles(f"[ $RALPHKIT_ITEM = R1 ] || {{ {waits}; }}; {WRITES_A_FILE}")
    screen = re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", on_a_terminal(repo, "build", "-j", "2"))
    rows = (r"\[1\] R3 Item R3  build session", r"\[2\] R2 Item R2  build session", "1/3 done", r"about [\w.]+ to go")
    assert re.search(r".*\n.*".join(rows), screen), screen


@pytest.mark.slow
def test_a_closed_terminal_loses_nothing(repo):
    repo.agent('touch half "$OUTSIDE/started"; sleep 600')
    ours, theirs = pty.openpty()
    running = subprocess.Popen([*RALPHKIT, "build"], cwd=repo.root, stdout=theirs, stderr=theirs)
    os.close(theirs)
    wait_until((repo.outside / "started").exists)
    os.close(ours)
    running.send_signal(signal.SIGHUP)
    assert (running.wait(60), repo.events()[-1]["exit_code"]) == (130, 130)
    repo.roles()
    repo.run("build")
    assert repo.has("half")


@pytest.mark.slow
def test_a_pipe_gets_plain_lines(repo):
    out = repo.run("build").out
    assert "\x1b" not in out
    assert all(text in out for text in ("$25.00, 12h, 100 iterations", "✓ gate", "Landed R1", "1 done, 0 open"))


@pytest.mark.slow
def test_the_run_outlives_its_reader(repo):
    with repo.start("build", fresh=True) as running:
        running.stdout.close()
        assert running.wait() == 0
    assert repo.landed() == ["R1"]


@pytest.mark.slow
def test_a_terminal_that_lacks_a_character_is_no_crash(repo):
    assert "Landed R1" in repo.run("build", env={"PYTHONIOENCODING": "ascii"}).out
