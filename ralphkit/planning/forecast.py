"""Says what building the plan will take, so that a person can decide before any of it is paid for."""

from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from ralphkit.journal.reader import Journal
from ralphkit.project.plan.item import State
from ralphkit.project.plan.plan import Plan
from ralphkit.project.project import Project
from ralphkit.text import plural


def forecast(project: Project, journal: Journal) -> str:
    """Return sentences on the sessions ahead, the longest chain of items and the cost, or none if nothing is ready."""
    if not (lengths := chain_lengths(project.plan)):
        return ""
    settings, plan = project.settings, project.plan
    teams = (plan.teams.of(plan.by_id[id]) for id in lengths)
    count = len({team[0].id for team in teams if not project.needs_no_session(team)})
    cites_a_spec = any(plan.inherited(plan.by_id[id], "spec") for id in lengths)
    audits = int(cites_a_spec and settings.drift.audit != "never")
    sessions = {
        "to build": count,
        "to review": count * settings.review,
        "for acceptance tests": audits * settings.acceptance,
        "to audit": audits,
    }
    shares = ", ".join(f"{number:,} {purpose}" for purpose, number in sessions.items() if number)
    if not shares:
        return "Ahead: no session, if the gates are green."
    text = f"Ahead: at least {plural(sum(sessions.values()), 'session')} ({shares})."
    if not plan.format.turns(plan):  # There the order of the plan decides, and not the chains of `after`.
        text += f" The longest chain is {plural(max(lengths.values()), 'item')}."
    if history := journal.cost_of_an_item():
        usd, landed = history
        text += f" Building them costs about ${usd * count:.2f}, going by the last {plural(landed, 'item')} here."
    return text


def chain_lengths(plan: Plan) -> dict[str, int]:
    """Map each item that can be built without a person to the length of the longest chain of items that ends in it."""
    needs = {item.id: [each.id for each in plan.waits_for(item)] for item in (*plan.unfinished, *plan.left_out)}
    to_build, lengths = {item.id for item in plan.to_build()}, dict[str, int]()
    order = TopologicalSorter(needs)
    with suppress(CycleError):  # The items outside a cycle still come.
        order.prepare()
    while ids := order.get_ready():
        for item in (plan.by_id[id] for id in ids):
            if all(each.state != State.BLOCKED for each in (item, *plan.ancestors(item))):
                lengths[item.id] = (item.id in to_build) + max(map(lengths.__getitem__, needs[item.id]), default=0)
                order.done(item.id)
    return {id: length for id, length in lengths.items() if id in to_build}
