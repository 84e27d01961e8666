"""What goes wrong around a CLI, shown with recorded streams and with scripts in its place."""

import json
import shutil
from pathlib import Path

import pytest

from support.clis import NAMES, WORK, RecordedCli

RESULT = json.dumps({"type": "result", "is_error": False, "result": "Done.", "total_cost_usd": 0.5})
OLD, NEW = (json.dumps({"claudeAiOauth": {"accessToken": f"sk-ant-oat-the-{age}-token"}}) for age in ("old", "new"))


@pytest.fixture
def cli(request, repo, model, monkeypatch):
    return RecordedCli(getattr(request, "param", "claude"), repo, model, monkeypatch)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_missing_cli_is_named_with_its_package(repo, name):
    assert (
        "is not on your PATH. Install it with `npm install -g"
        in repo.run("build", "--agent", name, "--model", "a/b", code=1).err
    )
    assert repo.events() == []


@pytest.mark.slow
@pytest.mark.parametrize("cli", NAMES, indirect=True)
def test_a_cli_that_is_too_old_is_refused_before_the_run(cli, repo):
    cli.has_version("0.9.1")
    assert "0.9.1 is too old" in repo.run("build", code=1).err
    assert repo.events() == []


@pytest.mark.slow
def test_opencode_needs_a_model_with_its_provider(repo):
    assert "PROVIDER/MODEL" in repo.run("build", "--agent", "opencode", code=1).err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cli", "script", "remedy"),
    [
        *(
            (name, """echo '{"type": "result", "usage": 1}'; echo '{"kind": 2}'; echo '[1'""", "shape")
            for name in NAMES
        ),
        ("claude", WORK, "It printed nothing"),
        ("claude", "echo \"error: unknown option '--strict-mcp-config'\" >&2; exit 1", "@latest"),
        ("codex", "echo 'Segmentation fault' >&2; exit 139", "Check that codex works by itself"),
    ],
    indirect=["cli"],
)
def test_a_cli_that_cannot_be_understood_ends_the_run_and_blocks_nothing(cli, repo, script, remedy):
    cli.runs(script)
    assert remedy in repo.run("build", code=1).err
    assert repo.events("attempt_failed", "item_blocked", "item_landed") == []


@pytest.mark.slow
def test_a_refused_key_is_a_fault_also_with_exit_0(cli, repo):
    cli.will("have_no_login", edit=lambda text: text.replace("exit_code 1", "exit_code 0"))
    assert "claude auth login" in repo.run("build", code=1).err


@pytest.mark.slow  # It waits for the limit to be reset.
def test_after_a_limit_a_fresh_session_takes_over_the_work_within_the_attempt(cli, repo):
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": "NOW"}}
    failure = json.dumps({"type": "result", "is_error": True, "total_cost_usd": 0.25})
    cli.runs(f"touch half; echo '{json.dumps(limit)}' | sed s/'\"NOW\"'/$(( $(date +%s) + 1 ))/; echo '{failure}'")
    cli.runs(f"{WORK}; echo '{RESULT}'")
    repo.run("build")
    assert "Take over from an earlier session" in repo.prompts[1]
    assert (repo.has("half"), len(repo.events("attempt_started")), len(repo.events("waiting"))) == (True, 1, 1)
    assert repo.events("run_finished")[0]["cost_usd"] == 0.75


@pytest.mark.slow
def test_the_work_of_one_that_hangs_after_its_result_is_verified(cli, repo):
    cli.configure(limits={"idle": "1s"})
    cli.runs(f"{WORK}; echo '{RESULT}'; sleep 600")
    assert "did not exit after its result" in repo.run("build").out


@pytest.mark.slow
@pytest.mark.parametrize("cli", ["codex"], indirect=True)
@pytest.mark.parametrize("ending", ["sleep 600", "exit 1"])
def test_one_that_stops_before_its_result_lands_nothing_and_its_cost_is_unknown(cli, repo, ending):
    cli.configure(limits={"idle": "1s"})
    said = json.dumps({"type": "item.completed", "item": {"type": "agent_message", "text": "Half."}})
    cli.runs(f"{WORK}; echo '{said}'; {ending}")
    repo.run("build", "-n", "1", code=3)
    assert (repo.events("attempt_failed")[0]["stage"], repo.events("run_finished")[0]["cost_usd"]) == ("session", None)


