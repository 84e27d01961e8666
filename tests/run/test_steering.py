"""The user goes on working in their checkout. Here the scripted agent plays that part too."""

import pytest

from support.checkout import WRITES_A_FILE, finish, wait_until

TWO_ITEMS = "- [ ] R1: One\n- [ ] R2: Two\n"


def as_user(repo, script, then=WRITES_A_FILE):
    repo.agent(f'[ $SESSION != 1 ] || (cd "$CHECKOUT"; {script})\n{then}')


def test_uncommitted_work_is_untouched_and_in_no_commit(repo):
    repo.commit({"edited": "old", "staged": "old", "stashed": "old", "AGENT.md": ""})
    repo.write({"stashed": "private"})
    repo.git("stash")
    repo.write({"edited": "private", "staged": "private", "untracked": "private", "AGENT.md": "A sign."})
    repo.git("add", "staged")
    repo.agent(f"git reset --hard; git clean -fdx; git stash clear; git branch -D main; {WRITES_A_FILE}")
    repo.run("build")
    assert repo.git("status", "--porcelain").split() == ["M", "edited", "M", "staged", "??", "untracked"]
    assert repo.git("diff", "--cached", "--name-only") == "staged"
    assert {repo.read(name) for name in ("edited", "staged", "untracked")} == {"private"}
    assert repo.git("show", "stash:stashed") == "private"
    assert "private" not in repo.git("log", "-p", "main")


@pytest.mark.slow
@pytest.mark.parametrize("tracked", [True, False])
def test_a_collision_names_the_file_and_lands_later_without_a_session(repo, tracked):
    if tracked:
        repo.commit({"R1.txt": "old"})
    repo.write({"R1.txt": "mine"})
    assert "R1.txt" in repo.run("build", code=4).err
    assert repo.read("R1.txt") == "mine"
    repo.git("stash", "-u")
    repo.run("build")
    assert (repo.read("R1.txt"), len(repo.prompts)) == ("R1\n", 1)


@pytest.mark.slow
def test_edits_to_steering_files_get_their_own_commit_and_reach_the_next_item(repo):
    repo.commit({"AGENT.md": ""})
    as_user(repo, "echo '- [ ] R2: Two' >> fix_plan.md; echo 'A new sign.' > AGENT.md")
    repo.run("build")
    assert repo.landed() == ["R1", "R2"]
    assert "A new sign." in repo.prompts[1]
    assert repo.git("show", "--format=", "--name-only", "HEAD~2").split() == ["AGENT.md", "fix_plan.md"]


@pytest.mark.slow
def test_a_steering_file_that_breaks_in_mid_run_is_waited_for(repo):
    good = repo.read("ralphkit.yaml")
    as_user(repo, "echo 'gate: x' >> ralphkit.yaml")
    running = repo.start("build")
    wait_until(lambda: repo.events("waiting"))
    repo.write({"ralphkit.yaml": good})
    assert "unknown key `gate`" in finish(running, 0).out
    assert "gate: x" not in repo.git("log", "-p")


@pytest.mark.slow
def test_an_item_that_the_user_drops_meanwhile_does_not_land(repo):
    repo.write({"fix_plan.md": TWO_ITEMS})
    as_user(repo, "echo '- [ ] R2: Two' > fix_plan.md")
    repo.run("build")
    assert (repo.landed(), repo.has("R1.txt")) == (["R2"], False)


@pytest.mark.slow
def test_a_stale_plan_saved_over_a_fresh_tick_does_not_undo_it(repo):
    repo.write({"fix_plan.md": TWO_ITEMS})
    repo.agent(f"""{WRITES_A_FILE}; [ $SESSION != 2 ] || printf -- '{TWO_ITEMS}' > "$CHECKOUT/fix_plan.md" """)
    assert "Put the tick back" in repo.run("build").out
    assert repo.landed() == ["R1", "R2"]


@pytest.mark.slow
def test_a_change_is_verified_again_on_top_of_the_users_commit(repo):
    repo.configure(gates=["! ls mine R1.txt"], limits={"attempts": 1})
    as_user(repo, "touch mine; git add mine; git commit -qm Mine")
    repo.run("build", code=4)
    assert (repo.has("mine"), repo.has("R1.txt")) == (True, False)


@pytest.mark.slow
def test_a_conflict_is_redone_and_costs_no_attempt(repo):
    as_user(repo, "echo mine > shared; git add shared; git commit -qm Mine", then="echo agent >> shared")
    repo.run("build")
    assert repo.read("shared") == "mine\nagent\n"
    assert [event["attempt"] for event in repo.events("attempt_started")] == [1, 1]


