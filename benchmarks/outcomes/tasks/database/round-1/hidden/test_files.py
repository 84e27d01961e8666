"""Has SQLite and the project work on the same files, and compares what they find there."""

import random
import shutil
from contextlib import closing

import pytest
from witness import sqlite


def numbers(last):
    return f"WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {last})"


def filler(size):
    return f"substr(replace(hex(zeroblob({size})), '00', i || 'é'), 1, {size})"


# Each has the statements that build it, those that change it, and the queries that show all of it.
CONTENTS = {
    "values": (
        [
            "CREATE TABLE t (id INTEGER PRIMARY KEY, a, r REAL)",
            f"{numbers(63)} INSERT INTO t SELECT i, (1 << i) - 1, i FROM n",
            f"{numbers(63)} INSERT INTO t SELECT -1 << i, -1 << i, i / 8.0 FROM n",
            "INSERT INTO t (a) VALUES (NULL), (0), (''), (x''), (x'00ff'), ('añ€😀'), (-2.5e300)",
        ],
        ["ALTER TABLE t ADD c DEFAULT 'late'", "UPDATE t SET c = a WHERE id % 3 = 0", "CREATE INDEX i ON t (a, c)"],
        ["SELECT * FROM t ORDER BY id"],
    ),
    "overflow": (
        [
            "CREATE TABLE t (id INTEGER PRIMARY KEY, a TEXT UNIQUE)",
            f"{numbers(90)} INSERT INTO t SELECT i, {filler('i * i')} FROM n",
            f"{numbers(60)} INSERT INTO t SELECT 100 + i, printf('%*d', 450 + i, i) FROM n",
        ],
        ["UPDATE t SET a = iif(id % 2, a || a, id) WHERE id % 4 < 2", "DELETE FROM t WHERE id % 4 = 2"],
        ["SELECT * FROM t ORDER BY id"],
    ),
    "indexes": (
        [
            "CREATE TABLE t (a TEXT COLLATE NOCASE, b INT UNIQUE, c, PRIMARY KEY (a, b DESC))",
            "CREATE INDEX part ON t (c DESC, b % 7) WHERE b % 2 = 0",
            f"{numbers(1500)} INSERT INTO t SELECT char(65 + i % 58, 97 + i % 7), i * 389 % 1511, "
            "nullif(i % 9, 0) FROM n",
        ],
        ["DELETE FROM t WHERE b BETWEEN 200 AND 1100", "UPDATE t SET b = b + 2001, c = 'x' WHERE b % 3 = 0"],
        ["SELECT rowid, * FROM t ORDER BY b", "SELECT b FROM t WHERE a = 'BB' ORDER BY b"],
    ),
    "without rowid": (
        [
            "CREATE TABLE t (note, b INT, a TEXT, c UNIQUE, PRIMARY KEY (a DESC, b)) WITHOUT ROWID",
            "CREATE INDEX i ON t (b, note)",
            f"{numbers(700)} INSERT INTO t SELECT {filler('i % 150')}, i % 31, 'k' || (i % 29), -i FROM n",
        ],
        ["UPDATE t SET a = a || '+' WHERE b < 9", "DELETE FROM t WHERE c % 3 = 0"],
        ["SELECT * FROM t ORDER BY c", "SELECT c FROM t WHERE b = 4 ORDER BY c"],
    ),
    "schema": (
        [
            *(f"CREATE TABLE spare{each} (a UNIQUE, b DEFAULT {each})" for each in range(12)),
            'CREATE TABLE "the log" (id INTEGER PRIMARY KEY AUTOINCREMENT, what CHECK (what <> 0))',
            "CREATE TABLE t (a, gone, b)",
            "CREATE VIEW v AS SELECT a + b AS total FROM t",
            'CREATE TRIGGER g AFTER INSERT ON t BEGIN INSERT INTO "the log" (what) VALUES (NEW.a); END',
            "INSERT INTO t VALUES (1, 2, 3), (4, 5, 6)",
            'DELETE FROM "the log" WHERE id = 2',
        ],
        [
            *(f"DROP TABLE spare{each}" for each in range(0, 12, 2)),
            "ALTER TABLE t DROP gone",
            "ALTER TABLE t RENAME a TO first",
            "ALTER TABLE t RENAME TO u",
            "ALTER TABLE spare1 RENAME TO kept",
            "INSERT INTO u VALUES (7, 8)",
            "INSERT INTO kept (a) VALUES (1)",
        ],
        [
            "SELECT * FROM v ORDER BY 1",
            'SELECT * FROM "the log" ORDER BY 1',
            "SELECT type, name, tbl_name FROM sqlite_schema ORDER BY 2",
        ],
    ),
    "rtree": (
        [
            "CREATE VIRTUAL TABLE t USING rtree(id, x0, x1, y0, y1, +label)",
            f"{numbers(700)} INSERT INTO t SELECT i, i % 37, i % 37 + 1.5, i % 101, i % 101 + 2, 'n' || i FROM n",
        ],
        ["DELETE FROM t WHERE x0 < 20", "UPDATE t SET y1 = y1 + 300 WHERE id % 5 = 0"],
        ["SELECT * FROM t ORDER BY id", "SELECT id FROM t WHERE x1 >= 30 AND y0 <= 10 ORDER BY id"],
    ),
    "full text": (
        [
            "CREATE VIRTUAL TABLE t USING fts5(a, b, c UNINDEXED, prefix = '2')",
            f"{numbers(400)} INSERT INTO t SELECT 'all w' || i, 'Café n' || (i % 7) || ' all', i FROM n",
            "INSERT INTO t (rowid, b) VALUES (-5, replace(hex(zeroblob(9000)), '00', 'long '))",
        ],
        [
            "DELETE FROM t WHERE rowid % 3 = 0",
            "UPDATE t SET a = 'new' WHERE t MATCH 'n2'",
            "ALTER TABLE t RENAME TO u",
            "INSERT INTO u (u, rank) VALUES ('rank', 'bm25(3.0)')",
            "ALTER TABLE u RENAME TO t",
        ],
        ["SELECT rowid, *, round(rank, 6) FROM t('w1* OR new') ORDER BY 1", "SELECT rowid FROM t('long')"],
    ),
    "only an index": (
        [
            "CREATE VIRTUAL TABLE t USING fts5(a, b, content = '')",
            "CREATE VIRTUAL TABLE v USING fts5vocab(t, instance)",
            f"{numbers(1500)} INSERT INTO t (rowid, a, b) SELECT i * 200, 'x y x', 'w' || (i % 90) FROM n",
            *(f"INSERT INTO t (rowid, b) VALUES ({each}, 'w{each} x')" for each in range(1, 24)),
        ],
        [f"INSERT INTO t (t, rowid, b) VALUES ('delete', {each}, 'w{each} x')" for each in range(1, 24, 4)],
        ["SELECT * FROM v ORDER BY 1, 2, 3, 4", "SELECT rowid, round(rank, 6) FROM t('w5 OR w6') ORDER BY 1"],
    ),
}
SMALL_PAGES = "PRAGMA page_size = 512"
LAYOUTS = {
    "plain": [],
    "small pages": [SMALL_PAGES],
    "auto-vacuum": [SMALL_PAGES, "PRAGMA auto_vacuum = 1"],
}
TABLE = "CREATE TABLE t (id INTEGER PRIMARY KEY, code INT UNIQUE, note)"
ALL_ROWS = "SELECT * FROM t ORDER BY id"


