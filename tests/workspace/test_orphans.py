"""`status` tells of large workspaces, and `clean --gone` removes those of projects that no longer exist."""

import json
import shutil
import signal
import subprocess

import pytest

from ralphkit.workspace.homes import key_of, note_sizes, noted_size, workspaces_folder
from ralphkit.workspace.owners import note_owner
from ralphkit.workspace.presence import Presence
from support.checkout import Checkout, finish, wait_until

slow = pytest.mark.slow


@pytest.fixture
def elsewhere(tmp_path):
    return Checkout(tmp_path / "no repository", tmp_path / "beside")


def workspace_of(root, suffix=""):
    (home := workspaces_folder() / f"{key_of(root)}{suffix}").joinpath("job").mkdir(parents=True)
    (home / "index").touch()
    note_owner(home, root)
    return home


def clean(checkout, *flags):
    done = checkout.run("clean", "--gone", "--json", *flags).json
    return done["projects"], [each["reason"] for each in done["left"]]


@slow
@pytest.mark.parametrize("has_note", [True, False])
@pytest.mark.parametrize("subfolder", ["", "apps/web"])
def test_the_workspaces_of_a_project_go_once_it_is_gone(repo, elsewhere, has_note, subfolder):
    project = Checkout(repo.root / subfolder, repo.outside)
    project.configure()
    project.commit({"specs/app.md": "# App\n", "fix_plan.md": "- [ ] R1: One\n"})
    project.run("build")
    project.run("verify", "HEAD~")
    for note in () if has_note else list(workspaces_folder().glob("*/project.json")):
        note.unlink()
    assert clean(elsewhere) == ([], [])
    shutil.rmtree(repo.root)
    # Without a note, a missing folder above the project's could be a disk that is not mounted.
    if subfolder and not has_note:
        assert "not mounted" in clean(elsewhere)[1][0]
        (project.root.parent / "other").mkdir(parents=True)
    assert "Removed 2 workspaces" in elsewhere.run("clean", "--gone").out
    assert list(workspaces_folder().iterdir()) == []


@slow
def test_a_folder_that_the_settings_named_is_cleared_of_nothing_else(repo, elsewhere, tmp_path):
    mine = Checkout(tmp_path / "mine")
    mine.write(
        {"notes.txt": "", "0123456789ab/job/a.txt": "", "0123456789ab/project.json": '{"root": "/a", "disk": "/"}'}
    )
    repo.configure(workspaces=str(mine.root))
    repo.run("build")
    (mine.root / f"{key_of(repo.root)}-job2").symlink_to(elsewhere.root)
    shutil.rmtree(repo.root)
    assert clean(elsewhere) == ([], [])
    assert clean(elsewhere, "--in", str(mine.root)) == ([str(repo.root)], ["nothing tells whose it is"])
    assert len(list(mine.root.iterdir())) == 3


def test_a_workspace_stays_while_its_projects_disk_is_not_mounted(elsewhere, tmp_path):
    home = workspace_of(root := tmp_path / "disk/project")
    (home / "project.json").write_text(json.dumps({"root": str(root), "disk": str(root.parent)}))
    root.parent.mkdir()
    assert clean(elsewhere) == ([], [f"{root} may be on a disk that is not mounted"])


@slow
def test_a_workspace_stays_while_it_is_held_or_a_process_works_in_it(elsewhere, tmp_path):
    (presence := Presence(home := workspace_of(tmp_path / "gone"))).begin()
    assert clean(elsewhere) == ([], ["it is in use"])
    presence.end()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, cwd=home / "job"):
        assert clean(elsewhere) == ([], ["it is in use"])
    assert clean(elsewhere) == ([str(tmp_path / "gone")], [])


@slow
def test_a_run_keeps_its_workspace_though_its_project_is_moved(repo, elsewhere):
    repo.roles('cd /; touch "$OUTSIDE/begun"; await \'[ -e "$OUTSIDE/go" ]\'')
    running = repo.start("build", fresh=True)
    wait_until((repo.outside / "begun").exists)
    running.send_signal(signal.SIGSTOP)  # Otherwise it would soon make its folder anew.
    moved = repo.root.rename(repo.root.with_name("moved"))
    assert clean(elsewhere) == ([], ["it is in use"])
    moved.rename(repo.root)
    running.send_signal(signal.SIGCONT)
    (repo.outside / "go").touch()
    finish(running, None)


@slow
def test_status_mentions_the_size_of_all_workspaces_once_it_is_large(repo, tmp_path):
    repo.run("build")
    assert "workspaces" not in repo.run("status").out
    assert noted_size(workspaces_folder() / key_of(repo.root)) is not None
    with (workspace_of(tmp_path / "other") / "job/large").open("wb") as sparse:
        sparse.truncate(3_000_000_000)
    note_sizes([], seconds_of_work=6000)
    assert "The workspaces of all projects take 3.0 GB" in repo.run("status").out
    assert repo.run("status", "--json").json["workspace_bytes"] > 3_000_000_000
