"""DuckDB files, through conda-forge's libduckdb and through Python's package."""

import signal
import sys
import time
from contextlib import closing
from pathlib import Path

import duckdb
import pytest
from databases import Duckdb, column_types, failures, read_rows, values

UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
TYPES = [
    ("255::utinyint", "UInt8", 255),
    ("18446744073709551615::ubigint", "UInt64", 2**64 - 1),
    (f"-{'9' * 38}::hugeint", "Decimal(precision=38, scale=0)", 1 - 10**38),
    (f"'{2**128 - 1}'::uhugeint", "String", str(2**128 - 1)),
    (f"'{10**50}'::bignum", "String", str(10**50)),
    ("1.5::decimal(4, 3)", "Decimal(precision=4, scale=3)", "1.500"),
    ("0.1::float", "Float32", "0.1"),
    (f"'{UUID}'::uuid", "String", UUID),
    ("'\\x00\\xFF'::blob", "Binary", "00ff"),
    ("'0101'::bit", "String", "0101"),
    ("'[1]'::json", "String", "[1]"),
    ("TIME '23:59:59.999999'", "Time", "23:59:59.999999"),
    ("TIMETZ '10:00:00+02'", "String", "10:00:00+02"),
    (
        "TIMESTAMPTZ '2026-12-01 02:00:00+02'",
        "Datetime(time_unit='us', time_zone='UTC')",
        "2026-12-01T00:00:00Z",
    ),
    ("INTERVAL '36 hours'", "Duration(time_unit='us')", "1d12h"),
    ("INTERVAL '-3000001 hours'", "Duration(time_unit='us')", "-125000d1h"),
    ("[[1, NULL], []]", "List(List(Int32))", [[1, None], []]),
    ("[1, 2]::int[2]", "Array(Int32, shape=(2,))", [1, 2]),
    ("{'BIT of': 1, 'a''b': 'x'}", "Struct({'BIT of': Int32, 'a\\'b': String})", None),
    (
        "MAP {'k': 1}",
        "List(Struct({'key': String, 'value': Int32}))",
        [{"key": "k", "value": 1}],
    ),
    ("union_value(n := 7)", "String", "7"),
]


@pytest.fixture
def db(dqview):
    made = Duckdb(dqview.folder / "shop.duckdb")
    made.run("CREATE TABLE t AS SELECT 1::int8 AS id")
    return made


def test_types_are_exact(dqview, db):
    selected = ", ".join(f"{sql} AS c{i}" for i, (sql, _, _) in enumerate(TYPES))
    db.run(f"CREATE OR REPLACE TABLE t AS SELECT {selected}")
    types, (row,) = column_types(dqview, db.source), read_rows(dqview, db.source)
    for i, (sql, spelled, value) in enumerate(TYPES):
        assert types[f"c{i}"] == spelled, sql
        assert row[f"c{i}"] == (value or {"BIT of": 1, "a'b": "x"}), sql


def test_what_a_type_cannot_hold_fails_its_row(dqview, db):
    query = f"""FROM (VALUES (1, 1::hugeint, INTERVAL '1 day'), (2, {2**127 - 1}, NULL),
        (3, NULL, INTERVAL '1 month')) AS v (id, big, span)"""
    schema = dqview.write("t.json", {"columns": []})
    run = dqview.json("validate", db.source, "--query", query, "--schema", schema, status=1)
    assert failures(run) == {"big|dtype": 1, "span|dtype": 1}
    assert "column 'big' has values" in dqview("profile", db.source, "--query", query).stderr
    assert [row["id"] for row in values(dqview, run, "span|dtype")] == [3]


