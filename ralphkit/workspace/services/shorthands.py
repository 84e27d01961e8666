"""Spells out the services `postgres` and `redis`, which start the installed server in an empty working folder."""

import secrets
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from urllib.parse import quote

from ralphkit.workspace.services.recipe import Recipe

_HOST = "127.0.0.1"
# On the machine's own loopback, any other user could otherwise have the server run commands.
_SECRET_PASSWORD = secrets.token_hex(12)
# Debian and Red Hat keep the server's programs off PATH. Of several versions, the last is taken.
_FIND_POSTGRES = """\
command -v initdb >/dev/null || for each in /usr/lib/postgresql/*/bin /usr/pgsql-*/bin; do PATH=$each:$PATH; done
"""
_POSTGRES_SETTINGS = (
    *("fsync=off", "synchronous_commit=off", "full_page_writes=off"),
    # With these, all that the server makes is in its folder, and goes with it.
    *("unix_socket_directories=", "dynamic_shared_memory_type=mmap"),
)


@dataclass(frozen=True)
class Shorthand:
    usual_port: int
    # This is given the port, whether the loopback is private, and the `env` that the user has written.
    recipe: Callable[[int, bool, Mapping[str, str]], Recipe]


def _postgres(port: int, is_private: bool, env: Mapping[str, str]) -> Recipe:
    """Take the variables of the official image. On a private loopback no password is asked for unless one is set."""
    user, given_password = env.get("POSTGRES_USER") or "postgres", env.get("POSTGRES_PASSWORD")
    password = given_password or ("postgres" if is_private else _SECRET_PASSWORD)
    method = env.get("POSTGRES_HOST_AUTH_METHOD") or ("trust" if is_private and not given_password else "scram-sha-256")
    database, listens_on = env.get("POSTGRES_DB") or user, env.get("PGPORT") or str(port)
    flags = ["--no-sync", "--wal-segsize=1", "--encoding=UTF8", f"--username={user}", f"--auth={method}"]
    create = 'CREATE DATABASE "{}"'.format(database.replace('"', '""'))
    first_data = [
        "set -e",
        _FIND_POSTGRES + _require("initdb", "postgresql"),
        # The user's locale may not be installed, and must not change the order of rows from one machine to the next.
        "unset LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME",
        'export LANG="$(locale -a 2>/dev/null | grep -ix -m1 "C.utf-*8" || echo C)"',
        'printf "%s\\n" "$POSTGRES_PASSWORD" > password',
        f"initdb {shlex.join(flags)} --pwfile=password -D data {env.get('POSTGRES_INITDB_ARGS', '')} >/dev/null",
        "rm password",
    ]
    if database != "postgres":
        single = "postgres --single -F -c exit_on_error=on -D data postgres >/dev/null"
        first_data.append(f"printf '%s\\n' {shlex.quote(create)} | {single}")
    settings = " ".join(f"-c {each}" for each in _POSTGRES_SETTINGS)
    address = f"{quote(user, safe='')}:{quote(password, safe='')}@{_HOST}:{listens_on}/{quote(database, safe='')}"
    return Recipe(
        f"{_FIND_POSTGRES}exec postgres -D data -h localhost -p {shlex.quote(listens_on)} {settings}",
        # The server says so in this file. A probe of its port would fill its output with refusals.
        "grep -q '^ready' data/postmaster.pid",
        {
            "DATABASE_URL": f"postgresql://{address}",
            "PGHOST": _HOST,
            "PGPORT": listens_on,
            "PGSSLMODE": "disable",
            "PGUSER": user,
            "PGPASSWORD": password,
            "PGDATABASE": database,
            "POSTGRES_HOST": _HOST,
            "POSTGRES_PORT": listens_on,
            "POSTGRES_USER": user,
            "POSTGRES_PASSWORD": password,
            "POSTGRES_DB": database,
        },
        "\n".join(first_data),
    )


def _redis(port: int, is_private: bool, env: Mapping[str, str]) -> Recipe:
    # A private loopback has nothing else to bind, and there `localhost` works over IPv6 too.
    flags = f"--port {port} --save ''" + f" --bind {_HOST}" * (not is_private)
    return Recipe(
        f"{_require('redis-server', 'redis-server')}\nexec redis-server {flags}",
        f"redis-cli -h {_HOST} -p {port} ping",
        {"REDIS_URL": f"redis://{_HOST}:{port}", "REDIS_HOST": _HOST, "REDIS_PORT": str(port)},
    )


def _require(program: str, package: str) -> str:
    """Return a line of shell that fails, with the remedy, if a program is missing."""
    message = f"There is no `{program}`. Install the package `{package}`, in the image if commands run in a container."
    return f"command -v {program} >/dev/null || {{ echo {shlex.quote(message)}; exit 127; }}"


SHORTHANDS = {"postgres": Shorthand(5432, _postgres), "redis": Shorthand(6379, _redis)}
