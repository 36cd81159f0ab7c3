"""On executors in processes of their own. There is one session, since starting it is slow."""

import datetime
import os
import random
import runpy
import sys
from pathlib import Path

import dqview
import polars as pl
import pyspark
import pytest
from shop import ROOT, verdicts


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    os.environ.update(
        SPARK_HOME=pyspark.__path__[0],
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_HOSTNAME="localhost",
        SPARK_WORKER_DIR=str(folder),
        PYSPARK_PYTHON=sys.executable,
    )
    quick_start = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": quick_start,
        "spark.executor.extraJavaOptions": quick_start,
        "spark.ui.enabled": "false",
        "spark.master.rest.enabled": "false",
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.session.timeZone": "Asia/Tokyo",
        "spark.sql.warehouse.dir": str(folder),
    }
    builder = pyspark.sql.SparkSession.builder.master("local-cluster[2,1,1024]")
    session = builder.config(map=settings).getOrCreate()
    yield session
    session.stop()


SCHEMA = {
    "name": "orders",
    "columns": [
        {"name": "id", "type": "Int64", "cast": True, "primary_key": True},
        {"name": "shop", "type": "Int64", "nullable": True},
        {"name": "amount", "type": "Float64", "nullable": True, "checks": ["min=0", "nan"]},
        {"name": "at", "type": "Datetime('us', 'UTC')"},
    ],
    "checks": [
        {"name": "few", "expr": "count(*) < 60", "group_by": ["shop"]},
        {"name": "mostly", "rule": "unique", "columns": ["shop"], "where": "amount > 9.9"},
        {"name": "mean", "expr": "count(DISTINCT shop) > 99"},
        {"name": "median", "expr": "median(amount) > 0"},
        {"name": "query", "sql": "SELECT 1 FROM data WHERE shop < 0"},
        {"name": "order", "rule": "expect_column_values_to_be_increasing", "column": "at"},
    ],
}
UNDISTRIBUTED = ["median", "query", "at|order"]


def orders(rows):
    draw = random.Random(1)
    ids = [draw.choice(["", "0"]) + str(draw.randrange(9000)) for _ in range(rows - 1)]
    return pl.DataFrame(
        {
            "id": [*ids, "x"],  # '7' and '07' are one key
            "shop": [draw.choice([None, *range(49)]) for _ in range(rows)],
            "amount": [
                draw.choice([None, float("nan"), draw.uniform(-1, 10)]) for _ in range(rows)
            ],
            "at": datetime.datetime(2026, 1, 1, tzinfo=datetime.timezone.utc),
        }
    )


def test_counts_equal_one_processes_and_gone_keys_are_found(spark, command):
    before = orders(3000)
    earlier = dqview.validate(before, SCHEMA, partition="p")
    frame = before.filter(~pl.col("amount").lt(0).fill_null(False) | (pl.col("shop") > 9))
    alone = dqview.validate(frame, SCHEMA, partition="p", history="alone.db")
    run = dqview.spark.validate(
        spark.createDataFrame(frame.to_arrow()).repartition(4), SCHEMA, partition="p"
    )

    assert [rule.id for rule in run.rules.values() if rule.status == "skipped"] == UNDISTRIBUTED
    assert [each for each in verdicts(run.json) if each[0] not in UNDISTRIBUTED] == [
        each for each in verdicts(alone.json) if each[0] not in UNDISTRIBUTED
    ]
    assert run.failed.keys() >= {"primary_key", "few", "mostly", "mean", "id|dtype", "amount|min"}
    assert (run.id, run.rows, run.failed_rows) == (2, alone.rows, alone.failed_rows)
    assert run.json["columns"] == alone.json["columns"]

    dqview.validate(frame, SCHEMA, partition="p")
    by_spark, by_one = (
        {rule["id"]: rule["rows"] for rule in command("diff", str(earlier.id), after)["rules"]}
        for after in "23"
    )
    assert by_spark["amount|min"] == by_one["amount|min"]
    assert by_spark["amount|min"]["gone"] > 0


def test_a_frame_with_no_rows_and_a_missing_column(spark):
    frame = spark.createDataFrame([], "shop long, amount double, at timestamp")
    run = dqview.spark.validate(frame, SCHEMA | {"checks": []})
    assert (run.rows, list(run.failed)) == (0, ["id|missing"])


