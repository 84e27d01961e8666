import pytest

from ralphkit.commands.init.commit_convention import subject_template
from ralphkit.project.commit_messages import housekeeping_message
from ralphkit.project.settings.subject_template import SubjectTemplate
from ralphkit.project.trailers import is_housekeeping
from ralphkit.system.git.repository import Repository
from ralphkit.verify.commit_rule import CONVENTIONAL, CONVENTIONAL_IN_LOWER_CASE

FEAT = "feat: {{ title }}"
NEEDS_A_TYPE = "head -1 $1 | grep -qE '^(feat|fix|chore): '"
# It is too long for one line of a trailer.
LONG_TITLE = "Let {{ 7 * 7 }} users sign in with a well-known provider, and keep them signed in for a whole week"


def subjects(repo):
    return [each for each in repo.git("log", "--reverse", "--format=%s").splitlines() if each != "By the user"]


@pytest.mark.parametrize(
    ("template", "title", "subject"),
    [
        (FEAT, "Add search", "feat: Add search"),
        (FEAT, "feat: add search", "feat: add search"),
        (FEAT, "Fix(ui)!: a crash", "fix(ui)!: a crash"),
        (FEAT, "Search: add a filter", "feat: Search: add a filter"),
        (FEAT, "Show {{ id }} {% raw %}", "feat: Show {{ id }} {% raw %}"),
        ("feat(core): {{ title }} ({{ id }})", "fix: a crash", "fix(core): a crash (R1)"),
        ("[PROJ-7] {{ title }}", "[PROJ-7] Add search", "[PROJ-7] Add search"),
        ("[PROJ-7] {{ title }}", "fix: a crash", "[PROJ-7] fix: a crash"),
        (CONVENTIONAL_IN_LOWER_CASE, "API keys for GitHub", "feat: api keys for GitHub"),
        (CONVENTIONAL_IN_LOWER_CASE, "fix: A crash", "fix: a crash"),
    ],
)
def test_a_title_becomes_a_subject(template, title, subject):
    assert SubjectTemplate(template).subject(title, "R1") == subject


@pytest.mark.parametrize(
    ("template", "problem"),
    [
        ("feat: {{ title", "the template fails"),
        ("feat: {{ titel }}", "'titel' is undefined"),
        ("{{ title if id else name }}", "'name' is undefined"),
        ("{{ title.__class__.__mro__ }}", "unsafe"),
        ("feat: title", "leaves out the title"),
        ("{{ title }}\n\nA body", "one line"),
        (["{{ title }}"], "must be text"),
    ],
)
def test_a_bad_template_is_an_error_before_any_session(repo, template, problem):
    repo.configure(commit={"subject": template})
    error = repo.run("build", code=1).err
    assert ("ralphkit.yaml:" in error, "`commit.subject`" in error, problem in error) == (True, True, True)
    assert repo.prompts == []


def test_the_runners_commits_are_known_under_any_subject_but_not_in_a_squash():
    plain, shaped = (housekeeping_message(it, "block R1") for it in (None, SubjectTemplate(CONVENTIONAL)))
    assert (plain, shaped) == ("ralphkit: block R1\n", "chore: block R1\n\nRalph-Title: ralphkit: block R1\n")
    squash = f"Squash\n\nfeat: One\n\nRalph-Item: R1\n\n{shaped}"
    assert list(map(is_housekeeping, (plain, shaped, squash, "chore: block R1\n"))) == [True, True, False, False]


