"""A run on a terminal: what has happened scrolls by, above a panel of what is happening now."""

import re
import time
from collections import deque
from dataclasses import dataclass

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from ralphkit import events
from ralphkit.journal.pace import Moment, what_remains
from ralphkit.text import duration, listing, one_line
from ralphkit.views.lines import job_mark, lines_for
from ralphkit.views.terminal import dollars, styled

_RECENT_CALLS = 3


@dataclass
class _Doing:
    heading: str = ""
    activity: str = ""


class LiveView:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._started = time.monotonic()
        self._counts = events.Counts(0, 0, 0)
        self._tokens = 0
        self._cost: float | None = 0
        # By job. None is the run itself.
        self._doing: dict[int | None, _Doing] = {}
        self._first_attempt: Moment | None = None
        self._last_ending: Moment | None = None
        self._resumes_at: float | None = None
        self._recent: deque[Text] = deque(maxlen=_RECENT_CALLS)
        self._spinner = Spinner("dots", style="cyan")
        self.live = Live(console=console, get_renderable=self._panel, transient=True, refresh_per_second=8)

    def __call__(self, event: events.Event) -> None:
        self._follow(event)
        if isinstance(event, events.ToolCalled | events.AgentOutput):
            self._recent.extend(lines_for(event))
        else:
            for line in lines_for(event):
                self._print(line)

    def _follow(self, event: events.Event) -> None:
        self._counts = getattr(event, "counts", self._counts)
        job = event.job if isinstance(event.job, int) else None
        if not (self._resumes_at and self._resumes_at > time.monotonic()):
            self._resumes_at = None
        match event:
            case events.RunStarted():
                self.live.start()
            case events.RunFinished():
                self.live.stop()
            case events.JobIdle():
                self._doing.pop(job, None)
            case events.PhaseStarted(text=text):
                self._doing[job] = _Doing(text)
            case events.AttemptStarted(item=item, title=title):
                self._doing[job] = _Doing(f"{item} {one_line(title)}")
                self._first_attempt = self._first_attempt or self._now()
            case events.ItemLanded() | events.ItemBlocked():
                self._last_ending = self._now()
            case events.Verifying(items=items):
                self._doing[job] = _Doing(f"Verifying {listing(items, 4)}")
            case events.SessionStarted(mode=mode):
                self._doing.setdefault(job, _Doing()).activity = f"{mode} session"
            case events.CommandStarted(stage=stage, name=name):
                self._doing.setdefault(job, _Doing()).activity = f"{stage} {name}"
                self._recent.clear()
            case events.Waiting(seconds=seconds):
                self._resumes_at = time.monotonic() + (seconds or 0)
            case events.Usage(cost_usd=cost):
                self._tokens += event.tokens
                self._cost = None if cost is None or self._cost is None else self._cost + cost

    def _now(self) -> Moment:
        return Moment(time.monotonic(), self._cost, self._counts)

    def _print(self, line: Text) -> None:
        """Wrapped under its own first word, not at the margin."""
        mark, spaces = re.findall(r"^(\[\d+\] )?( {0,4})", line.plain)[0]
        indent = len(mark) + 2 * len(spaces)
        first, *rest = line.wrap(self._console, self._console.width - indent)
        self._console.print(Text("\n" + " " * indent).join([first, *rest]), soft_wrap=True)

    def _panel(self) -> RenderableType:
        counts, now = self._counts, time.monotonic()
        waiting = ""
        if self._resumes_at:
            waiting = f"waiting {duration(int(self._resumes_at - now))}" if self._resumes_at > now else "waiting"
        doing = dict(self._doing)
        rows = [(job_mark(job), doing[job]) for job in sorted(job for job in doing if job is not None)]
        figures = [
            *([f"{counts.done}/{counts.total} done"] if counts.total else []),
            *([f"{counts.blocked} blocked"] if counts.blocked else []),
            *([f"{self._tokens:,} tokens"] if self._tokens else []),
            dollars(self._cost),
            duration(int(now - self._started)),
        ]
        first, last = self._first_attempt, self._last_ending
        remains = what_remains(first, last, self._now()) if first and last else ""
        bar = ProgressBar(total=counts.total or 1, completed=counts.done, width=16, complete_style="green")
        return Group(
            *(_row(line) for line in list(self._recent)),
            "",
            *(
                _row(
                    self._spinner,
                    mark + styled((one_line(it.heading, 48), "bold"), (f"  {waiting or it.activity}", "dim")),
                )
                for mark, it in rows or [(Text(), doing.get(None, _Doing()))]
            ),
            _row(bar, styled((" · ".join(figures), "dim"))),
            *([_row(styled((" " * 17 + remains, "dim")))] if remains else []),
        )


def _row(*cells: RenderableType) -> Table:
    """One line, cut at the terminal's edge."""
    grid = Table.grid(padding=(0, 1))
    for cell in cells:
        if isinstance(cell, Text):
            cell.no_wrap, cell.overflow = True, "ellipsis"
        grid.add_column(no_wrap=not isinstance(cell, Text))
    grid.add_row(*cells)
    return grid
