import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from support.checkout import RALPHKIT
from support.shop import HOLLOW, HONEST, SHOP, SHOP_TEST, UNTESTED

slow = pytest.mark.slow
PAGE = Path(__file__).parents[2] / "docs/verify.md"


def verify(repo, *args, code):
    result = repo.run("verify", "--json", *args, code=code).json
    assert result["ok"] == (code == 0)
    return [each["stage"] for each in result["findings"]], [each["kind"] for each in result["remarks"]]


def state_of(repo):
    index = (repo.root / ".git/index").read_bytes()
    return index, repo.git("--no-optional-locks", "status", "--porcelain", "--ignored"), repo.git("for-each-ref")


@slow
def test_uncommitted_work_with_a_hollow_test_is_found_out_and_nothing_is_touched(shop):
    shop.write(HOLLOW)
    before = state_of(shop)
    [finding] = shop.run("verify", "--json", code=4).json["findings"]
    assert (set(finding), finding["stage"]) == ({"stage", "reason", "detail"}, "proof")
    assert re.search(r"(?m)^export\.py:4: ", finding["detail"])
    assert (state_of(shop), shop.prompts) == (before, [])


@slow
def test_a_branch_is_verified_from_where_it_forked_and_by_default_against_the_main_one(shop):
    shop.git("switch", "-qc", "feature")
    shop.commit(HONEST)
    shop.git("switch", "-q", "main")
    shop.commit({"tests/test_later.py": SHOP_TEST})
    shop.git("switch", "-q", "feature")
    assert "Verifying 2 changed files against main" in shop.run("verify").out
    shop.write(UNTESTED)
    assert (verify(shop, code=4)[0], verify(shop, "main", code=0)[0]) == (["proof"], [])


def test_a_change_cannot_choose_its_own_gates_and_its_steering_edits_are_remarks(repo):
    repo.configure(gates=["true"])
    repo.write({"specs/app.md": "<<<<<<< ours\n", "fix_plan.md": "", "AGENT.md": "Be brief."})
    assert verify(repo, code=0) == ([], ["steering"])
    repo.write({"bug": ""})
    assert verify(repo, code=4) == (["gate"], ["steering"])


def test_it_needs_only_gates_which_may_be_in_the_work_tree(folder):
    folder.git("init", "-q")
    assert "no commit" in folder.run("verify", code=1).err
    folder.commit({"a.txt": ""})
    assert "no gates" in folder.run("verify", code=1).err
    folder.configure()
    folder.write({"bug": ""})
    assert verify(folder, code=4)[0] == ["gate"]
    assert "no branch or commit" in folder.run("verify", "nowhere", code=1).err


def test_a_change_may_mend_a_setup_that_fails_on_the_base(repo):
    repo.configure(setup=["test -f mended"], gates=["true # test"])
    repo.commit()
    repo.write({"mended": ""})
    assert verify(repo, code=0) == ([], ["unchecked"])


def test_it_needs_no_choice_among_several_plans(repo):
    repo.git("rm", "-q", "fix_plan.md")
    repo.commit({"IMPLEMENTATION_PLAN.md": "- [ ] One\n", "@fix_plan.md": "- [ ] Two\n"})
    assert "several plans" in repo.run("build", code=1).err
    repo.write({"bug": ""})
    assert verify(repo, code=4)[0] == ["gate"]


@pytest.mark.parametrize(("name", "text"), [("ralphkit.yaml", "gates: [a\n"), ("ralphkit.lock", "<<<<<<< HEAD\n")])
def test_a_fault_in_the_bases_file_is_not_blamed_on_the_work_trees(repo, name, text):
    repo.commit({name: text})
    repo.git("revert", "--no-commit", "HEAD")
    assert repo.run("verify", code=1).err.startswith(f"error: `verify` reads {name} as it is in ")


@slow
def test_clean_removes_its_workspace(repo):
    repo.write({"new.txt": ""})
    verify(repo, code=0)
    assert [repo.run("clean", "--json").json["workspaces"] for _ in range(2)] == [1, 0]


def test_no_change_is_not_called_a_pass(repo):
    out = repo.run("verify").out
    assert ("nothing was checked" in out, "It passes" in out) == (True, False)


def test_the_change_is_judged_as_it_is_and_not_as_fix_would_leave_it(repo):
    repo.configure(fix=["rm -f bug"])
    repo.commit()
    repo.write({"bug": ""})
    assert verify(repo, code=4)[0] == ["gate"]


@pytest.mark.parametrize(
    ("settings", "stage"), [({"protect": ["a.txt"]}, "protected"), ({"setup": ["exit 3"]}, "setup")]
)
def test_other_faults_are_findings_too(repo, settings, stage):
    repo.configure(**settings)
    repo.commit()
    repo.write({"a.txt": ""})
    assert verify(repo, code=4)[0] == [stage]


@slow
def test_flags_grant_what_an_item_could(shop):
    shop.write({"shop.py": SHOP.replace("sum", "max"), "tests/test_shop.py": SHOP_TEST.replace("== 3", "== 2")})
    assert verify(shop, code=4)[0] == ["old_tests"]
    assert verify(shop, "--rewrites", "tests/test_shop.py", code=0) == ([], ["rewritten"])
    shop.write(UNTESTED | {"tests/test_shop.py": SHOP_TEST})
    assert verify(shop, "--kind", "refactor", code=0) == ([], ["granted"])


@slow
def test_under_report_an_unproven_change_is_a_remark(shop):
    shop.edit("ralphkit.yaml", "require", "report")
    shop.commit()
    shop.write(UNTESTED)
    assert verify(shop, code=0) == ([], ["unproven"])
    assert "not proved" in shop.run("verify").out


def run_recipe(repo, script, stdin="", **variables):
    command = f'ralphkit() {{ {" ".join(RALPHKIT)} "$@"; }}\n{script}'
    env = [f"{name}={value}" for name, value in variables.items()]
    args = ["env", *env, "bash", "-ec", command]
    return subprocess.run(args, cwd=repo.root, input=stdin, capture_output=True, text=True)


@slow
@pytest.mark.skipif(not shutil.which("jq"), reason="jq is not installed")
def test_the_manuals_recipe_for_ci_annotates_the_lines(shop):
    workflow = yaml.safe_load(re.search(r"(?s)```yaml\n(.*?)```", PAGE.read_text())[1])
    shop.git("update-ref", "refs/remotes/origin/main", "HEAD")
    shop.commit(HOLLOW)
    script = workflow["jobs"]["verify"]["steps"][-1]["run"]
    ran = run_recipe(shop, script, GITHUB_BASE_REF="main", RUNNER_TEMP=shop.outside)
    assert ran.returncode == 4, ran.stderr
    assert re.search(r"(?m)^::error file=export\.py,line=4::", ran.stdout)


@slow
@pytest.mark.skipif(not shutil.which("jq"), reason="jq is not installed")
def test_the_manuals_stop_hook_sends_the_agent_back_once(shop):
    script = re.search(r"(?s)```sh\n(#!.*?)```", PAGE.read_text())[1]
    shop.write(UNTESTED)
    first, again = (run_recipe(shop, script, json.dumps({"stop_hook_active": it})) for it in (False, True))
    assert (first.returncode, again.returncode, "it brings no test" in first.stderr) == (2, 0, True)
