import pytest

from ralphkit.events import Counts
from ralphkit.journal.pace import Moment, what_remains

START = Moment(100, 1.0, Counts(open=10, done=5, blocked=0))


@pytest.mark.parametrize(
    ("ending", "now", "expected"),
    [
        (Moment(700, 2.0, Counts(8, 6, 1)), 710, "about 40m and $4.00 to go"),
        (Moment(700, 2.0, Counts(8, 6, 1)), 1900, "about 1h20m and $4.00 to go"),
        (Moment(700, None, Counts(12, 7, 0)), 710, "about 1h to go"),
        (Moment(700, 2.0, Counts(12, 5, 0)), 710, ""),
        (Moment(700, 2.0, Counts(0, 15, 0)), 710, ""),
    ],
)
def test_the_open_items_are_taken_to_go_like_those_that_have_ended_in_this_run(ending, now, expected):
    assert what_remains(START, ending, Moment(now, ending.cost, ending.counts)) == expected
