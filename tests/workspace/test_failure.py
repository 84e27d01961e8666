import pytest

from ralphkit.workspace.failure import Failure


@pytest.mark.parametrize(
    ("form", "before", "now", "repeats"),
    [
        ("FAIL Required test coverage of 90% not reached. Total coverage: {}%", "41.0", "89.5", False),
        ("FAIL Required test coverage of 90% not reached. Total coverage: {}%", "89.5", "41.0", True),
        ("coverage:{}%", "41", "89", False),
        ("Your code has been rated at {}/10", "6.25", "8.75", False),
        ("duplication is {}%, over the limit of 5%", "12.5", "6.1", False),
        ("duplication is {}%, over the limit of 5%", "6.1", "12.5", True),
        ("Uncovered: {}%", "34.5", "12.5", False),
        ("the bundle has {} kB, over its budget of 20 kB", "34.5", "22.5", False),
        ("assert {} < 0.01", "0.52", "0.03", False),
        ("coverage 41.0%, 1 failed in {}s", "0.31", "0.57", True),
        ("# duration_ms {}", "45.2", "61.9", True),
        ("app.py:{}: AssertionError", "12", "14", True),
        ("[10:15:{}] failed", "02.113", "47.902", True),
    ],
)
def test_a_failure_is_no_repeat_if_a_figure_in_it_has_improved(form, before, now, repeats):
    earlier, later = (Failure("gate", "it failed", form.format(figure)) for figure in (before, now))
    assert later.repeats(earlier) == repeats
