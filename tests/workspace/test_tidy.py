import pytest

KEY = "sk-ant-made-up-0123456789"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("head -c 10000001 /dev/zero > junk", "10 MB (`limits.change_mb`), so junk"),
        ("mkdir junk; (cd junk; seq 1001 | xargs touch)", "1,000 files (`limits.change_files`), so junk/"),
        ("mkdir env; touch env/pyvenv.cfg env/junk", "env/"),
        ("mkdir node_modules; touch node_modules/junk", "node_modules/"),
    ],
)
def test_a_huge_file_or_a_dependency_folder_is_named_and_the_rest_is_kept(repo, script, named):
    repo.roles(f"if [ $SESSION = 1 ]; then touch work; {script}; fi")
    repo.run("build")
    assert named in repo.prompts[1]
    assert repo.has("work")
    assert "junk" not in repo.git("log", "--all", "--name-only")


@pytest.mark.slow
def test_a_large_file_of_the_users_may_be_edited_and_ignored_dependencies_installed(repo):
    repo.configure(limits={"change_mb": 0.01}, gates=["[ ! -e uses ] || [ -e node_modules/x ]"])
    repo.commit({"data": "x" * 20_000, ".gitignore": "node_modules/"})
    repo.roles("echo more >> data; mkdir node_modules; touch node_modules/x")
    repo.run("build")
    assert repo.events("attempt_failed") == []


@pytest.mark.slow
def test_a_change_that_needs_a_new_ignored_file_does_not_land(repo):
    repo.configure(gates=["[ ! -e code ] || [ -e local.cfg ]"])
    repo.commit({".gitignore": "local.cfg\n"})
    repo.roles("touch code local.cfg")
    repo.run("build", code=4)
    assert "removed before the gates ran: local.cfg" in repo.prompts[1]
    assert repo.landed() == []


def test_a_key_reaches_no_prompt_transcript_journal_or_commit(repo):
    repo.write({"fix_plan.md": "- [ ] R1: One\n- [ ] R2: Two\n"})
    repo.roles("""
        echo "$ANTHROPIC_API_KEY" | tee /dev/stderr
        if [ $SESSION = 1 ]; then echo "key = $ANTHROPIC_API_KEY" > config; add "Use $ANTHROPIC_API_KEY"; fi
        if [ $SESSION = 3 ]; then echo "$ANTHROPIC_API_KEY" > bug; chmod 400 bug; fi
    """)
    ran = repo.run("build", "-n", "3", code=3, env={"ANTHROPIC_API_KEY": KEY})
    stored = [file.read_text() for file in (repo.root / ".ralphkit").rglob("*.json*")]
    assert KEY not in "".join([ran.out, *repo.prompts, *stored, repo.git("log", "--all", "-p")])
    assert "secret key" in repo.prompts[1]


@pytest.mark.parametrize(
    "script", ['touch "$ANTHROPIC_API_KEY"', 'ln -s "$ANTHROPIC_API_KEY" new', 'ln -sfn "$ANTHROPIC_API_KEY" tracked']
)
def test_a_key_in_a_name_or_as_the_target_of_a_link_is_not_committed(repo, script):
    (repo.root / "tracked").symlink_to("fix_plan.md")
    repo.commit()
    repo.roles(f"touch work; {script}")
    repo.run("build", "-n", "1", code=3, env={"ANTHROPIC_API_KEY": KEY})
    assert "secret key" in repo.events("attempt_failed")[0]["reason"]
    assert KEY not in repo.git("log", "--all", "-p")


def test_a_key_that_the_user_pastes_into_a_sign_is_not_committed(repo):
    repo.commit({"AGENT.md": ""})
    repo.write({"AGENT.md": f"Use {KEY}"})
    assert "AGENT.md: this file holds a secret key" in repo.run("build", code=1, env={"ANTHROPIC_API_KEY": KEY}).err
    assert KEY not in repo.git("log", "-p")


@pytest.mark.slow
def test_moved_files_are_not_added_files(repo):
    repo.configure(limits={"change_files": 2, "change_mb": 0.001})
    repo.commit({f"old/{n}": "x" * 1000 for n in range(5)})
    repo.roles("mv old new")
    repo.run("build")
    assert repo.events("attempt_failed") == []


@pytest.mark.slow
def test_what_fix_writes_is_held_to_the_same_rules(repo):
    repo.configure(copy=".env", fix="cp .env example")
    repo.commit({".gitignore": ".env"})
    repo.write({".env": f"STRIPE_KEY={KEY}\n"})
    repo.run("build", code=4)
    assert KEY not in repo.git("log", "--all", "-p")


@pytest.mark.slow
def test_files_folders_and_links_can_take_each_others_place(repo):
    repo.commit({"file": "", "folder/a": "", "linked/a": "", "target/a": "new", "emptied": ""})
    repo.agent("rm -r file folder linked emptied; mkdir file emptied; touch file/a folder; ln -s target linked")
    repo.run("build")
    assert repo.git("ls-files", "file", "folder", "linked", "emptied").split() == ["file/a", "folder", "linked"]
