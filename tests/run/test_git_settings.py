"""The user's git settings, and the layout of their checkout, change no result."""

import re
import shutil
import subprocess

import pytest

from ralphkit.run.replay import replay
from ralphkit.system.git.file_diffs import diff_of_file
from ralphkit.system.git.repository import Change, Repository
from support.checkout import WRITES_A_FILE

slow = pytest.mark.slow
GIT_VERSION = tuple(map(int, re.findall(r"\d+", subprocess.check_output(["git", "version"], text=True))[:2]))


def assert_built(repo, plan="fix_plan.md"):
    assert repo.landed() == ["R1", "R2"]
    assert repo.git("show", f"HEAD:{plan}").count("[x]") == 2
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("options", ["--squash", pytest.param("--no-ff --no-commit -s ours", marks=slow)])
@slow
def test_options_for_merges_logs_and_commits(planned, options):
    settings = {
        "branch.main.mergeOptions": options,
        "merge.ff": "false",
        "pull.twohead": "ours",
        "grep.patternType": "fixed",
        "i18n.logOutputEncoding": "UTF-16",
        "core.ignoreStat": "true",
        "status.showUntrackedFiles": "no",
    }
    for key, value in settings.items():
        planned.git("config", key, value)
    planned.run("build")
    planned.git("config", "--unset", "i18n.logOutputEncoding")
    assert_built(planned)


@pytest.mark.parametrize("patterns", [["src"], pytest.param(["--no-cone", "/src/"], marks=slow)])
@slow
def test_a_sparse_checkout_hides_no_spec_sign_or_code(planned, patterns):
    planned.configure(gates=["test -e lib/code"])
    planned.commit({"src/a": "", "lib/code": "", "lib/AGENT.md": "A sign outside."})
    planned.git("sparse-checkout", "set", *patterns)
    planned.roles("touch lib/$RALPHKIT_ITEM")
    planned.run("build")
    assert_built(planned)
    assert ["First." in planned.prompts[0], "A sign outside." in planned.prompts[0]] == [True, True]
    assert (planned.has("specs"), planned.has("lib"), planned.drift(code=0)) == (False, False, [])


def link(repo, name, target):
    (repo.root / target).parent.mkdir(parents=True, exist_ok=True)
    (repo.root / name).rename(repo.root / target)
    (repo.root / name).symlink_to("../" * name.count("/") + target)
    repo.commit()


@slow
def test_a_plan_that_is_a_link_stays_one(planned):
    link(planned, "fix_plan.md", "docs/plan.md")
    planned.run("build")
    assert_built(planned, "docs/plan.md")
    assert (planned.root / "fix_plan.md").is_symlink()


@slow
def test_a_plan_that_is_a_link_out_of_the_project_is_ticked_there(planned):
    link(planned, "fix_plan.md", "../outside/plan.md")
    planned.run("build")
    assert ((planned.outside / "plan.md").read_text().count("[x]"), planned.landed()) == (2, ["R1", "R2"])
    assert planned.git("status", "--porcelain") == ""


@slow
def test_a_folder_of_specs_may_be_a_link(planned):
    link(planned, "specs", "docs/specs")
    planned.run("build")
    assert_built(planned)


@slow
def test_the_file_that_a_spec_links_to_is_a_spec(planned):
    link(planned, "specs/app.md", "docs/app.md")
    planned.edit("docs/app.md", "First.", "The first.")
    planned.roles(f"{WRITES_A_FILE}; [ $SESSION != 1 ] || echo Anything goes. >> specs/app.md")
    planned.run("build")
    assert_built(planned)
    assert "put back: docs/app.md" in planned.events("attempt_failed")[0]["reason"]


@pytest.mark.parametrize("mark", ["--skip-worktree", pytest.param("--assume-unchanged", marks=slow)])
@slow
def test_files_that_git_does_not_watch_keep_their_marks_and_private_edits(planned, mark):
    planned.commit({"R2.txt": "old"})
    planned.git("update-index", mark, "fix_plan.md", "ralphkit.yaml", "R2.txt")
    planned.write({"R2.txt": "mine", "ralphkit.yaml": planned.read("ralphkit.yaml") + "# private\n"})
    planned.edit("fix_plan.md", "One", "The first")
    assert "your uncommitted R2.txt, which git has been told not to look at" in planned.run("build", code=4).err
    assert planned.read("R2.txt") == "mine"
    planned.write({"R2.txt": "old"})
    planned.git("update-index", mark.replace("--", "--no-"), "R2.txt")
    planned.run("build")
    assert_built(planned)
    assert "private" not in planned.git("log", "-p")


@slow
def test_a_new_program_stays_one_without_core_filemode(repo):
    repo.git("config", "core.fileMode", "false")
    repo.agent("echo true > run.sh; chmod +x run.sh")
    repo.run("build")
    assert repo.git("ls-tree", "HEAD", "run.sh").startswith("100755")


