import json
import re
from html import unescape

import pytest


@pytest.mark.slow
def test_the_figures_and_the_pages_of_a_night(night):
    night.edit("specs/app.md", "# App\n", "# App\n\nNew words.\n")
    figures = night.run("report", "--json").json
    assert (figures["attempts"], figures["attempts_to_green"], figures["failure_classes"]) == (4, {"2": 1}, {"test": 3})
    assert figures["sections"] == {"built": 1, "pending": 1, "drifted": 1, "planned": 0}
    assert figures["cost_by_item"] == {"R1": None, "R2": None}
    assert figures["failing_folders"] == [{"folder": "db", "failures": 3, "attempts": 4, "signs": ["db/AGENT.md"]}]
    assert [point["done"] for point in figures["over_time"]] == [0, 1, 1]
    night.run("report", "-o", str(file := night.outside / "report.html"))
    assert all(prompt in unescape(file.read_text()) for prompt in night.prompts)
    assert set(re.findall(r'href="#([^"]*)"', file.read_text())) <= set(re.findall(r' id="([^"]*)"', file.read_text()))
    night.run("clean", "--all")
    assert "has been removed" in night.run("report", "-o", "-").out


@pytest.mark.slow
def test_a_long_run_is_cut_to_size_and_its_events_need_no_key_that_came_later(repo):
    repo.roles("seq 30000 | tee R1.txt")
    repo.run("build")
    later = ("output", "jobs", "cluster")
    events = [json.dumps({key: value for key, value in each.items() if key not in later}) for each in repo.events()]
    repo.write({".ralphkit/events.jsonl": "\n".join(events * 200) + '\n{"event": "cut sho'})
    html = repo.run("report", "-o", "-").out
    assert html.count('<div class="page" id="attempt-') == 200
    assert "characters left out" in html
    assert len(html) < 30_000_000


def test_a_red_iteration_of_the_classic_loop_keeps_its_commit(repo):
    repo.agent("echo WRITTEN | rev > bug")
    repo.run("loop", "--task", "Work.", "-n", "1", code=3)
    [attempt] = repo.run("log", "--json").json["attempts"]
    assert (attempt["verdict"], attempt["change"]) == ("failed", repo.git("rev-parse", "HEAD"))
    assert "+NETTIRW" in repo.run("report", "-o", "-").out
