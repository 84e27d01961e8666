from support.checkout import WRITES_A_FILE


def test_a_gate_that_is_red_on_the_base_ends_the_run_before_any_session(repo):
    repo.commit({"bug": "cannot import frob"})
    err = repo.run("build", code=4).err
    assert all(word in err for word in ("cannot import frob", "`setup`", "`copy`", "--repair"))
    assert repo.prompts == []


def test_repair_puts_an_item_first(repo):
    repo.commit({"bug": ""})
    repo.agent(f"rm -f bug; {WRITES_A_FILE}")
    repo.run("build", "--repair")
    assert repo.landed() == ["R2", "R1"]


def test_failing_tests_in_a_report_are_work_and_no_fault_of_the_set_up(repo):
    report = "<testsuite><testcase name='t'><failure/></testcase></testsuite>"
    repo.configure(gates=[f'[ -e R1.txt ] || {{ echo "{report}" > "$RALPHKIT_JUNIT"; false; }}'])
    assert "Tests already fail" in repo.run("build").out


def test_a_failing_set_up_is_shown_before_any_session(repo):
    repo.configure(setup="echo 'no such package'; false")
    assert "no such package" in repo.run("build", code=4).err
    assert repo.prompts == []


def test_gates_that_pass_only_thanks_to_an_ignored_file_are_no_exit_0(repo):
    repo.configure(gates=["[ ! -e code ] || [ -e local.cfg ]"], limits={"attempts": 1})
    repo.commit({".gitignore": "local.cfg\n"})
    repo.agent("echo $SESSION > code; touch local.cfg")
    assert "In a fresh workspace" in repo.run("build", code=4).err
    assert len(repo.prompts) == 2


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
