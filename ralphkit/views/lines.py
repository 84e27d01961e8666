"""Turns each event into the lines that a person reads."""

from collections.abc import Iterator

from rich.text import Text

from ralphkit import events
from ralphkit.cost import Cost
from ralphkit.journal.reader import Journal
from ralphkit.text import duration, listing, one_line, plural
from ralphkit.views.left_out import left_out_lines
from ralphkit.views.terminal import dollars, styled, tally

_LINES_OF_A_FAILURE = 12
_MOST_FINDINGS = 10
_OUTCOMES = {"audit": "Audited", "second_audit": "Audited", "order": "Ordered", "prune": "Pruned"}


def lines_for(event: events.Event, journal: Journal) -> Iterator[Text]:
    """Yield the lines of the event that `journal` has followed last. With several jobs, each has its job's number."""
    for line in _lines(event, journal):
        if isinstance(event.job, int):
            yield from (job_mark(event.job) + part for part in line.split() if part.plain)
        else:
            yield line


def job_mark(job: int) -> Text:
    return styled((f"[{job}] ", "dim"))


def command_mark(command: events.CommandFinished) -> Text:
    if command.is_cut_off or command.warning:
        return styled(("… " if command.is_cut_off else "! ", "yellow"))
    return styled(("✓ ", "green") if command.passed else ("✗ ", "red"))


def _lines(event: events.Event, journal: Journal) -> Iterator[Text]:
    match event:
        case events.RunStarted():
            yield from _opening(event)
        case events.PhaseStarted(text=text):
            yield styled("\n", (text, "bold"))
        case events.AttemptStarted(item=item, title=title, attempt=attempt, counts=counts):
            again = f", attempt {attempt}" if attempt > 1 else ""
            position = f"  {counts.done}/{counts.total} done{again}" if counts.total else ""
            yield styled(
                "\n",
                (f"{listing(event.items or [item])} ", "bold cyan"),
                (one_line(title, 200), "bold"),
                (position, "dim"),
            )
        case events.AgentSaid(text=text) | events.AgentOutput(text=text):
            yield styled((f"  │ {text}", "italic dim"))
        case events.ToolCalled(tool=tool, subject=subject):
            yield styled((f"  {tool} ", "blue"), (subject, "dim"))
        case events.SignShown(path=path):
            yield styled(("  ⚑ ", "magenta"), f"found the sign {path}")
        case events.CommandFinished(stage=stage, name=name, seconds=seconds):
            time = f"  {'cut off after ' * event.is_cut_off}{duration(seconds)}"
            yield styled("  ") + command_mark(event) + styled((f"{stage} ", "dim"), name, (time, "dim"))
            yield from [styled((f"    {event.warning}", "yellow"))] if event.warning else []
        case events.AttemptFailed(attempt=attempt, kind=kind, reason=reason, detail=detail):
            for line in detail.splitlines()[-_LINES_OF_A_FAILURE:]:
                yield styled((f"    {line[:300]}".rstrip(), "dim"))
            yield styled((f"  Attempt {attempt} failed{f' ({kind})' if kind else ''}: ", "red"), reason)
        case events.ItemLanded(item=item, commit=commit, files=files):
            yield styled((f"  Landed {item} ", "bold green"), f"as {commit[:7]}", (f"  {listing(files, 3)}", "dim"))
            if (landed := journal.latest_attempt_at(item)) and item == landed.items[-1] and landed.why_red_gates_passed:
                yield styled(("  ! ", "yellow"), landed.why_red_gates_passed)
        case events.ItemBlocked(item=item, reason=reason, ref=ref):
            yield styled((f"  Blocked {item}: ", "bold yellow"), reason)
            if ref:
                yield styled((f"  Its change is kept: git show {ref}", "dim"))
        case events.ItemAdded(item=item, title=title):
            yield styled((f"  + {item} ", "cyan"), one_line(title, 200))
        case events.Planned():
            for change, ids in (("+", event.added), ("~", event.changed), ("-", event.dropped)):
                yield from (styled((f"  {change} {id} ", "cyan"), one_line(event.titles[id], 200)) for id in ids)
            yield styled((f"  {_OUTCOMES.get(event.goal, 'Planned')}: ", "bold green"), tally(event.counts))
        case events.WouldBuild(item=item, title=title, prompt_tokens=tokens):
            yield styled("Would build ", (f"{item} ", "cyan"), one_line(title, 200), (f"  {tokens:,} tokens", "dim"))
        case events.SessionStarted(mode=mode, worker=worker) if worker:
            yield styled((f"  {mode} session by {one_line(worker, 120)}", "dim"))
        case events.Waiting(reason=reason, seconds=seconds):
            yield styled((f"  Waiting {duration(seconds)}: " if seconds else "\nWaiting: ", "yellow"), reason)
        case events.DriftFound(findings=findings, action=action):
            yield styled("\n", ("Drift", "bold"), (f"  on_change: {action}", "dim"))
            for finding in findings[:_MOST_FINDINGS]:
                yield styled((f"  {finding['kind']:8}", "yellow"), finding["spec"])
            if more := findings[_MOST_FINDINGS:]:
                yield styled((f"  and {len(more):,} more", "dim"))
        case events.Notice(text=text) | events.Remark(text=text):
            yield styled(("  ! ", "yellow"), text)
        case events.Verifying(text=text):
            yield styled((f"  {text}", "dim"))
        case events.Shipped(text=text):
            yield styled(("  ↑ ", "green"), text)
        case events.RunFinished():
            yield from _closing(event, journal)


