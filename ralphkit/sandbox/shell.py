"""Runs commands in a sandbox, under a policy."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from ralphkit.sandbox.policy import Policy, Sandbox, Unavailable
from ralphkit.sandbox.variables import confined
from ralphkit.system.process.halt import Halt
from ralphkit.system.process.runner import Finished, Listener, run_process
from ralphkit.text import one_line

_SECONDS_TO_START = 120


@dataclass(frozen=True)
class Shell:
    sandbox: Sandbox
    policy: Policy
    halt: Halt = field(default_factory=Halt)
    # This is given the output and the errors so far of a command that is stopped before its end.
    if_cut_off: Callable[[str, str], None] | None = None

    def run(
        self,
        command: str,
        *,
        timeout: float,
        idle: float = inf,
        stdin: str | bytes = "",
        listener: Listener | None = None,
    ) -> Finished:
        launch = self.sandbox.launch(command, self.policy)
        return run_process(
            launch,
            timeout=timeout,
            idle=idle,
            stdin=stdin,
            listener=listener,
            halt=self.halt,
            if_cut_off=self.if_cut_off,
        )

    def with_env(self, env: Mapping[str, str]) -> "Shell":
        return replace(self, policy=replace(self.policy, env={**self.policy.env, **env}))

    def on_loopback(self, name: str) -> "Shell":
        """Return a shell whose commands share the loopback that `Sandbox.launch_loopback` has named."""
        return replace(self, policy=replace(self.policy, loopback=name))

    def for_a_server_of(self, client: "Shell") -> "Shell":
        """Return a shell on the loopback that `client` reaches. If that is a private one, there is no other network."""
        name = client.policy.loopback
        return replace(self, policy=replace(self.policy, loopback=name, network=client.policy.network and not name))

    def reading(self, paths: Sequence[Path]) -> "Shell":
        """Return a shell that may also read these paths."""
        return replace(self, policy=replace(self.policy, read=(*self.policy.read, *paths)))

    def writing(self, folders: Mapping[Path, Path]) -> "Shell":
        """Return a shell that may also write to these folders, which are mapped as in `Policy.write`."""
        return replace(self, policy=replace(self.policy, write={**self.policy.write, **folders}))


@contextmanager
def trial_shell(sandbox: Sandbox, env: Mapping[str, str]) -> Iterator[Shell]:
    """Yield a shell in an empty temporary folder, whose policy allows no network."""
    with TemporaryDirectory(prefix="ralphkit-", dir=None if sandbox.shares_programs else _cache_folder()) as name:
        folder = Path(name).resolve()
        (folder / "work").mkdir()
        yield Shell(sandbox, Policy(folder / "work", folder, confined(env, network=False) if sandbox.confines else env))


def _cache_folder() -> Path | None:
    """Return the folder that holds workspaces, if it can be made. Colima shares that, and not the temporary folder."""
    with suppress(OSError):
        return user_cache_path("ralphkit", ensure_exists=True)
    return None


def try_out(sandbox: Sandbox, env: Mapping[str, str], remedy: str) -> str:
    """Start the sandbox with its real flags, and check that a file written inside it appears outside.

    Return what it printed, or raise Unavailable with the `remedy`.
    """
    with trial_shell(sandbox, env) as shell:
        finished = shell.run("echo > started", timeout=_SECONDS_TO_START)
        if not (finished.passed and (shell.policy.workspace / "started").exists()):
            cause = one_line(finished.output, 400).rstrip(".") or f"it {finished.verdict}"
            raise Unavailable(f"does not start here: {cause}. {remedy}")
    return finished.output
