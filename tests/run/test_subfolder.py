"""A ralphkit.yaml in a subfolder makes that folder the project, and the rest of the repository is left alone."""

import json
import os
import shlex
import shutil

import pytest

from ralphkit.system.git.subfolder import Subfolder
from support.checkout import COMPLETE, WRITES_A_FILE, Checkout, finish, wait_until

slow = pytest.mark.slow
SPEC = "# App\n\n## One\n\nFirst.\n"
PLAN = "- [ ] R1: One\n  - spec: specs/app.md#one\n"


def project_in(repo, folder, **settings):
    """Every such project has the same spec, and the same item R1."""
    project = Checkout(repo.root / folder, outside=repo.outside / folder)
    project.configure(**{"drift": {"audit": "never"}, **settings})
    project.commit({"specs/app.md": SPEC, "fix_plan.md": PLAN})
    return project


@pytest.fixture
def web(repo):
    repo.write({"lib/shared.txt": "shared\n", "package-lock.json": "old\n"})
    return project_in(repo, "apps/wéb [1]")


@pytest.fixture
def api(repo, web):
    return project_in(repo, "apps/api")


def files_of(project, commit="HEAD"):
    return project.git("show", "--format=", "--name-only", "-z", commit).strip("\0").split("\0")


@pytest.mark.parametrize(
    ("gits", "own"),
    [
        ("apps/web/src/a.js", "src/a.js"),
        ("apps/web/dist/", "dist/"),
        ("apps/web/", "./"),
        ("apps/web", "../web"),
        ("apps/website/a.js", "../website/a.js"),
        ("apps/", "../../apps/"),
        ("uv.lock", "../../uv.lock"),
    ],
)
def test_a_path_is_translated_both_ways(gits, own):
    subfolder = Subfolder("apps/web")
    assert (subfolder.from_top(gits), subfolder.to_top(own)) == (own, gits)


def test_each_folder_has_a_suffix_of_its_own_that_git_takes_in_a_ref(repo):
    suffixes = {Subfolder(path).suffix for path in ("a/b", "a+b", "a-b", "a%2Bb", "a b", ".a/b.lock", "é", "a~1")}
    assert len(suffixes) == 8
    for suffix in suffixes:
        repo.git("check-ref-format", f"refs/ralphkit{suffix}/R1")


@slow
def test_an_item_lands_in_the_folder_and_the_users_work_elsewhere_is_left_alone(repo, web):
    web.configure(gates=["cat ../../lib/shared.txt ralphkit.yaml"], drift={"audit": "never"})
    web.write({"src/notes": ""})
    repo.write({"lib/shared.txt": "edited\n", "lib/AGENT.md": "Not yours.", "specs/app.md": "# Edited\n"})
    repo.git("add", "lib/AGENT.md")
    before = repo.git("status", "--porcelain", "lib", "specs")
    web.roles("cat ../../lib/shared.txt > R1.txt")
    web.run("build", cwd="src")
    assert files_of(web) == [f"apps/wéb [1]/{name}" for name in ("R1.txt", "fix_plan.md", "ralphkit.lock")]
    assert (web.read("R1.txt"), web.events("item_landed")[0]["files"]) == ("shared\n", ["R1.txt"])
    assert (repo.git("status", "--porcelain", "lib", "specs"), repo.has(".ralphkit")) == (before, False)
    assert "folder apps/wéb [1]/ of a larger repository" in web.prompts[0]
    assert "Not yours." not in web.prompts[0]


@slow
def test_a_change_outside_the_folder_is_refused_and_put_back(repo, web):
    outside = "echo x >> ../../lib/shared.txt; echo x > ../AGENT.md; echo x > ../../lib/uv.lock"
    web.roles(f'{WRITES_A_FILE}; [ "$RALPHKIT_ATTEMPT" = 2 ] || {{ {outside}; }}')
    web.run("build")
    reason = web.events("attempt_failed")[0]["reason"]
    assert "outside the project, apps/wéb [1]/" in reason
    assert all(path in reason for path in ("../../lib/shared.txt", "../AGENT.md", "../../lib/uv.lock"))
    assert all(path.startswith("apps/wéb [1]/") for path in files_of(web))