def test_a_rule_that_cannot_be_distributed_has_not_passed(spark):
    frame = spark.createDataFrame([(-1,)], "amount long")
    schema = {"name": "a", "checks": [{"name": "median", "expr": "median(amount) > 0"}]}
    with pytest.raises(dqview.Error, match="'median' could not run"):
        dqview.spark.validate(frame, schema)
    run = dqview.spark.validate(frame, schema, allow_skipped=True)
    assert (run.id, run.success, run.partial) == (2, True, True)


def test_the_driver_alone_writes_to_an_outbox(spark):
    frame = spark.sql("SELECT id % 3 id FROM range(0, 4, 1, 2)")
    schema = {"name": "a", "columns": [{"name": "id", "type": "Int64", "primary_key": True}]}
    run = dqview.spark.validate(frame, schema, outbox="outbox")
    assert run.failed == {"primary_key": 2}
    assert [str(each) for each in Path.cwd().rglob("*") if each.is_file()] == [run.outbox_file]


def test_executors_hash_a_sensitive_key_as_the_driver_does(spark, command, monkeypatch, tmp_path):
    monkeypatch.setenv("DQVIEW_SECRET_FILE", str(tmp_path / "only the driver's"))
    ssn = {"name": "ssn", "type": "Int64", "primary_key": True, "sensitive": True}
    schema = {"name": "people", "columns": [ssn | {"checks": ["max=0"]}]}
    dqview.validate(pl.DataFrame({"ssn": [1, 2, 3]}), schema)
    dqview.spark.validate(spark.createDataFrame([(1,), (2,)], "ssn long"), schema)
    rows = command("diff", "1", "2")["rules"][0]["rows"]
    assert (rows["still_failing"], rows["gone"]) == (2, 1)


def test_names_mean_nothing_to_spark(spark):
    frame = spark.sql(
        """SELECT id % 5 `a.b`, id `A.b`, id % 2 `a``b c`, 1 `*`, id route, -id c0,
               named_struct('x.y', id - 1, 'X.y', array(named_struct('`', id))) `s.t`
           FROM range(0, 7, 1, 2)"""
    )
    schema = {
        "columns": [
            {"name": "a.b", "type": "Int64", "primary_key": True},
            {"name": "A.b", "type": "Int64", "checks": ["max=5"]},
            {"name": "c0", "type": "Int64", "checks": ["min=-4"]},
            {"name": "a`b c", "type": "Int64"},
            {"name": "s.t"},
        ],
        "checks": [
            {"name": "few.rows", "expr": "count(*) < 4", "group_by": ["a`b c"]},
            {"name": "field", "expr": """field("s.t", 'x.y') >= 0"""},
        ],
    }
    run = dqview.spark.validate(frame, schema)
    assert run.failed == {"primary_key": 4, "A.b|max": 1, "c0|min": 2, "few.rows": 4, "field": 1}
    assert run.json["columns"] == dqview.validate(frame.toArrow(), schema).json["columns"]


def test_what_cannot_run_is_an_error_and_records_nothing(spark):
    schema = {"name": "a", "columns": [{"name": "a", "checks": ["min=0"]}]}
    frame = spark.sql("SELECT 1 / id a FROM range(0, 1, 1, 1)")
    with pytest.raises(dqview.Error, match=r"Spark job failed.*DIVIDE_BY_ZERO") as raised:
        dqview.spark.validate(frame, schema)
    assert isinstance(raised.value.__cause__, pyspark.errors.ArithmeticException)
    for misused, options, message in [
        (pl.DataFrame({"a": [1]}), {}, "not a Spark frame"),
        (frame.select(), {}, "no columns"),
        (frame, {"quarantine": True}, "cannot be quarantined"),
        (frame, {"partiton": "p"}, "unknown option"),
        (spark.sql("SELECT 1 a").select("a", "a"), {}, "two columns are named 'a'"),
    ]:
        with pytest.raises(dqview.Error, match=message):
            dqview.spark.validate(misused, schema, **options)
    assert dqview.validate(pl.DataFrame({"a": [1]}), schema).id == 1


def test_the_example(spark, capsys):
    runpy.run_path(ROOT / "examples/python/with_spark.py")["main"](spark)
    assert "{'primary_key': 20, 'amount|min_exclusive': 100}" in capsys.readouterr().out