def test_a_query_reaches_nothing_else(dqview, db):
    private = dqview.write("private.csv", "a\n1\n")
    db.run(f"CREATE VIEW outside AS FROM read_csv('{private}')")
    before = Path(db.source).read_bytes()
    for query in [
        f"FROM '{private}'",
        f"FROM read_text('{private}')",
        f"FROM glob('{dqview.folder}/*')",
        "FROM outside",
        f"FROM read_csv('{dqview.env['all_proxy']}/a.csv')",
        f"ATTACH '{dqview.folder}/other.duckdb'",
        "LOAD httpfs",
        "SET enable_external_access = true",
    ]:
        assert "Error" in dqview("profile", db.source, "--query", query, status=2).stderr
    for setter in [
        f"enable_profiling(format='json', save_location='{dqview.folder}/profile.json')",
        f"enable_logging(storage='file', storage_path='{dqview.folder}/logs')",
    ]:
        dqview("profile", db.source, "--query", f"FROM {setter} UNION ALL SELECT true", status=None)
    assert Path(db.source).read_bytes() == before
    assert {it.name for it in dqview.folder.rglob("*")} == {
        *["home", "tmp", "shop.duckdb", "private.csv"]
    }


def test_a_file_is_known_by_its_content_or_name(dqview, db):
    Path(db.source).rename(dqview.folder / "it's a #1.db")
    assert dqview.json("profile", "it's a #1.db")["rows"] == 1
    assert "No such file" in dqview("profile", "shop.duckdb", status=2).stderr
    dqview.write("text.duckdb", "id\n1\n" * 5000)
    assert "not a valid DuckDB database" in dqview("profile", "text.duckdb", status=2).stderr
    dqview.write("cut.duckdb", (dqview.folder / "it's a #1.db").read_bytes()[:13000])
    assert "cut.duckdb: " in dqview("profile", "cut.duckdb", status=2).stderr
    assert dqview.json("profile", dqview.write("a.csv", "12345678DUCK,a,b,c,d\n1,2,3,4,5\n"))[
        "rows"
    ]


def test_the_library_is_found_or_asked_for(dqview, db):
    library = Path(dqview.env.pop("DQVIEW_DUCKDB_LIBRARY"))
    missing = dqview("profile", db.source, env={"DQVIEW_DUCKDB_LIBRARY": "/none.so"}, status=2)
    assert "pip install duckdb" in missing.stderr
    dqview("profile", db.source, env={"CONDA_PREFIX": library.parents[1]})
    duckdb.connect(dqview.folder / "newest.duckdb").execute("CREATE TABLE t AS SELECT 1").close()
    assert dqview.json("profile", "newest.duckdb", env={"VIRTUAL_ENV": sys.prefix})["rows"] == 1


def test_a_writer_is_waited_for_and_its_log_is_read(dqview, db):
    schema = dqview.write("t.json", {"columns": [{"name": "id", "type": "Int64"}]})
    dqview("validate", db.source, "--schema", schema)
    with closing(db.connect()) as writer:
        writer.execute("PRAGMA disable_checkpoint_on_shutdown; INSERT INTO t VALUES (2)")
        impatient = dqview("profile", db.source, env={"DQVIEW_DATABASE_TIMEOUT": 1}, status=2)
        assert "a writer still has it open after 1 s" in impatient.stderr
        patient = dqview.start("profile", db.source)
        time.sleep(0.3)
    assert patient.communicate(timeout=60)[0].startswith("2 rows")
    assert Path(db.source + ".wal").exists()
    assert "has changed" in dqview("gate", "t", status=1).stdout


def test_a_hungry_query_gets_more_memory(dqview, db):
    query = "SELECT len(list(i)) AS n FROM range(10000000) AS numbers (i)"
    assert dqview.json("profile", db.source, "--query", query)["columns"][0]["max"] == 10000000


def test_an_interrupt_ends_a_query(dqview, db):
    endless = "SELECT sum(hash(i)) AS n FROM range(1000000000000) AS numbers (i)"
    with dqview.start("profile", db.source, "--query", endless) as process:
        try:
            while not any((dqview.folder / "tmp").iterdir()) and process.poll() is None:
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            assert "cancelled" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert not any((dqview.folder / "tmp").iterdir())
