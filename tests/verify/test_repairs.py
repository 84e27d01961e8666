import pytest

FORMATS = "for f in *.txt AGENT.md specs/app.md; do tr a-z A-Z < $f > .tmp; mv .tmp $f; done"


def runs_of_fix(repo):
    return [event["stage"] for event in repo.events("command_finished")].count("fix")


@pytest.mark.slow
def test_a_generators_output_is_kept_and_the_reformatting_of_other_files_is_not(repo):
    generates = "wc -c < api.txt | tee size size.ignored > /dev/null; cp old.txt stale"
    gate = "[ ! -e size.ignored ] || cmp size size.ignored"
    repo.configure(fix=[FORMATS, generates], gates=[gate])
    repo.commit({"old.txt": "old", "api.txt": "v1", "size": "0", "AGENT.md": "sign", ".gitignore": "*.ignored"})
    repo.builds({"api.txt": "version 2"})
    repo.run("build")
    assert repo.git("show", "--format=", "--name-only").split() == ["api.txt", "fix_plan.md", "size"]
    assert (repo.read("api.txt"), repo.read("size").strip(), len(repo.prompts)) == ("VERSION 2\n", "10", 1)


@pytest.mark.slow
def test_fix_runs_once_if_it_touches_only_the_items_files_and_steering_files(repo):
    repo.configure(fix=[FORMATS])
    repo.commit({"AGENT.md": "sign"})
    repo.builds({"new.txt": "new", "AGENT.md": "a lesson"})
    repo.run("build")
    assert (repo.read("new.txt"), repo.read("AGENT.md"), runs_of_fix(repo)) == ("NEW\n", "a lesson\n", 1)


@pytest.mark.slow
def test_what_a_newly_installed_formatter_changes_is_the_items_work(repo):
    repo.configure(setup=["cp requirements.txt installed"], fix=["! grep -q new installed || echo OLD > old"])
    repo.commit({"requirements.txt": "formatter", "old": "old", ".gitignore": "installed"})
    repo.builds({"requirements.txt": "new-formatter"})
    repo.run("build")
    assert repo.read("old") == "OLD\n"
