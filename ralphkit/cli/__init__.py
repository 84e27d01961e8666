"""The `ralphkit` command: its subcommands, each imported when it is called, and the one error boundary."""

import atexit
import gc
import signal
import sys
import time
from contextlib import suppress
from importlib import import_module
from io import TextIOWrapper
from math import inf
from typing import Any, NoReturn, cast

import click

from ralphkit.errors import Exit, RalphkitError
from ralphkit.text import printable

_SECONDS_TO_CLEAR_UP = 15
_COMMANDS = (
    "init",
    "spec",
    "plan",
    "build",
    "loop",
    "pause",
    "resume",
    "stop",
    "hint",
    "drift",
    "trace",
    "status",
    "log",
    "serve",
    "report",
    "retry",
    "revert",
    "prompt",
    "signs",
    "doctor",
    "clean",
    "demo",
    "schema",
    "completion",
)


class _Interrupt:
    """A closing terminal often signals twice, and people press twice. That must not cut the clearing up short."""

    _first = -inf

    def __call__(self, *_: object) -> None:
        if time.monotonic() - self._first > _SECONDS_TO_CLEAR_UP:
            self._first = time.monotonic()
            raise KeyboardInterrupt


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"ralphkit.cli.{cmd_name}"), cmd_name) if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        # Being told to end is the same as Ctrl-C: keep the work so far and end the children. `nohup` is obeyed.
        interrupt = _Interrupt()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, interrupt)
        # Looking for cycles took a tenth of the time of parsing, and more at exit, when it is of no use.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        cast(TextIOWrapper, sys.stdout).reconfigure(errors="replace")
        try:
            return super().invoke(ctx)
        except RalphkitError as error:
            _end(error.exit_code, str(error))
        except KeyboardInterrupt:
            _end(Exit.INTERRUPTED, "Interrupted. Run the command again to go on.")
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            _end(Exit.ERROR, f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _end(code: Exit, message: str) -> NoReturn:
    prefix = click.style("error: ", fg="red", bold=True) if code == Exit.ERROR else ""
    with suppress(OSError):  # The terminal may have closed.
        click.echo(prefix + printable(message).rstrip(), err=True)
    sys.exit(code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ralphkit")
def main() -> None:
    """Turn specs into tested commits, one fresh agent session for each item."""
