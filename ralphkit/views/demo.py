"""Shows what the demo has built: its commits, and a sample run of the program."""

import shlex
from collections.abc import Iterator

from rich.text import Text

from ralphkit.commands.demo import EXAMPLE_ARGUMENTS, Demonstrated
from ralphkit.views.terminal import styled


def demo_lines(result: Demonstrated) -> Iterator[Text]:
    yield styled("\n", ("The program, and how it got there", "bold"))
    transcript = {
        f"cd {shlex.quote(str(result.root))}": "",
        "git log --oneline --reverse": "\n".join(result.commits),
        "cat people.csv": result.example_input,
        f"python3 {EXAMPLE_ARGUMENTS}": result.example_output,
    }
    for command, output in transcript.items():
        yield styled((f"  $ {command}", "cyan"))
        yield from (styled(f"  {line}") for line in output.splitlines())
    yield styled("\nFor a project of your own, run `ralphkit init`.")
