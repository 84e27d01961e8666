"""Confines commands with Docker or Podman, in a new container for each command."""

import json
import os
import resource
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from uuid import uuid4

from ralphkit.languages import ALL_LANGUAGES
from ralphkit.sandbox.policy import NOBODY, Mount, Policy, Sandbox, Unavailable, chown_recursively
from ralphkit.sandbox.shell import try_out
from ralphkit.system.process.children import child
from ralphkit.system.process.runner import Launch
from ralphkit.text import last_line, one_line

ENGINES = ("podman", "docker")
_MOST_PROCESSES = 1024
_HIGHEST_ULIMIT = 32768
_SECONDS_TO_ANSWER = 60
_USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# A file in the scratch folder names each running container, so that the next run can end it after a kill.
_NOTE_PREFIX = "container"
_ISOLATION = (
    "--rm --interactive --init --read-only --pull=never --log-driver=none --cap-drop=ALL "
    "--security-opt=no-new-privileges --security-opt=label=disable --entrypoint=sh"
)
_RUN_IN_BASH_OR_SH = 'exec "$(command -v bash || echo sh)" -c "$0"'


class Container(Sandbox):
    shares_programs = False
    _enforces_limits = True

    def __init__(self, engine: str, image: str, memory: str, cpus: float | None) -> None:
        if not shutil.which(engine):
            raise Unavailable(f"is not installed. Install {engine}.")
        self._engine, self._image, self._memory = engine, image, memory
        self._cpus = cpus or min(os.cpu_count() or 1, 4)
        self._user = (os.getuid(), os.getgid()) if os.getuid() else (NOBODY, NOBODY)
        self._image_env = self._inspect_image()
        warnings = try_out(self, {}, "The image needs `sh`, and the engine must be able to share your cache folder.")
        self.gaps = [
            f"{engine} cannot hold every limit: {one_line(line)}" for line in warnings.splitlines() if "limit" in line
        ]
        # A rootless engine on cgroups v1 cannot enforce limits. If asked to, it would warn in every command's output.
        self._enforces_limits = "limits are not supported" not in warnings

    def describe(self) -> str:
        limits = f", at most {self._memory} of memory and {self._cpus:g} CPUs" if self._enforces_limits else ""
        return f"{self._engine} with {self._image}{limits}"

    def launch(self, command: str, policy: Policy) -> Launch:
        return self._launch(_new_name(), command, policy)

    def launch_loopback(self, policy: Policy) -> Launch:
        return self._launch(name := _new_name(), f"echo {name}; read -r _", policy)

    def _launch(self, name: str, command: str, policy: Policy) -> Launch:
        mounts, note = policy.mounts(), policy.scratch / f"{_NOTE_PREFIX}-{name}"
        shared = policy.loopback and f"container:{policy.loopback}"
        if self._user[0] != os.getuid():
            chown_recursively((mount.source for mount in mounts if mount.writable), NOBODY)
        by_value, passed = self._variables(policy)
        flags = [
            *_ISOLATION.split(),
            *self._limits(),
            *([f"--userns={shared or 'keep-id'}"] if self._engine == "podman" and os.getuid() else []),
            "--user={}:{}".format(*self._user),
            f"--name={name}",
            f"--network={'host' if policy.network else shared or 'none'}",
            f"--workdir={policy.workspace}",
            *map(_mount_flag, mounts),
            *(f"--env={key}={value}" for key, value in by_value.items()),
            *(f"--env={key}" for key in passed),  # Names only, to keep secrets out of the process list.
        ]
        note.write_text(f"{self._engine} {name}")
        argv = [self._engine, "run", *flags, "--", self._image, "-c", _RUN_IN_BASH_OR_SH, command]
        return Launch(argv, policy.workspace, {**os.environ, **passed}, partial(_end, note))

    def _inspect_image(self) -> dict[str, str]:
        """Return the image's environment variables. Raise Unavailable if the image or the engine is missing."""
        if (found := _run_engine(self._engine, "image", "inspect", "--", self._image)).returncode == 0:
            variables = json.loads(found.stdout)[0].get("Config", {}).get("Env") or ()
            return dict(variable.partition("=")[::2] for variable in variables)
        if (info := _run_engine(self._engine, "info")).returncode:
            raise Unavailable(f"does not answer: {one_line(last_line(info.stderr), 300).rstrip('.')}. Start it.")
        raise Unavailable(f"lacks the image {self._image}. Build it, or run `{self._engine} pull {self._image}`.")

    def _limits(self) -> Iterator[str]:
        if self._enforces_limits:
            yield from (f"--memory={self._memory}", f"--memory-swap={self._memory}")
            yield from (f"--cpus={self._cpus:g}", f"--pids-limit={_MOST_PROCESSES}")
        # An engine's default ulimits can be higher than it is allowed to set.
        for name, kind in (("nofile", resource.RLIMIT_NOFILE), ("nproc", resource.RLIMIT_NPROC)):
            most = min(resource.getrlimit(kind)[1] % 2**63, _HIGHEST_ULIMIT)
            yield f"--ulimit={name}={most}:{most}"

    def _variables(self, policy: Policy) -> tuple[dict[str, str], dict[str, str]]:
        """Return the container's variables in two groups: those set by value, and those passed on by name.

        The first group, such as PATH and HOME, must not reach the engine's own environment. On PATH, the image's
        toolchains come before the user's.
        """
        passed = {key: value for key, value in policy.env.items() if not self._keeps_image_value(key)}
        entries = [Path(entry) for entry in policy.env.get("PATH", "").split(os.pathsep) if entry]
        first = [str(entry) for entry in entries if entry.is_relative_to(policy.top)]
        last = [str(entry) for entry in entries if any(map(entry.is_relative_to, policy.read))]
        by_value = {
            "PATH": ":".join([*first, self._image_env.get("PATH", _USUAL_PATH), *last]),
            "HOME": str(Path.home()),
        }
        by_value |= {key: passed[key] for key in ("TMPDIR", "PWD") if key in passed}
        return by_value, {key: value for key, value in passed.items() if key not in by_value}

    def _keeps_image_value(self, key: str) -> bool:
        return (
            key in self._image_env
            and key.endswith(("_HOME", "ROOT", "LANG"))
            and key not in ALL_LANGUAGES.home_variables
        )


