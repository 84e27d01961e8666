"""A builder says which of its files and tests serve which section."""

import pytest

from ralphkit.project.account import Account
from ralphkit.project.drift.shares import Shares
from ralphkit.project.project import Project
from ralphkit.system.git.repository import Repository


@pytest.mark.parametrize(
    "line",
    [
        "Serves specs/a.md#b: b.py, test_b.py::T",
        "- **Serves** `specs/a.md#b`: `b.py`, `test_b.py::T`.",
        "Serves: specs/a.md#b: b.py,test_b.py::T\r",
    ],
)
def test_the_line_is_read_as_models_write_it_and_stays_out_of_the_commit(line):
    account = Account.of(f"Serves static files: yes.\n\n{line}\n")
    assert account == Account("Serves static files: yes.", (), {"specs/a.md#b": ("b.py", "test_b.py::T")})


def test_tests_are_known_by_file_class_or_name_and_those_that_nobody_names_prove_every_section(repo):
    repo.write({"fix_plan.md": "- [ ] R1: All\n  - spec: specs/app.md\n"})
    project = Project.load(Repository(repo.root))
    serves = {"specs/app.md#one": ["tests/test_a.py::TestOne", "test_c"], "app.md#two": ["tests/test_b.py"]}
    ids = ["tests.test_a.TestOne::x", "tests.test_a.TestOneMore::x", "tests.test_b::y", "z::test_c[1]"]
    share_of = Shares(project, project.plan.items, serves).tests(ids)
    assert share_of("specs/app.md#one") == [ids[0], ids[1], ids[3]]
    assert share_of("specs/app.md#two") == [ids[1], ids[2]]
    assert share_of("specs/app.md#app") == ids


def test_a_sections_own_line_holds_against_its_parents(repo):
    repo.write({"fix_plan.md": "- [ ] R1: All\n  - spec: specs/app.md\n"})
    project = Project.load(Repository(repo.root))
    serves = {"specs/app.md#one": ["one.py"], "specs/app.md#app": ["src/", "one.py"]}
    share_of = Shares(project, project.plan.items, serves).files(["one.py", "src/a.py"])
    assert (share_of("specs/app.md#one"), share_of("specs/app.md#two")) == (["one.py"], ["one.py", "src/a.py"])


@pytest.mark.slow
def test_trace_shows_each_sections_own_files_and_no_file_is_lost_or_looks_touched(repo):
    repo.commit({"fix_plan.md": "- [ ] R1: All\n  - spec: specs/app.md#one, specs/app.md#two\n"})
    repo.roles("""
        touch one.txt two.txt test_two.py common.txt
        echo 'Serves specs/app.md#one: one.txt, missing.txt'
        echo 'Serves specs/app.md#two: two.txt, test_two.py::test_it'
        echo 'Serves specs/app.md#nine: common.txt'
    """)
    repo.run("build")
    assert "Serves specs/app.md#two: PATH" in repo.prompts[0]
    assert [(it["files"], it["tests"]) for it in repo.run("trace", "R1", "--json").json["sections"]] == [
        (["common.txt", "one.txt"], []),
        (["common.txt", "two.txt"], ["test_two.py"]),
    ]
    assert repo.drift(code=0) == []
