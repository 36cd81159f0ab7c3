"""What holds for PostgreSQL and DuckDB alike."""

import json
import sqlite3
from contextlib import closing

import pyarrow.parquet as pq
import pytest
from databases import Duckdb, Postgres, column_types, failures, read_rows, values

ORDERS = """
    CREATE TYPE state AS ENUM ('open', 'paid', 'lost');
    CREATE TABLE orders AS SELECT
        (i - (i % 1000 = 0)::int)::int8 AS id,
        DATE '2026-12-01' + (i % 3)::int AS day,
        CASE WHEN i % 97 > 0 THEN (i % 500 - 3)::numeric(10, 2) END::numeric(10, 2) AS amount,
        (i * 0.25)::float8 AS weight,
        (CASE i % 50 WHEN 0 THEN 'lost' WHEN 1 THEN 'open' ELSE 'paid' END)::state AS state,
        'naïve ' || i % 11 AS note,
        TIMESTAMPTZ '2026-12-01 00:00:00+00' + i * INTERVAL '1 second' AS seen,
        ARRAY[i % 5, NULL]::int4[] AS sizes,
        i % 2 = 0 AS is_gift
    FROM generate_series(1, 70000) AS numbers (i)
"""
SCHEMA = {
    "name": "orders",
    "columns": [
        {"name": "id", "type": "Int64", "primary_key": True},
        {"name": "day", "type": "Date", "checks": ["max='2026-12-02'"]},
        {"name": "amount", "type": "Decimal(10, 2)", "checks": ["min=0"]},
        {"name": "weight", "type": "Float64", "checks": ["max=17000"]},
        {"name": "state", "type": "String", "checks": ["regex='^(open|paid)$'"]},
        {"name": "note", "type": "String", "checks": ["max_length=8"]},
        {"name": "seen", "type": "Datetime('us', 'UTC')"},
        {"name": "sizes", "type": "List(Int32)"},
        {"name": "is_gift", "type": "Boolean"},
    ],
    "checks": [{"name": "early", "expr": "seen < '2026-12-01T19:00:00Z'"}],
}
SMALL = """
    CREATE TABLE t (id int8, day date, note text);
    INSERT INTO t VALUES (1, '2026-12-01', 'a'), (2, '2026-12-02', 'it''s'), (-3, '2026-12-02', 'c')
"""
POSITIVE = {"name": "t", "columns": [{"name": "id", "type": "Int64", "checks": ["min=0"]}]}
# DuckDB is read in a fork, and a sanitizer's malloc, unlike libc's, can stay locked there if
# another thread was using it.
ALONE = ["--threads", "1"]
OF_DAY = "SELECT * FROM t WHERE day = {partition}"


@pytest.fixture(params=["postgres", "duckdb"])
def db(request, dqview):
    if request.param == "duckdb":
        return Duckdb(dqview.folder / "shop.duckdb")
    return Postgres(dqview, request.getfixturevalue("postgres_server"))


def test_one_table_gives_the_same_from_a_file_and_both_databases(dqview, postgres_server):
    server, file = Postgres(dqview, postgres_server), Duckdb(dqview.folder / "shop.duckdb")
    server.run(ORDERS)
    file.run(f"{ORDERS}; COPY orders TO '{dqview.folder}/orders.parquet'")
    sources = ["orders.parquet", server.source, file.source]
    schema = dqview.write("orders.json", SCHEMA)
    runs = [dqview.json("validate", it, "--schema", schema, status=1) for it in sources]
    assert failures(runs[0]) == {
        "primary_key": 140,
        "day|max": 23333,
        "amount|min": 417,
        "amount|nullability": 721,
        "weight|max": 2000,
        "state|regex": 1400,
        "note|max_length": 6363,
        "early": 1601,
    }
    for command in "profile", "infer":
        told = [dqview.json(command, it) for it in sources]
        assert told[1] == told[0] == told[2]
    sampled = {"cause": None, "values": None}
    for run in runs[1:]:
        assert run["rows"] == 70000
        for rule, twin in zip(run["rules"], runs[0]["rules"], strict=True):
            assert {**rule, **sampled} == {**twin, **sampled}
        assert values(dqview, run, "amount|min") == values(dqview, runs[0], "amount|min")