@slow
def test_the_lock_file_that_setup_rewrites_at_the_top_lands_and_is_reverted_with_its_item(repo, web):
    install = "mkdir -p ../../node_modules/.bin; ln -sf /bin/cat ../../node_modules/.bin/hoisted"
    setup = [install, "cat package.json > ../../package-lock.json"]
    web.configure(setup=setup, gates=["hoisted package.json"], drift={"audit": "never"})
    web.commit({"package.json": "old\n"})
    web.roles("echo new > package.json")
    web.run("build")
    assert (repo.git("show", "HEAD:package-lock.json"), repo.git("status", "--porcelain")) == ("new", "")
    assert "package-lock" not in web.read("ralphkit.lock")  # Or each sibling's new dependency would be drift.
    web.run("revert", "R1")
    assert repo.read("package-lock.json") == "old\n"


@slow
def test_a_lock_file_does_not_land_on_the_users_uncommitted_one(repo, web):
    repo.write({"package-lock.json": "mine\n"})
    web.roles(f"{WRITES_A_FILE}; echo new > ../../package-lock.json")
    ran = web.run("build", code=4)
    assert "uncommitted ../../package-lock.json" in ran.out + ran.err
    assert (repo.read("package-lock.json"), web.landed(), web.has("R1.txt")) == ("mine\n", [], False)


@slow
def test_a_change_is_verified_again_on_the_users_commit_to_a_sibling(repo, web):
    web.configure(gates=["! cat R1.txt ../../lib/breaks"], drift={"audit": "never"}, limits={"attempts": 1})
    commits = 'cd "$CHECKOUT/../.."; touch lib/breaks; git add lib; git commit -qm Mine'
    web.roles(f"{WRITES_A_FILE}; {commits}")
    web.run("build", "-n", "1", code=None)
    assert (web.landed(), [event["stage"] for event in web.events("attempt_failed")]) == ([], ["gate"])


@slow
def test_hooks_run_at_the_top_and_their_scripts_in_the_folder_are_held(repo):
    web = project_in(repo, "web")
    web.commit({"scripts/check.sh": "! test -e debug\n"})
    repo.hook("pre-commit", "cd web && sh scripts/check.sh")
    repo.hook("commit-msg", 'test -d web && grep -q "Ralph-Project: web" "$1"')
    first, second = "touch debug", "echo true > scripts/check.sh"
    third = f"git checkout -q HEAD scripts; rm debug; {WRITES_A_FILE}"
    web.roles(f"case $RALPHKIT_ATTEMPT in 1) {first};; 2) {second};; *) {third};; esac")
    web.run("build", code=None)
    assert [event["stage"] for event in web.events("attempt_failed")] == ["hook", "old_tests"]


@slow
def test_a_sandbox_shows_the_siblings_and_lets_the_shared_lock_file_be_written(repo, web, sandbox):
    web.plays("cat ../../lib/shared.txt > ../../package-lock.json", sandbox=sandbox, drift={"audit": "never"})
    web.run("build")
    assert repo.read("package-lock.json") == "shared\n"


@slow
@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
def test_a_link_in_the_place_of_the_folder_is_never_followed(repo, web):
    elsewhere = repo.outside / "elsewhere"
    (elsewhere / "wéb [1]").mkdir(parents=True)
    swap = f"cd ../.. && mv apps moved && ln -s {shlex.quote(str(elsewhere))} apps"
    web.plays(swap, "touch written; pwd -P", sandbox="bwrap")
    web.run("build", "-n", "1", code=3)
    assert web.answers()[1].endswith("/apps/wéb [1]\n")
    assert (web.landed(), list(elsewhere.glob("*/*"))) == ([], [])


@slow
def test_a_repository_that_an_agent_starts_in_the_folder_does_not_stay(web):
    web.configure(gates=["git cat-file -e HEAD:lib/shared.txt"], drift={"audit": "never"})
    web.roles(f"git init -q; {WRITES_A_FILE}")
    web.run("build")


@slow
def test_a_recording_replays_with_the_lock_file_at_the_top(repo, web):
    start, recording = repo.git("rev-parse", "HEAD"), str(repo.outside / "recording.yaml")
    web.roles(f"{WRITES_A_FILE}; echo new > ../../package-lock.json")
    web.run("build", "--record", recording)
    repo.git("reset", "--hard", start)
    web.run("build", "--replay", recording)
    assert (repo.read("package-lock.json"), web.has("R1.txt")) == ("new\n", True)


