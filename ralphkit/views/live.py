"""A run on a terminal: what has happened scrolls by, above a panel of what is happening now."""

import time
from collections import deque

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from ralphkit import events
from ralphkit.text import duration, one_line
from ralphkit.views.lines import lines_for
from ralphkit.views.terminal import dollars, styled

_RECENT_CALLS = 3


class LiveView:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._started = time.monotonic()
        self._counts = events.Counts(0, 0, 0)
        self._tokens = 0
        self._cost: float | None = 0
        self._heading = ""
        self._activity = ""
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
        self._resumes_at = None
        match event:
            case events.RunStarted():
                self.live.start()
            case events.RunFinished():
                self.live.stop()
            case events.PhaseStarted(text=text):
                self._heading, self._activity = text, ""
            case events.AttemptStarted(item=item, title=title):
                self._heading, self._activity = f"{item} {one_line(title)}", ""
            case events.SessionStarted(mode=mode):
                self._activity = f"{mode} session"
            case events.CommandStarted(stage=stage, name=name):
                self._activity = f"{stage} {name}"
                self._recent.clear()
            case events.Waiting(seconds=seconds):
                self._resumes_at = time.monotonic() + (seconds or 0)
            case events.Usage(cost_usd=cost):
                self._tokens += event.tokens
                self._cost = None if cost is None or self._cost is None else self._cost + cost

    def _print(self, line: Text) -> None:
        """Wrapped under its own first word, not at the margin."""
        indent = min(4, len(line.plain) - len(line.plain.lstrip(" ")))
        first, *rest = line.wrap(self._console, self._console.width - 2 * indent)
        self._console.print(Text("\n" + " " * 2 * indent).join([first, *rest]), soft_wrap=True)

    def _panel(self) -> RenderableType:
        counts, now = self._counts, time.monotonic()
        activity = self._activity
        if self._resumes_at:
            activity = f"waiting {duration(int(self._resumes_at - now))}" if self._resumes_at > now else "waiting"
        figures = [
            *([f"{counts.done}/{counts.total} done"] if counts.total else []),
            *([f"{counts.blocked} blocked"] if counts.blocked else []),
            *([f"{self._tokens:,} tokens"] if self._tokens else []),
            dollars(self._cost),
            duration(int(now - self._started)),
        ]
        bar = ProgressBar(total=counts.total or 1, completed=counts.done, width=16, complete_style="green")
        return Group(
            *(_row(line) for line in list(self._recent)),
            "",
            _row(self._spinner, styled((one_line(self._heading, 48), "bold"), (f"  {activity}", "dim"))),
            _row(bar, styled((" · ".join(figures), "dim"))),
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
