"""The figures of time and cost, over runs that pause, are killed or know only a part of their cost."""

import io
import time

import msgspec
import pytest
from release.stored import RELEASES
from release.tours import with_plugin
from rich.console import Console

from ralphkit import events
from ralphkit.cost import Cost
from ralphkit.journal.reader import Journal
from ralphkit.journal.records import seconds_between
from ralphkit.text import duration
from ralphkit.views.lines import lines_for
from ralphkit.views.live import LiveView
from support.checkout import WRITES_A_FILE, finish, wait_until


def at(minute):
    return f"2026-01-01T{minute // 60:02}:{minute % 60:02}:00+00:00"


def left(open):
    return events.Counts(open, 4 - open, 0)


def journal_of(*timed):
    """Each event comes with its minute."""
    journal = Journal()
    for minute, event in ((0, events.RunStarted("build", "main", "command", "", [], {}, left(4))), *timed):
        journal.follow(msgspec.to_builtins(event) | {"time": at(minute)})
    return journal


def starts(item, open=4, **job):
    return events.AttemptStarted(item, "", 1, left(open), **job)


def lands(item, open):
    return events.ItemLanded(item, "", "", [], left(open))


def ends(seconds):
    return events.RunFinished(0, "", left(0), 0, 0, 0, seconds)


PAUSED = events.Waiting("paused.", None)
GATE_PASSED = events.CommandFinished("gate", "tests", True, 1, job=1)
MINUTES_WORKED = {
    "killed": ([(0, starts("R1")), (7, events.AgentSaid(""))], 7),
    "killed in a pause": ([(3, PAUSED), (50, events.Notice("Resumed."))], 3),
    "paused": ([(3, PAUSED), (60, starts("R1")), (62, ends(62 * 60))], 5),
    "asleep in a pause": ([(3, PAUSED), (60, starts("R1")), (62, ends(10 * 60))], 5),
    "a job works on": ([(0, starts("R1", job=1)), (1, PAUSED), (9, events.JobIdle(job=1)), (60, ends(3600))], 9),
    "a job is held up": ([(0, starts("R1", job=1)), (1, PAUSED), (9, GATE_PASSED), (60, ends(3600))], 9),
    "the wait ends": ([(3, PAUSED), (10, events.WaitEnded()), (12, ends(12 * 60))], 5),
    "a rate limit": ([(3, events.Waiting("a limit", 600)), (13, starts("R1"))], 13),
}


@pytest.mark.parametrize(("timed", "minutes"), MINUTES_WORKED.values(), ids=MINUTES_WORKED)
def test_a_run_works_up_to_its_last_event_but_not_while_it_waits_for_a_person(timed, minutes):
    assert journal_of(*timed).seconds == minutes * 60


def test_the_live_clock_stands_still_in_a_pause_and_the_closing_line_leaves_it_out():
    def panel(journal):
        view = LiveView(Console(file=(screen := io.StringIO()), width=100), journal)
        view.live.console.print(view.live.get_renderable())
        return screen.getvalue()

    first = [(0, starts("R1")), (3, PAUSED)]
    assert panel(journal_of(*first)).rstrip().endswith("· 3m")
    ended = journal_of(*first, (60, starts("R2")), (62, ends(62 * 60)))
    assert next(lines_for(ends(62 * 60), ended)).plain.endswith("· 5m · 57m paused")


def test_a_jobs_clock_leaves_out_only_the_pauses_since_it_began():
    before = [(1, PAUSED), (10, events.WaitEnded())]
    during = [(10, starts("R1", job=1)), (12, PAUSED), (13, GATE_PASSED), (30, events.WaitEnded())]
    assert journal_of(*before, *during).seconds_worked(at(32), since=at(10)) == 5 * 60


def test_a_pause_changes_no_estimate():
    first = [(0, starts("R1")), (10, lands("R1", 3)), (10, PAUSED)]
    assert journal_of(*first).what_remains(at(500)) == "about 30m to go"
    resumed = journal_of(*first, (500, starts("R2", 3)), (510, lands("R2", 2)))
    assert resumed.what_remains(at(510)) == "about 20m to go"


@pytest.mark.parametrize(
    ("cost", "words"), [(Cost(), "$0.00"), (Cost(1234.5, False), "at least $1,234.50"), (Cost.of(None), "unknown")]
)
def test_a_cost_in_words(cost, words):
    assert str(cost) == words


@pytest.mark.slow
def test_a_real_pause_is_left_out_of_the_time(repo):
    repo.items(2)
    repo.roles(f"await '[ -e \"$OUTSIDE/go\" ]'; {WRITES_A_FILE}")
    with repo.start("build") as run:
        wait_until(lambda: repo.prompts)
        repo.run("pause")
        (repo.outside / "go").touch()
        wait_until(lambda: repo.events("waiting"))
        time.sleep(1.1)
        repo.run("resume")
        out = finish(run, 0).out
    [started], [paused], [resumed], [ended] = map(repo.events, ("run_started", "waiting", "wait_ended", "run_finished"))
    worked = seconds_between(started["time"], paused["time"]) + seconds_between(resumed["time"], ended["time"])
    assert (seconds := repo.run("report", "--json").json["seconds"]) <= worked + 0.002
    assert f"· {duration(seconds)} · {duration(seconds_between(paused['time'], resumed['time']))} paused" in out


@pytest.mark.slow
def test_one_unknown_cost_does_not_hide_the_known_total(repo):
    """The plug-in's sessions cost a quarter each. One that is stopped reports nothing."""
    env = with_plugin(RELEASES[0] / "plugin", repo)
    repo.configure(agent="priced")
    repo.commit({"agent.sh": f"bash {repo.outside}/agent.sh\n"})
    repo.roles("touch bug; [ $SESSION = 1 ] || sleep 600")
    with repo.start("build", env=env) as run:
        wait_until(lambda: len(repo.prompts) == 2)
        repo.run("stop", "--now")
        assert "at least $0.25" in finish(run, 3).out
    assert "at least $0.25" in repo.run("status", env=env).out
    assert "$0.25" in repo.run("log", "R1", env=env).out
    assert repo.run("report", "-o", "-", env=env).out.count("at least") >= 3  # The total, the chart and the plan.
    figures = repo.run("report", "--json", env=env).json
    assert (figures["cost_usd"], figures["known_cost_usd"]) == (None, 0.25)
    assert (figures["cost_by_item"], figures["known_cost_by_item"]) == ({"R1": None}, {"R1": 0.25})


@pytest.mark.slow
def test_an_attempt_that_the_limit_on_cost_has_ended_says_so(repo):
    env = with_plugin(RELEASES[0] / "plugin", repo)
    repo.configure(agent="priced", review=True)
    repo.commit({"agent.sh": f"bash {repo.outside}/agent.sh\n"})
    repo.run("build", "--max-cost", "0.2", env=env, code=3)
    log = repo.run("log", "R1", "--diff", env=env).out
    assert "Stopped at the limit of $0.20" in log
    assert "+R1" in log
