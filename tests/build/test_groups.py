"""`build --group N` gives one session several neighbouring items."""

import re

import pytest

from ralphkit.build.grouping import group_from
from ralphkit.project.plan.formats import parse_plan
from ralphkit.run.kept_work import KeptWork
from ralphkit.system.git.repository import Repository

# The scripted agent writes a file for each item in its prompt.
BUILDS_ALL = """
    ITEMS=$(sed -n 's/^- \\[ \\] \\(R[0-9]*\\):.*/\\1/p' "$OUTSIDE/prompts/$SESSION")
    for id in $ITEMS; do echo "work for $id" > $id.txt; done
"""


def sessions(repo):
    return [found for prompt in repo.prompts if (found := re.findall(r"(?m)^- \[ \] (R\d+):", prompt))]


@pytest.mark.parametrize(
    ("items", "group"),
    [
        (["", "", "", ""], "R1 R2 R3"),
        (["", "after: R1", "after: R2"], "R1 R2 R3"),
        (["", "after: R3", ""], "R1"),
        (["", "kind: docs", ""], "R1"),
        (["kind: docs", "kind: docs", ""], "R1 R2"),
        (["rewrites: a.py", "", ""], "R1"),
        (["rewrites: a.py", "rewrites: a.py", "rewrites: b.py"], "R1 R2"),
        (["", "[ ] R5: Part\n  - [ ] R6: Other part", ""], "R1 R5 R6"),
        (["", "[ ] A checklist", ""], "R1 R2 R3"),
        (["", "kind: chore\n  - [ ] R5: Part", ""], "R1"),
        (["", "The gates must pass in a fresh clone, with no file that git ignores."], "R1"),
    ],
)
def test_a_group_is_of_neighbours_that_can_be_built_now_under_the_same_grants(tmp_path, items, group):
    plan = parse_plan("fix_plan.md", "".join(f"- [ ] R{n}: Item\n  - {it}\n" for n, it in enumerate(items, 1)))
    kept_work = KeptWork(Repository(tmp_path), "main", plan.path)
    assert [item.id for item in group_from(plan, kept_work, plan.items[0], 3)] == group.split()


@pytest.mark.slow
def test_a_group_lands_as_one_commit_with_all_its_ticks_and_trailers_and_is_reverted_as_one(repo):
    repo.items(3, R1="- spec: specs/app.md#one", R2="- spec: specs/app.md#two\n  - check: test -e R2.txt")
    repo.roles(BUILDS_ALL)
    repo.run("build", "--group", "2")
    first, second, third = repo.events("item_landed")
    assert first["commit"] == second["commit"] != third["commit"]
    assert all(text in repo.prompts[0] for text in ("First.", "Second."))
    assert repo.git("show", "-s", "--format=%B", first["commit"]).splitlines() == [
        *("Item R1, and 1 more item", "", "Ralph-Item: R1", "Ralph-Item: R2"),
        *("Ralph-Item-Title: Item R1", "Ralph-Item-Title: Item R2"),
        *("Ralph-Spec: specs/app.md#one", "Ralph-Spec: specs/app.md#two"),
    ]
    assert [each["verdict"] for each in repo.run("log", "R2", "--json").json["attempts"]] == ["landed"]
    assert repo.drift(code=0) == []
    assert "Reverted R1, R2" in repo.run("revert", "R2").out
    assert repo.states() == {"R1": "open", "R2": "open", "R3": "done"}
    assert repo.git("ls-files", "*.txt") == "R3.txt"
    assert repo.drift(code=0) == [("pending", "one"), ("pending", "two")]


@pytest.mark.slow
def test_every_check_must_pass_and_after_two_failures_the_items_go_one_by_one_with_all_their_attempts(repo):
    repo.items(3, R2="- check: test -e never")
    repo.roles(BUILDS_ALL)
    repo.run("build", "--group", "3", code=4)
    built = [event.get("items", event["item"]) for event in repo.events("attempt_started")]
    assert built == [["R1", "R2", "R3"], ["R1", "R2", "R3"], "R1", "R2", "R2", "R2", "R3"]
    assert repo.states() == {"R1": "done", "R2": "blocked", "R3": "done"}
    assert not repo.has("R2.txt")


@pytest.mark.slow
def test_one_item_for_each_session_is_the_default_and_a_dry_run_shows_the_groups(repo):
    repo.items(3)
    repo.roles(BUILDS_ALL)
    assert "The same session would build R2, R3." in repo.run("build", "--group", "3", "--dry-run").out
    repo.run("build")
    assert sessions(repo) == [["R1"], ["R2"], ["R3"]]


