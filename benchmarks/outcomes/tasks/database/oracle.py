"""Writes the expected results into this task's cases from `sqlite3`, or with --check says where they differ from it.

It also has the interface that the specs ask for, so it can stand in for a solution when the hidden tests are tried.
"""

import sqlite3
import sys
from pathlib import Path
from types import SimpleNamespace

# These make SQLite behave as each round's specs say.
PRAGMAS = {1: [], 2: ["foreign_keys", "case_sensitive_like", "recursive_triggers"]}


class SqlError(Exception):
    pass


class ConstraintError(SqlError):
    pass


class Database:
    def __init__(self, pragmas=()):
        self._connection = sqlite3.connect(":memory:", isolation_level=None)
        for pragma in pragmas:
            self._connection.execute(f"PRAGMA {pragma} = ON")

    def execute(self, sql):
        try:
            cursor = self._connection.execute(sql)
            return SimpleNamespace(columns=[each[0] for each in cursor.description or ()], rows=cursor.fetchall())
        except sqlite3.IntegrityError as error:
            raise ConstraintError(error) from None
        except sqlite3.Error as error:
            raise SqlError(error) from None


def main(only_checks):
    task, api = Path(__file__).parent, sys.modules[__name__]
    sys.path.append(str(task / "round-1/hidden"))
    from cases import agree, read_cases, result_of, with_results

    def results(case, pragmas):
        database = Database(pragmas)
        return [result_of(api, database, step.sql) for step in case]

    files, differences, count = {}, [], 0
    for number, pragmas in PRAGMAS.items():
        own = {file.name: file for file in sorted(task.glob(f"round-{number}/hidden/*.cases"))}
        for file in () if only_checks else own.values():
            steps = (zip(case, results(case, pragmas), strict=True) for case in read_cases(file))
            file.write_text(with_results(file, {step.line: result for case in steps for step, result in case}))
        files |= own
        for file in files.values():
            for case in read_cases(file):
                count += 1
                # A result that changes when tables are read backwards rests on an order that the specs leave free.
                for order in ([], ["reverse_unordered_selects"]):
                    pairs = zip(case, results(case, pragmas + order), strict=True)
                    where = f"round {number}{', backwards' if order else ''}: {file.name}"
                    differences += [f"{where}:{step.line}: {found}" for step, found in pairs if not agree(step, found)]
    print(*differences, f"{count} cases, {len(differences)} differences from SQLite {sqlite3.sqlite_version}", sep="\n")
    return bool(differences)


if __name__ == "__main__":
    sys.exit(main("--check" in sys.argv))
