import pytest

from support.checkout import WRITES_A_FILE


def plans(repo, *drafts):
    """Each planning session writes the next draft, and some code that it should not."""
    for number, draft in enumerate(drafts, len(repo.prompts) + 1):
        (repo.outside / f"draft-{number}").write_text(draft)
    repo.agent(f"""
        if [ $RALPHKIT_MODE = plan ]; then cp "$OUTSIDE/draft-$SESSION" fix_plan.md; touch code.py
        else {WRITES_A_FILE}; fi
    """)


def test_the_planner_sees_every_spec_and_only_its_plan_is_kept(repo):
    repo.write({"specs/deep/more.md": "# More\n\nThird {{ x }}.", "specs/README.md": "A lookup table."})
    plans(repo, "- [ ] R1: One\n- [ ] Two\n  - spec: specs/app.md#two\n")
    repo.run("plan")
    assert all(text in repo.prompts[0] for text in ("First.", "Second.", "Third {{ x }}."))
    assert "A lookup table." not in repo.prompts[0]
    assert repo.read("fix_plan.md") == "- [ ] R1: One\n- [ ] R2: Two\n  - spec: specs/app.md#two\n"
    assert repo.events("planned")[0]["added"] == ["R2"]
    assert (repo.has("code.py"), repo.git("status", "--porcelain")) == (False, "")


@pytest.mark.slow
def test_planning_again_keeps_ticks_peoples_items_and_prose(repo):
    repo.write({"fix_plan.md": "My words.\n\n- [ ] My own item\n"})
    plans(repo, "My words.\n\n- [ ] My own item\n- [ ] R1: Built\n- [ ] R2: Dropped\n- [ ] R3: Edited\n")
    repo.run("plan")
    repo.run("build", "--item", "R1")
    repo.write({"fix_plan.md": repo.read("fix_plan.md") + "  - I care about this one.\n"})
    plans(repo, "- [ ] R1: Built\n- [ ] R2: Something new\n- [ ] R1: Reused label\n")
    repo.run("plan")
    assert sorted(repo.read("fix_plan.md").splitlines()) == sorted(
        [
            "My words.",
            "",
            "- [ ] My own item",
            "- [x] R1: Built",
            "- [ ] R2: Something new",
            "- [ ] R4: Reused label",
            "- [ ] R3: Edited",
            "  - I care about this one.",
        ]
    )


@pytest.mark.parametrize("script", ["echo 'Looks fine.'", "rm fix_plan.md", "echo 'Some prose' > fix_plan.md"])
def test_a_planner_that_returns_nothing_is_an_error_and_loses_nothing(repo, script):
    repo.agent(script)
    assert "as it was" in repo.run("plan", code=1).err
    assert repo.read("fix_plan.md") == "- [ ] R1: One\n"


def test_no_change_counts_with_the_promise(repo):
    repo.agent("echo '<promise>COMPLETE</promise>'")
    repo.run("plan")
    assert repo.events("planned")[0]["added"] == []


def test_a_draft_that_cites_nothing_real_goes_back_to_the_planner(repo):
    plans(repo, "- [ ] Two\n  - spec: specs/app.md#too\n", "- [ ] Two\n  - spec: specs/app.md#two\n")
    repo.run("plan")
    assert "no section `#too`" in repo.prompts[1]
    assert "#too" not in repo.git("log", "-p")


def test_an_item_that_the_user_adds_meanwhile_survives(repo):
    repo.agent("""echo '- [ ] Two' >> fix_plan.md; echo '- [ ] R2: Mine' >> "$CHECKOUT/fix_plan.md" """)
    repo.run("plan")
    titles = {item["id"]: item["title"] for item in repo.run("status", "--json").json["items"]}
    assert titles == {"R1": "One", "R2": "Mine", "R3": "Two"}


@pytest.mark.slow
def test_build_plans_first_if_there_is_no_plan(repo):
    repo.git("rm", "-q", "fix_plan.md")
    plans(repo, "- [ ] One\n- [ ] Two\n")
    repo.run("build")
    assert repo.landed() == ["R1", "R2"]