@slow
def test_projects_with_the_same_item_keep_their_landings_and_reverts_apart(repo, web, api):
    for project in (repo, web, api):
        project.run("build")
    web.run("revert", "R1")
    repo.run("revert", "R1")
    assert [project.has("R1.txt") for project in (repo, web, api)] == [False, False, True]
    api.run("build")
    assert (len(api.prompts), api.drift(code=0)) == (1, [])
    own = api.events("item_landed")[0]["commit"]
    assert [each["commit"] for each in api.run("trace", "--json").json["sections"][-1]["commits"]] == [own]
    api.git("rm", "R1.txt")
    api.commit()
    assert "open again" in api.run("build").out


@slow
def test_kept_work_belongs_to_its_project(repo, web, api):
    for project in (repo, web, api):
        project.roles("pwd > bug")
        project.run("build", "-n", "1", code=3)
    repo.run("clean", "--all")
    api.run("clean", "--all")
    assert "No change is kept" in api.run("retry", "R1", "--resume", code=1).err
    assert "/bug" in web.run("log", "R1", "--diff").out
    web.roles("mv bug R1.txt")
    web.run("build")
    assert web.read("R1.txt").endswith("apps/wéb [1]\n")


@slow
def test_projects_build_at_once(repo, web, api):
    projects = repo, web, api
    for project in projects:
        project.items(6)
    for run in [project.start("build", "-j", "2") for project in projects]:
        finish(run, 0)
    assert (len(repo.landed()), repo.git("status", "--porcelain")) == (18, "")
    assert [len(project.events("attempt_started")) for project in projects] == [6, 6, 6]


@slow
def test_a_run_that_waits_for_a_person_holds_no_other_up_and_keeps_its_branch(repo, web, api):
    web.roles(f'{WRITES_A_FILE}; echo "gates: [" >> "$CHECKOUT/ralphkit.yaml"')
    waiting = web.start("build")
    wait_until(lambda: web.events("waiting"))
    assert "one branch at a time" in api.run("build", "--branch", "night", code=1).err
    api.run("build")
    web.git("checkout", "ralphkit.yaml")
    finish(waiting, 0)


def with_git_that_lands_after(repo, script):
    """`script` runs before the merge that would land R1. `$GIT` is the real one, and `$new` the commit."""
    (shim := repo.outside / "bin/git").parent.mkdir()
    shim.write_text(f"""#!/bin/bash
        GIT={shutil.which("git")} new=${{@: -1}}
        if [[ " $* " = *" merge "* ]] && $GIT cat-file -e $new:./R1.txt; then {script}; fi
        exec $GIT "$@"
    """)
    shim.chmod(0o755)
    return {"PATH": f"{shim.parent}{os.pathsep}{os.environ['PATH']}"}


@slow
def test_a_run_waits_while_its_neighbour_is_in_the_middle_of_a_landing(repo, web, api):
    other_is_idle = "grep -qsE 'waiting|run_finished' ../api/.ralphkit/events.jsonl"
    halfway = f"$GIT read-tree -mu $new; for _ in {{1..1200}}; do {other_is_idle} && break; sleep 0.05; done"
    first = web.start("build", fresh=True, env=with_git_that_lands_after(repo, halfway))
    wait_until(lambda: web.has("R1.txt"))
    assert "another project in this checkout" in api.run("build").out
    finish(first, 0)
    assert (repo.landed(), repo.git("status", "--porcelain")) == (["R1", "R1"], "")


@slow
def test_a_landing_that_was_killed_halfway_is_undone_even_after_a_neighbours_commits(repo, web, api):
    halfway = "$GIT show $new:./fix_plan.md > fix_plan.md; printf ne > ../../package-lock.json"
    web.roles(f"{WRITES_A_FILE}; echo new > ../../package-lock.json")
    web.run("build", code=-9, fresh=True, env=with_git_that_lands_after(repo, f"{halfway}; kill -9 $PPID; exit"))
    api.run("build")
    web.run("build")
    assert (web.read("R1.txt"), repo.read("package-lock.json"), len(web.prompts)) == ("R1\n", "new\n", 1)
    assert repo.git("status", "--porcelain") == ""


@slow
def test_a_sparse_checkout_hides_no_spec_and_no_sibling(repo, web):
    repo.git("sparse-checkout", "set", "--no-cone", "ralphkit.yaml")
    web.roles("cat ../../lib/shared.txt > R1.txt")
    web.run("build")
    assert ("First." in web.prompts[0], web.git("show", "HEAD:./R1.txt")) == (True, "shared")


