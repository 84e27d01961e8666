"""Every session is shown the specs that bear on its work, though its item does not cite them."""

import pytest

from ralphkit.project.specs.standing import concerns, read_applies
from support.checkout import COMPLETE, WRITES_A_FILE

RULES = {
    "specs/stack.md": "---\napplies: always\n---\n# Stack\n\nUse no floats.\n",
    "specs/api.md": "---\napplies: [api/]\n---\n# API\n\nAnswer in JSON.\n",
}


@pytest.mark.parametrize(
    ("entry", "applies"),
    [
        ("applies: always", ("always",)),
        ("Applies:  Always  # Why.", ("always",)),
        ("title: [not, closed\napplies: src/api/**, *.sql\nowner: a: b", ("src/api/**", "*.sql")),
        ('applies: ["*.sql", db/]', ("*.sql", "db/")),
        ("applies:\n- db/\n- api/", ("db/", "api/")),
        ("applies: true", ("always",)),
        ("applies: “always”", ("always",)),
        ("applies: all/", ("all/",)),
        ("title: Rules", ()),
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_applies_is_read_as_people_type_it(entry, applies, saved):
    assert read_applies("a.md", saved(f"---\n{entry}\n---\n# Rules\n\napplies: here too\n")) == applies


@pytest.mark.parametrize(
    ("pattern", "cause"), [("*.sql", "starts with `*`"), ("db/*.{sql,py}", "braces"), ("allways", "`always`?")]
)
def test_a_pattern_that_cannot_work_is_an_error_with_its_line(repo, pattern, cause):
    repo.commit({"specs/db.md": f"---\ntitle: DB\napplies: {pattern}\n---\n# DB\n"})
    error = repo.run("build", code=1).err
    assert ("specs/db.md:3: " in error, cause in error) == (True, True)


@pytest.mark.parametrize(
    ("pattern", "path", "is_concerned"),
    [
        ("src/api/**", "src/api/a.py", True),
        ("src/api/**", "src/", True),
        ("src/api/", "src/api/v1/*.py", True),
        ("*.sql", "db", True),
        ("*.sql", "db/a.py", False),
        ("src/api/**", "src/web/", False),
    ],
)
def test_a_pattern_concerns_whatever_could_hold_a_file_that_it_matches(pattern, path, is_concerned):
    assert concerns([pattern], [path]) == is_concerned


@pytest.mark.slow
def test_standing_specs_reach_the_planner_the_builder_the_review_and_the_audit(repo):
    repo.configure(review=True)
    repo.commit(RULES | {"fix_plan.md": "- [ ] R1: One\n  - spec: specs/app.md#one\n  - paths: R1.txt\n"})
    repo.run("plan")
    repo.run("build")
    assert [prompt.count("Use no floats.") for prompt in repo.prompts] == [1, 1, 1, 1]
    assert ["Answer in JSON." in prompt for prompt in repo.prompts] == [True, False, False, False]


@pytest.mark.slow
def test_a_change_that_strays_under_a_standing_spec_is_checked_against_it(repo):
    repo.configure(review=True)
    repo.commit(RULES | {"fix_plan.md": "- [ ] R1: One\n  - paths: R1.txt\n"})
    repo.roles("mkdir -p api; echo > api/a.txt")
    repo.run("build")
    assert ["Answer in JSON." in prompt for prompt in repo.prompts] == [False, True, True]


def test_linked_sections_come_along_one_step_deep_and_are_cut_first(planned):
    money = "# Money\n\n## Cents\n\nIn cents. See [tax](#tax).\n\n## Tax\n\nAdd a fifth.\n"
    planned.write({"specs/money.md": money})
    planned.edit("specs/app.md", "First.", "First, [as usual](money.md#cents) and [so on](https://example.com).")
    prompt = planned.run("prompt", "R1").out
    assert ("In cents." in prompt, "Add a fifth." in prompt) == (True, False)
    planned.edit("specs/money.md", "In cents.", "In cents. " * 3000)
    planned.configure(limits={"prompt": 2000})
    assert "as usual" in (prompt := planned.run("prompt", "R1").out)
    assert "Read the rest in specs/money.md" in prompt


@pytest.fixture
def sharing(planned):
    """Both sections were built into one file and one test, and a third section links to the first."""
    planned.commit({"specs/more.md": "# More\n\nUnlike [one](app.md#one).\n\n## Apart\n\nUnrelated.\n"})
    planned.roles(f"{WRITES_A_FILE}; echo $RALPHKIT_ITEM >> test_both.txt")
    planned.run("build")
    return planned


def is_asked_for_contradictions(prompt):
    related = prompt.partition("# Related sections")[2]
    return all(words in related for words in ("contradict", "Second.", "Unlike")) and "Unrelated." not in prompt


@pytest.mark.slow
def test_a_replan_is_shown_the_sections_that_may_contradict_it(sharing):
    sharing.edit("specs/app.md", "First.", "Other.")
    sharing.run("plan", "--changed")
    assert is_asked_for_contradictions(sharing.prompts[-1])


@pytest.mark.slow
def test_so_is_an_appeal_and_a_rewritten_test_sends_all_its_sections_back_to_the_audit(sharing):
    sharing.commit({"fix_plan.md": sharing.read("fix_plan.md") + "- [ ] R3: Three\n  - spec: specs/app.md#one\n"})
    grants = f"shown 'is an audit' || echo '  - rewrites: test_both.txt' >> fix_plan.md; {COMPLETE}"
    sharing.roles("[ $RALPHKIT_ATTEMPT = 1 ] || echo other > test_both.txt", grants)
    sharing.run("build")
    *_, appeal, _, audit = sharing.prompts
    assert is_asked_for_contradictions(appeal)
    assert all(f'<section ref="specs/app.md#{slug}"' in audit for slug in ("one", "two"))


@pytest.mark.slow
def test_a_deep_drift_prints_its_questions_and_keeps_its_items_if_asked(built):
    built.roles(plan="add 'Settle it' one; echo '  - blocked: Cents or dollars?' >> fix_plan.md; add 'Mend it' two")
    head = built.git("rev-parse", "HEAD")
    assert "Question: Cents or dollars?" in built.run("drift", "--deep", code=5).out
    assert built.git("rev-parse", "HEAD") == head
    built.run("drift", "--keep", code=2)
    assert "Their items are in the plan" in built.run("drift", "--deep", "--keep", code=5).out
    assert "Found 2 gaps" in (log := built.run("log").out)
    assert "unused" not in log
    assert built.states() == {"R1": "done", "R2": "done", "R3": "blocked", "R4": "open"}
    assert built.git("status", "--porcelain") == ""


@pytest.mark.parametrize(("setup", "words"), [("touch ready", "you can run the code"), ("false", "may not be")])
def test_an_audit_says_first_what_it_is_and_truly_whether_the_code_can_run(built, setup, words):
    built.configure(setup=[setup])
    built.roles(plan=f'ls > "$OUTSIDE/files"; {COMPLETE}')
    built.run("drift", "--deep")
    assert built.prompts[-1].startswith("This is an audit")
    assert words in built.prompts[-1]
    assert ("ready" in (built.outside / "files").read_text()) == (setup != "false")


def test_a_reopened_item_is_shown_its_own_commit(built):
    commit = built.git("log", "--format=%h", "--grep=Ralph-Item: R1")
    built.run("revert", "R1")
    assert f"git show {commit}" in built.run("prompt", "R1").out


@pytest.mark.slow
def test_the_builder_of_a_removal_is_shown_the_removed_text(built):
    built.edit("specs/app.md", "## Two\n\nSecond.\n", "")
    built.roles(plan="add 'Remove it' two")
    built.run("plan", "--changed")
    assert "specs/app.md#two said: ## Two Second." in built.run("prompt", "R3").out


def test_gates_are_shown_as_they_run_without_the_runners_variables(repo):
    repo.configure(gates=['pytest --junitxml="$RALPHKIT_JUNIT"'])
    for prompt in (repo.run("prompt").out, repo.run("prompt", "--plan").out):
        assert ('`pytest --junitxml="/tmp/junit.xml"`' in prompt, "RALPHKIT_JUNIT" in prompt) == (True, False)
