"""Other tools' files, used in place."""

import json
import shlex
import sys

import pytest

from support.checkout import COMPLETE, WRITES_A_FILE

STORY = {"title": "One", "acceptanceCriteria": ["It works"], "priority": 1, "passes": False}
PRD = json.dumps({"userStories": [{"id": "US-1", **STORY}]}, indent="\t")
BOX = "- [ ] 1. One\n"
PLACES = {
    "@fix_plan.md": "specs",
    ".ralph/fix_plan.md": ".ralph/specs",
    "IMPLEMENTATION_PLAN.md": "Specs",
    "Fix_Plan.md": "specs",
    "prd.json": "specs",
    "plans/prd.json": "specs",
    "specs/001-greet/tasks.md": "specs/001-greet",
    ".kiro/specs/greet/tasks.md": ".kiro/specs/greet",
    "openspec/changes/greet/tasks.md": "openspec/changes/greet",
}


@pytest.fixture
def prd(repo):
    repo.git("rm", "-q", "fix_plan.md")
    repo.commit({"prd.json": PRD.encode()})
    return repo


def edits_stories(code):
    opening = "import json; d = json.load(open('prd.json')); s = d['userStories']"
    return shlex.join([sys.executable, "-c", f"{opening}; {code}; json.dump(d, open('prd.json', 'w'))"])


def stories(repo):
    return json.loads(repo.read("prd.json"))["userStories"]


@pytest.mark.slow
@pytest.mark.parametrize(("plan", "specs"), PLACES.items())
def test_a_plan_in_a_usual_place_is_built_with_the_specs_beside_it(bare, plan, specs):
    text = PRD if plan.endswith("json") else BOX
    bare.commit({plan: text.encode(), f"{specs}/greet.md": "# Greet\n", "openspec/changes/archive/old/tasks.md": BOX})
    bare.run("build")
    assert bare.read(plan) == text.replace("[ ]", "[x]").replace("false", "true")
    assert list(json.loads(bare.read("ralphkit.lock"))["sections"]) == [f"{specs}/greet.md#greet"]
    assert "fix_plan.md" not in [each.name for each in bare.root.iterdir()]  # macOS would find it as Fix_Plan.md.


@pytest.mark.slow
def test_several_plans_are_named_until_the_settings_choose(bare):
    bare.commit({"prd.json": PRD, "specs/a/tasks.md": BOX, "specs/b/tasks.md": BOX})
    assert "prd.json, specs/a/tasks.md, specs/b/tasks.md. Choose one here" in bare.run("status", code=1).err
    assert "several plans" in bare.run("init").out
    bare.configure(plan="specs/b/tasks.md")
    assert bare.states() == {"1": "open"}


@pytest.mark.slow
def test_a_plan_that_turns_up_in_mid_run_stops_nothing(bare):
    bare.commit({"@fix_plan.md": BOX})
    bare.builds({"IMPLEMENTATION_PLAN.md": BOX})
    bare.run("build")
    assert bare.events("waiting") == []


def test_init_adopts_what_is_there(folder):
    folder.write({"prd.json": PRD, "PROMPT.md": "Mine", "agent.md": "Mine", "Specs/a.md": "# A"})
    folder.run("init")
    assert "plan: prd.json\n" in folder.read("ralphkit.yaml")
    assert {"fix_plan.md", "PROMPT_build.md", "AGENT.md", "specs"}.isdisjoint(
        each.name for each in folder.root.iterdir()
    )


@pytest.mark.slow
@pytest.mark.parametrize(("name", "text"), [("IMPLEMENTATION_PLAN.md", "- One\n  Status: done"), ("prd.json", "{}")])
def test_a_plan_with_no_items_says_so_is_never_finished_and_can_be_planned(repo, name, text):
    repo.git("rm", "-q", "fix_plan.md")
    repo.commit({name: text})
    for command in ("status", "build"):
        assert "since it has no" in (err := repo.run(command, code=1).err)
        assert "`ralphkit plan`" in err
    repo.roles(plan=f"echo {shlex.quote(PRD if name == 'prd.json' else BOX)} > {name}")
    repo.run("plan")
    assert list(repo.states().values()) == ["open"]
    assert repo.read(name).startswith(text.rstrip("}"))


