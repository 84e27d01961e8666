"""Writes outcomes as a Markdown table or as JSON."""

import json
from dataclasses import asdict
from functools import reduce
from itertools import groupby
from operator import add, attrgetter

from ralphkit.text import duration, one_line

_HEADINGS = ("Way", "Round", "Hidden tests passed", "Said done", 'False "done"', "Sessions", "Tokens", "Cost", "Time")


def as_table(outcomes):
    rows = [_HEADINGS, ["---"] * len(_HEADINGS)]
    for _, group in groupby(outcomes, attrgetter("way")):
        rounds = list(group)
        rows += [_row(each.round, [each]) for each in rounds]
        rows += [_row("all", rounds)] if len(rounds) > 1 else []
    notes = [f"- {each.way}, round {each.round}: {note}" for each in outcomes for note in _notes(each)]
    return "\n".join([*(f"| {' | '.join(map(str, row))} |" for row in rows), *(["", *notes] if notes else [])])


def as_json(task, settings, outcomes):
    head = {"task": task.folder.name, "agent": settings["agent"], "model": settings.get("model")}
    return json.dumps({**head, "outcomes": list(map(_record, outcomes))}, indent=2)


def _row(label, rounds):
    """Return the cells for one round, or for the sum of several with the hidden tests of the last."""
    spent = reduce(add, (each.spending for each in rounds))

    def how_often(answers):
        return f"{sum(answers)} of {len(answers)}" if len(answers) > 1 else "yes" if answers[0] else "no"

    return [
        rounds[0].way,
        label,
        rounds[-1].hidden,
        how_often([each.claimed_done for each in rounds]),
        how_often([each.is_false_done for each in rounds]),
        spent.sessions,
        "unknown" if spent.tokens is None else f"{spent.tokens:,}",
        "unknown" if spent.cost_usd is None else f"${spent.cost_usd:.2f}",
        duration(sum(each.seconds for each in rounds)),
    ]


def _notes(outcome):
    if not outcome.claimed_done:
        yield f"exit {outcome.exit_code}. {one_line(outcome.message, 300)}"
    if outcome.hidden.problem:
        yield f"the hidden tests {outcome.hidden.problem}."


def _record(outcome):
    return {
        "way": outcome.way,
        "round": outcome.round,
        "hidden": {"total": outcome.hidden.total, **asdict(outcome.hidden)},
        "claimed_done": outcome.claimed_done,
        "false_done": outcome.is_false_done,
        **asdict(outcome.spending),
        "seconds": outcome.seconds,
        "exit_code": outcome.exit_code,
        "message": outcome.message,
    }