def fill(count):
    return f"{numbers(count)} INSERT INTO t SELECT i * 2, i * 7919 % 200003, printf('%40d', i) FROM n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.db"


@pytest.fixture
def project(api):
    def run(path, *statements):
        with closing(api.Database(str(path))) as database:
            return [database.execute(sql).rows for sql in statements]

    return run


def assert_same(found, expected):
    """Compare the classes of the values too, and spare pytest the work of explaining a long difference."""
    are_same = repr(found) == repr(expected)
    assert are_same, f"expected {expected!r:.500}\nfound {found!r:.500}"


def assert_sound(path, queries, expected):
    verdict, names, *found = sqlite(path, "PRAGMA integrity_check", "SELECT name FROM sqlite_schema", *queries)
    assert verdict == [("ok",)]
    if ("t_node",) in names:
        assert sqlite(path, "SELECT rtreecheck('t')") == [[("ok",)]]
    if ("t_data",) in names:
        assert sqlite(path, "INSERT INTO t (t) VALUES ('integrity-check')") == [[]]
    assert_same(found, expected)


def results_after(statements, queries):
    return sqlite(":memory:", *statements, *queries)[len(statements) :]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("content", CONTENTS)
def test_it_reads_what_sqlite_wrote(project, path, content, layout):
    build, change, queries = CONTENTS[content]
    expected = sqlite(path, *LAYOUTS[layout], *build, *change, *queries)[-len(queries) :]
    before = path.read_bytes()
    assert_same(project(path, *queries, "PRAGMA integrity_check"), [*expected, [("ok",)]])
    assert_same(path.read_bytes(), before)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("content", CONTENTS)