@pytest.mark.parametrize("name", ["PROMPT.md", ".ralph/PROMPT.md", "PROMPT_build.md", "prompt_build.md"])
def test_a_plain_prompt_reaches_the_builder_as_it_is(repo, name):
    text = "Do {{FEATURE}} with ${{ secrets.key }}, <a style={{color: 1}}>, ${#list} and `{{ user.name }}`."
    repo.write({name: text, ".ralph/AGENT.md": "One sign.", "@AGENT.md": "Another.", "lib/agent.md": "Nested."})
    assert all(part in repo.run("prompt").out for part in (text, "One sign.", "Another.", "Nested."))


@pytest.mark.slow
def test_a_builder_of_a_story_can_add_one_and_block_its_own_but_tick_nothing(prd):
    new = "s.append({'id': 'US-2', 'title': 'Two', 'steps': ['Do'], 'rewrites': ['x'], 'passes': False})"
    asks = edits_stories("s[1]['blocked'] = 'Which?'; s[0]['title'] = 'Mine'")
    prd.roles(f"if [ $RALPHKIT_ITEM = US-1 ]; then {WRITES_A_FILE}; {edits_stories(new)}; else {asks}; fi")
    prd.run("build", code=4)
    assert all(text in prd.prompts[0] for text in ("It works", '"blocked": "your question"'))
    assert prd.read("prd.json").startswith(PRD.replace("false", "true").removesuffix("\n\t]\n}"))
    added = {"id": "US-2", "title": "Two", "steps": ["Do"], "passes": False, "priority": 2}
    assert stories(prd)[1] == added | {"blocked": "Which?"}
    prd.run("retry", "US-2", "The first")
    assert stories(prd)[1] == added | {"notes": "It was blocked with: Which?\nAnswer: The first"}


@pytest.mark.slow
def test_planning_keeps_peoples_stories_mends_broken_json_and_follows_drift(prd):
    new = "s[0]['passes'] = True; s.append({'id': 'US-2', 'title': 'Two', 'spec': 'specs/app.md#two'})"
    prd.roles(
        plan=f"if [ $SESSION = 1 ]; then echo , >> prd.json; else git checkout -q prd.json; {edits_stories(new)}; fi"
    )
    prd.run("plan")
    assert "not valid JSON" in prd.prompts[1]
    assert prd.states() == {"US-1": "open", "US-2": "open"}
    prd.edit("specs/app.md", "Second.", "Other.")
    prd.roles(plan=edits_stories("s[1]['title'] = 'Reworded'; del s[0]"))
    prd.run("plan", "--changed")
    assert [story["title"] for story in stories(prd)] == ["One", "Reworded"]
    prd.git("mv", "specs/app.md", "specs/moved.md")
    prd.roles()
    prd.run("build")
    assert (stories(prd)[1]["spec"], prd.landed()) == (["specs/moved.md#two"], ["US-1", "US-2"])
    prd.run("revert", "US-2")
    prd.run("plan", "--prune")
    assert prd.states() == {"US-2": "open"}


@pytest.mark.slow
def test_an_appeal_splits_a_story_and_its_last_part_ticks_it(prd):
    split = edits_stories("s += [{'id': f'US-{n}', 'title': f'Part {n}', 'parent': 'US-1'} for n in (2, 3)]")
    prd.roles(build=f"[ $RALPHKIT_ITEM = US-1 ] || {WRITES_A_FILE}", plan=f"{split}; {COMPLETE}")
    prd.run("build")
    assert (prd.landed(), [story["passes"] for story in stories(prd)]) == (["US-2", "US-3"], [True] * 3)


@pytest.mark.slow
def test_the_next_feature_leaves_the_last_ones_sections_alone(bare):
    for name in "ab":
        bare.commit({f"specs/{name}/tasks.md": BOX, f"specs/{name}/spec.md": f"# {name}\n\n## Same\n\nWords."})
        bare.configure(plan=f"specs/{name}/tasks.md")
        bare.roles(f"touch {name}")
        bare.run("build")
    assert bare.events("drift_found") == []
    assert len(json.loads(bare.read("ralphkit.lock"))["sections"]) == 4


def test_a_tasks_file_elsewhere_keeps_the_usual_specs(repo):
    repo.configure(plan="docs/TASKS.md")
    repo.write({"docs/TASKS.md": f"{BOX}  - spec: specs/app.md#one\n"})
    assert "First." in repo.run("prompt").out


def test_a_builder_is_told_what_the_prd_is_about(prd):
    prd.write({"prd.json": json.dumps({"description": "Standard library only", "stories": [STORY]})})
    assert "Standard library only" in prd.run("prompt").out
