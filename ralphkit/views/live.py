"""Shows a run on a terminal: what has happened scrolls by, above a panel of what is happening now."""

import re
from collections import deque
from collections.abc import Iterator

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from ralphkit import events
from ralphkit.journal.reader import Journal
from ralphkit.journal.records import JobActivity
from ralphkit.text import duration, one_line
from ralphkit.views.lines import job_mark, lines_for
from ralphkit.views.terminal import dollars, styled

_RECENT_CALLS = 3


class LiveView:
    """Shows each event that it is called with. `journal` must have followed the event already."""

    def __init__(self, console: Console, journal: Journal) -> None:
        self._console, self._journal = console, journal
        self._recent: deque[Text] = deque(maxlen=_RECENT_CALLS)
        self._spinner = Spinner("dots", style="cyan")
        self.live = Live(console=console, get_renderable=self._panel, transient=True, refresh_per_second=8)

    def __call__(self, event: events.Event) -> None:
        self._follow(event)
        if isinstance(event, events.ToolCalled | events.AgentOutput):
            self._recent.extend(lines_for(event, self._journal))
        else:
            for line in lines_for(event, self._journal):
                self._print(line)

    def _follow(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                self.live.start()
            case events.RunFinished():
                self.live.stop()
            case events.CommandStarted():
                self._recent.clear()

    def _print(self, line: Text) -> None:
        """Print a line, wrapped with a hanging indent instead of at the margin."""
        mark, spaces = re.findall(r"^(\[\d+\] )?( {0,4})", line.plain)[0]
        indent = len(mark) + 2 * len(spaces)
        first, *rest = line.wrap(self._console, self._console.width - indent)
        self._console.print(Text("\n" + " " * indent).join([first, *rest]), soft_wrap=True)

    def _panel(self) -> RenderableType:
        journal, counts, now = self._journal, self._journal.counts, events.now()
        figures = [
            *([f"{counts.done}/{counts.total} done"] if counts.total else []),
            *([f"{counts.blocked} blocked"] if counts.blocked else []),
            *([f"{journal.tokens:,} tokens"] if journal.tokens else []),
            dollars(journal.cost),
            duration(int(journal.seconds_worked(now))),
        ]
        bar = ProgressBar(total=counts.total or 1, completed=counts.done, width=16, complete_style="green")
        remains = journal.what_remains(now)
        return Group(
            *(_row(line) for line in list(self._recent)),
            "",
            *(_row(self._spinner, line) for line in self._job_lines()),
            _row(bar, styled((" · ".join(figures), "dim"))),
            *([_row(styled((" " * 17 + remains, "dim")))] if remains else []),
        )

    def _job_lines(self) -> Iterator[Text]:
        waits, now, nothing = self._journal.waits, events.now(), JobActivity("", "")
        # The panel is drawn in a thread of its own, while events go on changing the jobs.
        jobs = {wait.job: nothing for wait in waits.at(now)} | self._journal.jobs or {None: nothing}
        for number, job in sorted(jobs.items(), key=lambda pair: pair[0] or 0):
            mark, waiting = Text() if number is None else job_mark(number), ""
            if wait := waits.holding_up(number, now):
                waiting = f"waiting {duration(int(wait.seconds_left(now)))}" if wait.seconds else "waiting"
            yield mark + styled((one_line(job.heading, 48), "bold"), (f"  {waiting or job.activity}", "dim"))


def _row(*cells: RenderableType) -> Table:
    """Lay out the cells on one line, which is cut off at the terminal's edge."""
    grid = Table.grid(padding=(0, 1))
    for cell in cells:
        if isinstance(cell, Text):
            cell.no_wrap, cell.overflow = True, "ellipsis"
        grid.add_column(no_wrap=not isinstance(cell, Text))
    grid.add_row(*cells)
    return grid