@pytest.mark.slow
@pytest.mark.parametrize(("asked", "left"), [("R1", ["R2", "R3", "R4"]), ("R2", ["R1", "R4"])])
def test_a_question_blocks_its_own_item_and_the_others_go_on_from_the_change(repo, asked, left):
    repo.items(4, R3="- after: R2")
    asks = f"sed '/{asked}: Item/a\\\n  - blocked: Which?\n' fix_plan.md > new; mv new fix_plan.md"
    repo.roles(f"if [ $SESSION = 1 ]; then {BUILDS_ALL}\n{asks}; else rm {asked}.txt; fi")
    repo.run("build", "--group", "4", code=4)
    assert (sessions(repo)[1], repo.landed(), repo.states()[asked]) == (left, left, "blocked")
    assert "has to be taken out" in repo.prompts[1]
    assert all(repo.has(f"{id}.txt") for id in left)
    repo.run("clean")
    assert repo.git("show", f"{repo.run('log', asked, '--json').json['kept']}:{asked}.txt") == f"work for {asked}"


@pytest.mark.slow
def test_a_groups_verified_change_lands_in_the_next_run_with_no_session(repo):
    repo.items(2)
    repo.roles(f'{BUILDS_ALL}\necho mine > "$CHECKOUT/R2.txt"')
    repo.run("build", "--group", "2", code=4)
    (repo.root / "R2.txt").unlink()
    repo.run("build")
    assert (repo.landed(), len(repo.prompts)) == (["R1", "R2"], 1)


@pytest.mark.slow
def test_a_groups_change_is_not_given_to_an_item_that_is_built_alone(repo):
    repo.items(2)
    repo.roles(f"{BUILDS_ALL}\n[ $SESSION != 1 ] || touch bug")
    repo.run("build", "--group", "2", "-n", "1", code=3)
    repo.run("build", "--item", "R1")
    assert repo.git("ls-files", "*.txt", "bug") == "R1.txt"


@pytest.mark.slow
def test_groups_run_side_by_side_and_a_hook_sees_the_message_that_lands(repo):
    repo.hook("commit-msg", f'cat "$1" >> {repo.outside}/messages; grep -q "^feat: " "$1"')
    repo.items(6)
    repo.roles(f"await 'seen session_started 3'; {BUILDS_ALL}")
    repo.run("build", "--group", "2", "-j", "3")
    assert sorted(sessions(repo)) == [["R1", "R2"], ["R3", "R4"], ["R5", "R6"]]
    message = repo.git("log", "-1", "--format=%B")
    assert message.startswith("feat: ")
    assert message in (repo.outside / "messages").read_text()


@pytest.mark.slow
def test_all_items_of_a_group_are_opened_when_its_code_is_taken_out_by_hand(repo):
    repo.items(2, R1="- spec: specs/app.md#one", R2="- spec: specs/app.md#two")
    repo.roles(BUILDS_ALL)
    repo.run("build", "--group", "2")
    repo.git("rm", "-q", "R1.txt", "R2.txt")
    repo.commit()
    repo.run("build")
    assert [event["item"] for event in repo.events("remark") if event["kind"] == "reopened"] == ["R1", "R2"]
    assert repo.git("ls-files", "*.txt").split() == ["R1.txt", "R2.txt"]


@pytest.mark.slow
def test_an_edit_to_any_item_of_the_group_keeps_the_change_from_landing(repo):
    repo.items(2)
    edits = "sed 's/Item R2/Other words/' fix_plan.md > \"$CHECKOUT/fix_plan.md\""
    repo.roles(f"{BUILDS_ALL}\n[ $SESSION != 1 ] || {edits}")
    assert "R2 was edited" in repo.run("build", "--group", "2").out
    assert "Other words" in repo.prompts[1]


@pytest.mark.slow
def test_a_hint_for_one_item_is_not_given_to_the_others(repo):
    repo.items(2)
    repo.run("hint", "--item", "R2", "Only delete")
    repo.roles(f"{BUILDS_ALL}\n[ $SESSION -gt 2 ] || touch bug")
    repo.run("build", "--group", "2")
    assert ["For R2 alone: Only delete" in prompt for prompt in repo.prompts] == [True, True, False, True]


@pytest.mark.slow
def test_an_answer_for_one_item_does_not_cost_the_group_its_change(repo):
    repo.items(2)
    repo.roles(f"if [ $SESSION = 1 ]; then {BUILDS_ALL}\ntouch bug; else rm bug; fi")
    repo.run("build", "--group", "2", "-n", "1", code=3)
    repo.run("retry", "R2", "Use blue")
    repo.run("build")
    assert (repo.git("ls-files", "*.txt").split(), len(repo.prompts)) == (["R1.txt", "R2.txt"], 2)
    assert "Use blue" in repo.prompts[1]
