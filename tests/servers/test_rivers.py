"""The Python package on real sources, above all the tables of rivers' Delta and DuckDB handlers."""

import datetime
import importlib
import shutil
import subprocess
import sys
import urllib.parse
from pathlib import Path
from typing import Annotated

import _duckdb
import dataframely as dy
import deltalake
import duckdb
import polars as pl
import psycopg
import pytest
import rivers as rs
from rivers.integrations.duckdb import DuckDBIOHandler, DuckDBResource
from rivers.io_handlers.delta import DeltaIOHandler

ROOT = Path(__file__).resolve().parents[2]
FIRST, SECOND = "2024-12-01", "2024-12-02"
DAYS = rs.PartitionsDefinition.daily(datetime.datetime(2024, 12, 1))
BY_DAY = {"delta/partition_expr": "day", "duckdb/partition_expr": "day"}


class Orders(dy.Schema):
    id = dy.Int64(primary_key=True)
    day = dy.Date()
    amount = dy.Float64(min=0)


def orders_of(*days, amount=1.0):
    rows = [(datetime.date.fromisoformat(day), amount) for day in days for _ in range(3)]
    frame = pl.DataFrame(rows, ["day", "amount"], orient="row")
    return frame.with_columns(id=pl.int_range(pl.len())).select("id", "day", "amount")


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    """The Python package with the library of this build."""
    folder = tmp_path_factory.mktemp("package")
    subprocess.run(["flock", "build", "make", "-s", "build/libdqview.so"], cwd=ROOT, check=True)
    shutil.copytree(ROOT / "python/dqview", folder / "dqview")
    shutil.copy(ROOT / "build/libdqview.so", folder / "dqview")
    sys.path.insert(0, str(folder))
    return importlib.import_module("dqview")


@pytest.fixture(autouse=True)
def installed(package, dqview, monkeypatch):
    monkeypatch.chdir(dqview.folder)
    monkeypatch.setenv("DQVIEW_SECRET_FILE", str(dqview.home / "secret"))
    dqview.env["DQVIEW_DUCKDB_LIBRARY"] = _duckdb.__file__  # an older one cannot read its files
    package.rivers.install(history=dqview.history)


class Delta:
    def __init__(self, uri="lake", options=None):
        self.handler = DeltaIOHandler(table_uri=uri, storage_options=options)
        self.table = lambda: deltalake.DeltaTable(f"{uri}/orders", storage_options=options)

    def set_amount(self, day, amount):
        self.table().update({"amount": str(amount)}, predicate=f"day = '{day}'")

    def delete(self, day):
        self.table().delete(f"day = '{day}'")


class DuckDB:
    def __init__(self):
        resource = DuckDBResource(database="shop.duckdb")
        self.handler = DuckDBIOHandler(resource=resource, schema_name='the "shop"')

    def execute(self, sql):
        with duckdb.connect("shop.duckdb") as connection:
            connection.execute(sql.format('"the ""shop""".orders'))

    def set_amount(self, day, amount):
        self.execute(f"UPDATE {{}} SET amount = {amount} WHERE day = '{day}'")

    def delete(self, day):
        self.execute(f"DELETE FROM {{}} WHERE day = '{day}'")


@pytest.fixture(params=["delta", "duckdb"])
def store(request):
    if request.param == "s3":
        bucket = request.getfixturevalue("bucket")
        return Delta(bucket.url("lake"), bucket.storage_options)
    return Delta() if request.param == "delta" else DuckDB()


def repository(store, frame, hint=dy.DataFrame[Orders], **options):
    """The handler is a resource, so that nothing knows it before the write."""

    def orders() -> hint:
        return frame

    asset = rs.Asset(io_handler="tables", **{"metadata": BY_DAY} | options)(orders)
    executor = rs.Executor.in_process()
    return rs.CodeRepository(
        [asset], default_executor=executor, resources={"tables": store.handler}
    )


def materialize(store, frame, key, partitions_def=DAYS, **options):
    if isinstance(key, str):
        key = rs.PartitionKey.single(key)
    assets = repository(store, frame, partitions_def=partitions_def, **options)
    result = assets.materialize(partition_key=key, raise_on_error=False)
    print(result.failed_assets)
    return result.success


