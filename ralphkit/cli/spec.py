import sys
from pathlib import Path
from typing import Any

import click

from ralphkit.cli import options
from ralphkit.errors import Exit


@click.command()
@click.argument("words", metavar="[IDEA | PATH]", nargs=-1)
@click.option("--from-code", is_flag=True, help="Write specs of the existing code, or of the code under PATH.")
@click.option("--check", is_flag=True, help="Lint the specs. It needs no model, and exits with 1 on a fault.")
@click.option("--index", is_flag=True, help="Bring the table in the specs' README up to date. It needs no model.")
@click.option("--restart", is_flag=True, help="Drop an unfinished interview.")
@options.agent_and_limits
@options.as_json
@options.plan
def spec(
    words: tuple[str, ...], from_code: bool, check: bool, index: bool, restart: bool, as_json: bool, **flags: Any
) -> None:
    """Write specs from an idea or from the code, or lint them.

    With IDEA, the agent asks questions and writes specs, and you accept their diff. With no argument, an
    unfinished interview goes on.
    """
    from ralphkit.project.settings.overrides import Overrides
    from ralphkit.system.git.repository import Repository
    from ralphkit.views.run import run_view

    if (check or index) and (words or from_code):
        raise click.UsageError("--check and --index take all specs, and go with no idea, path or --from-code.")
    if check or index:
        _without_a_model(Repository.root_around(Path.cwd()), check, index, as_json)
        return
    repository = Repository.here()
    if from_code:
        from ralphkit.commands.spec.from_code import describe_code

        folder = Path(words[0]).resolve() if words else repository.root
        if words[1:] or not (folder.exists() and folder.is_relative_to(repository.root)):
            raise click.UsageError("--from-code takes one file or folder of this project.")
        with run_view(as_json) as view:
            describe_code(repository, folder.relative_to(repository.root).as_posix(), Overrides(**flags), view)
    else:
        from ralphkit.commands.spec.interview import interview
        from ralphkit.views.spec import TerminalInterviewee, without_last_words

        with run_view(as_json, plain=True) as view:
            shown = view if as_json else without_last_words(view)
            interview(
                repository, " ".join(words), TerminalInterviewee(stderr=as_json), Overrides(**flags), shown, restart
            )


def _without_a_model(root: Path, check: bool, index: bool, as_json: bool) -> None:
    import json

    from ralphkit.commands.spec.lint import index_specs, lint_specs
    from ralphkit.views.spec import fault_lines
    from ralphkit.views.terminal import show, styled

    if index:
        path, has_changed = index_specs(root)
        if as_json and not check:
            click.echo(json.dumps({"path": path, "changed": has_changed}))
        show(() if as_json else [styled(f"Updated {path}." if has_changed else f"{path} is up to date.")])
    if check:
        count, faults = lint_specs(root)
        if as_json:
            click.echo(json.dumps({"specs": count, "findings": list(map(vars, faults))}))
        show(() if as_json else fault_lines(count, faults))
        if faults:
            sys.exit(Exit.ERROR)
