"""Keeps to the order of a plan whose items are meant to be built one after another, however many jobs are free."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from ralphkit.project.plan.item import Item, State
from ralphkit.project.plan.teams import only_runs_the_tests

if TYPE_CHECKING:
    from ralphkit.project.plan.plan import Plan


class BuildTurn(NamedTuple):
    """Says when an item is built, in a plan whose order has to be kept."""

    # Items with the same number may be built side by side, once those with a lower one have landed.
    number: float
    # Whether later items are held up while this one is blocked.
    is_needed: bool = False
    # Items of different lanes do not hold each other up, and those of no lane count as in all.
    lane: str = ""


class Turns:
    def __init__(self, plan: "Plan") -> None:
        self._plan, self._turns = plan, plan.format.turns(plan)
        is_asked_for = plan.reading and plan.reading.asked_for
        # Of the blocked items that hold up the same others, the first stands for all.
        self._blocked: dict[tuple[bool, str], Item] = {}
        for item in plan.unfinished if self._turns and not is_asked_for else ():
            if item.state == State.BLOCKED:
                turn = self._turns[item.id]
                self._blocked.setdefault((turn.is_needed, turn.lane), item)

    def first_among(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield those of the items whose turn comes first, and that no blocked item holds up."""
        if not self._turns:
            return iter(items)
        ranked = [(self._rank(item), item) for item in items if not self.held_up_by(item)]
        first = min((rank for rank, _ in ranked), default=None)
        return (item for rank, item in ranked if rank == first)

    def comes_before(self, one: Item, other: Item) -> bool:
        return one.id in self._turns and other.id in self._turns and self._rank(one) < self._rank(other)

    def held_up_by(self, item: Item) -> list[Item]:
        """Return the blocked items without which this one should not be built."""

        def is_needed(other: Item) -> bool:
            own, its = self._turns[item.id], self._turns[other.id]
            shares_a_lane = own.lane == its.lane or not (own.lane and its.lane)
            return shares_a_lane and (its.is_needed or only_runs_the_tests(item))

        return [each for each in self._blocked.values() if self.comes_before(each, item) and is_needed(each)]

    def _rank(self, item: Item) -> tuple[float, int]:
        """Place a team after the others of its turn, and its failing tests, if they go alone, after their code."""
        teams = self._plan.teams
        team = teams.of(item)
        if teams.is_failing_test(item):
            return self._turns[team[-1].id].number, 2
        return self._turns[item.id].number, len(team) > 1
