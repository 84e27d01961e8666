import sys
from typing import Any

import click

from ralphkit.cli import options
from ralphkit.errors import Exit


@click.command()
@options.agent
@options.command
@options.model
@options.as_json
def doctor(as_json: bool, **flags: Any) -> None:
    """Check git, the settings, the sandbox, the agent and the gates. It spends no money.

    Exits with 1 if a check fails.
    """
    import json

    from ralphkit.commands.doctor import CheckState, examine
    from ralphkit.project.settings.overrides import Overrides
    from ralphkit.views.doctor import check_lines, verdict_line
    from ralphkit.views.terminal import show

    checks = []
    for check in examine(Overrides(**flags)):
        checks.append(check)
        show(() if as_json else check_lines(check))
    failed = [check for check in checks if check.state == CheckState.FAILED]
    if as_json:
        click.echo(json.dumps({"ok": not failed, "checks": list(map(vars, checks))}))
    else:
        show([verdict_line(failed)])
    if failed:
        sys.exit(Exit.ERROR)
