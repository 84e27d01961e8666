import click

from ralphkit.cli import options


@click.command()
@click.argument("subject", metavar="[REF | PATH | ITEM]", required=False)
@options.as_json
@options.plan
def trace(subject: str | None, as_json: bool) -> None:
    """Show the items, commits, files and tests of a section, or the sections of a file or an item.

    With no argument, list all sections and where each stands.
    """
    import json

    from ralphkit.commands.review.queue import ReviewQueue
    from ralphkit.commands.review.weak_proof import weaknesses_of
    from ralphkit.commands.trace import trace_sections
    from ralphkit.project.project import Project
    from ralphkit.system.git.repository import Repository
    from ralphkit.views.terminal import show
    from ralphkit.views.trace import trace_data, trace_lines, trace_table

    project = Project.load(repository := Repository.here())
    traces = trace_sections(repository, subject, project)
    weak = weaknesses_of(traces, ReviewQueue(repository, project.plan))
    if as_json:
        click.echo(json.dumps(trace_data(traces, weak)))
    else:
        show(trace_lines(traces, weak) if subject else trace_table(traces, weak))