@pytest.mark.slow
def test_history_is_read_whatever_the_setting_was_and_is(repo):
    repo.configure(commit={"subject": "{{ id or 'chore' }} | {{ title | upper | truncate(20) }}"})
    repo.commit({"fix_plan.md": f"- [ ] R1: {LONG_TITLE}\n- [ ] R2: Two\n"})
    repo.run("build")
    assert subjects(repo) == ["chore | TAKE THE SPECS...", "R1 | LET {{ 7 * 7 }}...", "R2 | TWO"]
    assert max(map(len, repo.git("log", "--format=%B").splitlines())) <= 72
    assert "chore |" not in repo.prompts[1], "the runner's commits are no related work"

    repo.git("revert", "--no-commit", "HEAD")
    repo.git("checkout", "HEAD", "fix_plan.md", "ralphkit.lock")
    repo.commit()
    repo.configure(commit={"subject": FEAT})
    repo.run("revert", "R1")
    assert (repo.states(), repo.has("R1.txt")) == ({"R1": "open", "R2": "open"}, False)
    assert subjects(repo)[3:] == [
        "feat: take in edits to ralphkit.yaml",
        "feat: reopen R2, whose code is gone",
        f"feat: revert R1, {LONG_TITLE}",
    ]


@pytest.mark.slow
def test_trace_follows_a_shaped_commit_to_the_section_that_its_item_cites_now(repo):
    repo.configure(commit={"subject": FEAT})
    repo.run("build")
    repo.commit({"fix_plan.md": "- [x] R1: One\n  - spec: specs/app.md#one\n"})
    [section] = repo.run("trace", "R1", "--json").json["sections"]
    assert [each["subject"] for each in section["commits"]] == ["feat: One"]


@pytest.mark.slow
def test_with_no_setting_only_a_title_that_the_hook_rejects_is_shaped(repo):
    repo.hook("commit-msg", NEEDS_A_TYPE)
    repo.commit({"fix_plan.md": "- [ ] R1: One\n- [ ] R2: fix: two\n"})
    assert "Set `commit: {subject:" in repo.run("build").out
    assert subjects(repo) == ["ralphkit: take the specs as the baseline", "feat: One", "fix: two"]


@pytest.mark.slow
def test_a_setting_that_the_hook_rejects_ends_the_run_with_one_that_would_do(repo):
    repo.hook("commit-msg", NEEDS_A_TYPE)
    repo.configure(commit={"subject": "[app] {{ title }}"})
    assert CONVENTIONAL in repo.run("build", code=4).err
    assert (len(repo.prompts), repo.states()) == (1, {"R1": "open"})


@pytest.mark.slow
def test_loop_shapes_its_subjects(repo):
    repo.configure(commit={"subject": CONVENTIONAL_IN_LOWER_CASE})
    repo.commit({"PROMPT.md": "Work."})
    repo.agent("touch new; echo Added a file; echo '<promise>COMPLETE</promise>'")
    repo.run("loop")
    assert subjects(repo) == ["feat: added a file"]


@pytest.mark.parametrize(
    ("files", "history", "template"),
    [
        ({}, ["feat: Add", "fix(ui): Mend", "docs: Tell", "chore: Tidy"], CONVENTIONAL),
        ({}, ["feat: add", "fix(ui)!: mend", "docs: tell"], CONVENTIONAL_IN_LOWER_CASE),
        ({}, ["feat: add", "fix: mend", "docs: tell", "Tidy", "net/http: mend"], None),
        ({}, ["feat: add\n\nRalph-Item: R1"] * 3, None),
        ({".commitlintrc.yml": "extends: ['@commitlint/config-conventional']"}, [], CONVENTIONAL_IN_LOWER_CASE),
        ({".husky/commit-msg": NEEDS_A_TYPE}, [], CONVENTIONAL),
        ({".husky/commit-msg": "grep -q Signed-off-by $1", "package.json": '{"name": "feat"}'}, [], None),
    ],
)
def test_a_convention_is_read_from_rules_or_from_history(repo, files, history, template):
    repo.write(files)
    for message in history:
        repo.git("commit", "--allow-empty", "-qm", message)
    assert subject_template(Repository(repo.root)) == template


def test_a_repository_with_no_commit_shows_no_convention(folder):
    assert subject_template(Repository.create(folder.root)) is None
