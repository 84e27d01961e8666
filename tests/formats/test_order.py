"""Tasks are built in the order, and in the sessions, that their authors meant."""

import pytest

from ralphkit.journal.reader import Journal
from ralphkit.planning.forecast import forecast
from ralphkit.project.plan.formats import parse_plan
from ralphkit.project.plan.reading import Reading, read_with
from ralphkit.project.plan.teams import only_runs_the_tests
from ralphkit.project.project import Project
from ralphkit.project.settings.overrides import Overrides
from ralphkit.system.git.repository import Repository
from support.checkout import WRITES_A_FILE
from support.features import KIRO, OPENSPEC, SPEC_KIT, sessions

PHASES = """\
## Phase 1: Setup
- [ ] T001 Package
- [ ] T002 [P] Linter
## Phase 2: User Story 1
- [ ] T003 [P] [US1] List
- [ ] T004 [P] [US1] Form
- [ ] T005 [US1] Wire them
## Phase 3: User Story 2
- [ ] T006 [US2] Search
## Phase 4: Polish
- [ ] T007 Docs
"""
TESTS_FIRST = """\
# Tasks
## Phase 3: User Story 1
### Tests for User Story 1
- [ ] T001 [US1] Test the total
### Implementation for User Story 1
- [ ] T002 [US1] Implement total() (depends on T001)
"""


def rounds(path, text, **reading):
    """Returns what any number of jobs would build, round by round. The ids of a team are joined with a plus."""
    plan, found = read_with(parse_plan(path, text), Reading(**reading)), []
    while teams := list(dict.fromkeys(tuple(plan.teams.of(item)) for item in plan.ready())):
        found.append(" ".join("+".join(item.id for item in team) for team in teams))
        plan = plan.format.tick(plan, plan.closed_by(*(item for team in teams for item in team)))
    return found


def test_only_the_parallel_neighbours_of_one_phase_are_ready_together():
    assert rounds(SPEC_KIT, PHASES) == ["T001", "T002", "T003 T004", "T005", "T006", "T007"]


