"""Runs SQLite in a process of its own, where it makes files for the project to read and judges those that it wrote."""

import pickle
import shutil
import subprocess
import sys
from contextlib import closing
from itertools import count
from pathlib import Path


def sqlite(path, *statements, crash_to=None):
    """Return the rows of each statement, run by SQLite on the file.

    With `crash_to`, the file and its journal or log are copied there after the last one, as a crash would leave them.
    """
    number = next(_numbers)
    pickle.dump((number, path, statements, crash_to), _process.stdin)
    _process.stdin.flush()
    answered = None
    # A test that ran out of time may have left its answer unread.
    while answered != number:
        answered, results = pickle.load(_process.stdout)
    assert isinstance(results, list), f"SQLite says: {results}"
    return results


def _answer(path, statements, crash_to):
    import sqlite3

    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            if not crash_to:
                connection.execute("PRAGMA synchronous = OFF")
            results = [connection.execute(sql).fetchall() for sql in statements]
            for ending in ("", "-journal", "-wal") if crash_to else ():
                if Path(f"{path}{ending}").exists():
                    shutil.copy(f"{path}{ending}", f"{crash_to}{ending}")
            return results
    except (sqlite3.Error, UnicodeError) as error:
        return str(error)


if __name__ == "__main__":
    while sys.stdin.buffer.peek(1):
        asked, *request = pickle.load(sys.stdin.buffer)
        pickle.dump((asked, _answer(*request)), sys.stdout.buffer)
        sys.stdout.buffer.flush()
else:
    _numbers, _pipe = count(), subprocess.PIPE
    _process = subprocess.Popen([sys.executable, "-I", __file__], stdin=_pipe, stdout=_pipe, stderr=subprocess.DEVNULL)
