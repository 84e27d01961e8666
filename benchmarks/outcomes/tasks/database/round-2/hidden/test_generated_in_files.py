"""Checks that the project and SQLite agree on which generated columns a file holds."""

from contextlib import closing

from witness import sqlite


def test_only_stored_columns_are_in_a_record(api, tmp_path):
    path, query = tmp_path / "a.db", "SELECT * FROM t ORDER BY a"
    table = "CREATE TABLE t (a, twice AS (a * 2) UNIQUE, next AS (a + 1) STORED, b)"
    sqlite(path, table, "INSERT INTO t VALUES (3, 'x')")
    with closing(api.Database(str(path))) as database:
        database.execute("INSERT INTO t VALUES (5, 'y')")
        found = database.execute(query).rows
    assert found == [(3, 6, 4, "x"), (5, 10, 6, "y")]
    assert sqlite(path, "PRAGMA integrity_check", query) == [[("ok",)], found]