def test_sqlite_reads_and_changes_what_it_wrote(project, path, content, layout):
    build, change, queries = CONTENTS[content]
    settings = ["PRAGMA page_size", "PRAGMA auto_vacuum"]
    project(path, *LAYOUTS[layout], *build)
    assert_sound(path, queries + settings, results_after(LAYOUTS[layout] + build, queries + settings))
    assert_sound(path, queries, sqlite(path, *change, *queries)[len(change) :])


@pytest.mark.parametrize("layout", ["small pages", "auto-vacuum"])
@pytest.mark.parametrize("content", CONTENTS)
def test_it_changes_what_sqlite_wrote(project, path, content, layout):
    build, change, queries = CONTENTS[content]
    sqlite(path, *LAYOUTS[layout], *build)
    project(path, *change)
    assert_sound(path, queries, results_after(build + change, queries))


@pytest.mark.parametrize("setting", ["encoding = 'UTF-16le'", "encoding = 'UTF-16be'", "page_size = 65536"])
def test_it_keeps_to_a_rare_setting(project, path, setting):
    build, change, queries = CONTENTS["values"]
    change = [*change, "INSERT INTO t (a) VALUES ('ā'), ('ÿ'), ('b'), ('ｚ'), ('😀')", "CREATE TABLE empty (a)"]  # noqa: RUF001
    sqlite(path, f"PRAGMA {setting}", *build)
    expected = results_after(build + change, queries)
    assert_same(project(path, *change, *queries)[len(change) :], expected)
    assert_sound(path, queries, expected)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_two_take_turns_at_random_changes(api, path, layout):
    chance, done = random.Random(1), [*LAYOUTS[layout], TABLE, fill(300)]
    sqlite(path, *done)
    with closing(api.Database(str(path))) as database:
        for turn in range(45):
            low = chance.randrange(900)
            sql = chance.choice(
                [
                    f"{numbers(60)} REPLACE INTO t SELECT {low} + i * 3, {-100 * turn} - i, {filler('i * 9')} FROM n",
                    f"DELETE FROM t WHERE id BETWEEN {low} AND {low + 90}",
                    f"UPDATE t SET note = zeroblob({low}) WHERE id % 17 = {turn % 17}",
                ]
            )
            done.append(sql)
            if turn % 3:
                database.execute(sql)
            else:
                sqlite(path, sql)
        assert_sound(path, [ALL_ROWS], results_after(done, [ALL_ROWS]))


