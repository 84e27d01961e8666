"""Work that was paid for is under a ref before anything can fail, and belongs to its branch and its plan."""

import shutil

import pytest

from support.checkout import WRITES_A_FILE, finish, wait_until

slow = pytest.mark.slow


def with_gate(repo, script, **settings):
    """The gate plays the user once, on the first change that it sees."""
    once = f"[ ! -e R1.txt ] || ! mkdir '{repo.outside}/did' || {{ cd '{repo.root}'; {script}; }}"
    repo.configure(gates=[{"name": "lint", "run": once}], **settings)
    repo.commit()


@slow
@pytest.mark.parametrize("settings", [{}, pytest.param({"fix": "echo tidy > tidied"}, marks=slow)])
def test_a_change_outlives_git_gc_during_its_gate(repo, settings):
    with_gate(repo, "git gc -q --prune=now", **settings)
    repo.run("build")
    assert (repo.read("R1.txt"), len(repo.prompts)) == ("R1\n", 1)
    assert repo.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"


@slow
def test_a_session_outlives_the_pruning_of_its_base(repo):
    repo.run("drift", "--accept", "specs/")
    repo.commit()
    repo.commit({"mine": "thrown away"})
    prune = "git reset -q --hard HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now"
    repo.agent(f'{WRITES_A_FILE}; cd "$CHECKOUT"; {prune}')
    repo.run("build")
    assert (repo.landed(), repo.has("mine"), len(repo.prompts)) == (["R1"], False, 1)


@slow
@pytest.mark.parametrize(("signal", "code"), [("KILL", -9), ("TERM", 130)])
def test_a_run_that_ends_during_the_gates_costs_no_second_session(repo, signal, code):
    with_gate(repo, f"kill -{signal} $(cat .ralphkit/run.pid); sleep 600")
    repo.run("build", code=code, fresh=True)
    repo.run("build")
    assert (repo.landed(), len(repo.prompts)) == (["R1"], 1)


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")
@slow
def test_a_change_outlives_a_failure_to_sign_it(repo):
    repo.run("drift", "--accept", "specs/")
    repo.commit()
    for key, value in {"gpg.format": "ssh", "user.signingKey": repo.outside / "key", "commit.gpgSign": True}.items():
        repo.git("config", key, str(value))
    repo.run("build", code=1)
    repo.git("-c", "alias.key=!ssh-keygen -q -t ed25519 -N '' -f ../outside/key", "key")
    repo.run("build")
    assert (repo.landed(), len(repo.prompts)) == (["R1"], 1)
    assert "SSH SIGNATURE" in repo.git("cat-file", "commit", "HEAD")


@slow
def test_a_draft_of_the_plan_that_cannot_be_committed_is_kept(repo):
    repo.roles(plan='add "Paid for" one; git -C "$CHECKOUT" switch -qc other')
    assert "draft is kept" in repo.run("plan", code=4).out
    assert "Paid for" in repo.git("show", repo.git("for-each-ref", "--format=%(refname)", "refs/ralphkit"))


@pytest.mark.parametrize("elsewhere", ["branch", pytest.param("plan", marks=slow)])
@slow
def test_a_kept_change_stays_with_its_branch_and_plan(repo, elsewhere):
    def go(place):
        if elsewhere == "branch":
            repo.git("switch", place)
        else:
            repo.configure(plan=f"{place}.md")

    repo.commit(dict.fromkeys(("main.md", "side.md"), "- [ ] R1: One\n"))
    repo.git("branch", "side")
    go("side")
    repo.agent("touch bug from-the-side")
    repo.run("build", "-n", "1", code=3)
    go("main")
    assert "No change is kept" in repo.run("retry", "R1", "--resume", code=1).err
    repo.agent(f"rm -f bug; {WRITES_A_FILE}; touch $SESSION")
    repo.run("build")
    assert not repo.has("from-the-side")
    repo.run("clean")
    go("side")
    repo.run("build")
    assert repo.has("from-the-side")


@slow
def test_the_end_of_a_run_leaves_what_a_verify_beside_it_is_using(repo):
    began, may_end = repo.outside / "began", repo.outside / "may end"
    waits = f"touch '{began}'; until [ -e '{may_end}' ]; do sleep 0.05; done"
    repo.configure(gates=[{"name": "lint", "run": f"[ ! -e mine ] || {{ {waits}; }}"}])
    repo.commit()
    repo.write({"mine": "in no commit"})
    verifying = repo.start("verify")
    try:
        wait_until(began.exists)
        (repo.root / "mine").unlink()
        held = repo.git("for-each-ref", "refs/ralphkit-in-use")
        repo.run("build")
        assert repo.git("for-each-ref", "refs/ralphkit-in-use") == held != ""
    finally:
        may_end.touch()
        finish(verifying, 0)
    assert repo.git("for-each-ref", "refs/ralphkit-in-use") == ""
