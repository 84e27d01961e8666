import pytest

from support.checkout import WRITES_A_FILE


def test_a_gate_that_is_red_on_the_base_ends_the_run_before_any_session(repo):
    repo.commit({"bug": "cannot import frob"})
    err = repo.run("build", code=4).err
    assert all(word in err for word in ("cannot import frob", "`setup`", "`copy`", "--repair"))
    assert repo.prompts == []


@pytest.mark.slow
def test_repair_puts_an_item_first(repo):
    repo.commit({"bug": ""})
    repo.agent(f"rm -f bug; {WRITES_A_FILE}")
    repo.run("build", "--repair")
    assert repo.landed() == ["R2", "R1"]


@pytest.mark.parametrize(
    ("report", "named"),
    [
        ("true", "no JUnit report"),
        ("echo '<testsuite><testcase name=' > r.xml", "cut short"),
        ("echo '<testsuite/>' > r.xml", "collected no test"),
        ("head -c 50000001 /dev/zero > r.xml", "limit of 50 MB"),
    ],
)
def test_a_report_that_is_stale_cut_short_empty_or_huge_is_no_pass(repo, report, named):
    repo.configure(gates=[{"run": report, "junit": "r.xml"}])
    repo.commit({"r.xml": "<testsuite><testcase name='stale'/></testsuite>"})
    assert named in repo.run("build", code=4).err


def test_a_failing_set_up_is_shown_before_any_session(repo):
    repo.configure(setup="echo 'no such package'; false")
    assert "no such package" in repo.run("build", code=4).err
    assert repo.prompts == []


def test_gates_that_pass_only_thanks_to_an_ignored_file_are_no_exit_0(repo):
    repo.configure(setup="mkdir -p out; touch out/x", gates=["[ ! -e code ] || [ -e out/cfg ]"], limits={"attempts": 1})
    repo.commit({".gitignore": "out/\n"})
    repo.roles("echo $SESSION > code; touch out/cfg")
    assert "In a fresh workspace" in repo.run("build", code=4).err
    assert repo.landed() == ["R1", "R2"], "the repair is tried once"


@pytest.mark.slow
def test_repair_also_comes_before_a_named_item(repo):
    repo.commit({"bug": ""})
    repo.agent(f"rm -f bug; {WRITES_A_FILE}")
    repo.run("build", "--repair", "--item", "R1")
    assert repo.landed() == ["R2", "R1"]


def test_repair_does_not_stand_in_for_a_plan_that_failed(repo):
    repo.git("rm", "-q", "fix_plan.md")
    repo.commit({"bug": ""})
    repo.roles(plan="echo Nothing.")
    repo.run("build", "--repair", code=1)
    assert not repo.has("fix_plan.md")


@pytest.mark.slow
def test_repair_works_whatever_other_items_are_titled(repo):
    repo.commit({"bug": "", "fix_plan.md": "- [ ] R1: Repair what fails on Windows\n"})
    repo.agent('touch "$RALPHKIT_ITEM.txt"; [ $RALPHKIT_ITEM = R1 ] || rm bug')
    repo.run("build", "--repair")
    assert repo.landed() == ["R2", "R1"]
