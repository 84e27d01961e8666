"""Starts each command through the launcher in templates/srt/, which holds it to a policy."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from ralphkit.sandbox.bubblewrap import NAMESPACE_REMEDY, entering, holding_a_loopback
from ralphkit.sandbox.policy import NOBODY, Policy, Sandbox
from ralphkit.sandbox.refusals import refusal_of, refusals_file
from ralphkit.sandbox.shell import try_out
from ralphkit.sandbox.srt.bridges import bridges_to
from ralphkit.sandbox.srt.installation import find_srt
from ralphkit.sandbox.srt.rules import settings_for
from ralphkit.sandbox.srt.stand_ins import linking_steps, relinking_steps, with_real_places
from ralphkit.sandbox.toolchains import needs_of, system_shell
from ralphkit.sandbox.variables import among
from ralphkit.system.packaged import TEMPLATES
from ralphkit.system.process.runner import Launch
from ralphkit.system.process.strays import MARK

_SCRIPTS = TEMPLATES / "srt"
# The launcher runs unconfined, so it gets these from the user. A command's PATH starts with the agent's own programs.
_FOR_THE_LAUNCHER = ("PATH", "HOME", "TMPDIR", "NODE_OPTIONS", "NODE_EXTRA_CA_CERTS")
# The package reads these of a command's variables, and gives the command its own values for them.
_TAKEN_OVER = re.compile(r"(?i:(https?|all|no)_proxy)|JAVA_TOOL_OPTIONS")
_ON_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1):(\d+)")
_REMEDY_ON_MACOS = "It cannot start inside another sandbox, such as that of a coding CLI."
_OPEN_LOOPBACK = "macOS has one loopback, so every command can listen on a port, and reach the servers on this machine."


def objection_to_service(run: str) -> str | None:
    """Say why a service with this `run` cannot work in srt on this system, or return None if it can."""
    if sys.platform != "linux" and run == "postgres":
        return "PostgreSQL needs System V shared memory, which srt denies. Start it yourself, or use a container."
    return None


class Srt(Sandbox):
    limits_hosts = True
    remaps_paths = False

    def __init__(self) -> None:
        self._is_on_linux = sys.platform == "linux"
        self._installation, self._shell = find_srt(), str(system_shell())
        socat = [Path(program) for program in [shutil.which("socat")] if program and self._is_on_linux]
        self._needs = [_SCRIPTS, self._installation.package, *needs_of(socat, Path.home())]
        self.gaps = () if self._is_on_linux else (_OPEN_LOOPBACK,)
        try_out(self, {"PATH": os.defpath}, NAMESPACE_REMEDY if self._is_on_linux else _REMEDY_ON_MACOS)

    def describe(self) -> str:
        return f"srt, on {'bubblewrap' if self._is_on_linux else 'Seatbelt'}"

    def objection_to(self, service: str) -> str | None:
        return objection_to_service(service)

    def needs_loopback(self, policy: Policy) -> bool:
        return self._is_on_linux

    def launch_loopback(self, policy: Policy) -> Launch:
        return holding_a_loopback(shutil.which("bwrap") or "bwrap", policy)

    def launch(self, command: str, policy: Policy) -> Launch:
        mounts = replace(policy, read=(*policy.read, *self._needs)).layout()
        bridges = bridges_to(policy.loopback) if policy.loopback and policy.network else {}
        order = {
            "library": self._installation.library.as_uri(),
            "settings": settings_for(policy, mounts),
            "shell": self._shell,
            "entry": shlex.join([self._shell, str(_SCRIPTS / "enter.sh")]),
            "bridges": bridges,
            "refusals": str(refusals_file(policy)),
            "refusal": refusal_of(["{}"], policy),
        }
        variables = with_real_places({**policy.env, "PWD": str(policy.workspace)}, mounts)
        taken_over = {name: variables.pop(name) for name in policy.env if _TAKEN_OVER.fullmatch(name)}
        steps = [
            *(relinking_steps(mounts) if self._is_on_linux else ()),
            *linking_steps(mounts),
            *self._network_steps(policy, bridges),
        ]
        env = {
            **among(os.environ, _FOR_THE_LAUNCHER),
            **among(policy.env, [MARK]),
            **taken_over,
            # As variables, secrets stay out of the process list.
            **{f"RALPHKIT_SRT_SET_{number}": "=".join(each) for number, each in enumerate(variables.items())},
            "RALPHKIT_SRT_STEPS": "\n".join(map(shlex.join, steps)),
        }
        argv = [str(self._installation.node), str(_SCRIPTS / "launch.mjs"), json.dumps(order), command]
        loopback = None if policy.network else policy.loopback
        return Launch([*entering(loopback), *_as_nobody(policy), *argv], policy.workspace, env)

    def _network_steps(self, policy: Policy, bridged: Collection[int]) -> Iterator[list[str]]:
        yield ["online" if policy.network else "offline"]
        if policy.network and self._is_on_linux:
            yield ["await_proxy"]
            yield from (["bridge", str(port)] for port in bridged)
            listed = {found[2]: found[1] for host in policy.hosts if (found := _ON_LOOPBACK.fullmatch(host))}
            # A service keeps its port, or what is meant for the job's database would reach the user's own.
            yield from (["forward", host, port] for port, host in listed.items() if int(port) not in bridged)


def _as_nobody(policy: Policy) -> list[str]:
    """Return the words that make root look like nobody, for a command that refuses root."""
    if not (policy.refuses_root and os.getuid() == 0 and (program := shutil.which("unshare"))):
        return []
    return [program, f"--map-user={NOBODY}", f"--map-group={NOBODY}", "--"]
