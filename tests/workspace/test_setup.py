import pytest

from support.checkout import WRITES_A_FILE


@pytest.mark.slow
def test_set_up_runs_again_only_for_a_changed_manifest_and_only_its_lock_file_lands(repo):
    repo.configure(setup="touch generated; cp package.json package-lock.json", gates=["test -e generated"])
    repo.commit({"package.json": "1", "package-lock.json": "1", "fix_plan.md": "- [ ] R1: One\n- [ ] R2: Two\n"})
    repo.agent(f"{WRITES_A_FILE}; [ $RALPHKIT_ITEM = R1 ] || printf 2 > package.json")
    repo.run("build")
    events = repo.events("command_finished", "item_landed")
    story = [event.get("item", "setup") for event in events if event.get("stage") != "gate"]
    assert story == ["setup", "R1", "setup", "R2", "setup"]
    assert (repo.read("package-lock.json"), repo.has("generated")) == ("2", False)


@pytest.mark.slow
def test_copy_brings_an_ignored_file_that_is_never_committed(repo):
    repo.configure(copy=[".env"], gates=["grep secret .env"])
    repo.commit({".gitignore": ".env\n", ".env": "secret"})
    repo.agent("echo '*.log' > .gitignore")
    repo.run("build")
    assert repo.git("ls-files", ".env") == ""


@pytest.mark.slow
def test_what_set_up_adds_to_a_copied_file_stays_even_after_git_clean(repo):
    repo.configure(copy=["**.env"], setup="echo DB=1 >> .env", gates=["grep secret .env && grep DB .env"])
    repo.commit({".gitignore": ".env\n", ".env": "secret\n", "fix_plan.md": "- [ ] R1: One\n- [ ] R2: Two\n"})
    repo.agent(f"[ $SESSION = 1 ] || git clean -fdx; {WRITES_A_FILE}")
    repo.run("build")
    assert (len(repo.prompts), repo.read(".env")) == (2, "secret\n")


@pytest.mark.slow
def test_an_agents_file_lands_from_a_folder_that_set_up_made(repo):
    repo.configure(setup="mkdir -p data deps; touch data/cache.db; cd deps; touch $(seq 99)")
    repo.agent("touch data/schema.sql deps/100")
    repo.run("build")
    assert repo.git("ls-files", "data", "deps") == "data/schema.sql"


@pytest.mark.slow
def test_a_kept_change_has_its_new_dependency_before_the_first_command(repo):
    repo.commit({"package.json": "old", ".gitignore": "installed\n"})
    settings = {"setup": "cp package.json installed"}
    repo.plays("echo new > package.json; touch bug", **settings)
    repo.run("build", "-n", "1", code=3)
    repo.plays("mv bug seen; cp installed seen", **settings)
    repo.run("build")
    assert repo.read("seen") == "new\n"


@pytest.mark.slow
def test_a_manifest_that_breaks_set_up_does_not_land(repo):
    repo.configure(setup="! grep broken package.json", limits={"attempts": 1})
    repo.commit({"package.json": "whole"})
    repo.builds({"package.json": "broken"})
    repo.run("build", code=4)
    assert (repo.events("attempt_failed")[0]["stage"], repo.read("package.json")) == ("setup", "whole")


@pytest.mark.slow
def test_a_repository_that_a_generator_starts_lands_as_plain_files(repo):
    repo.agent("git init -q tool; touch tool/main.rs")
    repo.run("build")
    assert repo.git("ls-files", "tool") == "tool/main.rs"


@pytest.mark.slow
@pytest.mark.parametrize("edited", ["local/deep/value", "elsewhere"])
def test_an_edit_inside_a_copied_folder_or_behind_a_copied_link_reaches_the_next_session(repo, edited):
    repo.configure(copy=["local", ".env"])
    repo.commit({".gitignore": "local\n.env\nelsewhere\n", "local/deep/value": "old\n", "elsewhere": "old\n"})
    (repo.root / ".env").symlink_to("elsewhere")
    repo.items(2)
    repo.agent(f'cat local/deep/value .env > $RALPHKIT_ITEM.txt; echo new > "$CHECKOUT/{edited}"')
    repo.run("build")
    assert [sorted(repo.read(name).split()) for name in ("R1.txt", "R2.txt")] == [["old", "old"], ["new", "old"]]


@pytest.mark.slow
@pytest.mark.parametrize("pattern", ["conf/.env*", "conf"])
def test_copy_overwrites_no_edit_to_a_tracked_file_that_it_matches(repo, pattern):
    repo.configure(copy=[pattern], setup="true", gates=["grep secret conf/.env"])
    repo.commit({".gitignore": ".env\n", "conf/.env": "secret", "conf/.env.example": "old\n", "package.json": "1"})
    repo.agent("echo new | tee conf/.env.example conf/added package.json")
    repo.run("build")
    assert repo.git("ls-files", "conf").split() == ["conf/.env.example", "conf/added"]
    assert repo.read("conf/.env.example") == "new\n"


@pytest.mark.slow
def test_a_file_that_copy_no_longer_names_leaves_the_workspace(repo):
    repo.configure(copy=[".env"])
    repo.commit({".gitignore": ".env\n", ".env": "secret"})
    repo.items(2)
    repo.agent("cat .env > $RALPHKIT_ITEM.txt; true")
    repo.run("build", "-n", "1", code=3)
    repo.configure()
    repo.run("build")
    assert (repo.read("R1.txt"), repo.read("R2.txt")) == ("secret", "")