@slow
@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_a_small_edit_to_a_large_file_in_lfs_lands(repo):
    repo.git("lfs", "install", "--skip-repo")
    repo.git("lfs", "track", "*.bin")
    repo.configure(limits={"change_mb": 0.1})
    repo.commit({"big.bin": bytes(300_000)})
    repo.agent("echo x >> big.bin")
    repo.run("build")
    assert "size 300002" in repo.git("show", "HEAD:big.bin")


@slow
@pytest.mark.skipif(GIT_VERSION < (2, 47), reason="this git has no setting for reftable")
def test_refs_in_a_reftable(planned):
    planned.git("config", "--global", "init.defaultRefFormat", "reftable")
    planned.git("refs", "migrate", "--ref-format=reftable")
    planned.roles(f"git rev-parse HEAD && {WRITES_A_FILE}")
    planned.run("build")
    assert_built(planned)
    planned.git("revert", "--no-commit", ":/^Two")
    assert "A git revert is under way" in planned.run("build", code=1).err


@slow
@pytest.mark.parametrize(("steps", "says"), [(1, "no longer has ralphkit.lock"), (2, "Git has changed the checkout")])
def test_a_reset_that_takes_the_lock_or_the_settings_ends_the_run(repo, steps, says):
    good = repo.read("ralphkit.yaml")
    repo.commit({"ralphkit.yaml": "gate: x"})
    repo.commit({"ralphkit.yaml": good})
    repo.agent(f'{WRITES_A_FILE}; [ $SESSION != 1 ] || git -C "$CHECKOUT" reset -q --hard HEAD~{steps}')
    assert says in repo.run("build", code=4).err
    repo.write({"ralphkit.yaml": good})
    repo.run("build")
    assert (repo.landed(), len(repo.prompts)) == (["R1"], 1)


@slow
def test_an_uncommitted_deletion_is_not_undone(repo):
    repo.commit({"R1.txt": "old"})
    (repo.root / "R1.txt").unlink()
    assert "your uncommitted deletion of R1.txt" in repo.run("build", code=4).err
    assert not repo.has("R1.txt")


@slow
def test_an_untracked_sign_is_read_and_committed_only_if_ralphkit_has_made_it(repo):
    repo.write({"CLAUDE.md": "My own notes.\n", "src/code": ""})
    repo.run("signs", "add", ".", "More of my notes.")
    repo.run("signs", "add", "src", "A rule for all.")
    repo.agent("cp CLAUDE.md copy")
    repo.run("build")
    assert "More of my notes." in repo.prompts[0]
    assert repo.read("copy") == repo.read("CLAUDE.md")
    assert repo.git("status", "--porcelain").split() == ["??", "CLAUDE.md", "??", "src/code"]


@slow
def test_a_tracked_sign_that_is_renamed_stays_tracked(repo):
    repo.commit({"CLAUDE.md": "A rule.\n"})
    (repo.root / "CLAUDE.md").rename(repo.root / "AGENTS.md")
    repo.run("build")
    assert (repo.git("show", "HEAD:AGENTS.md"), repo.git("status", "--porcelain")) == ("A rule.", "")


@slow
def test_a_sign_outside_a_sparse_checkout_is_added_to_and_not_replaced(repo):
    repo.commit({"AGENT.md": "- First.\n"})
    repo.git("sparse-checkout", "set", "--no-cone", "/specs/")
    repo.run("signs", "add", ".", "Second.")
    assert repo.read("AGENT.md") == "- First.\n- Second.\n"


@slow
def test_a_commit_that_takes_the_plan_away_ends_the_run_with_a_remedy_that_works(repo):
    repo.agent(f'{WRITES_A_FILE}; cd "$CHECKOUT"; git rm -q fix_plan.md; git commit -qm Gone')
    [remedy] = re.findall(r"`git (restore .*?)`", repo.run("build", code=4).err)
    repo.git(*remedy.split())
    repo.run("build")
    assert (repo.landed(), len(repo.prompts)) == (["R1"], 1)


def test_blank_lines_keep_their_place_in_the_diff_of_a_file(repo):
    repo.git("config", "diff.suppressBlankEmpty", "true")
    repo.commit({"file": "a\n\nb\n"})
    repo.commit({"file": "a\n\nc\n"})
    repository, change = Repository(repo.root), Change(*repo.git("rev-parse", "HEAD^", "HEAD").split())
    lines = diff_of_file(repository, change, repository.edits(change)[0]).lines
    assert [(line.text, line.new) for line in lines[1:]] == [("a", 1), ("", 2), ("b", None), ("c", 3)]


def test_a_line_that_both_sides_add_to_a_sign_is_there_once_in_any_style_of_conflict(repo):
    repo.git("config", "merge.conflictStyle", "diff3")
    repo.commit({"AGENT.md": "Old.\n"})
    repository, base = Repository(repo.root), repo.git("rev-parse", "HEAD")
    change = Change(base, repository.tree_with(base, {"AGENT.md": "Old.\nBoth.\nTheirs.\n"}))
    repo.commit({"AGENT.md": "Old.\nBoth.\nOurs.\n"})
    replayed = replay(repository, change, repository.head())
    assert repo.git("show", f"{replayed.tree}:AGENT.md").split() == ["Old.", "Both.", "Ours.", "Theirs."]
