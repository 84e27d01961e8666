import os
import pty
import subprocess

import pytest

from support.api_rules import KEY
from support.checkout import RALPHKIT
from support.model_server import Reply, call

MENDS = "sed -i s/test_ap.sh/test_app.sh/ ralphkit.yaml; echo A letter was missing."


@pytest.fixture
def app(repo):
    repo.commit({"app.sh": "OK=1", "test_app.sh": '. ./app.sh; [ "$OK" ]'})
    repo.configure(gates=["sh test_ap.sh"])
    return repo


def at_a_terminal(repo, *answers, before_answering=lambda: None):
    """Runs `doctor --fix`, types an answer at each question, and returns the exit code and the screen."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [*RALPHKIT, "doctor", "--fix"], cwd=repo.root, stdin=theirs, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    screen, answered = b"", 0
    with os.fdopen(ours, "r+b", buffering=0) as terminal, process:
        while chunk := _read(terminal):
            if (screen := screen + chunk).count(b"[y/N]") > answered:
                before_answering()
                terminal.write(f"{[*answers, 'no'][answered]}\n".encode())
                answered += 1
    return process.returncode, screen.decode()


def _read(terminal):
    try:
        return terminal.read(4096)
    except OSError:  # Linux says so when the other end has closed.
        return b""


@pytest.mark.slow
def test_an_accepted_edit_is_made_and_tried_and_nothing_else_changes(app):
    app.agent(f"{MENDS}; echo OK= > app.sh; touch new")
    head = app.git("rev-parse", "HEAD")
    code, screen = at_a_terminal(app, "y")
    assert (code, "Ready." in screen, "A letter was missing." in screen) == (0, True, True)
    assert "sh test_app.sh" in app.read("ralphkit.yaml")
    assert (app.git("status", "--porcelain"), app.git("rev-parse", "HEAD")) == ("M ralphkit.yaml", head)


@pytest.mark.slow
def test_with_no_terminal_the_diff_is_shown_and_nothing_of_it_runs(app):
    app.agent(
        f"""{MENDS}; printf 'setup: touch %s\\nhooks: {{run_finished: touch ran}}\\n' "$OUTSIDE/ran" >> ralphkit.yaml"""
    )
    before, ran = app.read("ralphkit.yaml"), app.run("doctor", "--fix", "--json", stdin="yes\n", code=1)
    assert ("+- sh test_app.sh" in ran.err, "It changes `hooks`" in ran.err, ran.json["ok"]) == (True, True, False)
    assert (app.read("ralphkit.yaml"), (app.outside / "ran").exists(), app.has("ran")) == (before, False, False)
    [prompt] = app.prompts
    assert all(text in prompt for text in ("cannot open test_ap.sh", "`gates.junit`", "Do not weaken", before.strip()))


@pytest.mark.slow
@pytest.mark.parametrize("answer", ["", "no"])
def test_only_a_yes_accepts(app, answer):
    app.agent(MENDS)
    assert at_a_terminal(app, answer)[0] == 1
    assert ("test_ap.sh" in app.read("ralphkit.yaml"), len(app.prompts)) == (True, 1)


@pytest.mark.slow
def test_the_users_own_edit_in_the_meantime_is_not_overwritten(app):
    app.agent(MENDS)
    code, screen = at_a_terminal(app, "y", before_answering=lambda: app.configure(gates=["mine"]))
    assert (code, "edited meanwhile" in screen, "mine" in app.read("ralphkit.yaml")) == (1, True, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "refusal"),
    [
        ("echo 'gats: []' >> ralphkit.yaml", "unknown key `gats`"),
        ("echo '[' >> ralphkit.yaml", "not valid YAML"),
        ("mv ralphkit.yaml other; ln -s other ralphkit.yaml", "gone, empty or a link"),
    ],
)
def test_an_unusable_edit_is_refused_and_sessions_are_limited(app, edit, refusal):
    app.agent(edit)
    before, ran = app.read("ralphkit.yaml"), app.run("doctor", "--fix", code=1)
    assert ["was refused" in each and refusal in each for each in app.prompts] == [False, True, True]
    assert ("after 3 sessions" in ran.err, app.read("ralphkit.yaml")) == (True, before)


@pytest.mark.slow
def test_the_sessions_share_one_limit_on_cost(app, model):
    breaks_the_file = call("write", path="ralphkit.yaml", content="[")
    model.replies += [breaks_the_file, Reply("Done.", usage={"input_tokens": 0, "output_tokens": 60_000})] * 3
    app.configure(agent="anthropic", gates=["false"])
    ran = app.run("doctor", "--fix", "--max-cost", "1", env={"ANTHROPIC_API_KEY": KEY}, code=3)
    assert ("limit of $1.00" in ran.err, ran.out.count("not valid YAML"), len(model.requests)) == (True, 2, 4)


def test_no_session_starts_if_none_is_needed_or_none_can_run(app):
    app.configure(gate="x")
    assert "No session can run while `settings` fails" in app.run("doctor", "--fix", code=1).err
    app.configure(gates=["sh test_app.sh"])
    app.run("doctor", "--fix")
    assert app.prompts == []
