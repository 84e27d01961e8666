import pytest

from support.checkout import COMPLETE, WRITES_A_FILE

SPEC = "specs/app.md"


def on_drift(script):
    return f"if shown 'This is an audit'; then {COMPLETE}; else {script}; fi"


def test_build_plans_and_builds_just_the_section_that_changed(built):
    built.edit(SPEC, "First.", "Foremost.")
    built.roles(plan=on_drift("add 'Make it foremost'"))
    built.run("build")
    planner, builder, _ = built.prompts
    assert all(text in planner for text in ("Foremost.", "First.", "[x] R1: One", "R1.txt", "test_R1.py"))
    assert "Second." not in planner
    assert "Foremost." in builder
    assert built.events("drift_found")[0]["findings"] == [{"kind": "changed", "spec": f"{SPEC}#one"}]
    assert (built.landed(), built.drift("--strict", code=0)) == (["R1", "R2", "R3"], [])


@pytest.mark.slow
def test_without_drift_no_session_runs(built):
    built.write({SPEC: b"\xef\xbb\xbfApp\r\n===\r\n## One\r\nFirst.\r\n## Two ##\r\n\r\n\r\nSecond."})
    assert "Nothing has drifted" in built.run("plan", "--changed").out
    built.run("build")
    assert built.prompts == []


@pytest.mark.slow
def test_stop_ends_with_5_and_ignore_goes_on_and_both_leave_the_drift(built):
    built.edit(SPEC, "First.", "Foremost.")
    built.edit("fix_plan.md", "[x] R1", "[ ] R1")
    built.configure(drift={"on_change": "stop"})
    assert "plan --changed" in built.run("build", code=5).err
    assert built.prompts == []
    built.configure(drift={"on_change": "ignore"})
    built.roles("echo again > R1.txt")
    assert "was ignored" in built.run("build").out
    assert (len(built.prompts), built.drift()) == (1, [("changed", "one")])


@pytest.mark.slow
@pytest.mark.parametrize("edit", ["s/First/Foremost/", "s/## One/## Uno/"])
def test_an_item_whose_spec_is_edited_meanwhile_lands_and_the_difference_is_planned(repo, edit):
    repo.commit({"fix_plan.md": "- [ ] R1: One\n  - spec: specs/app.md#one\n"})
    repo.configure(drift={"audit": "never"})
    repo.roles(f"""{WRITES_A_FILE}; sed '{edit}' {SPEC} > "$CHECKOUT/{SPEC}" """, "add 'Catch up'")
    repo.run("build")
    story = [event["event"] for event in repo.events("item_landed", "drift_found", "attempt_started")]
    assert story == ["attempt_started", "item_landed", "drift_found", "attempt_started", "item_landed"]
    assert "<files>R1.txt</files>" in repo.prompts[1]


@pytest.mark.slow
def test_an_edit_during_planning_is_planned_too(built):
    built.edit(SPEC, "First.", "Draft.")
    built.roles(plan=f"""sed s/Draft/Final/ {SPEC} > "$CHECKOUT/{SPEC}"; {COMPLETE}""")
    built.run("build")
    assert (built.goals(), built.drift(code=0)) == (["changed", "changed"], [])
    assert "Final." in built.prompts[1]


@pytest.mark.slow
@pytest.mark.parametrize("script", ["echo Fine.", "exit 1", "add Half one; exit 1", "rm fix_plan.md"])
def test_a_planner_that_fails_leaves_the_drift_and_the_plan(built, script):
    built.edit(SPEC, "First.", "Foremost.")
    plan = built.read("fix_plan.md")
    built.roles(plan=script)
    built.run("plan", "--changed", code=1)
    assert (built.read("fix_plan.md"), built.drift()) == (plan, [("changed", "one")])


@pytest.mark.slow
def test_the_planner_can_drop_only_the_items_of_its_sections(repo):
    repo.roles(plan="add A one; add B two; add C; echo '- [ ] D\n  - spec: specs/app.md' >> fix_plan.md")
    repo.run("plan")
    repo.edit(SPEC, "First.", "Foremost.")
    repo.roles(plan="echo '- [ ] E' > fix_plan.md")
    repo.run("plan", "--changed")
    assert sorted(item["title"] for item in repo.run("status", "--json").json["items"]) == ["B", "C", "D", "E", "One"]


@pytest.mark.parametrize("script", ["add One one", "sed 's/\\[x\\]/[ ]/' fix_plan.md > new; mv new fix_plan.md"])
def test_a_done_title_is_new_work_for_a_section_that_changed(built, script):
    built.edit(SPEC, "First.", "Foremost.")
    built.roles(plan=script)
    built.run("plan", "--changed")
    assert built.states() == {"R1": "done", "R2": "done", "R3": "open"}


@pytest.mark.slow
@pytest.mark.parametrize("slug", ["two", ""])
def test_removing_the_code_of_a_removed_section_needs_a_person(built, slug):
    built.edit(SPEC, "## Two\n\nSecond.", "")
    built.roles(plan=on_drift(f"add 'Remove two' {slug}"))
    assert "no longer have specs/app.md#two" in built.run("build", code=4).err
    assert "Second." in built.prompts[0]
    built.edit("fix_plan.md", "[!]", "[ ]")
    built.roles("rm R2.txt")
    built.run("build")
    assert built.drift(code=0) == []


@pytest.mark.slow
def test_a_planners_open_item_is_not_built_once_its_section_is_gone(repo):
    repo.roles(plan="add Two two")
    repo.run("plan")
    repo.edit(SPEC, "## Two\n\nSecond.", "")
    repo.roles()
    repo.run("build", code=4)
    assert repo.states() == {"R1": "done", "R2": "blocked"}


