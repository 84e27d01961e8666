"""The checks that the other tests here rely on do notice what they are for."""

import pytest
from release.comparing import loosened, losses
from release.stored import RELEASES, absolute_paths_in

THEN = {"id": "R1", "ok": True, "cost": None, "time": "<text>", "items": [{"line": 1}, {"line": 2}]}
NOW = {**THEN, "time": "noon"}


def test_the_first_release_is_pinned():
    assert "96a37f3" in [release.name for release in RELEASES]


def test_an_addition_is_no_loss():
    assert losses(THEN, {**NOW, "new": 1, "items": [{"line": 3}, {"line": 2, "new": 1}, {"line": 1}]}) == []


@pytest.mark.parametrize(
    "change", [{"id": "R2"}, {"ok": 1}, {"cost": 0}, {"time": 12}, {"items": [{"line": 1}]}, {"items": [{"row": 1}]}]
)
def test_another_value_or_kind_or_a_missing_entry_is_a_loss(change):
    assert losses(THEN, NOW | change) != []


@pytest.mark.parametrize("now", [[2, 1], [1, 2, 3]])
def test_an_exact_list_may_not_grow_or_change_its_order(now):
    assert losses([1, 2], now, exact_lists=True) != []


def test_loosening_keeps_the_kind_of_a_value():
    value = {"id": "R1", "runs": [{"time": "noon", "seconds": [1.5, None]}]}
    assert loosened(value, {"time", "seconds"}) == {
        "id": "R1",
        "runs": [{"time": "<text>", "seconds": ["<number>", None]}],
    }


@pytest.mark.parametrize("text", ["/home/ann/app", 'in "/home/ann/app"', r"cwd:\n/home/ann/app", "X=/home/ann/app"])
def test_a_path_of_a_machine_is_found(tmp_path, text):
    (tmp_path / "note").write_text(f"specs/app.md /api/status\n{text}")
    assert absolute_paths_in(tmp_path) == [("note", "/home/ann/app")]
