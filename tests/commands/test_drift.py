import json
import subprocess

import pytest

from support.checkout import COMPLETE, Checkout

SPEC = "specs/app.md"


@pytest.mark.slow
def test_what_was_just_built_has_no_drift(built):
    assert "No drift in 3 sections" in built.run("drift", "--strict").out


def test_a_changed_section_is_shown_with_all_that_hangs_on_it(built):
    built.edit(SPEC, "First.", "First and [bold]foremost.")
    out = built.run("drift", code=5).out
    for text in ("changed specs/app.md#one", "[-First.-] {+First and [bold]foremost.+}", "R1 One", "R1.txt", "test_R1"):
        assert text in out
    (finding,) = built.run("drift", "--json", code=5).json["findings"]
    assert (finding["items"], finding["files"], finding["tests"]) == (["R1"], ["R1.txt"], ["test_R1.py"])
    assert (built.git("status", "--porcelain"), built.prompts) == (f"M {SPEC}", [])


def test_new_removed_and_broken_are_drift(built):
    built.edit(SPEC, "## Two\n\nSecond.", "## Three\n\nThird.")
    (built.root / "R1.txt").unlink()
    assert built.drift() == [("new", "three"), ("removed", "two"), ("broken", "one")]


def test_touched_never_fails_and_pending_only_when_strict(built):
    built.write({"R1.txt": "by hand"})
    assert built.drift("--strict", code=0) == [("touched", "one")]
    built.edit("fix_plan.md", "[x] R2", "[!] R2")
    built.commit()
    assert built.drift(code=0) == built.drift("--strict") == [("touched", "one"), ("pending", "two")]


def test_a_new_heading_over_the_same_text_keeps_its_links(built):
    built.edit(SPEC, "## One", "## Uno")
    (finding,) = built.run("drift", "--json", code=5).json["findings"]
    assert (finding["kind"], finding["spec"], finding["items"]) == ("changed", f"{SPEC}#uno", ["R1"])


def test_it_gates_a_shallow_clone_on_a_detached_head(built):
    built.edit(SPEC, "Second.", "Last.")
    built.commit()
    clone = Checkout(built.outside / "clone")
    clone.git("clone", "-q", "--depth=1", built.root.as_uri(), ".")
    clone.git("checkout", "-q", "--detach")
    assert clone.drift() == [("changed", "two")]
    assert "does not have the old text" in clone.run("drift", code=5).out


@pytest.mark.slow
def test_accept_takes_just_what_it_names(built):
    built.write({SPEC: "# App\n\nIntro.\n\n## One\n\nFirst!\n"})
    built.run("drift", "--accept", "app.md#app", cwd="specs")
    assert built.drift() == [("changed", "one"), ("removed", "two")]
    assert "Did you mean `one`?" in built.run("drift", "--accept", f"{SPEC}#on", code=1).err
    (built.root / "R1.txt").unlink()
    built.run("drift", "--accept", "specs")
    assert (built.drift(code=0), built.prompts) == ([], [])
    built.edit(SPEC, "First!", "First?")
    assert "[-First!-] {+First?+}" in built.run("drift", code=5).out


@pytest.mark.slow
def test_deep_finds_gaps_in_the_checkout_as_it_stands_and_changes_no_file(built):
    built.write({"R2.txt": "TODO"})
    built.git("checkout", "-q", "--detach")
    built.roles(plan=f"if grep -q TODO R2.txt; then add 'Finish two' two; else {COMPLETE}; fi")
    before = built.git("status", "--porcelain"), built.git("rev-parse", "HEAD")
    assert built.drift("--deep") == [("gap", "two"), ("touched", "two")]
    assert (built.git("status", "--porcelain"), built.git("rev-parse", "HEAD")) == before
    assert built.prompts[0].index("Second.") < built.prompts[0].index("First.")
    built.write({"R2.txt": "Done"})
    built.run("drift", "--deep")


@pytest.mark.slow
def test_branches_that_built_different_sections_merge_cleanly(repo, planned):
    repo.commit({"shared.txt": "a\n1\n2\n3\nb\n"})
    repo.run("plan")
    repo.roles("""
        [ $RALPHKIT_ITEM = R1 ] && line=a || line=b
        sed "s/$line/$RALPHKIT_ITEM/" shared.txt > new && mv new shared.txt && touch test_$RALPHKIT_ITEM.py
    """)
    for id, sentence in (("R1", "First."), ("R2", "Second.")):
        repo.git("switch", "-qc", id, "main")
        repo.edit(SPEC, sentence, f"{sentence} More.")
        repo.run("build", "--item", id)
    repo.git("merge", "-q", "R1")
    assert repo.drift("--strict", code=0) == [("touched", "one"), ("touched", "two")]
    lock = repo.read("ralphkit.lock")
    assert lock == json.dumps(json.loads(lock), indent=2, sort_keys=True) + "\n"


