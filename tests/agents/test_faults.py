import pytest

from ralphkit.agents.faults import AgentFault, PassingFault, retrying


def waits_until_it_gives_up(*asked_for):
    """The provider fails every time. At first it asks for these waits, and then for none."""
    waits, asked = [], iter(asked_for)

    def request():
        raise PassingFault("overloaded", next(asked, None))

    with pytest.raises(AgentFault, match="keeps failing: overloaded"):
        retrying(request, lambda seconds, _: waits.append(seconds))
    return waits


def test_the_waits_grow_and_come_to_an_end():
    assert waits_until_it_gives_up() == [1, 2, 5, 15, 30, 60, 120, 300]


def test_a_wait_that_the_provider_asks_for_uses_up_no_try():
    assert waits_until_it_gives_up(7, 3600) == [7, 3600, *waits_until_it_gives_up()]
