import click


@click.command()
def schema() -> None:
    """Print the JSON Schema of ralphkit.yaml, for an editor to check and complete it."""
    import json

    from ralphkit.project.settings.schema import settings_schema

    click.echo(json.dumps(settings_schema(), indent=2))
