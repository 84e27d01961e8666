import json
import re
from html import unescape

import pytest

from ralphkit.views.diff import cut_diff, diff_parts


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


@pytest.mark.slow
def test_a_red_iteration_of_the_classic_loop_keeps_its_commit(repo):
    repo.agent("echo WRITTEN | rev > bug")
    repo.run("loop", "--task", "Work.", "-n", "1", code=3)
    [attempt] = repo.run("log", "--json").json["attempts"]
    assert (attempt["verdict"], attempt["change"]) == ("failed", repo.git("rev-parse", "HEAD"))
    assert "+NETTIRW" in repo.run("report", "-o", "-").out


def diff_of(lines_by_file):
    header = "diff --git a/{0} b/{0}\nindex 1..2 100644\n--- a/{0}\n+++ b/{0}\n@@ -0,0 +1 @@\n"
    return "".join(header.format(name) + f"+{name}\n" * lines for name, lines in lines_by_file.items())


@pytest.mark.parametrize("most", [0, 300, 2_000, 20_000])
def test_a_cut_diff_has_every_file_and_under_each_only_its_own_lines(most):
    whole = diff_of({"large": 9000, "small": 2, "x" * 500: 3, "last": 9000}) + "diff --git a/bin b/bin\nBinary files\n"
    files, current = {}, None
    for kind, line in diff_parts(cut := cut_diff(whole, most)):
        current = line if kind == "file" else current
        files.setdefault(current, set()).update([line[1:]] * (kind == "added"))
    assert list(files) == ["large", "small", "x" * 500, "last", "bin"]
    assert all(lines <= {name} for name, lines in files.items())
    assert "lines of this file left out" in cut
    if most == 20_000:
        assert files["small"] == {"small"}
        assert most * 0.95 < len(cut) < most * 1.05


@pytest.mark.slow
def test_small_texts_leave_their_share_of_a_report_to_large_ones(repo):
    repo.items(2)
    repo.roles("[ $RALPHKIT_ITEM = R2 ] && seq 60000 | tee large.txt || touch small.txt")
    repo.run("build", "-n", "1", code=3)
    small = repo.read(".ralphkit/events.jsonl")
    repo.run("build")
    repo.write({".ralphkit/events.jsonl": (small * 198 + repo.read(".ralphkit/events.jsonl")).encode()})
    html = repo.run("report", "-o", "-").out
    assert html.count('<div class="page" id="attempt-') == 200
    assert "+29999\n+30000\n" in html
    assert "characters left out" not in html
