"""One table gives the same rules and counts wherever it lives."""

import csv

import duckdb
import psycopg
import pytest
from deltalake import write_deltalake
from sample import expected, orders, outcome
from servers import SECRET

ROWS = 5000
TABLE = orders(ROWS)
COLUMNS = """id bigint, customer integer, amount double precision, price numeric(10, 2),
    status text, is_gift boolean, due date, placed timestamptz"""


def in_s3(fixture):
    fixture("proxy")
    return [fixture("bucket").put("orders.parquet", TABLE)]


def on_https(fixture):
    fixture("site").put("/orders.parquet", (fixture("tmp_path") / "file.parquet").read_bytes())
    return [fixture("web").url + "/orders.parquet"]


def write_delta(place, **options):
    """The table's folder also holds the files of rows that were overwritten."""
    write_deltalake(place, orders(300, is_clean=True), partition_by="customer", **options)
    write_deltalake(place, TABLE[:1234], mode="overwrite", **options)
    write_deltalake(place, TABLE[1234:], mode="append", **options)
    return [place]


def in_delta(fixture):
    return write_delta(fixture("tmp_path") / "orders")


def in_delta_in_s3(fixture):
    fixture("proxy")
    bucket = fixture("bucket")
    return write_delta(bucket.url("orders"), storage_options=bucket.storage_options)


def in_postgres(fixture):
    with psycopg.connect(fixture("postgres")) as connection:
        connection.execute(f"CREATE TABLE orders ({COLUMNS})")
        with connection.cursor().copy("COPY orders FROM STDIN") as copy:
            for row in TABLE.to_pylist():
                copy.write_row(list(row.values()))
    # A recorded address has no password.
    fixture("dqview").env["PGPASSWORD"] = SECRET
    return [fixture("postgres"), "--table", "orders"]


def in_duckdb(fixture):
    path = fixture("tmp_path") / "shop.duckdb"
    # The library under test may be older than this one.
    with duckdb.connect(path, config={"storage_compatibility_version": "v1.0.0"}) as connection:
        connection.register("frame", TABLE)
        connection.execute(f"CREATE TABLE orders ({COLUMNS}); INSERT INTO orders FROM frame")
    return [path, "--table", "orders"]


def judged(run):
    facts = "id", "status", "failed", "tested", "expects"
    rules = [[rule[fact] for fact in facts] for rule in run["rules"]]
    return run["rows"], run["failed_rows"], rules, sorted(run["columns"], key=str)


@pytest.mark.parametrize(
    "place", [in_s3, on_https, in_delta, in_delta_in_s3, in_postgres, in_duckdb]
)
def test_the_same_rules_counts_and_rows_as_from_a_file(dqview, request, place):
    def failing_ids(run):
        rows = dqview("rows", run["run"], "amount|min", "--all", "--format", "csv").stdout
        return sorted(int(row["id"]) for row in csv.DictReader(rows.splitlines()))

    from_file = dqview.validate(dqview.write("file.parquet", TABLE), "--asset", "file")
    assert outcome(from_file) == expected(ROWS)
    run = dqview.validate(*place(request.getfixturevalue))
    assert judged(run) == judged(from_file)
    assert failing_ids(run) == [n for n in range(ROWS) if n % 100 in (1, 2, 3)]
    assert set(dqview.blockers()) == {"rule"}
    dqview("revalidate", "orders", "--all", status=1)
    assert judged(dqview.json("show", 3, status=None)) == judged(from_file)
