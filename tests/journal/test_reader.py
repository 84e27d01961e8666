import json

import msgspec
import pytest

from ralphkit import events
from ralphkit.cost import Cost
from ralphkit.journal.reader import Journal
from ralphkit.system.state.folder import StateFolder

COUNTS = events.Counts(2, 0, 0)


def at(second):
    return f"2026-01-01T00:00:{second:02}+00:00"


def run_on(branch, command="build"):
    return events.RunStarted(command, branch, "command", "", [], {}, COUNTS)


def journal_of(*all_events):
    journal = Journal()
    for event in all_events:
        journal.follow(msgspec.to_builtins(event))
    return journal


def building(item, job):
    return events.AttemptStarted(item, "Title", 1, COUNTS, job=job), events.SessionStarted(
        "build", item, 0, "", job=job
    )


def test_a_cost_counts_for_its_session_its_attempt_its_branch_and_the_whole():
    journal = journal_of(
        run_on("main"),
        *building("R1", job=1),
        *building("R2", job=2),
        events.Usage(0.1, 5, job=1),
        events.Usage(0.2, 5, job=1),
        events.Usage(2, job=2),
        run_on("other"),
        events.Usage(4),
    )
    assert [attempt.cost.usd for attempt in journal.attempts] == [0.3, 2]
    assert [journal.cost_on(branch) for branch in ("main", "other", "unused")] == [
        Cost(pytest.approx(2.3)),
        Cost(4),
        None,
    ]
    assert (journal.cost.usd, journal.tokens) == (6.3, 10)


def test_one_unknown_cost_leaves_each_sum_that_it_is_in_with_a_lower_bound():
    journal = journal_of(
        run_on("main"),
        *building("R1", job=1),
        *building("R2", job=2),
        events.Usage(None, job=1),
        events.Usage(2, job=2),
    )
    assert [attempt.cost.usd for attempt in journal.attempts] == [None, 2]
    assert (journal.cost.usd, str(journal.cost_on("main"))) == (None, "at least $2.00")


def test_each_job_is_followed_until_it_is_idle():
    journal = journal_of(
        run_on("main"),
        *(event for job in (1, 2, 3) for event in building(f"R{job}", job)),
        events.CommandStarted("gate", "tests", job=2),
        events.JobIdle(job=3),
    )
    doing = {number: (job.heading, job.activity) for number, job in journal.jobs.items()}
    assert doing == {1: ("R1 Title", "build session"), 2: ("R2 Title", "gate tests")}


@pytest.mark.parametrize("job", [1, msgspec.UNSET])
def test_a_job_that_has_waited_in_an_attempt_goes_on_with_it(job):
    journal = journal_of(
        run_on("main"),
        *building("R1", job),
        events.Waiting("another session is renewing the login", None, job=job),
        events.AgentSaid("Working.", job=job),
        events.Usage(2, job=job),
        events.CommandStarted("gate", "tests", job=job),
        events.CommandFinished("gate", "tests", True, 1, job=job),
    )
    [attempt], [activity] = journal.attempts, journal.jobs.values()
    assert (attempt.cost.usd, [each.name for each in attempt.commands], activity.attempts) == (2, ["tests"], [attempt])


def test_the_pace_follows_the_ticks_whichever_event_first_tells_of_them():
    def iteration(second, done):
        counts = events.Counts(open=4 - done, done=done, blocked=0)
        started = events.AttemptStarted("loop", "", done + 1, counts, time=at(second))
        return started, events.Usage(1), events.ItemLanded("loop", "", "", [], counts, time=at(second + 10))

    journal = journal_of(run_on("main", "loop"), *iteration(0, done=0), iteration(10, done=1)[0])
    assert journal.what_remains(at(10)) == "about 30s and $3.00 to go"


@pytest.mark.parametrize("exit_code", [0, 4])
@pytest.mark.parametrize("is_killed", [False, True])
def test_a_revert_is_the_last_run_only_until_it_has_ended(is_killed, exit_code):
    def ends(code, message):
        return events.RunFinished(code, message, COUNTS, 0, 0, 0, 0)

    build = [run_on("main"), events.Notice("Of the build."), *building("R1", 1), *[ends(4, "")] * (not is_killed)]
    revert = [run_on("main", "revert"), events.Notice("Of the revert."), events.Waiting("a broken plan", None)]
    going = journal_of(*build, *revert)
    assert (going.command, going.jobs, len(going.waits.at(events.now()))) == ("revert", {}, 1)
    journal = journal_of(*build, *revert, ends(exit_code, "Reverted."))
    assert (journal.command, journal.notices.opening) == ("build", ["Of the build."])
    assert (journal.finished is None, list(journal.jobs)) == (is_killed, [1] * is_killed)
    assert [each["message"] for each in journal.reverts_since] == ["Reverted."] * (not exit_code)


def test_what_a_notice_means_is_read_from_its_fields_whatever_its_words():
    journal = journal_of(
        run_on("main"),
        *building("R1", 1),
        events.Notice("Noch einmal.", old_forms="test_a.py", job=1),
        events.CommandFinished("gate", "tests", True, 1, job=1),
        events.SessionStarted("plan", "R1", 0, "", job=1),
        events.Notice("Es bleibt dabei.", is_ruling=True, job=1),
        events.Notice("The verdict stands in the way.", job=1),
    )
    assert journal.attempts[0].commands[0].purpose == "with the old form of test_a.py"
    assert journal.sessions[-1].ruling == "Es bleibt dabei."
    assert [(each.text, each.attempt.item) for each in journal.notices.later] == [
        ("The verdict stands in the way.", "R1")
    ]


def test_a_stored_notice_without_those_fields_is_read_by_its_words(tmp_path):
    (state := StateFolder(tmp_path)).create()
    notice = json.dumps({"event": "notice", "text": "The verdict stands.", "time": events.now()})
    lines = [run_on("main").to_json(), events.SessionStarted("plan", "R1", 0, "").to_json(), notice]
    state.journal.write_text("".join(f"{line}\n" for line in lines))
    assert Journal().catch_up(state).sessions[0].ruling == "The verdict stands."


@pytest.mark.parametrize(("costs", "warnings"), [([1], 0), ([1, None, None], 1)])
def test_an_unknown_cost_is_a_warning_however_the_agent_describes_itself(costs, warnings):
    notices = journal_of(run_on("main"), *building("R1", 1), *map(events.Usage, costs)).notices
    assert ["cannot be held" in text for text in notices.opening] == [True] * warnings
