import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def app(repo):
    repo.git("clone", "-q", ".", "../library")
    repo.git("-C", "../library", "commit", "--allow-empty", "-qm", "Later")
    repo.git("config", "--global", "protocol.file.allow", "always")
    repo.git("submodule", "add", "-q", str(repo.root.parent / "library"), "lib")
    repo.configure(setup="git submodule update --init", gates=["! grep -r precious lib"])
    repo.commit()
    return repo


@pytest.mark.parametrize("then", ["true", "git -C lib add .; git -C lib commit -qm Fix"])
def test_work_inside_a_submodule_fails_the_attempt_and_is_kept(app, then):
    app.agent(f"[ -e notes ] || {{ touch notes; echo precious | tee lib/new >> lib/specs/app.md; {then}; }}")
    app.run("build")
    [failed] = app.events("attempt_failed")
    assert "inside the submodule lib" in failed["reason"]
    assert app.run("log", "R1", "--diff").out.count("+precious") == 2
    assert app.events("item_landed")[0]["files"] == ["notes"]


def test_moving_a_submodule_to_a_published_commit_lands(app):
    app.agent("git -C lib checkout -q HEAD~; head -c 9 /dev/zero > lib/built.o")
    app.run("build")
    assert app.events("item_landed")[0]["files"] == ["lib"]