@pytest.mark.parametrize(
    ("blocked", "built"),
    [
        ("T001", []),
        ("T002", ["T001", "T003 T004", "T005", "T006", "T007"]),
        ("T005", ["T001", "T002", "T003 T004", "T006"]),
    ],
)
def test_a_blocked_task_holds_up_what_spec_kit_says_it_does(blocked, built):
    assert rounds(SPEC_KIT, PHASES.replace(f"[ ] {blocked}", f"[!] {blocked}")) == built


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (SPEC_KIT, "- [ ] T001 [P] A (depends on T2-T003)\n- [ ] T002 [P] B\n- [ ] T003 C", ["T002", "T003", "T001"]),
        (KIRO, "- [ ] 1. A\n- [ ] 2. (P) B\n- [ ] 3. (P) C\n- [ ] 4. (P) D\n  - _Depends: 2_", ["1", "2 3", "4"]),
        (
            KIRO,
            '- [ ] 1. A\n- [ ] 2. B\n- [ ] 3. C\n```json\n{"waves": [{"tasks": ["1", "3"]}, {"tasks": ["2"]}]}\n```',
            ["1 3", "2"],
        ),
        (OPENSPEC, "- [ ] 1.1 A\n- [!] 1.2 B\n- [ ] 2.1 C", ["1.1", "2.1"]),
        ("fix_plan.md", "- [ ] R1: A\n- [ ] R2: B", ["R1 R2"]),
    ],
)
def test_each_format_has_its_own_order(path, text, expected):
    assert rounds(path, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- [ ] 1. Cart\n  - Add cart.py\n- [ ] 1.1 Write a test", ["1", "1.1"]),
        ("- [ ] 1. Cart\n  - Add cart.py\n  - [ ] 1.1 Total\n  - [ ] 1.2 Tax", ["1+1.1", "1.2"]),
        ("- [ ] 1. Cart\n- [ ]* 1.1 Anything", ["1"]),
        ("- [ ] 1. Cart\n  - [ ] 1.1 Write unit tests for it", ["1", "1.1"]),
        ("- [ ] 1. Cart\n  - _Requirements: 1.1_\n- [ ] 1.1 Total\n- [ ]\\* 1.2 Test it", ["1.1"]),
        ("- [-] 1. Cart\n  - [x] 1.1 Total\n  - [-] 1.2 Tax\n- [~] 2. Refunds", ["1.2", "2"]),
        ("- [ ]* 1. Extras\n- [ ] 1.1 One\n- [ ] 2. Cart", ["2"]),
    ],
)
def test_a_kiro_parent_is_built_if_it_has_work_of_its_own_and_an_optional_task_is_not(text, expected):
    assert rounds(KIRO, text) == expected


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (SPEC_KIT, f"{TESTS_FIRST}- [ ] T003 More\n## Phase 4\n- [ ] T004 Next", ["T001+T002+T003", "T004"]),
        (
            SPEC_KIT,
            "# T\n## Phase 2: Tests First (TDD)\n- [ ] T001 A\n## Phase 3: Core\n- [ ] T002 B\n## P\n- [ ] T003 C",
            ["T001+T002", "T003"],
        ),
        (
            SPEC_KIT,
            "# T\n## Phase 1\n- [ ] T001 A\n### Tests\n- [ ] T002 B\n## Phase 2\n- [ ] T003 C",
            ["T001", "T002", "T003"],
        ),
        (
            SPEC_KIT,
            TESTS_FIRST + "".join(f"- [ ] T{number:03} More\n" for number in range(3, 11)),
            ["T002", "+".join(f"T{number:03}" for number in (1, *range(3, 11)))],
        ),
        (KIRO, "- [ ] 1. Explore\n  - This test MUST FAIL on unfixed code\n- [ ] 2. Fix\n- [ ] 3. More", ["1+2", "3"]),
        (OPENSPEC, "- [ ] 1.1 A\n- [ ] 1.2 Run the linter and fix it\n- [ ] 1.3 Run the tests", ["1.1+1.2", "1.3"]),
        ("fix_plan.md", "- [ ] R1: Write a failing test\n- [ ] R2: Mend it\n- [ ] R3: Fix failing tests", ["R1+R2 R3"]),
    ],
)
def test_a_task_that_makes_no_sense_alone_is_in_a_team(path, text, expected):
    assert rounds(path, text) == expected


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("Run the tests", True),
        ("T009 [US1] Verify all tests still pass", True),
        ("4. Checkpoint - Ensure all tests pass\n  - Ensure all tests pass, ask the user if questions arise.", True),
        ("Run the tests\n  - check: make e2e", False),
        ("Run the tests and fix the parser", False),
        ("Run the tests on macOS", False),
        ("Ensure all tests pass\n  - Add the missing ones", False),
        ("Run the project", False),
    ],
)
def test_only_a_step_that_says_nothing_else_is_left_to_the_gates(task, expected):
    assert only_runs_the_tests(parse_plan(KIRO, f"- [ ] {task}").items[0]) == expected


@pytest.mark.slow
def test_with_many_jobs_each_task_finds_the_work_of_those_before_it(bare):
    bare.commit({SPEC_KIT: PHASES})
    meet = "[[ $RALPHKIT_ITEM != T00[34] ]] || await 'seen attempt_started 4'"
    bare.roles(f'echo T*.txt > "$OUTSIDE/$RALPHKIT_ITEM"; {meet}; {WRITES_A_FILE}')
    bare.run("build", "-j", "4")
    found = {id: (bare.outside / id).read_text().count("T0") for id in ("T002", "T003", "T004", "T005", "T007")}
    assert found == {"T002": 1, "T003": 2, "T004": 2, "T005": 4, "T007": 6}


@pytest.mark.slow
def test_a_failing_test_lands_with_its_code_in_one_session(bare):
    bare.commit({SPEC_KIT: TESTS_FIRST})
    bare.run("build")
    assert (sessions(bare), bare.landed()) == ([["T001", "T002"]], ["T001", "T002"])