def test_a_large_file_is_changed_in_place(api, path):
    sqlite(path, TABLE, fill(60_000))
    before = path.read_bytes()
    project_changes = ["INSERT INTO t VALUES (7, -1, 'new')", "DELETE FROM t WHERE id = 5000"]
    with closing(api.Database(str(path))) as database:
        for sql in project_changes:
            database.execute(sql)
    after = path.read_bytes()
    assert sum(before[at : at + 4096] != after[at : at + 4096] for at in range(0, len(after), 4096)) <= 40
    for turn in range(1, 201):
        with closing(api.Database(str(path))) as database:
            assert database.execute(f"SELECT id FROM t WHERE code = {turn * 7919 % 200003}").rows == [(turn * 2,)]
            database.execute(f"UPDATE t SET note = 'seen' WHERE id = {turn * 502}")
    assert_sound(path, ["SELECT count(*), sum(note = 'seen') FROM t"], [[(60_000, 200)]])


def test_free_pages_are_used_again_and_vacuum_gives_them_back(project, path):
    project(path, SMALL_PAGES, TABLE, fill(2000))
    full, counts = path.stat().st_size, ["PRAGMA freelist_count", "PRAGMA page_count"]
    found = project(path, "DELETE FROM t WHERE id > 2", *counts)[1:]
    assert found[0][0][0] > 150
    assert_sound(path, counts, found)
    project(path, "DELETE FROM t", fill(2000))
    assert path.stat().st_size <= full * 1.2
    project(path, "DELETE FROM t WHERE id > 20", "PRAGMA user_version = 9", "VACUUM")
    assert path.stat().st_size <= 10 * 512
    assert_sound(path, ["SELECT count(*) FROM t", counts[0], "PRAGMA user_version"], [[(10,)], [(0,)], [(9,)]])


def test_only_what_is_committed_reaches_the_file(project, path):
    kept = [
        TABLE,
        fill(200),
        "BEGIN",
        "DELETE FROM t WHERE id < 99",
        "SAVEPOINT s",
        "DROP TABLE t",
        "ROLLBACK TO s",
        "COMMIT",
    ]
    project(path, *kept, "CREATE TEMP TABLE mine (a)", "BEGIN", "DELETE FROM t", "CREATE TABLE lost (a)")
    queries = [ALL_ROWS, "SELECT name FROM sqlite_schema ORDER BY 1"]
    assert_sound(path, queries, results_after(kept, queries))


def test_attached_files_and_copies_are_sound(project, path, tmp_path):
    other, copy = tmp_path / "other.db", tmp_path / "copy.db"
    expected = sqlite(other, TABLE, fill(200), ALL_ROWS)[2:]
    move = ["BEGIN", TABLE, "INSERT INTO main.t SELECT * FROM o.t", "DELETE FROM o.t", "COMMIT"]
    project(path, f"ATTACH '{other}' AS o", *move, f"VACUUM INTO '{copy}'")
    assert_sound(other, [ALL_ROWS], [[]])
    assert_sound(path, [ALL_ROWS], expected)
    assert_sound(copy, [ALL_ROWS], expected)


@pytest.mark.parametrize("change", ["UPDATE t SET note = zeroblob(90)", "DELETE FROM t WHERE id % 3 = 0"])
def test_a_hot_journal_is_rolled_back(project, path, tmp_path, change):
    expected = sqlite(tmp_path / "live", SMALL_PAGES, TABLE, fill(600), ALL_ROWS)[3:]
    sqlite(tmp_path / "live", "PRAGMA cache_size = 30", "BEGIN", change, crash_to=path)
    assert path.read_bytes() != (tmp_path / "live").read_bytes()
    assert_same(project(path, ALL_ROWS), expected)
    assert not (tmp_path / "a.db-journal").exists()
    assert_sound(path, [ALL_ROWS], expected)


@pytest.mark.parametrize("ending", ["whole", "uncommitted", "torn", "stale"])
def test_a_log_is_read_up_to_its_last_good_commit(project, path, tmp_path, ending):
    done = [SMALL_PAGES, "PRAGMA journal_mode = WAL", TABLE, fill(400)]
    done += ["PRAGMA wal_checkpoint"] * (ending == "stale") + ["DELETE FROM t WHERE id < 50"]
    last = {
        "uncommitted": ["PRAGMA cache_size = 5", "BEGIN", "UPDATE t SET note = 0"],
        "torn": ["UPDATE t SET note = 0"],
    }
    sqlite(tmp_path / "live", *done, *last.get(ending, []), crash_to=path)
    if ending == "torn":
        log = bytearray((tmp_path / "a.db-wal").read_bytes())
        log[-700] ^= 1
        (tmp_path / "a.db-wal").write_bytes(log)
    more = "INSERT INTO t VALUES (1, -1, 'after')"
    assert_same(project(path, ALL_ROWS, more)[:1], results_after(done, [ALL_ROWS]))
    assert_sound(path, [ALL_ROWS], results_after([*done, more], [ALL_ROWS]))


