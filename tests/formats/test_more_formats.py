"""task-master's tasks, BMAD's stories, the plans under docs/plans/, and the files that are refused."""

import json

import pytest

from ralphkit.errors import InputError
from ralphkit.project.plan.formats import parse_plan
from support.checkout import WRITES_A_FILE
from support.features import drifted, sessions

TASKS = ".taskmaster/tasks/tasks.json"
STORY_FILE = "_bmad-output/implementation-artifacts/stories/1-2-totals.md"
STORY = """\
# Story 1.2: Totals

Status: ready-for-dev

## Acceptance Criteria

1. Prices are added up
2. Totals are rounded down

## Tasks / Subtasks

- [ ] **Task 1: Add up** (AC: 1)
  - [ ] 1.1 Write sum()
- [ ] Round (AC: #2)
  - [ ] Subtask 2.1: Use floor()

## Dev Notes

All is in cents.
"""


def task(id, status="pending", needs=(), **more):
    return {"id": id, "title": f"Work {id}", "status": status, "dependencies": list(needs), **more}


def tagged(status):
    parts = [task(1, status, needs=[2]), task(2, status)]
    main = [task(1, status, needs=[2], subtasks=parts), task(2, status, priority="low"), task(3, "cancelled")]
    return json.dumps({"master": {"tasks": main, "metadata": {}}, "ui": {"tasks": [task(1)]}}, indent="\t")


@pytest.mark.slow
def test_task_masters_current_tag_is_built_by_its_dependencies_and_only_statuses_change(bare):
    bare.commit({TASKS: tagged("pending").encode()})
    assert "Left out, tag ui: ui-1" in bare.run("build").out
    assert (sessions(bare), bare.read(TASKS)) == ([["2"], ["1.2"], ["1.1"]], tagged("done"))
    bare.commit({".taskmaster/state.json": '{"currentTag": "ui"}'})
    bare.run("build")
    assert sessions(bare)[3:] == [["ui-1"]]


def test_a_task_is_added_to_task_master_with_its_keys_and_its_next_number(bare):
    bare.commit({TASKS: tagged("pending").encode()})
    bare.run("add", "Receipts\nBy mail")
    new = json.loads(bare.read(TASKS))["master"]["tasks"][-1]
    assert (new["id"], new["title"], new["status"], new["dependencies"]) == (4, "Receipts", "pending", [])
    assert "By mail" in new["details"]


@pytest.mark.parametrize("path", [TASKS, "elsewhere.json"])
def test_task_masters_file_is_known_anywhere_and_its_faults_are_named(path):
    assert [item.id for item in parse_plan(path, tagged("done")).items] == ["1", "1.1", "1.2", "3", "2", "ui-1"]
    with pytest.raises(InputError, match="this is not a task"):
        parse_plan(path, '{"master": {"tasks": ["Cart"]}}')


@pytest.mark.slow
def test_a_bmad_task_is_one_session_with_the_story_and_an_edit_names_the_task_of_its_criterion(bare):
    bare.commit({STORY_FILE: STORY, "docs/stories/1.1.done.md": STORY.replace("[ ]", "[x]")})
    bare.run("build")
    assert bare.read(STORY_FILE) == STORY.replace("[ ]", "[x]")
    assert len(sessions(bare)) == 2
    assert all(words in bare.prompts[0] for words in ("Prices are added up", "All is in cents.", "Write sum()"))
    bare.edit(STORY_FILE, "are added up", "are summed")
    assert drifted(bare) == {"acceptance-criteria": ["Task-1"]}


@pytest.mark.slow
def test_a_plan_under_docs_plans_needs_no_specs_and_gets_new_work_as_a_task(bare):
    path, text = "docs/plans/2026-01-02-totals.md", "# Totals\n\n## Task 1: Add up\n\n- [ ] Write sum()\n"
    bare.commit({path: text, "docs/plans/2026-01-01-design.md": "# Design\n"})
    bare.roles(f"{WRITES_A_FILE}; grep -q Round {path} || printf '## Task 9: Round\\n- [ ] Use floor()\\n' >> {path}")
    bare.run("build")
    assert bare.read(path) == f"{text}\n## Task 2: Round\n\n- [ ] Use floor()\n".replace("[ ]", "[x]")
    assert bare.run("status", "--json").json["plan"] == path


def test_such_plans_are_taken_only_where_there_is_nothing_else_to_go_by(repo):
    repo.commit({"docs/plans/a.md": "- [ ] One\n"})
    assert repo.states() == {"R1": "open"}
    repo.git("rm", "-q", "fix_plan.md")
    assert "plan: docs/plans/a.md" in repo.run("status", code=1).err
    assert "`fix_plan.md` is kept" in repo.run("prompt").out


@pytest.mark.parametrize(
    ("path", "kind"), [(".beads/issues.jsonl", "a beads export"), ("tasks.yml", "YAML"), ("a.rst", "a .rst file")]
)
def test_a_file_of_another_kind_is_refused_by_name_and_left_alone(repo, path, kind):
    repo.configure(plan=path)
    repo.commit({path: '{"id": "x-1"}\n'})
    for command in (["status"], ["plan"], ["build"], ["add", "More"]):
        assert f"{path}: this is {kind}" in repo.run(*command, code=1).err
    assert (repo.git("status", "--short"), repo.prompts) == ("", [])


def test_a_list_of_ideas_is_not_built_unasked(bare):
    bare.commit({"docs/plans/ideas.md": "# Ideas\n\n- [ ] Drop the database\n"})
    assert "plan: docs/plans/ideas.md" in bare.run("build", code=1).err


def test_a_correction_of_a_subtask_is_written_and_changes_no_other_byte():
    plan, text = parse_plan(TASKS, tagged("pending")), tagged("pending").replace("Work 2", "Other work", 1)
    corrected = parse_plan(TASKS, text)
    assert corrected.by_id["1.2"].title == "Other work"
    assert plan.format.rewrite(plan, [(plan.by_id["1"], corrected.by_id["1"])]).text == text


def test_a_current_tag_that_task_master_lacks_is_an_error(bare):
    bare.commit({TASKS: tagged("pending").encode(), ".taskmaster/state.json": '{"currentTag": "gone"}'})
    assert "there is no tag `gone`" in bare.run("build", code=1).err