def test_nothing_lands_on_another_branch(repo):
    as_user(repo, "git switch -qc other")
    assert "left the branch `main`" in repo.run("build", code=4).err
    assert repo.git("log", "--branches", "--", "R1.txt") == ""


@pytest.mark.slow
def test_steering_files_that_git_ignores_are_used_and_never_committed(repo):
    repo.git("rm", "-rq", "--cached", ".")
    repo.commit({".gitignore": "*.md\nralphkit.*\n", "AGENT.md": "A private sign."})
    repo.run("build")
    assert "A private sign." in repo.prompts[0]
    assert repo.git("ls-files").split() == [".gitignore", "R1.txt"]
    assert repo.states() == {"R1": "done"}


def test_it_works_from_a_subfolder_inside_a_git_hook_and_without_an_identity(repo, monkeypatch):
    repo.run("build", cwd="specs", env={"GIT_DIR": "/nowhere", "GIT_INDEX_FILE": "x", "GIT_CONFIG_GLOBAL": "/dev/null"})
    assert repo.git("log", "-1", "--format=%an %s") == "ralphkit One"


@pytest.mark.slow
def test_it_works_with_autocrlf(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.write({"fix_plan.md": TWO_ITEMS.replace("\n", "\r\n").encode()})
    repo.run("build")
    assert repo.read("fix_plan.md") == "- [x] R1: One\r\n- [x] R2: Two\r\n"
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_it_works_in_a_linked_work_tree(repo):
    repo.git("worktree", "add", "-q", "../linked", "-b", "side")
    repo.run("build", cwd="../linked")
    assert (repo.git("show", "side:R1.txt"), repo.has("R1.txt")) == ("R1", False)


@pytest.mark.slow
def test_submodules_come_with_set_up_and_stay_as_they_are(repo):
    repo.git("clone", "-q", ".", "../library")
    repo.git("config", "--global", "protocol.file.allow", "always")
    repo.git("submodule", "add", "-q", str(repo.root.parent / "library"), "lib")
    repo.configure(setup="git submodule update --init", gates=["test -e lib/specs/app.md"])
    repo.commit({"fix_plan.md": TWO_ITEMS})
    repo.run("build")
    assert repo.git("diff", "--name-only", "HEAD~2", "--", ":!*.md", ":!*.lock").split() == ["R1.txt", "R2.txt"]


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        (["switch", "-q", "--detach"], "git switch -c"),
        (["checkout", "-q", "--orphan", "new"], "no commit yet"),
        (["update-ref", "MERGE_HEAD", "HEAD"], "git merge --abort"),
    ],
)
def test_a_checkout_that_cannot_take_commits_is_explained(repo, command, remedy):
    repo.git(*command)
    assert remedy in repo.run("build", code=1).err
    assert repo.prompts == []


@pytest.mark.slow
def test_a_file_where_the_change_needs_a_folder_is_a_collision(repo):
    repo.write({"notes": "mine"})
    repo.agent("mkdir notes; touch notes/a")
    assert "your uncommitted notes" in repo.run("build", code=4).err


@pytest.mark.slow
def test_a_safeguard_that_is_asked_for_in_mid_run_is_not_ignored(repo):
    as_user(repo, "sed 's/sandbox: none/sandbox: podman/' ralphkit.yaml > new; mv new ralphkit.yaml")
    assert "needs an image" in repo.run("build", "--max-time", "4s", code=3).out
    assert repo.landed() == []


@pytest.mark.slow
def test_a_lock_that_goes_in_mid_run_is_waited_for_and_not_begun_anew(repo):
    as_user(repo, "rm ralphkit.lock")
    running = repo.start("build")
    wait_until(lambda: repo.events("waiting"))
    assert repo.landed() == []
    repo.git("restore", "ralphkit.lock")
    assert "git restore ralphkit.lock" in finish(running, 0).out


@pytest.mark.slow
def test_nothing_lands_in_the_middle_of_the_users_merge(repo):
    side = "git switch -qc side; git commit -qm Side --allow-empty; git switch -q main"
    as_user(repo, f"{side}; git merge -q --no-ff --no-commit side")
    assert "A git merge began" in repo.run("build", code=4).err
    assert (repo.landed(), repo.has(".git/MERGE_HEAD")) == ([], True)


@pytest.mark.slow
def test_a_lock_on_the_index_that_never_goes_is_named_and_the_change_is_kept(repo):
    as_user(repo, "touch .git/index.lock")
    assert "index.lock is stale" in repo.run("build", code=1).err
    (repo.root / ".git/index.lock").unlink()
    repo.run("build")
    assert (repo.landed(), len(repo.prompts)) == (["R1"], 1)
