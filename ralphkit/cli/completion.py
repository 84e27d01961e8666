import click


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, flags and item ids.

    Put `eval "$(ralphkit completion bash)"` into ~/.bashrc, or the same with zsh into ~/.zshrc. For fish it is
    `ralphkit completion fish | source`.
    """
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "ralphkit", "_RALPHKIT_COMPLETE", f"{shell}_source")