def test_tables_are_found_as_people_name_them(dqview, db):
    db.run(
        """CREATE SCHEMA sales; CREATE TABLE sales."Order Lines" AS SELECT 1 AS a;
        CREATE TABLE "Mixed" AS SELECT 1 AS b; CREATE TABLE "a.""b" AS SELECT 1 AS c;
        CREATE VIEW sales.recent AS SELECT 1 AS d"""
    )
    names = {
        "sales.Order Lines": "a",
        'SALES."Order Lines"': "a",
        "Mixed": "b",
        "mixed": "b",
        '"Mixed"': "b",
        'a."b': "c",
        '"a.""b"': "c",
        '"sales".recent': "d",
    }
    for name, column in names.items():
        assert list(column_types(dqview, db.source, "--table", name)) == [column]
    assert "name the table with --table" in dqview("profile", db.source, status=2).stderr
    for name in "sales.recnt", "recent; DROP VIEW sales.recent":
        assert "unknown table" in dqview("profile", db.source, "--table", name, status=2).stderr


def test_a_partition_is_a_value(dqview, db):
    db.run(SMALL)
    cases = [
        ("day = {partition};", "2026-12-01", [1]),
        ("day >= '{partition}' -- or {partition}'s ;", "2026-12-02", [2, -3]),
        ("day < DATE '{partition}' + 1 /* ; /* ' */ */ ; ;\n-- end", "2026-12-01", [1]),
        ("day > '{partition}-01' AND note <> ';' AND note <> $$';$$", "2026-12", [2, -3]),
        ("id = {partition} OR note = {partition}", "2", [2]),
        ("note={partition}", "it's", [2]),
        ("note = '{partition}'", "a' OR 'a' = 'a", []),
        ("note LIKE '{partition}%'", "it", [2]),
    ]
    for condition, partition, ids in cases:
        query = f"SELECT id FROM t WHERE {condition}"
        rows = read_rows(dqview, db.source, "--query", query, "--partition", partition)
        assert [row["id"] for row in rows] == ids, condition
    assert "--partition" in dqview("profile", db.source, "--query", OF_DAY, status=2).stderr
    one_day = ["--query", OF_DAY, "--query-partition", "2026-12-02"]
    assert dqview.json("profile", db.source, *one_day)["rows"] == 2


def test_nothing_but_one_select_runs(dqview, db):
    db.run(f"{SMALL}; CREATE SEQUENCE counter")
    made = dqview.folder / "made"
    for query in [
        "DELETE FROM t",
        "DELETE FROM t RETURNING id",
        "SELECT 1; DELETE FROM t",
        "COMMIT; DELETE FROM t",
        "WITH gone AS (DELETE FROM t RETURNING id) SELECT * FROM gone",
        "SELECT nextval('counter')",
        "SELECT * INTO other FROM t",
        f"COPY t TO '{made}'",
        f"SELECT 1) AS q (c0)) TO '{made}' --",
        "SELECT 1 /*",
        "-- nothing",
        "SELECT 1, (SELECT $1)",
    ]:
        assert db.source in dqview("profile", db.source, "--query", query, status=2).stderr
    assert db.run("SELECT count(*), nextval('counter') FROM t") == [(3, 1)]
    assert not made.exists()


def test_recorded_partitions_are_read_again(dqview, db):
    db.run(SMALL)
    asked = ["validate", db.source, "--schema", dqview.write("t.json", POSITIVE), "--query", OF_DAY]
    dqview(*asked, "--partition", "2026-12-01")
    run = dqview.json(*asked, "--partition", "2026-12-02", status=1)
    assert values(dqview, run, "id|min") == [{"id": -3}]
    assert (
        dqview.json("backtest", "t", "--expr", "id > 1", *ALONE, status=1)["rules"][0]["after"] == 2
    )
    db.run("UPDATE t SET id = 3 WHERE id = -3; INSERT INTO t VALUES (-4, '2026-12-03', 'd')")
    dqview("revalidate", "t", "2026-12-02")

    # The same rows in another order, and another partition's rows, are no change.
    db.run("DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (2, '2026-12-02', 'it''s')")
    assert f"read 3 rows of {db.source} again" in dqview("gate", "t").stdout
    (reading,) = dqview.json("gate", "t")["databases"]
    assert (reading["source"], reading["runs"], reading["rows"]) == (db.source, 2, 3)
    db.run("UPDATE t SET note = CASE id WHEN 2 THEN 'c' ELSE 'it''s' END WHERE id > 1")
    (blocker,) = dqview.json("gate", "t", status=1)["blockers"]
    assert (blocker["partition"], blocker["kind"]) == ("2026-12-02", "changed")

    # A partition that never ran takes the asset's query, with its own value.
    dqview("revalidate", "t", "2026-12-03", "--source", db.source, status=1)