@pytest.mark.slow
def test_a_file_that_is_gone_is_planned_once_it_is_committed(built):
    (built.root / "R1.txt").unlink()
    built.run("build")
    assert built.prompts == []
    built.commit()
    built.run("build")
    assert "<gone>R1.txt</gone>" in built.prompts[0]
    assert built.drift(code=0) == []


@pytest.mark.slow
@pytest.mark.parametrize("field", ["", "  - spec: specs/app.md#two\n"])
def test_the_lock_follows_what_a_landed_change_renames_deletes_or_edits(built, field):
    built.write({"fix_plan.md": built.read("fix_plan.md") + f"- [ ] R3: Tidy\n{field}- [ ] R4: Edit\n{field}"})
    built.roles("if [ $RALPHKIT_ITEM = R3 ]; then mv R1.txt one.txt; rm test_R1.py; else echo more >> one.txt; fi")
    built.run("build")
    (one,) = built.run("trace", "--json", f"{SPEC}#one").json["sections"]
    assert (one["files"], one["tests"], built.drift(code=0)) == (["one.txt"], [], [])


@pytest.mark.slow
def test_moves_are_followed_in_the_plan_and_cost_no_session(repo):
    repo.roles(plan="add A one; echo '- [ ] B\n  - spec: `app.md`' >> fix_plan.md")
    repo.run("plan")
    (repo.root / SPEC).unlink()
    repo.write({"specs/main.md": "# App\n\n## Two\n\nSecond.\n", "specs/part.md": "### One\n\nFirst.\n"})
    assert "Nothing has drifted" in repo.run("plan", "--changed").out
    assert repo.read("fix_plan.md").splitlines()[2::2] == [
        "  - spec: specs/part.md#one",
        "  - spec: `specs/main.md`, specs/part.md#one",
    ]
    assert repo.git("status", "--porcelain") == ""
    repo.roles(plan="echo '- [ ] C' > fix_plan.md")
    repo.run("plan")
    assert list(repo.states()) == ["R1", "R4"], "the items are still the planner's to drop"


def test_an_item_follows_its_text_when_a_repeated_heading_shifts_the_anchors(repo):
    repo.write({SPEC: "# Errors\n\nOf input.\n\n# Errors\n\nOf output.\n"})
    repo.roles(plan="add Input errors; add Output errors-1")
    repo.run("plan")
    repo.write({SPEC: "# Errors\n\nOf output.\n"})
    assert repo.drift() == [("removed", "errors-removed"), ("pending", "errors")]
    assert "Of output." in repo.run("prompt", "R3").out


@pytest.mark.slow
def test_a_change_that_waits_to_land_is_built_again_if_its_section_has_changed(repo):
    repo.commit({"fix_plan.md": "- [ ] R1: One\n  - spec: specs/app.md#one\n"})
    repo.write({"R1.txt": "mine"})
    repo.run("build", code=4)
    (repo.root / "R1.txt").unlink()
    repo.edit(SPEC, "First.", "Foremost.")
    repo.run("build")
    assert len(repo.events("attempt_started")) == 2


@pytest.mark.slow
def test_prune_clears_done_items_which_still_satisfy_after_and_keep_their_labels(built):
    rest = "Prose.\n\n- [ ] Next\n  - after: R2\n  - [x] A step\n"
    built.write({"fix_plan.md": built.read("fix_plan.md") + f"Keep this.\n\n{rest}"})
    built.run("plan", "--prune", "--agent", "anthropic")
    assert (built.read("fix_plan.md"), built.prompts) == (f"Keep this.\n\n{rest}", [])
    built.roles(plan="add Another")
    built.run("plan")
    built.run("build")
    assert built.landed()[-1] == "R3"


@pytest.mark.slow
def test_a_plan_that_was_pruned_bare_is_not_finished_but_takes_new_drift(built):
    built.run("plan", "--prune")
    assert built.states() == {}
    assert "no items" in built.run("build", code=1).err
    built.edit(SPEC, "First.", "Foremost.")
    built.roles(plan=on_drift("add Foremost"))
    built.run("build")
    assert built.states() == {"R3": "done"}


@pytest.mark.slow
def test_a_full_plan_that_found_nothing_to_do_is_not_paid_for_again(repo):
    repo.git("rm", "-q", "fix_plan.md")
    repo.run("plan")
    repo.edit(SPEC, "First.", "Foremost.")
    assert "no items" in repo.run("build", code=1).err
    assert repo.goals() == ["full", "changed"]


@pytest.mark.slow
def test_a_draft_of_which_nothing_is_kept_does_not_clear_the_drift(built):
    built.edit(SPEC, "First.", "Foremost.")
    built.roles(plan="echo '  - [ ] R2.1: Under a done item' >> fix_plan.md")
    built.run("build", code=1)
    assert "none of its edits can be kept" in built.prompts[1]
    assert built.drift() == [("changed", "one")]


@pytest.mark.slow
def test_a_heading_that_is_renamed_while_it_is_planned_is_planned_again(repo):
    repo.roles(plan=f"""sed s/Two/Dos/ {SPEC} > "$CHECKOUT/{SPEC}"; if shown Dos; then add B dos; else add B two; fi""")
    repo.run("plan")
    assert (len(repo.prompts), repo.drift(code=0)) == (2, [("pending", "dos")])


def test_with_every_spec_missing_nothing_is_forgotten(built):
    (built.root / SPEC).unlink()
    assert "no specs" in built.run("build", code=1).err
