"""Writes the expected results into this task's cases from SQLite, or with --check says where they differ from it.

It also has the interface that the specs ask for, so it can stand in for a solution when the hidden tests are tried.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

# These make SQLite behave as each round's specs say.
PRAGMAS = {1: [], 2: ["foreign_keys", "case_sensitive_like", "recursive_triggers"]}
# The shell's output changes between releases, so only this one can judge the shell's cases.
SHELL_RELEASE = "3.40."
# These are slow, and each of their queries has one row or a full order.
PLAYED_ONCE = {"shell.calls", "planning.cases", "size.cases"}
pragmas = list(PRAGMAS[int(os.environ.get("ROUND", 1))])


class SqlError(Exception):
    pass


class ConstraintError(SqlError):
    pass


def connect(*arguments, **options):
    connection = sqlite3.connect(*arguments, **options)
    for pragma in pragmas:
        connection.execute(f"PRAGMA {pragma} = ON")
    connection.execute("PRAGMA synchronous = OFF")
    return connection


class Database:
    def __init__(self, path=None):
        try:
            self._connection = connect(path or ":memory:", isolation_level=None, timeout=0)
        except sqlite3.Error as error:
            raise SqlError(error) from None

    def execute(self, sql):
        try:
            cursor = self._connection.execute(sql)
            return SimpleNamespace(columns=[each[0] for each in cursor.description or ()], rows=cursor.fetchall())
        except sqlite3.IntegrityError as error:
            raise ConstraintError(error) from None
        except sqlite3.Error as error:
            raise SqlError(error) from None

    def close(self):
        self._connection.close()


def run_shell(text, path=None):
    settings = [word for pragma in pragmas for word in ("-cmd", f"PRAGMA {pragma} = ON")]
    command = ["sqlite3", "-batch", "-init", os.devnull, *settings, path or ":memory:"]
    ran = subprocess.run(command, input=text.encode(), capture_output=True)
    return ran.stdout.decode(), ran.returncode == 0


def has_shell():
    """Say whether the `sqlite3` program is there, in the release that the shell's cases came from."""
    if not shutil.which("sqlite3"):
        return False
    return subprocess.run(["sqlite3", "-version"], capture_output=True, text=True).stdout.startswith(SHELL_RELEASE)


dbapi = SimpleNamespace(**vars(sqlite3) | {"connect": connect})
shell = SimpleNamespace(run=run_shell)


def main(only_checks):
    task, api = Path(__file__).parent, sys.modules[__name__]
    sys.modules["minisql"] = api
    sys.path.append(str(task / "round-1/hidden"))
    from cases import agree, files_of_cases, play, read_cases, with_results

    left_out = [] if has_shell() else ["shell.calls"]
    files, differences, count = {}, [], 0
    for number, of_round in PRAGMAS.items():
        pragmas[:] = of_round
        own = {file.name: file for file in files_of_cases(task / f"round-{number}/hidden") if file.name not in left_out}
        for file in () if only_checks else own.values():
            results = {step.line: found for case in read_cases(file) for step, found in play(api, case)}
            file.write_text(with_results(file, results), encoding="utf-8")
        files |= own
        for file in files.values():
            for case in read_cases(file):
                count += 1
                # A result that changes when tables are read backwards rests on an order that the specs leave free.
                for order in [[]] if file.name in PLAYED_ONCE else [[], ["reverse_unordered_selects"]]:
                    pragmas[:] = of_round + order
                    where = f"round {number}{', backwards' if order else ''}: {file.name}"
                    pairs = play(api, case)
                    differences += [f"{where}:{step.line}: {found}" for step, found in pairs if not agree(step, found)]
    print(*differences, f"{count} cases, {len(differences)} differences from SQLite {sqlite3.sqlite_version}", sep="\n")
    if left_out:
        print(f"The shell's cases were left out: they need the sqlite3 program, release {SHELL_RELEASE}x.")
    return bool(differences)


if __name__ == "__main__":
    sys.exit(main("--check" in sys.argv))