def _opening(event: events.RunStarted) -> Iterator[Text]:
    limits = event.limits
    rows = {
        "agent": f"{event.agent}: {event.agent_detail}",
        "sandbox": event.sandbox,
        "limits": f"${limits['cost']:.2f}, {duration(limits['time'])}",
    }
    if "tokens" in limits:
        rows["limits"] += f", {plural(int(limits['tokens']), 'token')}"
    if event.command == "build":
        rows["limits"] += (
            f", {plural(int(limits['iterations']), 'iteration')}, {plural(int(limits['attempts']), 'attempt')} an item"
        )
        forms = {"item_cost": "${:.2f}".format, "item_tokens": "{:,} tokens".format, "item_time": duration}
        rows["limits"] += "".join(f", {form(limits[name])} an item" for name, form in forms.items() if name in limits)
        rows["gates"] = ", ".join(event.gates) or "none"
    elif event.command == "loop":
        rows["limits"] += f", {plural(int(limits['iterations']), 'iteration')}"
        rows["gates"] = ", ".join(event.gates) or "none"
    if event.jobs > 1 or event.cluster:
        where = f", on the cluster {event.cluster}" if event.cluster else ""
        rows["jobs"] = f"{event.jobs}{where}" + "; job 0 lands their changes" * (
            event.command == "build" and event.jobs > 1
        )
    standing = f": {tally(event.counts)}" if event.command not in ("loop", "spec", "doctor") else ""
    yield styled("\n", (f"ralphkit {event.command}", "bold"), f" on {event.branch or 'HEAD'}{standing}")
    yield from (styled((f"  {name:8}", "dim"), value) for name, value in rows.items())


def _closing(event: events.RunFinished, journal: Journal) -> Iterator[Text]:
    # Ctrl-C can end a run before it has told of its start.
    worked, paused = (journal.runs[-1].seconds, journal.runs[-1].seconds_paused) if journal.runs else (0, 0)
    used = [
        *([plural(event.iterations, "iteration")] if event.iterations else []),
        *([plural(event.tokens, "token")] if event.tokens else []),
        dollars(Cost(event.cost_usd or event.known_cost_usd or 0, is_complete=event.cost_usd is not None)),
        duration(worked),
        *([f"{duration(paused)} paused"] if paused else []),
    ]
    yield styled("\n", (f"{tally(event.counts)}  " if event.counts.total else "", "bold"), (" · ".join(used), "dim"))
    yield from left_out_lines(event.left_out)
    yield from (styled(("  ! ", "yellow"), remark) for remark in event.remarks[:_MOST_FINDINGS])
    if event.remarks[_MOST_FINDINGS:]:
        yield styled(("  `ralphkit status` has more to look over.", "dim"))
    if event.exit_code == 0:  # Any other ending is explained on stderr.
        yield styled((event.message, "green"))
