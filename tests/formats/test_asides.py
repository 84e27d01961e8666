"""What another tool would not read is kept in the lock, and never written into its file."""

from dataclasses import replace

import pytest

from ralphkit.planning.intake import Labeller
from ralphkit.project.drift.lock import Lock
from ralphkit.project.plan.formats import FORMATS, parse_plan
from ralphkit.project.plan.item import Field, Item, State
from ralphkit.project.plan.reading import Reading, read_with
from support.checkout import COMPLETE, WRITES_A_FILE
from support.features import KIRO, KIRO_FILES, KIRO_TASKS, OPENSPEC, SPEC_KIT, asides, sessions

PATHS = (KIRO, SPEC_KIT, OPENSPEC, "docs/plans/a.md", "docs/stories/1.1.a.md", ".taskmaster/tasks/tasks.json")
FIELDS = (Field("check", "make proof"), Field("kind", "chore"))


@pytest.fixture(params=PATHS)
def plan(request):
    """A plan of two tasks, of which the first has fields."""
    [form] = [each for each in FORMATS if each.is_another_tools and each.handles(request.param)]
    plan = read_with(form.parse(request.param, form.blank()), Reading())
    for title, fields in (("One", FIELDS), ("Two", ())):
        label = form.next_label(plan, plan.by_id)
        plan = form.add(plan, [Item(title, label, label, fields=fields)])
    return plan


def test_every_tools_format_is_tried_here():
    assert sum(each.is_another_tools for each in FORMATS) == len(PATHS)


def test_an_added_task_has_its_fields_though_its_file_does_not(plan):
    one, two = plan.roots
    assert (one.title, one.values("check"), one.kind, two.fields) == ("One", ["make proof"], "chore", ())
    assert "make proof" not in plan.text
    assert "chore" not in plan.text


def test_a_block_and_an_answer_leave_the_file_alone(plan):
    blocked = plan.format.block(plan, plan.roots[0], "Which?")
    assert (blocked.roots[0].state, blocked.roots[0].values("blocked")) == (State.BLOCKED, ["Which?"])
    opened = plan.format.reopen(blocked, blocked.roots[0], ["Answer: blue"])
    assert (opened.roots[0].state, opened.roots[0].notes[-1]) == (State.OPEN, "- Answer: blue")
    assert opened.roots[0].kind == "chore"
    assert blocked.text == opened.text == plan.text


def test_a_tick_can_be_undone(plan):
    ticked = plan.format.tick(plan, plan.closed_by(plan.roots[0]))
    assert [root.state for root in ticked.roots] == [State.DONE, State.OPEN]
    assert plan.format.reopen(ticked, ticked.roots[0]).text == plan.text


def test_a_grant_on_appeal_changes_no_byte_and_a_task_can_be_dropped(plan):
    one, two = plan.roots
    granted = plan.format.rewrite(plan, [(two, two.with_values("rewrites", ["test_a.py"]))])
    assert (granted.text, granted.roots[1].values("rewrites")) == (plan.text, ["test_a.py"])
    assert [root.title for root in plan.format.remove(plan, [one]).roots] == ["Two"]


def test_other_work_under_the_same_id_inherits_no_grant(plan):
    assert plan.with_text(plan.text.replace("One", "Other work")).roots[0].fields == ()


@pytest.mark.slow
def test_a_question_blocks_in_the_lock_and_its_answer_reaches_the_next_builder(bare):
    bare.commit(KIRO_FILES)
    asks = f"sed -i '/Use floor/a\\  - blocked: Up or down?' {KIRO}"
    bare.roles(f"if [ $RALPHKIT_ITEM = 2 ] && ! shown Answer; then {asks}; else {WRITES_A_FILE}; fi")
    assert "2: blocked: Up or down?" in bare.run("build", code=4).err
    assert bare.read(KIRO) == KIRO_TASKS.replace("[ ] 1", "[x] 1").replace("[ ] 3", "[x] 3")
    assert bare.states()["2"] == "blocked"
    bare.run("retry", "2", "Down")
    bare.run("build")
    assert bare.read(KIRO) == KIRO_TASKS.replace("[ ]", "[x]")


