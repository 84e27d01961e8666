import sys
from typing import Any

import click

from ralphkit.cli import options
from ralphkit.errors import Exit


@click.command()
@click.option("--fix", is_flag=True, help="If a check fails, have the agent edit ralphkit.yaml, for you to accept.")
@options.agent_and_limits
@options.as_json
@options.plan
def doctor(fix: bool, as_json: bool, **flags: Any) -> None:
    """Check git, the settings, the sandbox, the agent and the gates. Only --fix spends money.

    Exits with 1 if a check fails.
    """
    import json

    from ralphkit.commands.doctor.findings import failed_among
    from ralphkit.commands.doctor.mending import mend
    from ralphkit.project.settings.overrides import Overrides
    from ralphkit.views.doctor import DoctorView
    from ralphkit.views.run import run_view
    from ralphkit.views.spec import without_last_words

    view = DoctorView(overrides := Overrides(**flags), as_json)
    view.examine()
    try:
        if fix and failed_among(view.checks):
            with run_view(as_json=False, stderr=as_json, plain=True) as listener:
                mend(view.checks, view, overrides, without_last_words(listener))
    finally:
        failed = failed_among(view.checks)
        if as_json:
            click.echo(json.dumps({"ok": not failed, "checks": list(map(vars, view.checks))}))
    if failed:
        sys.exit(Exit.ERROR)
