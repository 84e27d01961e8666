"""Reads and plays the files of cases. Each line is one statement, or the result of the one above.

| A line that starts with | Is |
|---|---|
| `@` | A statement that every case of the file begins with |
| `+` | The next statement of the case above |
| `=` | The expected result: rows, "error" or "violation". Without this line it is no rows. |
| Anything else | The first statement of a new case |

For a statement that ends with `-- columns`, the result is the names of its columns.

The statements of a `.cases` file are SQL. Those of a `.calls` file are Python, and run in an empty folder. The result
of one is its value in a list, unless that is None, or else the name of the exception that it raises.
"""

import ast
import math
import re
from contextlib import chdir
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory


@dataclass
class Step:
    line: int
    text: str
    is_python: bool
    expected: object = field(default_factory=list)


def files_of_cases(folder):
    return sorted([*folder.glob("*.cases"), *folder.glob("*.calls")])


def read_cases(file):
    """Return the cases, each as a list of steps."""
    shared, cases, is_python = [], [], file.suffix == ".calls"
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        if line.startswith("@ "):
            shared.append(Step(number, line[2:], is_python))
        elif line.startswith("+ "):
            cases[-1].append(Step(number, line[2:], is_python))
        elif line.startswith("= "):
            cases[-1][-1].expected = ast.literal_eval(line[2:])
        elif line:
            cases.append([*shared, Step(number, line, is_python)])
    return cases


def with_results(file, results):
    """Return the file's text with these results, which are keyed by the lines of their statements."""
    lines = []
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        if not line.startswith("= "):
            lines += [line, f"= {results[number]!r}"] if results.get(number) else [line]
    return "\n".join([*lines, ""])


def play(api, case):
    """Yield each step of the case with the result that it has."""
    if case[0].is_python:
        names = {}
        with TemporaryDirectory() as folder, chdir(folder):
            yield from ((step, _result_of_python(names, step.text)) for step in case)
    else:
        database = api.Database()
        yield from ((step, result_of(api, database, step.text)) for step in case)


def _result_of_python(names, text):
    mode = "eval" if [type(each) for each in ast.parse(text).body] == [ast.Expr] else "exec"
    try:
        value = eval(compile(text, "<case>", mode), names)
    except Exception as error:
        return type(error).__name__
    return [] if value is None else [value]


def result_of(api, database, sql):
    try:
        result = database.execute(sql)
    except api.SqlError as error:
        return "violation" if isinstance(error, api.ConstraintError) else "error"
    return [tuple(result.columns)] if sql.endswith("-- columns") else result.rows


def agree(step, found):
    """Say whether a result is the expected one: in the classes of its values too, and in its order if it has one."""
    expected = step.expected
    if isinstance(expected, str) or isinstance(found, str):
        return expected == found
    if not _is_ordered(step.text):
        expected, found = sorted(expected, key=repr), sorted(found, key=repr)
    return len(expected) == len(found) and all(map(_is_same, expected, found))


def _is_ordered(sql):
    count = 1
    while count:
        sql, count = re.subn(r"\([^()]*\)", "", sql)
    return "ORDER BY" in sql


def _is_same(expected, found):
    if type(expected) is not type(found):
        return False
    if isinstance(expected, tuple | list):
        return len(expected) == len(found) and all(map(_is_same, expected, found))
    return math.isclose(expected, found, rel_tol=1e-12) if isinstance(expected, float) else expected == found