@pytest.mark.slow
def test_a_team_that_fails_together_has_its_test_built_after_its_code(bare):
    bare.commit({SPEC_KIT: TESTS_FIRST})
    bare.roles(f"{WRITES_A_FILE}; [ -e T002.txt ] || touch bug")
    bare.run("build")
    assert sessions(bare)[2:] == [["T002"], ["T001"]]


@pytest.mark.slow
def test_running_the_tests_costs_no_session_unless_no_gate_can_show_it(bare):
    bare.commit({KIRO: "- [ ] 1. Cart\n- [ ] 2. Run the tests\n"})
    bare.run("build")
    assert (sessions(bare), bare.states()) == ([["1"]], {"1": "done", "2": "done"})
    bare.commit({KIRO: "- [x] 1. Cart\n- [ ] 3. Run all tests\n"})
    bare.run("build", "--no-gates")
    assert sessions(bare) == [["1"], ["3"]]


@pytest.mark.parametrize(
    ("parent", "flags", "needs_a_session"),
    [("", [], False), ("  - check: test -e cart.py\n", [], True), ("", ["--no-gates"], True)],
)
def test_a_dry_run_and_the_forecast_agree_with_the_build_on_what_needs_no_session(bare, parent, flags, needs_a_session):
    bare.commit({KIRO: f"- [ ] 1. Cart\n{parent}- [x] 1.1 Add it\n- [ ] 1.2 Run the tests\n"})
    assert ("1.2 would be ticked with no session" not in bare.run("build", "--dry-run", *flags).out) == needs_a_session
    project = Project.load(Repository(bare.root), Overrides(no_gates=bool(flags)))
    assert ("1 to build" if needs_a_session else "no session") in forecast(project, Journal())


@pytest.mark.slow
def test_an_optional_task_is_named_and_stays_open_until_it_is_asked_for(bare):
    bare.commit({KIRO: "- [ ] 1. Cart\n  - Add cart.py\n- [ ]* 1.1 Test it\n- [ ]* 1.2 Fuzz it\n"})
    assert "Left out, optional: 1.1, 1.2" in bare.run("build").out
    [finished] = bare.events("run_finished")
    assert finished["left_out"][0] == {"id": "1.1", "title": "Test it", "reason": "optional"}
    assert finished["counts"] == {"open": 2, "done": 1, "blocked": 0}
    bare.run("build", "--item", "1.2")
    bare.run("build", "--optional")
    assert sessions(bare) == [["1"], ["1.2"], ["1.1"]]
    assert "Add cart.py" in bare.prompts[0]


def test_prose_is_no_dependency_and_work_that_starts_with_ensure_is_no_check():
    text = "- [ ] 1. (P) Price\n  - It depends on 2 inputs\n- [ ] 2. (P) Ensure the cart has unit tests\n"
    assert rounds(KIRO, text) == ["1 2"]


@pytest.mark.parametrize("title", ["Fetch the latest prices", "Set up the project and its testing framework"])
def test_a_parent_that_only_mentions_tests_is_built(title):
    assert rounds(KIRO, f"- [ ] 1. {title}\n- [ ] 1.1 Write unit tests") == ["1", "1.1"]


def test_a_checkpoint_waits_for_a_blocked_task_above_it():
    assert rounds(KIRO, "- [!] 1. Cart\n- [ ] 2. Run the tests\n- [ ] 3. Tax") == ["3"]


@pytest.mark.slow
def test_running_the_tests_does_not_get_round_a_parents_check(repo):
    repo.commit({"fix_plan.md": "- [ ] R1: Export\n  - check: false\n  - [x] R2: Write\n  - [ ] R3: Run the tests\n"})
    repo.run("build", code=4)
    assert repo.states()["R1"] == "open"


def test_a_star_after_the_number_is_optional_and_so_is_a_parent_of_optional_tests():
    assert rounds(KIRO, "- [ ] 1.1 A\n- [ ] 1.2* B\n- [ ] 2. Unit tests\n  - [ ]* 2.1 Cart") == ["1.1"]


def test_spec_kits_legend_is_no_task_even_in_a_list_with_one():
    assert [item.id for item in parse_plan(SPEC_KIT, "- [P] tasks = other files\n- [ ] T001 A\n").items] == ["T001"]
