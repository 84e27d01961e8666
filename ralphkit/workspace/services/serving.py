"""Runs a project's services for as long as one gate, check or session lasts.

Each of those gets fresh data and a server of the code as it is then, and nothing runs while the runner moves files.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass

from ralphkit.errors import NeedsPerson
from ralphkit.events import CommandFinished, CommandStarted, Emit, Notice
from ralphkit.project.settings.keys import Settings
from ralphkit.sandbox.policy import Policy, Unavailable
from ralphkit.sandbox.shell import Shell
from ralphkit.system.process.background import Background
from ralphkit.system.process.clock import awake_seconds
from ralphkit.system.process.strays import MARK
from ralphkit.text import listing, one_line
from ralphkit.workspace.failure import Failure
from ralphkit.workspace.services import ports
from ralphkit.workspace.services.files import ServiceFiles
from ralphkit.workspace.services.recipe import PORT_VARIABLE
from ralphkit.workspace.services.running import PID_FILE
from ralphkit.workspace.services.server import STAGE, Server
from ralphkit.workspace.services.shorthands import SHORTHANDS
from ralphkit.workspace.shell import shell_in
from ralphkit.workspace.workspace import Workspace

_SECONDS_FOR_A_LOOPBACK, _POLL_SECONDS = 120, 0.005


class ServiceIsDown(NeedsPerson):
    """Says that a service does not start."""


@dataclass(frozen=True)
class Served:
    """Holds a shell whose commands reach the services, and tells how their start went."""

    shell: Shell
    servers: Sequence[Server] = ()
    # This says why one of the project's own services did not start.
    failure: Failure | None = None
    # This is true if the workspace held a commit as it is, so that no change can be at fault.
    is_on_base: bool = False

    def error(self) -> ServiceIsDown:
        """Return the error that ends a run because of the failure."""
        assert self.failure
        return _stop_at(self.failure)

    def last_words(self) -> list[str]:
        """Return the output of each service that has ended by itself."""
        return list(filter(None, (server.last_words() for server in self.servers)))


@contextmanager
def serving(
    workspace: Workspace, settings: Settings, shell: Shell, emit: Emit, for_a_session: bool = False
) -> Iterator[Served]:
    """Start the services in their order, on the network of `shell`, and end them when the block ends.

    For a session, a failure does not keep the later ones from starting. A shorthand that fails ends the run.
    """
    if not settings.services:
        yield Served(shell)
        return
    for name, service in settings.services.items():
        if objection := shell.sandbox.objection_to(service.run):
            raise ServiceIsDown(f"The service `{one_line(name, 60)}` cannot run in this sandbox. {objection}")
    is_private = shell.sandbox.needs_loopback(shell.policy)
    with ExitStack() as network:
        if is_private:
            shell = shell.on_loopback(network.enter_context(private_loopback(workspace, shell)))
        else:
            _claim_fixed_ports(workspace, settings, emit, network)
        servers = list(_servers(settings, is_private, network))
        shell = shell.with_env(variables := _variables_of(servers))

        def start(server: Server, until: ExitStack) -> Failure | None:
            # An agent's CLI may run outside the image. The installed servers are in it.
            sandbox = None if server.is_shorthand else shell.sandbox
            own = shell_in(workspace, settings, network=shell.policy.network, sandbox=sandbox)
            own = own.for_a_server_of(shell).with_env({} if server.is_shorthand else variables)
            emit(CommandStarted(STAGE, server.name))
            began, failure = awake_seconds(), server.start(own, workspace.services, until)
            seconds = round(awake_seconds() - began, 3)
            emit(CommandFinished(STAGE, server.name, not failure, seconds, failure.detail if failure else ""))
            if failure:
                workspace.require_space()
            if failure and server.is_shorthand:
                raise _stop_at(failure)
            return failure

        # A shorthand cannot write to the workspace, which spares looking through it.
        files = None if all(server.is_shorthand for server in servers) else ServiceFiles(workspace)
        with ExitStack() as running:
            try:
                with files.noting() if files else nullcontext():
                    failures = filter(None, (start(server, running) for server in servers))
                    failure = next(iter(list(failures)) if for_a_session else failures, None)
                yield Served(shell, servers, failure, bool(files and files.began_on_base))
            finally:
                held_open = [file for server in servers for file in server.files_being_written()]
                if files and (lost := files.stop_and_remove(running.close, held_open)) and for_a_session:
                    remedy = "List such a file in .gitignore, or have the service write to $TMPDIR."
                    emit(Notice(f"A service writes to {listing(lost)}, so no edit to that is kept. {remedy}"))


def _stop_at(failure: Failure) -> ServiceIsDown:
    remedy = "No item's change is at fault. Check `services` in ralphkit.yaml, and that `setup` brings all it needs."
    return ServiceIsDown(f"In the workspace {failure.reason}:\n\n{failure.detail}\n\n{remedy}")


def _servers(settings: Settings, is_private: bool, until: ExitStack) -> Iterator[Server]:
    """Give each service its port. On a private loopback, the first of each shorthand gets the usual one."""
    usual = {run: shorthand.usual_port for run, shorthand in SHORTHANDS.items() if is_private}
    for name, service in settings.services.items():
        yield Server(name, service, usual.pop(service.run, 0) or until.enter_context(ports.free_port()), is_private)


def _variables_of(servers: Sequence[Server]) -> dict[str, str]:
    """Merge the services' variables. The user's own come before a shorthand's, and else the first service's do."""
    groups = [*(server.env for server in servers), *(server.variables for server in servers)]
    return {name: value for group in reversed(groups) for name, value in group.items() if name != MARK}


def _claim_fixed_ports(workspace: Workspace, settings: Settings, emit: Emit, until: ExitStack) -> None:
    """Make sure that a `ready` which names a port of this machine can be answered by nothing but its own service."""
    fixed = [(name, port) for name, it in settings.services.items() for port in ports.fixed_ports_of(it)]
    if not fixed:
        return
    if ports.is_another_jobs_turn():
        name, port = fixed[0]
        remedy = f"To spare that, have the service `{one_line(name, 60)}` listen on `${PORT_VARIABLE}`."
        emit(Notice(f"Waiting for another job to be done with port {port}. {remedy}"))
    until.enter_context(ports.turn_with_fixed_ports(workspace.halt))
    for name, port in fixed:
        if ports.is_taken(port):
            raise NeedsPerson(
                f"The service `{one_line(name, 60)}` needs port {port} of this machine, where another server listens. "
                f"Stop that one, or have the service listen on `${PORT_VARIABLE}`."
            )


@contextmanager
def private_loopback(workspace: Workspace, shell: Shell) -> Iterator[str]:
    """Yield the name of a new loopback, which lasts as long as the block."""
    with workspace.services.scratch_folder() as scratch:
        (folder := scratch / "work").mkdir()
        policy = Policy(folder, scratch, {MARK: str(scratch / PID_FILE)})
        with Background(shell.sandbox.launch_loopback(policy)) as holder:
            give_up = awake_seconds() + _SECONDS_FOR_A_LOOPBACK
            while not (name := holder.first_line):
                if holder.has_ended or awake_seconds() > give_up:
                    raise Unavailable(f"The services got no loopback: {one_line(holder.stop().errors, 400)}")
                workspace.halt.sleep(_POLL_SECONDS)
            yield name
