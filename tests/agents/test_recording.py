import pytest

from support.api_rules import KEY
from support.model_server import Reply, call


def record_and_replay(repo, **env):
    """Returns the recording, once its replay has given the same files."""
    repo.commit()
    start, file = repo.git("rev-parse", "HEAD"), repo.outside / "run.yaml"
    repo.run("build", "--record", str(file), env=env)
    tree, failures = repo.git("rev-parse", "HEAD^{tree}"), len(repo.events("attempt_failed"))
    repo.git("reset", "-q", "--hard", start)
    assert "no model is running" in repo.run("build", "--replay", str(file)).out
    assert (repo.git("rev-parse", "HEAD^{tree}"), len(repo.events("attempt_failed"))) == (tree, 2 * failures)
    return file.read_text()


@pytest.mark.slow
def test_a_run_of_the_built_in_agent_is_played_again_turn_by_turn_and_holds_no_key(repo, model):
    repo.configure(agent="anthropic")
    repo.git("rm", "-q", "fix_plan.md")
    awkward = "null\n  ~ é: \t\x1b {{ x }} \n\n"
    model.replies += [call("write", path="fix_plan.md", content="- [ ] One\n"), Reply("Planned.")]
    model.replies += [call("write", path="bug", content=awkward), Reply(f"Done, with {KEY}.\n\n")]
    model.replies += [call("subagent", question="Why?"), Reply("A bug."), call("read", path="bug", line=2)]
    model.replies += [call("bash", command="mv bug one.txt"), Reply("Mended.")]
    recording = record_and_replay(repo, ANTHROPIC_API_KEY=KEY)
    assert (repo.read("one.txt"), "mv bug one.txt" in recording, KEY in recording) == (awkward, True, False)


@pytest.mark.slow
def test_a_run_of_an_outside_agent_is_played_again_from_its_changes(repo):
    repo.commit({"lib/AGENT.md": "Be brief.", "old.txt": "old"})
    repo.agent(r"printf '\0\377' > data; printf 'caf\351\r\n' > lib/latin.txt; chmod +x data; rm old.txt")
    record_and_replay(repo)
    assert ((repo.root / "lib/latin.txt").read_bytes(), len(repo.prompts)) == (b"caf\xe9\r\n", 1)


@pytest.mark.parametrize("name", ["fix_plan.md", "no/folder.yaml"])
def test_a_recording_overwrites_nothing(repo, name):
    assert "must be a new file" in repo.run("build", "--record", name, code=1).err
    assert repo.prompts == []