@pytest.mark.parametrize("command", [["drift"], ["build"], ["plan", "--changed"], ["plan", "--prune"]])
def test_a_lost_lock_is_no_new_baseline_and_the_remedy_works(built, command):
    built.edit(SPEC, "First.", "Changed.")
    built.git("rm", "-q", "ralphkit.lock")
    built.commit()
    remedy = built.run(*command, code=1).err.split("`")[1]
    subprocess.run(remedy.split(), cwd=built.root, check=True)
    assert built.drift() == [("changed", "one")]


@pytest.mark.slow
def test_a_plan_without_a_lock_gets_its_baseline_at_the_first_build(repo):
    assert "The first `ralphkit build` writes it" in repo.run("drift", code=1).err
    assert "baseline" in repo.run("build").out
    assert (repo.drift(code=0), repo.goals()) == ([], [])


@pytest.mark.slow
def test_odd_files_among_the_specs_just_work(built):
    odd = {
        "twice.md": "---\ntitle: x\n---\n# Same\n\n```\n# Not one\n```\n\n# Same\n",
        "bare.md": "No heading.",
        "empty.md": "",
        "front.md": "---\nonly: front matter\n---\n",
        "sketch.png": b"\x89PNG\xff",
    }
    built.write({f"specs/{name}": content for name, content in odd.items()})
    assert built.drift() == [("new", f"specs/{ref}") for ref in ("bare.md", "twice.md#same", "twice.md#same-1")]
    built.run("build")
    assert built.drift(code=0) == []


def test_a_copy_of_the_old_text_does_not_take_the_links_of_a_section_that_changed(built):
    built.edit(SPEC, "First.", "Foremost.\n\n## Copy\n\nFirst.")
    assert built.drift() == [("new", "copy"), ("changed", "one")]


@pytest.mark.slow
def test_code_that_was_built_from_ignored_text_is_drift_even_if_the_text_goes_back(built):
    built.configure(drift={"on_change": "ignore"})
    built.edit(SPEC, "First.", "Foremost.")
    built.edit("fix_plan.md", "[x] R1", "[ ] R1")
    built.roles("""echo again > R1.txt; touch "$(printf 'caf\\351')" """)
    built.run("build")
    built.edit(SPEC, "Foremost.", "First.")
    assert built.drift() == [("changed", "one")]


def test_a_shallow_clone_with_no_lock_is_no_new_baseline(built):
    built.git("rm", "-q", "ralphkit.lock")
    built.commit()
    built.git("clone", "-q", "--depth=1", built.root.as_uri(), str(built.outside / "shallow"))
    assert "git fetch --unshallow" in built.run("build", cwd=built.outside / "shallow", code=1).err


@pytest.mark.slow
@pytest.mark.parametrize("then", ["accept", pytest.param("audit", marks=pytest.mark.slow)])
def test_a_hand_edit_stays_touched_until_its_section_is_audited_or_accepted(built, then):
    built.commit({"R1.txt": "By hand.\n", "fix_plan.md": built.read("fix_plan.md") + "- [ ] R3: More\n"})
    built.roles("echo $RALPHKIT_ITEM >> R1.txt")
    assert "Changed by hand, and not audited or accepted since: R1.txt" in built.run("build").out
    assert built.drift(code=0) == [("touched", "one")]
    if then == "accept":
        built.run("drift", "--accept", "specs/app.md#one")
    else:
        built.write({"fix_plan.md": built.read("fix_plan.md") + "- [ ] R4: Again\n  - spec: app.md#one\n"})
        assert "Changed by hand" not in built.run("build").out
    assert built.drift(code=0) == []


@pytest.mark.slow
def test_a_file_that_a_person_renames_is_followed(built):
    built.git("mv", "R1.txt", "one.txt")
    assert built.drift(code=0) == []
    built.commit()
    built.git("mv", "one.txt", "first.txt")
    built.commit()
    built.git("clone", "-q", "--depth=1", built.root.as_uri(), "../shallow")
    assert built.run("drift", "--json", cwd="../shallow").json["findings"] == []
    assert "Followed R1.txt to first.txt" in built.run("build").out
    assert (built.prompts, "R1.txt" in built.read("ralphkit.lock")) == ([], False)
