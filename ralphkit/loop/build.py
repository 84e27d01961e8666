"""The loop: work through the plan, one item for each fresh session."""

from ralphkit.errors import NeedsPerson
from ralphkit.events import Emit, Notice
from ralphkit.loop.audit import audit, due_for_audit
from ralphkit.loop.branch_checks import add_repair_item, check_base, check_in_fresh_workspace, stop_at
from ralphkit.loop.build_options import BuildOptions
from ralphkit.loop.drift import DriftCheck, take_baseline
from ralphkit.loop.iteration import Iteration
from ralphkit.loop.pick import ask_agent_to_pick, item_named, ready_items, require_nothing_left
from ralphkit.loop.planning import plan_everything
from ralphkit.loop.run import Run, open_run
from ralphkit.project.plan import Item
from ralphkit.project.plan_checks import require_items
from ralphkit.project.project import Project
from ralphkit.system.repository import Repository
from ralphkit.text import listing, plural

_SAME_FAILURE_LIMIT = 3


def build(repository: Repository, options: BuildOptions, listener: Emit) -> None:
    def check_start(project: Project) -> None:
        options.check_start(repository, project)

    with open_run("build", repository, options.overrides, listener, check_start) as run:
        if options.overrides.no_gates:
            run.emit(Notice("--no-gates: nothing but an item's own `check` and your git hooks verifies a change."))
        if options.watch:
            from ralphkit.loop.watch import keep_going  # No other run should pay for importing watchdog.

            keep_going(run, lambda: _Loop(run, options).finish_plan(), options.check)
        else:
            _Loop(run, options).finish_plan()


class _Loop:
    def __init__(self, run: Run, options: BuildOptions) -> None:
        self._run, self._options = run, options
        self._only = options.only
        self._drift = DriftCheck(run)
        self._last_picked: str | None = None

    def finish_plan(self) -> None:
        self._start()
        repaired = False
        while True:
            self._work_through_ready_items()
            if not self._only and audit(self._run, at_end=True):
                continue
            project, checked = self._run.steering.project, self._run.steering.head
            self._require_all_done(project)
            if red := check_in_fresh_workspace(self._run):
                if repaired or self._only or not add_repair_item(self._run, red):
                    raise stop_at("In a fresh workspace", red, "Mend that, or run `ralphkit build --repair`.")
                repaired = True
            # Exit 0 speaks for the branch and the specs as they are now, and the last check took time.
            elif self._sync() == project and self._run.steering.head == checked:
                self._run.closing_words = self._closing_words()
                return

    def _start(self) -> None:
        run, project = self._run, self._run.steering.sync()
        on_change = project.settings.drift.on_change
        if on_change == "stop" and not project.is_unplanned:
            self._drift.settle(on_change)
        has_work = (
            project.is_unplanned
            or self._options.repair
            or ready_items(project.plan, self._only)
            or due_for_audit(project)
            or (on_change == "replan" and self._drift.found())
        )
        to_repair = check_base(run, self._options.repair) if has_work else []
        if project.is_unplanned:
            plan_everything(run)
        take_baseline(run)
        if to_repair and (repair := add_repair_item(run, to_repair)) and self._only:
            self._only = (repair, *self._only)

    def _work_through_ready_items(self) -> None:
        signatures: list[str] = []
        unaudited = 0
        while item := self._pick(project := self._sync_and_replan()):
            if project.settings.drift.audit.is_due_after(unaudited) and not self._only:
                unaudited = 0
                if audit(self._run, at_end=False):
                    continue
            failure = Iteration(self._run, project, item).run()
            if self._run.steering.project.plan.counts.done > project.plan.counts.done:
                signatures.clear()
                unaudited += 1
            elif failure:
                signatures.append(failure.signature)
                if signatures[-_SAME_FAILURE_LIMIT:].count(failure.signature) == _SAME_FAILURE_LIMIT:
                    raise NeedsPerson(
                        f"{_SAME_FAILURE_LIMIT} items in a row were blocked because {failure.reason}. The cause is "
                        f"probably none of them: mend it, then `ralphkit retry` each.\n\n{failure.detail}"
                    )

    def _pick(self, project: Project) -> Item | None:
        ready = ready_items(project.plan, self._only)
        if not self._options.agent_picks or len(ready) < 2:
            return next(iter(ready), None)
        retried = next((item for item in ready if item.id == self._last_picked), None)
        item = retried or ask_agent_to_pick(self._run, project, ready)
        self._last_picked = item.id
        return item

    def _require_all_done(self, project: Project) -> None:
        require_items(project.plan)
        for id in self._only:  # A planner may have dropped it.
            item_named(project.plan, id)
        require_nothing_left(project.plan, self._only)

    def _closing_words(self) -> str:
        done = f"Done: {listing(self._only)}" if self._only else "Every item is done"
        gates = "with no gates run" if self._options.overrides.no_gates else "and every gate is green"
        ignored = {finding.spec for finding in self._drift.ignored}
        drift = f" The drift of {plural(len(ignored), 'section')} was ignored: see `ralphkit drift`." if ignored else ""
        return f"{done}, {gates}.{drift}"

    def _sync_and_replan(self) -> Project:
        while self._drift.settle(self._sync().settings.drift.on_change):
            pass
        return self._run.steering.project

    def _sync(self) -> Project:
        return self._run.steering.sync(self._options.check)