def end_containers_in(folder: Path) -> None:
    """End the containers that a killed run left running, whose scratch folders are in `folder`."""
    for note in folder.glob(f"*/{_NOTE_PREFIX}*"):
        with suppress(OSError, ValueError, Unavailable):
            _end(note, is_running=True)


def _new_name() -> str:
    return f"ralphkit-{uuid4().hex}"


def _end(note: Path, is_running: bool) -> None:
    if is_running and note.exists():
        engine, name = note.read_text().split()
        _run_engine(engine, "kill", name)
        _run_engine(engine, "rm", "--force", name)
    note.unlink(missing_ok=True)


def _run_engine(engine: str, *args: str) -> "subprocess.CompletedProcess[str]":
    with child([engine, *args], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            output, errors = process.communicate(timeout=_SECONDS_TO_ANSWER)
        except subprocess.TimeoutExpired:
            raise Unavailable(f"{engine} did not answer within {_SECONDS_TO_ANSWER} seconds. Restart it.") from None
        finally:
            process.kill()
    return subprocess.CompletedProcess(args, process.returncode, output.decode(), errors.decode())


def _mount_flag(mount: Mount) -> str:
    """Return the `--mount` flag for a mount. The engine reads its fields as CSV, so the paths are quoted."""
    paths = (f"source={mount.source}", f"target={mount.target}")
    quoted = ('"{}"'.format(field.replace('"', '""')) for field in paths)
    return ",".join(["--mount=type=bind", *quoted, *([] if mount.writable else ["readonly"])])
