"""The loop: work through the plan, one item for each fresh session."""

from dataclasses import dataclass, field, replace

from ralphkit.errors import InputError, NeedsPerson
from ralphkit.events import Emit, Notice
from ralphkit.loop.branch_checks import add_repair_item, check_base, check_in_fresh_workspace, stop_at
from ralphkit.loop.iteration import Iteration
from ralphkit.loop.pick import ask_agent_to_pick, item_named, ready_items, require_nothing_left
from ralphkit.loop.planning import check_plannable, regenerate_plan
from ralphkit.loop.run import Run, open_run
from ralphkit.loop.steering import despite_edits
from ralphkit.project.plan import Item
from ralphkit.project.plan_checks import find_problems, require_items
from ralphkit.project.project import Project
from ralphkit.project.settings import SETTINGS_FILE, Overrides
from ralphkit.system.repository import Repository
from ralphkit.text import listing

_SAME_FAILURE_LIMIT = 3


@dataclass(frozen=True)
class BuildOptions:
    overrides: Overrides = field(default_factory=Overrides)
    only: tuple[str, ...] = ()
    agent_picks: bool = False
    repair: bool = False

    def check_start(self, project: Project) -> None:
        self._require_gates(project)
        if project.is_unplanned:
            check_plannable(project)
        else:
            self.check(project)
        for id in self.only:
            item_named(project.plan, id)

    def check(self, project: Project) -> None:
        """Before every item, since people edit the steering files during a run."""
        self._require_gates(project)
        require_items(project.plan)
        for problem in find_problems(project.plan, project.specs, project.plan.items):
            raise problem

    def _require_gates(self, project: Project) -> None:
        if not project.settings.gates and not self.overrides.no_gates:
            remedy = "Add your test command under `gates:` (`ralphkit init` writes them), or pass --no-gates."
            raise InputError(SETTINGS_FILE, None, f"there are no gates, so nothing could verify a change. {remedy}")


def build(repository: Repository, options: BuildOptions, listener: Emit) -> None:
    with open_run("build", repository, options.overrides, listener, options.check_start) as run:
        if options.overrides.no_gates:
            run.emit(Notice("--no-gates: nothing but an item's own `check` and your git hooks verifies a change."))
        project = run.steering.sync()
        has_work = project.is_unplanned or options.repair or ready_items(project.plan, options.only)
        to_repair = check_base(run, options.repair) if has_work else []
        if project.is_unplanned:
            regenerate_plan(run)
            require_items(run.steering.project.plan)
        if to_repair and (repair := add_repair_item(run, to_repair)) and options.only:
            options = replace(options, only=(repair, *options.only))
        _Loop(run, options).finish_plan()
        done = f"Done: {listing(options.only)}" if options.only else "Every item is done"
        run.closing_words = done + (
            ", with no gates run." if options.overrides.no_gates else ", and every gate is green."
        )


class _Loop:
    def __init__(self, run: Run, options: BuildOptions) -> None:
        self._run, self._options = run, options
        self._last_picked: str | None = None

    def finish_plan(self) -> None:
        repaired = False
        while True:
            self._work_through_ready_items()
            require_nothing_left(self._run.steering.project.plan, self._options.only)
            checked = self._run.steering.head
            if red := check_in_fresh_workspace(self._run):
                if repaired or self._options.only or not add_repair_item(self._run, red):
                    raise stop_at("In a fresh workspace", red, "Mend that, or run `ralphkit build --repair`.")
                repaired = True
            elif self._is_still(checked):
                return

    def _work_through_ready_items(self) -> None:
        signatures: list[str] = []
        while item := self._pick(project := self._sync()):
            failure = Iteration(self._run, project, item).run()
            if self._run.steering.project.plan.counts.done > project.plan.counts.done:
                signatures.clear()
            elif failure:
                signatures.append(failure.signature)
                if signatures[-_SAME_FAILURE_LIMIT:].count(failure.signature) == _SAME_FAILURE_LIMIT:
                    raise NeedsPerson(
                        f"{_SAME_FAILURE_LIMIT} items in a row were blocked because {failure.reason}. The cause is "
                        f"probably none of them: mend it, then change their boxes back to `[ ]`.\n\n{failure.detail}"
                    )

    def _pick(self, project: Project) -> Item | None:
        ready = ready_items(project.plan, self._options.only)
        if not self._options.agent_picks or len(ready) < 2:
            return next(iter(ready), None)
        retried = next((item for item in ready if item.id == self._last_picked), None)
        item = retried or ask_agent_to_pick(self._run, project, ready)
        self._last_picked = item.id
        return item

    def _is_still(self, commit: str) -> bool:
        """Exit 0 speaks for the branch and the plan as they are now, and the last check took time."""
        plan = self._run.steering.project.plan
        return self._sync().plan == plan and self._run.steering.head == commit

    def _sync(self) -> Project:
        return despite_edits(lambda: self._run.steering.sync(self._options.check))
