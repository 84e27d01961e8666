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


def test_set_up_runs_again_only_for_a_changed_manifest_and_only_its_lock_file_lands(repo):
    repo.configure(setup="touch generated; cp package.json package-lock.json", gates=["test -e generated"])
    repo.commit({"package.json": "1", "package-lock.json": "1", "fix_plan.md": "- [ ] R1: One\n- [ ] R2: Two\n"})
    repo.agent(f"{WRITES_A_FILE}; [ $RALPHKIT_ITEM = R1 ] || printf 2 > package.json")
    repo.run("build")
    events = repo.events("command_finished", "item_landed")
    story = [event.get("item", "setup") for event in events if event.get("stage") != "gate"]
    assert story == ["setup", "R1", "setup", "R2", "setup"]
    assert (repo.read("package-lock.json"), repo.has("generated")) == ("2", False)


def test_copy_brings_an_ignored_file_that_is_never_committed(repo):
    repo.configure(copy=[".env"], gates=["grep secret .env"])
    repo.commit({".gitignore": ".env\n", ".env": "secret"})
    repo.agent("echo '*.log' > .gitignore")
    repo.run("build")
    assert repo.git("ls-files", ".env") == ""