@pytest.mark.slow
def test_a_builder_gains_no_grant_through_a_task_that_it_adds(bare):
    bare.commit({SPEC_KIT: "- [ ] T009 One\n"})
    bare.roles(f"{WRITES_A_FILE}; printf -- '- [ ] More\\n  - kind: docs\\n  - check: true\\n' >> {SPEC_KIT}")
    bare.run("build")
    assert bare.read(SPEC_KIT) == "- [x] T009 One\n- [x] T010 More\n"
    assert asides(bare, SPEC_KIT) == {"T010": {"check": ["true"]}}


@pytest.mark.slow
def test_an_appeal_splits_a_task_whose_details_then_need_no_session_of_their_own(bare):
    bare.commit({KIRO: "- [ ] 1. Large\n  - A detail\n"})
    split = f"grep -q Half {KIRO} || printf '  - [ ] 1.1 Half\\n  - [ ] 1.2 Rest\\n' >> {KIRO}; {COMPLETE}"
    bare.roles(f"[ $RALPHKIT_ITEM = 1 ] || {WRITES_A_FILE}", plan=split)
    bare.run("build")
    assert sessions(bare) == [["1"], ["2"], ["3"]]
    assert "[ ]" not in bare.read(KIRO)


def test_a_block_that_an_earlier_release_wrote_into_the_file_is_read_and_undone(bare):
    bare.commit({KIRO: "- [!] 1. One\n  - blocked: Which?\n  - kind: docs\n"})
    assert "Which?" in bare.run("status").out
    bare.run("retry", "1")
    assert bare.read(KIRO) == "- [ ] 1. One\n  - kind: docs\n"


def test_add_writes_a_task_in_the_tools_numbering(bare):
    bare.commit({OPENSPEC: "## 1. A\n- [x] 1.1 One\n## 2. B\n- [ ] 2.1 Two\n"})
    bare.run("add", "Three")
    assert bare.read(OPENSPEC).endswith("- [ ] 2.1 Two\n- [ ] 2.2 Three\n")


@pytest.mark.parametrize(
    ("path", "old", "drafted", "written"),
    [
        (KIRO, "1. Login", "2. 2FA codes", "2. 2FA codes"),
        (KIRO, "1. Login", "2. 2 codes a minute", "2. 2 codes a minute"),
        (KIRO, "1. Login", "2FA codes", "2. 2FA codes"),
        (OPENSPEC, "1.1 Login", "1.2x faster", "1.2 1.2x faster"),
        (OPENSPEC, "1.1 Login", "1.7 add codes", "1.2 add codes"),
        (SPEC_KIT, "T001 Login", "S3 uploads are retried", "T002 S3 uploads are retried"),
        (SPEC_KIT, "T001 Login", "T009 add codes", "T002 add codes"),
        ("fix_plan.md", "R1: Login", "R2: R2D2 beeps", "R2: R2D2 beeps"),
    ],
)
def test_a_title_that_starts_like_a_label_keeps_its_words_and_gets_its_label(path, old, drafted, written):
    plan, draft = (parse_plan(path, f"- [ ] {each}\n") for each in (old, drafted))
    admitted = Labeller(Lock(), plan, draft.roots).admit(draft.roots[0])
    assert plan.format.add(plan, [admitted]).text == f"- [ ] {old}\n- [ ] {written}\n"


@pytest.mark.slow
def test_a_builder_may_not_grant_itself_anything_in_the_next_plan_and_its_ticks_there_are_remarked(bare):
    other = "specs/002-tax/tasks.md"
    bare.commit({SPEC_KIT: "- [ ] T001 One\n", other: "- [ ] T001 Tax\n"})
    bare.roles(
        f"printf -- '- [x] T001 Tax\\n' > {other}; [ $RALPHKIT_ATTEMPT = 2 ] || echo '  - kind: docs' >> {other}"
    )
    bare.run("build", "--plan", SPEC_KIT)
    assert "which only a planner may" in bare.events("attempt_failed")[0]["reason"]
    assert bare.events("run_finished")[0]["remarks"] == [f"T001: Ticks T001 in {other}"]


def test_a_correction_changes_only_the_lines_that_differ():
    text = "- [-] 1. One\r\n  - Paths: a.py\r\n\r\n  * Keep\r\n  - Old\r\n  - [ ] 1.1 Part"
    plan = parse_plan(KIRO, text)
    new = replace(plan.roots[0], notes=("* Keep", "- New"))
    assert plan.format.rewrite(plan, [(plan.roots[0], new)]).text == text.replace("Old", "New")