def gate(dqview, day, status):
    return dqview.json("gate", "orders", "--from", day, "--to", day, status=status)


@pytest.mark.parametrize("store", ["delta", "duckdb", "s3"], indirect=True)
def test_a_partition_is_read_from_its_table(store, dqview):
    assert all(materialize(store, orders_of(day), day) for day in (FIRST, SECOND))
    assert len(dqview.json("runs")) == 2
    gate(dqview, FIRST, 0)
    [run] = dqview.json("revalidate", "orders", FIRST)
    assert (run["status"], run["rows"]) == ("passed", 3)
    assert "cast" not in dqview.json("show", 1)["kept_in"]

    store.set_amount(SECOND, -1)
    gate(dqview, FIRST, 0)
    assert dqview.json("revalidate", "orders", SECOND, status=1)[0]["failed_rows"] == 3
    store.set_amount(SECOND, 2)
    dqview("revalidate", "orders", "--failing")
    gate(dqview, SECOND, 0)
    secret = dqview.env.get("AWS_SECRET_ACCESS_KEY")
    assert not secret or secret.encode() not in dqview.history.read_bytes()


def test_a_rejected_frame_is_not_mended_by_the_older_one_in_the_table(store, package, dqview):
    for quarantine, status in ((True, 1), (False, 2)):
        package.rivers.install(history=dqview.history, quarantine=quarantine)
        assert materialize(store, orders_of(FIRST), FIRST)
        assert not materialize(store, orders_of(FIRST, amount=-1.0), FIRST)
        dqview("revalidate", "orders", FIRST, status=status)
        gate(dqview, FIRST, 1)


def test_a_frame_whose_write_failed_has_no_table(store, dqview):
    assert materialize(store, orders_of(FIRST), FIRST)
    assert not materialize(store, orders_of(FIRST), FIRST, metadata=dict.fromkeys(BY_DAY, "none"))
    assert "has no source" in dqview("revalidate", "orders", FIRST, status=2).stderr


def test_rows_that_have_left_the_table_do_not_pass(store, dqview):
    assert all(materialize(store, orders_of(day), day) for day in (FIRST, SECOND))
    store.delete(FIRST)
    words = "has no file in" if isinstance(store, Delta) else "holds none of the rows of run 1"
    assert words in dqview("revalidate", "orders", FIRST, status=2).stderr
    assert len(dqview.json("runs")) == 2


def test_a_failed_frame_that_rivers_stored_is_mended_in_its_table(store, package, dqview):
    suite = package.Suite().expect_value_greater_than("amount", 0)
    hint = Annotated[pl.DataFrame, suite]
    assert materialize(store, orders_of(FIRST, amount=-1.0), FIRST, hint=hint)
    dqview("revalidate", "orders", FIRST, status=1)
    store.set_amount(FIRST, 1)
    dqview("revalidate", "orders", FIRST)


def test_a_window_is_all_of_its_days(store, dqview):
    months = rs.PartitionsDefinition.time_window(
        datetime.datetime(2024, 11, 1), cron_schedule="0 0 1 * *", fmt="%Y-%m-%d"
    )
    assert materialize(store, orders_of("2024-11-30"), "2024-11-01", months)
    lazy = orders_of(FIRST, SECOND).lazy()
    assert materialize(store, lazy, FIRST, months, hint=dy.LazyFrame[Orders])
    store.set_amount(SECOND, -1)
    [run] = dqview.json("revalidate", "orders", FIRST, status=1)
    assert (run["rows"], run["failed_rows"]) == (6, 3)


def test_a_backfill_with_an_empty_day(store, dqview):
    assert materialize(store, orders_of("2024-12-04"), "2024-12-04")
    single_run = rs.BackfillStrategy.single_run()
    frame = orders_of(FIRST, "2024-12-03")
    assets = repository(store, frame, partitions_def=DAYS, backfill_strategy=single_run)
    days = rs.PartitionKeyRange.single(FIRST, "2024-12-03")
    assets.backfill(selection=["orders"], partition_range=days)
    [run] = dqview.json("revalidate", "orders", SECOND)
    assert (run["partition"], run["rows"]) == (f"{FIRST}..2024-12-03", 6)