def test_a_project_stores_and_quarantines_a_query(dqview, db):
    db.run(SMALL)
    dqview.write("t.json", POSITIVE)
    asset = {"source": db.source, "query": OF_DAY, "schema": "t.json"}
    assets = [
        {"name": "files", **asset, "store": "out/{partition}.parquet"},
        {"name": "rows", **asset, "store": "out.db"},
    ]
    dqview.write("dqview.json", {"quarantine": "kept", "assets": assets})
    assert "--partition" in dqview("materialize", status=2).stderr
    dqview("materialize", "--partition", "2026-12-01")
    dqview("materialize", "--partition", "2026-12-02", status=1)
    assert pq.read_table(dqview.folder / "out/2026-12-01.parquet").to_pylist() == [{"id": 1}]
    with closing(sqlite3.connect(dqview.folder / "out.db")) as store:
        assert store.execute("SELECT id FROM rows").fetchall() == [(1,)]
    (kept,) = (dqview.folder / "kept/files").iterdir()
    assert pq.read_table(kept)["id"].to_pylist() == [2, -3]


def test_a_table_is_a_parent(dqview, db):
    db.run(SMALL)
    key = {"rule": "foreign_key", "name": "known", "columns": ["id"]}
    key["references"] = {"source": db.source, "table": "t"}
    asked = ["validate", dqview.write("a.csv", "id\n1\n2\n9\n"), "--schema", "child.json", *ALONE]
    dqview.write("child.json", {**POSITIVE, "checks": [key]})
    assert failures(dqview.json(*asked, status=1)) == {"known": 1}
    db.run("UPDATE t SET id = 9 WHERE id = -3")
    dqview(*asked)
    assert "read the rows of t in" in dqview("gate", "t").stdout
    db.run("DELETE FROM t WHERE id = 9")
    assert "the lookup table" in dqview("gate", "t", status=1).stdout


def test_infinities_lie_beyond_every_bound(dqview, db):
    db.run(
        """CREATE TABLE t AS SELECT x::date AS d, x::timestamp AS t, x::timestamptz AS z
        FROM (VALUES ('infinity'), ('infinity'), ('-infinity'), ('2026-12-01')) AS v (x)"""
    )
    bounds = ["min='1000-01-01'", "max='9999-01-01'"]
    types = {"d": "Date", "t": "Datetime('us')", "z": "Datetime('us', 'Europe/Oslo')"}
    schema = {
        "columns": [{"name": name, "type": it, "checks": bounds} for name, it in types.items()],
        "checks": [{"name": "mixed", "expr": "d < TIMESTAMP '2030-01-01 12:00:00'"}],
    }
    run = dqview.json("validate", db.source, "--schema", dqview.write("t.json", schema), status=1)
    assert failures(run) == {
        **{f"{name}|min": 1 for name in types},
        **{f"{name}|max": 2 for name in types},
        "mixed": 2,
    }


def test_the_schema_says_what_an_enum_is(dqview, db):
    db.run("CREATE TYPE mood AS ENUM ('sad', 'o''k'); CREATE TABLE t AS SELECT 'o''k'::mood AS m")
    for spelled in "String", "Categorical", "Enum(['sad', \"o'k\"])":
        columns = [{"name": "m", "type": spelled}]
        assert read_rows(dqview, db.source, columns=columns) == [{"m": "o'k"}]
    schema = dqview.write("t.json", {"columns": [{"name": "m", "type": "Enum(['sad'])"}]})
    assert "m|dtype" in failures(dqview.json("validate", db.source, "--schema", schema, status=1))


def test_an_error_in_mid_stream_is_no_shorter_table(dqview, db):
    db.run(
        """CREATE TABLE t AS SELECT CASE i WHEN 300000 THEN 'hush' ELSE '1' END AS x
        FROM generate_series(1, 300000) AS numbers (i)"""
    )
    for sensitive in False, True:
        schema = {"columns": [{"name": "id", "type": "Int64", "sensitive": sensitive}]}
        asked = [
            "--query",
            "SELECT x::int8 AS id FROM t",
            "--schema",
            dqview.write("t.json", schema),
        ]
        run = dqview.json("validate", db.source, *asked, status=2)
        assert (run["status"], run["rows"]) == ("error", None)
        assert ("hush" in json.dumps(run)) != sensitive


def test_no_rows_and_no_reading(dqview, db):
    db.run("CREATE TABLE t (id int8)")
    schema = dqview.write("t.json", POSITIVE)
    assert dqview.json("validate", db.source, "--schema", schema)["rows"] == 0
    db.run("INSERT INTO t VALUES (1)")
    unread = ["--query", "SELECT ('x' || id)::int8 AS id FROM t", "--depth", "schema"]
    assert dqview.json("validate", db.source, "--schema", schema, *unread)["partial"]
