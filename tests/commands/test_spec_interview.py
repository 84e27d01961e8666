import os
import pty
import subprocess

import pytest

from support.checkout import COMPLETE, RALPHKIT

TABLE = "| Spec | Topic | Also called | Code |\r\n|---|---|---|---|"
README = f"# Ours\r\n\r\n{TABLE}\r\n|app.md|My words||`mine/`|\r\n\r\nMy note."
ROW = "| [stats.md](stats.md) | Counting visits | analytics, metrics | `stats/` |"
INTERVIEWER = f"""
    if ! grep -q '<user>' "$OUTSIDE/prompts/$SESSION"; then echo 'Which events?'; echo 'For whom?'; exit; fi
    [ -e specs/stats.md ] && echo 'Acceptance: also clicks.' >> specs/stats.md || echo '# Stats' > specs/stats.md
    printf '%s\\n' '| Spec | Topic | Also called | Code |' '|-|-|-|-|' '{ROW}' '| app.md | Changed |' > specs/README.md
    touch code.py; echo 'I wrote it.'
"""


@pytest.fixture(autouse=True)
def interviewer(repo):
    repo.commit({"specs/README.md": README.encode()})
    repo.agent(INTERVIEWER)


@pytest.mark.slow
def test_questions_then_a_diff_then_changes_then_a_commit_of_specs_and_their_row(repo):
    out = repo.run("spec", "add", "analytics", stdin="Visits\\\nonly\n\nno\nAdd clicks\nyes\n").out
    assert all(text in out for text in ("Which events?\nFor whom?", "+# Stats", "What should change?", "+Acceptance"))
    assert all(text in repo.prompts[2] for text in ("add analytics", "Which events?", "Visits\nonly", "Add clicks"))
    assert repo.read("specs/stats.md") == "# Stats\nAcceptance: also clicks.\n"
    assert repo.read("specs/README.md") == README.replace("|\r\n\r\n", f"|\r\n{ROW}\r\n\r\n")
    assert (repo.has("code.py"), repo.git("status", "--porcelain"), len(repo.prompts)) == (False, "", 3)
    assert repo.drift() == [("new", "specs/stats.md#stats")]


@pytest.mark.slow
def test_it_goes_on_where_it_stopped_and_pays_for_no_turn_twice(repo):
    assert "`ralphkit spec` goes on" in repo.run("spec", "add analytics", code=4).err
    assert "Which events?" in repo.run("spec", stdin="Visits\nquit\n", code=4).out
    assert not repo.has("specs/stats.md")
    assert "--restart" in repo.run("spec", "another idea", code=1).err
    repo.commit({"specs/README.md": README.replace("My note", "A newer note").encode()})
    repo.run("clean", "--all")
    repo.run("spec", "add analytics", stdin="y")
    assert (len(repo.prompts), ROW in repo.read("specs/README.md"), "newer" in repo.read("specs/README.md")) == (
        2,
        True,
        True,
    )
    assert "Say what you want" in repo.run("spec", code=1).err


@pytest.mark.slow
def test_an_answer_survives_a_fault_of_the_agent(repo):
    repo.agent(f"[ $SESSION = 1 ] || exit 1; {INTERVIEWER}")
    repo.run("spec", "add analytics", stdin="My answer\n", code=1)
    repo.agent(INTERVIEWER)
    repo.run("spec", stdin="yes\n")
    assert "My answer" in repo.prompts[-1]


@pytest.mark.slow
def test_a_draft_that_the_users_own_spec_has_overtaken_is_written_again(repo):
    repo.run("spec", "add analytics", stdin="Visits\n", code=4)
    repo.write({"specs/stats.md": "# Mine\n"})
    repo.run("spec", stdin="yes\n")
    assert repo.read("specs/stats.md") == "# Mine\nAcceptance: also clicks.\n"


def test_it_works_with_the_built_in_agent_and_starts_a_table(repo):
    repo.git("rm", "-rq", "specs")
    write = {"tool": "write", "path": "specs/my stats.md", "content": "# Stats\n\nCounts a | b. And more.\n"}
    repo.write({"turns.yaml": f"sessions: [{{mode: spec, turns: [{{calls: [{write}]}}]}}]".replace("'", '"')})
    repo.configure(agent="replay", replay="turns.yaml")
    repo.run("spec", "stats", stdin="yes\n")
    assert repo.read("specs/README.md").splitlines()[-1] == "| [my stats.md](my%20stats.md) | Counts a \\| b |  |  |"


@pytest.mark.slow
def test_the_table_learns_where_a_specs_code_has_landed(planned):
    planned.builds({"lib/app.py": "", "mine/more.py": "", "test_app.py": ""}, plan=COMPLETE)
    planned.run("build", "--item", "R1")
    assert planned.read("specs/README.md") == README.replace("`mine/`", " `mine/`, `lib/app.py` ")


@pytest.mark.slow
def test_a_readme_that_is_a_link_stays_one(repo):
    repo.git("mv", "specs/README.md", "TABLE.md")
    (repo.root / "specs/README.md").symlink_to("../TABLE.md")
    repo.commit()
    repo.run("spec", "add analytics", stdin="Visits\nyes\n")
    assert ((repo.root / "specs/README.md").is_symlink(), repo.read("TABLE.md")) == (True, README)


def test_restart_drops_the_interview(repo):
    repo.run("spec", "add analytics", code=4)
    repo.run("spec", "--restart")
    assert "Say what you want" in repo.run("spec", code=1).err


@pytest.mark.slow
def test_at_a_terminal_an_answer_has_several_lines_and_nothing_typed_ahead_accepts(repo):
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        [*RALPHKIT, "spec", "idea"], cwd=repo.root, stdin=terminal, stdout=subprocess.PIPE
    ) as running:

        def on_the_prompt_type(text):
            while (line := running.stdout.readline()) and b"sends it" not in line:
                pass
            os.write(keyboard, text)

        on_the_prompt_type(b"1. Visits\nyes\n\nyes\n")
        on_the_prompt_type(b"quit\n")
        running.communicate(timeout=60)
    assert (running.returncode, "1. Visits\nyes\n</user>" in repo.prompts[1]) == (4, True)


def test_the_faults_of_a_draft_are_shown_before_it_is_accepted(repo):
    repo.agent("echo '[Itself](new.md), [gone](gone.md), TBD. Acceptance: none.' > specs/new.md")
    faults = [line for line in repo.run("spec", "idea", code=4).out.splitlines() if line.startswith("! specs/new.md")]
    assert [fault.split("`")[1] for fault in faults] == ["gone.md", "TBD"]