def test_keys_of_several_dimensions_and_odd_letters(store, dqview):
    class Visits(dy.Schema):
        seen = dy.Datetime()
        shop = dy.String()
        visitors = dy.Int32()

    shops = ["it's 100% a=b", "other"]
    hours = rs.PartitionsDefinition.hourly(datetime.datetime(2024, 12, 1), fmt="%Y-%m-%dT%H:%M:%S")
    both = rs.PartitionsDefinition.multi({"h": hours, "s": rs.PartitionsDefinition.static_(shops)})
    metadata = dict.fromkeys(BY_DAY, '{"h": "seen", "s": "shop"}')
    for count, shop in enumerate(shops, 1):
        times = [datetime.datetime(2024, 12, 1, 3, minute) for minute in range(count)]
        key = rs.PartitionKey.multi({"h": "2024-12-01T03:00:00", "s": shop})
        frame = pl.DataFrame({"seen": times, "shop": shop, "visitors": 1})
        assert materialize(store, frame, key, both, hint=dy.DataFrame[Visits], metadata=metadata)
    assert [run["rows"] for run in dqview.json("revalidate", "orders", "--all")] == [1, 2]


def test_types_that_a_table_changes_are_cast_back(store, dqview):
    columns = {
        "count": dy.UInt16(),
        "seen": dy.Datetime(time_unit="ms", time_zone="UTC"),
        "sizes": dy.List(dy.Int64()),
    }
    if isinstance(store, DuckDB):  # deltalake cannot write these from polars
        columns |= {"status": dy.Enum(["open", "closed"]), "tag": dy.Categorical()}
    kinds = type("Kinds", (dy.Schema,), columns)
    row = dict(count=1, seen=datetime.datetime(2024, 1, 1), sizes=[1], status="open", tag="a")
    assert materialize(store, kinds.cast(pl.DataFrame([row])), None, None, hint=dy.DataFrame[kinds])
    assert dqview.json("revalidate", "orders")[0]["rows"] == 1


def test_appended_rows_that_nothing_tells_apart_have_no_table(store, dqview):
    appending = {"delta/mode": "append", "duckdb/mode": "append"}
    assert materialize(store, orders_of(FIRST), FIRST, metadata=appending)
    assert "has no source" in dqview("revalidate", "orders", FIRST, status=2).stderr


def test_the_table_is_known_through_an_outbox(store, package, dqview):
    package.rivers.install(outbox="outbox")
    assert materialize(store, orders_of(FIRST), FIRST)
    assert not dqview.history.exists()
    dqview("import", "outbox")
    store.set_amount(FIRST, -1)
    dqview("revalidate", "orders", FIRST, status=1)


def test_python_reads_from_addresses_and_writes_to_one(
    package, bucket, postgres, dqview, monkeypatch
):
    for name, value in dqview.env.items():
        if name.startswith("AWS_") or name.endswith("_proxy"):
            monkeypatch.setenv(name, value)
    with psycopg.connect(postgres) as connection:
        connection.execute(
            f"CREATE TABLE t AS SELECT 1::int8 id, '{FIRST}'::date AS day, -1::float8 amount"
        )
    bucket.put(f"{FIRST}.parquet", orders_of(FIRST).to_arrow())
    options = {"partition": FIRST, "outbox": bucket.url("runs")}
    query = "SELECT * FROM t WHERE day = {partition}"
    runs = [
        package.validate(bucket.url("{partition}.parquet"), Orders, **options),
        package.validate(postgres, Orders, query=query, **options),
    ]
    assert [(run.rows, run.failed) for run in runs] == [(3, {}), (1, {"amount|min": 1})]
    assert f":{urllib.parse.urlsplit(postgres).password}@" not in str(runs[1].json)
    dqview("import", bucket.url("runs"))
    assert len(dqview.json("runs")) == 2
