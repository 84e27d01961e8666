import pytest
from hypothesis import given
from hypothesis import strategies as st

from ralphkit.errors import RalphkitError
from ralphkit.prompts.parts import Part, fit

PARTS = st.lists(st.builds(Part, st.just("part"), st.text("aé \n", max_size=200), st.integers(0, 2), st.booleans()))


@given(PARTS, st.integers(5, 200))
def test_the_budget_holds_and_a_part_without_a_rank_stays_whole(parts, budget):
    prompt = fit([*parts, Part("item", "The item")], budget)
    assert prompt.tokens <= budget
    assert prompt.text.endswith("The item\n\n")
    assert prompt.text.startswith(prompt.stable_prefix)


def test_within_a_rank_only_the_largest_part_pays():
    prompt = fit([Part("small", "s" * 50, 1), Part("huge", "h" * 5000, 1), Part("dear", "d" * 100, 2)], budget=100)
    assert prompt.shortened == ("huge",)
    assert "h" * 100 in prompt.text


def test_what_cannot_be_cut_to_fit_is_named():
    with pytest.raises(RalphkitError, match="largest part is `item`"):
        fit([Part("item", "x" * 100)], budget=10)