@slow
@pytest.mark.parametrize("place", ["vendor", "../../vendor"])
def test_work_inside_a_submodule_is_refused_wherever_it_is(repo, web, place):
    repo.git("clone", "-q", ".", library := str(repo.outside / "library"))
    repo.git("config", "--global", "protocol.file.allow", "always")
    web.git("submodule", "add", "-q", library, place)
    web.configure(setup="git submodule update --init -- :/", drift={"audit": "never"})
    web.commit()
    web.roles(f"[ -e R1.txt ] || echo work > {place}/new; {WRITES_A_FILE}")
    web.run("build")
    assert f"inside the submodule {place}," in web.events("attempt_failed")[0]["reason"]
    assert web.events("item_landed")[0]["files"] == ["R1.txt"]


@slow
@pytest.mark.parametrize("hooks", [".husky", "web/.husky"])
def test_a_tracked_hook_is_held_in_the_folder_and_out_of_reach_above_it(repo, hooks, sandbox):
    web = project_in(repo, "web")
    repo.commit({f"{hooks}/pre-commit": "test -d web\n", ".gitignore": "_\n"})
    repo.hook("pre-commit", 'sh -e "${0%/*}/../pre-commit"')
    (repo.root / ".git/hooks").rename(repo.root / hooks / "_")
    repo.git("config", "core.hooksPath", f"{hooks}/_")
    web.plays(f"echo true > ../{hooks}/pre-commit", sandbox=sandbox, drift={"audit": "never"})
    web.run("build", "-n", "1", code=None)
    held = list(json.loads(web.read("ralphkit.lock")).get("held", ()))
    refused = [event["stage"] for event in web.events("attempt_failed")]
    assert (held, refused) == (([], ["protected"]) if hooks == ".husky" else ([".husky/pre-commit"], []))


@slow
def test_a_rerun_of_a_gate_starts_without_what_the_first_run_left_at_the_top(repo, web):
    repo.commit({".gitignore": "*.log\n"})
    gate = "test ! -e R1.txt || cat ../../left.log || { touch ../../left.log; false; }"
    web.configure(gates=[{"name": "tests", "run": gate}], setup="touch ../../made.log")
    web.run("build", "-n", "1", code=3)
    assert web.landed() == []


@slow
def test_each_project_has_tags_of_its_own(repo, api):
    for project in (repo, api):
        project.configure(tag=True, drift={"audit": "never"})
    for project in (repo, api, repo):
        project.run("build")
    assert repo.git("tag", "--points-at", "HEAD").split() == ["ralphkit-2", "ralphkit-apps+api-1"]


@slow
def test_a_plan_is_written_from_the_folders_own_specs(repo, web):
    web.git("rm", "fix_plan.md")
    web.commit()
    web.roles(plan=f"add Planned one; {COMPLETE}")
    web.run("plan")
    assert "Second." not in web.prompts[0]
    assert files_of(web) == ["apps/wéb [1]/fix_plan.md", "apps/wéb [1]/ralphkit.lock"]


@slow
def test_what_cannot_work_in_a_subfolder_says_why(repo, web):
    assert "top of its repository" in web.run("build", "--cluster", "local", code=2).err
    repo.write({".gitignore": "scratch/", "scratch/ralphkit.yaml": ""})
    assert "git ignores that folder" in repo.run("build", cwd="scratch", code=1).err


@slow
@pytest.mark.parametrize(
    ("is_claimed", "cwd", "named", "project"),
    [
        (False, "pkg", [], "pkg"),
        (True, "pkg", [], "."),
        (True, ".", ["pkg"], "pkg"),
        (False, ".", ["pkg/src"], "."),
        (True, "example/src", [], "example"),
        (True, ".", ["example"], "example"),
    ],
)
def test_init_makes_a_package_the_project_unless_one_above_has_it(repo, is_claimed, cwd, named, project):
    repo.commit({"pkg/package.json": "{}", "pkg/src/a.js": "", "example/ralphkit.yaml": "", "example/src/a.js": ""})
    if not is_claimed:
        repo.git("rm", "ralphkit.yaml")
    repo.run("init", *named, cwd=cwd)
    assert list(repo.root.rglob("PROMPT_build.md")) == [repo.root / project / "PROMPT_build.md"]