@pytest.mark.slow
def test_a_flood_a_huge_line_and_escapes_stay_off_the_screen_and_the_disk(cli, repo):
    said = json.dumps({"type": "assistant", "message": {"content": [{"type": "text", "text": "\x1b[2JHello"}]}})
    flood = "head -c 50000000 /dev/zero | tr '\\0' x; echo"
    cli.runs(f"{WORK}; printf '%s\\n\\377\\n' '{said}' '{said}'; {flood}; echo '{RESULT}'")
    out = repo.run("build").out
    assert ("Hello" in out, "\x1b" in out) == (True, False)
    assert len(repo.read(repo.events("session_started")[0]["transcript"])) < 100_000


@pytest.mark.slow
def test_the_first_lines_say_when_a_key_pays_in_place_of_a_subscription(cli, repo):
    cli.will("build")
    assert (
        "paid for by ANTHROPIC_API_KEY, and not by a subscription"
        in repo.run("build", env={"ANTHROPIC_API_KEY": "k"}).out
    )


def in_its_place(repo, script):
    (repo.outside / "bin/claude").write_text(f"#!/bin/sh\n[ $1 = -p ] || exec echo 9.0.0\n{script}\necho '{RESULT}'")


@pytest.mark.slow
def test_of_its_login_folder_only_a_renewed_token_comes_back_and_no_token_is_recorded(cli, repo, sandbox):
    cli.configure(sandbox=sandbox)
    folder = Path.home() / ".claude"
    (folder / "projects").mkdir(parents=True)
    for name, text in {".credentials.json": OLD, "settings.json": "{}", "history.jsonl": "private"}.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o600)
    changes = f"echo '{NEW}' > .credentials.json; echo hook > settings.json"
    in_its_place(repo, f"ls -A ~/.claude > seen; cd ~/.claude; cat .credentials.json >&2; {changes}")
    repo.configure(agent="claude", sandbox=sandbox, gates=["[ ! -e ~/.claude/.credentials.json ]"])
    assert "The image has no" not in repo.run("build").out
    assert repo.read("seen").split() == [".credentials.json", "settings.json"]
    assert [(folder / name).read_text().strip() for name in (".credentials.json", "settings.json")] == [NEW, "{}"]
    assert (folder / ".credentials.json").stat().st_mode & 0o077 == 0
    assert "-token" not in repo.read(repo.events("session_started")[0]["transcript"])


@pytest.mark.slow
@pytest.mark.parametrize("step", ["ln -sf '{other}'", """echo '{{"claudeAiOauth": null, "more": "x"}}' >"""])
def test_a_link_or_another_shape_in_place_of_its_tokens_brings_nothing_back(cli, repo, sandbox, step):
    cli.configure(sandbox=sandbox)
    file, other = Path.home() / ".claude/.credentials.json", repo.outside / "other.json"
    file.parent.mkdir()
    file.write_text(OLD)
    other.write_text(NEW)
    in_its_place(repo, f"{WORK}; {step.format(other=other)} ~/.claude/.credentials.json")
    repo.run("build")
    assert file.read_text() == OLD


@pytest.mark.slow
def test_a_cli_that_does_not_start_in_the_image_runs_beside_it_and_the_run_says_so(cli, repo, image):
    cli.configure(sandbox={"image": image})
    in_its_place(repo, WORK)
    program = repo.outside / "bin/claude"
    program.write_text(program.read_text().replace("/bin/sh", f"{shutil.which('env')} sh"))
    assert "The image has no claude that starts, so it runs on this machine, in bubblewrap" in repo.run("build").out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cli", "script"),
    [
        (
            "opencode",
            """echo 'message="stream error" small=false error.error="E: Insufficient quota"' >&2; sleep 600""",
        ),
        ("gemini", """echo '{"type": "result", "status": "error", "error": {"message": "limit: 0"}}'; exit 173"""),
    ],
    indirect=["cli"],
)
def test_no_credit_is_no_wait_though_it_comes_as_a_limit(cli, repo, script):
    cli.runs(script)
    assert "credit" in repo.run("build", code=1).err


@pytest.mark.slow  # It waits two seconds for the reply.
@pytest.mark.parametrize("cli", ["codex"], indirect=True)
def test_a_slow_reply_after_one_retry_is_waited_for(cli, repo):
    cli.configure(limits={"idle": "3s"})
    cli.will("build", edit=lambda text: text.replace("exit_code 0", "").strip())
    script = repo.outside / "bin/1.sh"
    script.write_text(
        f"""echo '{{"type": "error", "message": "Reconnecting... 1/5"}}'; sleep 2\n{script.read_text()}"""
    )
    repo.run("build")
    assert len(repo.prompts) == 1
