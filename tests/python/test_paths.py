"""Paths and addresses in place of a frame. tests/servers/ reads from the real servers."""

import re
import socket
import sqlite3
import traceback
from pathlib import Path

import deltalake
import dqview
import pytest
from shop import BAD, BAD_COUNTS, GOOD, Orders

SECRET = "hunter2"


def test_a_file_gives_the_run_of_its_frame_and_has_a_source(command):
    BAD.write_parquet("p1.parquet")
    for data in ("p1.parquet", Path("p1.parquet"), ["{partition}.parquet"]):
        assert dqview.validate(data, Orders, partition="p1").failed == BAD_COUNTS
    GOOD.write_parquet("p1.parquet")
    assert command("revalidate", "Orders", "p1")[0]["status"] == "passed"


def test_reader_options_reach_the_engine():
    schema = {"name": "n", "columns": [{"name": "n", "type": "Int64", "checks": ["min=0"]}]}
    with sqlite3.connect("days.db") as database:
        database.executescript(
            "CREATE TABLE t (day, n); INSERT INTO t VALUES ('a''', 1), ('b', -1)"
        )
    assert dqview.validate("days.db", schema, table="t").rows == 2
    query = "SELECT n FROM t WHERE day = {partition}"
    runs = [dqview.validate("days.db", schema, query=query, partition=day) for day in ("a'", "b")]
    assert [(run.rows, run.status) for run in runs] == [(1, "passed"), (1, "failed")]
    Path("wide.csv").write_text("m|n\n1|-2\n", encoding="utf-16")
    assert dqview.validate("wide.csv", schema, delimiter="|", encoding="utf-16").failed_rows == 1


def test_a_delta_table_is_read_at_a_version():
    for frame in (BAD, GOOD):
        deltalake.write_deltalake("orders", frame, mode="overwrite")
    assert dqview.validate("orders", Orders).success
    assert dqview.validate("orders", Orders, at_version=0).failed == BAD_COUNTS


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (GOOD, {"table": "t"}, "'table' is for a path"),
        ("a.csv", {"quarantine": True}, "'quarantine' is for a frame"),
        ("{partition}.csv", {}, "needs the option 'partition'"),
        (GOOD, {"history": "s3://bucket/history.db"}, "use 'outbox'"),
        (GOOD, {"quarantine": "s3://bucket/rejected"}, "not an address"),
        (GOOD, {"outbox": Path("s3://bucket/runs")}, "give it as a str"),
        (Path(f"postgresql://me:{SECRET}@host/shop"), {}, "give it as a str"),
    ],
)
def test_a_mistake_is_named_and_makes_nothing(data, options, words):
    with pytest.raises(dqview.Error, match=words) as raised:
        dqview.validate(data, Orders, **options)
    assert SECRET not in str(raised.value)
    assert list(Path().iterdir()) == []


class CloudPath:
    def __init__(self, address):
        self.address = address

    def __str__(self):
        return self.address

    def __fspath__(self):
        raise AssertionError("that would download it")


@pytest.mark.parametrize("kind", [str, CloudPath])
@pytest.mark.parametrize(
    ("address", "options"),
    [
        ("postgresql://me:{secret}@{host}/shop", {"table": "orders"}),
        ("https://me:{secret}@{host}/orders.csv?token={secret}", {}),
    ],
)
def test_an_address_keeps_its_form_and_loses_its_secret(kind, address, options, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{refusing.getsockname()[1]}"
        data = kind(address.format(secret=SECRET, host=host))
        with pytest.raises(dqview.Error, match=f"://(me@)?{host}/") as raised:
            dqview.validate(data, Orders, labels={"read": f"from {data}"}, **options)
    assert SECRET not in "".join(traceback.format_exception(raised.value))
    recorded = Path("history.db").read_bytes()
    assert re.search(rf"from {address.partition(':')[0]}://(me@)?{host}/".encode(), recorded)
    assert SECRET.encode() not in recorded