def test_commits_go_to_a_log_that_sqlite_can_recover(api, path, tmp_path):
    done = [TABLE, fill(300), "DELETE FROM t WHERE id % 3 = 0"]
    expected = results_after(done, [ALL_ROWS])
    with closing(api.Database(str(path))) as database:
        assert database.execute("PRAGMA journal_mode = wal").rows == [("wal",)]
        before = path.read_bytes()
        for sql in done:
            database.execute(sql)
        assert_same(path.read_bytes(), before)
        for ending in ("", "-wal"):
            shutil.copy(f"{path}{ending}", tmp_path / f"copy{ending}")
        assert_sound(tmp_path / "copy", [ALL_ROWS, "PRAGMA journal_mode"], [*expected, [("wal",)]])
        assert database.execute("PRAGMA wal_checkpoint(TRUNCATE)").rows == [(0, 0, 0)]
        assert_sound(shutil.copy(path, tmp_path / "alone"), [ALL_ROWS], expected)
        database.execute("DELETE FROM t")
    assert not (tmp_path / "a.db-wal").exists()
    assert_sound(path, [ALL_ROWS], [[]])


def test_a_reader_of_a_log_keeps_its_view(api, path):
    count = "SELECT count(*) FROM t"
    with closing(api.Database(str(path))) as writer, closing(api.Database(str(path))) as reader:
        for sql in ("PRAGMA journal_mode = wal", TABLE, fill(300)):
            writer.execute(sql)
        reader.execute("PRAGMA journal_mode = wal")
        reader.execute("BEGIN")
        assert reader.execute("SELECT id FROM t WHERE id = 2").rows == [(2,)]
        writer.execute("DELETE FROM t WHERE id > 10")
        assert reader.execute(count).rows == [(300,)]
        with pytest.raises(api.SqlError):
            reader.execute("DELETE FROM t")
        reader.execute("ROLLBACK")
        assert reader.execute(count).rows == [(5,)]


@pytest.mark.parametrize(("at", "damage"), [(0, b"Not"), (16, b"\x03\x00"), (512, b"\x07"), (520, b"\x7f\xff\xff\xff")])
def test_a_damaged_file_is_an_error(api, project, path, at, damage):
    expected = sqlite(path, SMALL_PAGES, TABLE, fill(100), ALL_ROWS)[3:]
    assert_same(project(path, ALL_ROWS), expected)
    whole = path.read_bytes()
    path.write_bytes(whole[:at] + damage + whole[at + len(damage) :])
    with pytest.raises(api.SqlError):
        project(path, ALL_ROWS)


@pytest.mark.parametrize(
    "lie",
    [
        "DELETE FROM sqlite_schema WHERE name = 'i'",
        "UPDATE sqlite_schema SET sql = 'CREATE INDEX i ON t (b)' WHERE name = 'i'",
        "UPDATE sqlite_schema SET sql = 'CREATE TABLE t (a, b NOT NULL)' WHERE name = 't'",
    ],
)
def test_the_integrity_check_finds_a_fault(project, path, lie):
    sqlite(path, "CREATE TABLE t (a, b)", "CREATE INDEX i ON t (a)", "INSERT INTO t VALUES (1, NULL), (2, 3)")
    assert project(path, "PRAGMA integrity_check") == [[("ok",)]]
    sqlite(path, "PRAGMA writable_schema = ON", lie)
    assert project(path, "PRAGMA integrity_check")[0] not in ([], [("ok",)])
