"""Plays one session, or a shell loop, in the project of the current folder, and prints ralphkit's events.

Sessions run through ralphkit's own code, so that every agent works, under the same limits and with the same count of
tokens. Nothing checks their work. `ralphkit loop` would not do: it runs the gates, and its rules tell a session to stop
after one piece of the work.

Usage: baseline.py session|loop [COMMIT_THAT_EDITED_THE_SPECS]
"""

import signal
import sys
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ralphkit.build.classic.files import LoopFiles
from ralphkit.errors import Exit, LimitReached, NeedsPerson, RalphkitError
from ralphkit.project.settings.overrides import Overrides
from ralphkit.prompts.item_brief import sign_part
from ralphkit.prompts.parts import Part, fit
from ralphkit.prompts.promise import ends_with_loop_promise, loop_promise
from ralphkit.run.job import Job
from ralphkit.run.lifecycle import open_run
from ralphkit.system.git.repository import Change, Repository
from ralphkit.views.run import run_view
from ralphkit.workspace.setup import prepare_workspace

_MOST_IDLE_TURNS = 3
_PROMPTS = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("prompts")), undefined=StrictUndefined, trim_blocks=True
)


def prompt_for(project, way, commit_of_edit):
    settings = project.settings
    text = _PROMPTS.get_template(f"{way}.md").render(
        settings=settings, promise=loop_promise(settings), commit_of_edit=commit_of_edit
    )
    signs = (sign_part(sign, 0) for sign in project.signs if not sign.depth)
    return fit([Part("prompt", text, stable=True), *signs], settings.limits.prompt)


def take_turn(job, files, way, commit_of_edit):
    """Run one session and commit what it leaves. Return whether it says that all of the work is done."""
    run = job.run
    project, number = run.steering.sync(), run.budget.take_iteration()
    base = run.steering.head
    prepare_workspace(job.commands(project), project, Change.at(base))
    try:
        ended = job.sessions.run(project, prompt_for(project, way, commit_of_edit), "loop", way, number)
    finally:  # A session that meets a limit keeps its files, as it would in a shell.
        change = files.permitted(project, Change(base, job.workspace.snapshot()))
        run.steering.transact(lambda: run.steering.commit(change.tree, f"Session {number}\n", {}))
    return not ended.result.mishap and ends_with_loop_promise(project.settings, ended.result.message)


def play(way, commit_of_edit=None):
    repository = Repository.here()
    files = LoopFiles.find(repository, None, way)
    overrides = Overrides(default_plan=files.plans[0], loop_files=files.names)
    with run_view(as_json=True) as view, open_run("loop", repository, overrides, view, lambda _: None) as run:
        job, heads = Job(run), [run.steering.head]
        while not take_turn(job, files, way, commit_of_edit):
            if way == "session":
                raise LimitReached("The session ended without saying that the work is done.")
            heads.append(run.steering.head)
            if heads.count(run.steering.head) > _MOST_IDLE_TURNS:
                raise NeedsPerson(f"{_MOST_IDLE_TURNS} sessions in a row changed nothing.")
        run.closing_words = "The agent says that it is done."


def interrupt_once(*_):
    """Ctrl-C arrives from the terminal and from the benchmark, and the second must not cut the clean-up short."""
    handle_interrupts_with(lambda *_: None)
    raise KeyboardInterrupt


def handle_interrupts_with(handler):
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handler)


if __name__ == "__main__":
    handle_interrupts_with(interrupt_once)
    try:
        play(*sys.argv[1:])
    except RalphkitError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(Exit.INTERRUPTED)
