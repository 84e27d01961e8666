"""This package is the `ralphkit` command, which imports a subcommand when called and turns errors into exit codes."""

import atexit
import gc
import os
import signal
import sys
import time
from contextlib import suppress
from importlib import import_module
from io import TextIOWrapper
from math import inf
from pathlib import Path
from threading import Timer
from typing import Any, NoReturn

import click

from ralphkit.errors import Exit, RalphkitError
from ralphkit.system.process.interrupts import INTERRUPTS
from ralphkit.text import printable

_SECONDS_TO_CLEAR_UP = 15
_COMMANDS = (
    "init",
    "spec",
    "plan",
    "build",
    "fix",
    "add",
    "loop",
    "pause",
    "resume",
    "stop",
    "hint",
    "verify",
    "drift",
    "trace",
    "status",
    "review",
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
    """Turns a signal into KeyboardInterrupt, and ignores repeats for a while so that they cannot cut clean-up short.

    A closing terminal often signals twice, and people press Ctrl-C twice.
    """

    _raised_at, _number = -inf, int(signal.SIGINT)

    def __call__(self, number: int, _: object) -> None:
        if time.monotonic() - self._raised_at > _SECONDS_TO_CLEAR_UP:
            self._raised_at, self._number = time.monotonic(), number
            raise KeyboardInterrupt

    def raise_again_if_lost(self, lost: "sys.UnraisableHookArgs") -> None:
        """Signal again if the interrupt has come inside a finaliser, where Python would print it and go on."""
        if lost.exc_type is not KeyboardInterrupt:
            sys.__unraisablehook__(lost)
            return
        self._raised_at = -inf
        Timer(0.01, os.kill, (os.getpid(), self._number)).start()


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"ralphkit.cli.{cmd_name}"), cmd_name) if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        # SIGTERM and SIGHUP act like Ctrl-C: keep the work so far and end the children. `nohup` is obeyed.
        interrupt = _Interrupt()
        sys.unraisablehook = interrupt.raise_again_if_lost
        for number in INTERRUPTS:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, interrupt)
        # Garbage collection took a tenth of the time of parsing, and more at exit, when it is of no use.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        # Python has no standard output when that is closed. This one has to stay open until the process ends.
        sys.stdout = sys.stdout or Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        try:
            return super().invoke(ctx)
        except RalphkitError as error:
            _exit_with(error.exit_code, str(error))
        except (KeyboardInterrupt, RuntimeError) as error:
            # Python 3.11 wraps an interrupt that comes while it is making a class.
            if not isinstance(error, KeyboardInterrupt) and not isinstance(error.__cause__, KeyboardInterrupt):
                raise
            _exit_with(Exit.INTERRUPTED, "Interrupted. Run the command again to go on.")
        except BrokenPipeError:
            raise  # click handles this by exiting quietly.
        except OSError as error:
            _exit_with(Exit.ERROR, f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _exit_with(code: Exit, message: str) -> NoReturn:
    prefix = click.style("error: ", fg="red", bold=True) if code == Exit.ERROR else ""
    with suppress(OSError):  # The terminal may have closed.
        click.echo(prefix + printable(message).rstrip(), err=True)
    sys.exit(code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ralphkit")
def main() -> None:
    """Turn specs into tested commits, one fresh agent session for each item."""
