from pathlib import Path

import click

from ralphkit.cli import options


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@options.agent
@options.model
@options.command
@options.as_json
def demo(folder: Path | None, agent: str | None, model: str | None, command: str | None, as_json: bool) -> None:
    """Build a small CSV tool from its specs. Needs no key or network.

    The model's turns are scripted, unless --agent names a real one. The tools, gates and git are real.
    """
    from ralphkit.commands.demo import run_demo
    from ralphkit.project.settings.overrides import Overrides
    from ralphkit.views.demo import demo_lines
    from ralphkit.views.drift import drift_lines
    from ralphkit.views.run import run_view
    from ralphkit.views.terminal import show

    if agent in ("command", "acp") and not command:
        raise click.UsageError(f"--agent {agent} needs --command, such as --command 'my-agent --yes'.")
    flags = Overrides(agent, model, command=command)
    with run_view(as_json) as view:
        result = run_demo(folder, flags, view, lambda drift: show(() if as_json else drift_lines(drift)))
    if not as_json:
        show(demo_lines(result))
