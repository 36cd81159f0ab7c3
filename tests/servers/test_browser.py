"""The browser on a real terminal, with a history whose data is in a bucket or a database."""

import os
import pty
import select
import subprocess
import time
from contextlib import contextmanager

from databases import Duckdb, Postgres
from sample import orders


@contextmanager
def browser(dqview):
    """Yields a function that types keys, and waits for a text to be drawn after them."""
    ours, theirs = pty.openpty()
    env = {name: str(value) for name, value in dqview.env.items()}
    env |= {"TERM": "vt100", "LINES": "30", "COLUMNS": "120"}
    ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs}

    def press(keys, awaited):
        os.write(ours, keys.encode())
        drawn, deadline = b"", time.monotonic() + 60
        while awaited.encode() not in drawn:
            assert select.select([ours], [], [], max(deadline - time.monotonic(), 0))[0], drawn
            drawn += os.read(ours, 65536)

    with subprocess.Popen([dqview.program, dqview.history], env=env, **ends) as process:
        try:
            yield press
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def test_v_shows_the_host_and_then_validates_the_repair(dqview, bucket, proxy):
    dqview.validate(bucket.put("a.parquet", orders()))
    bucket.put("a.parquet", orders(300, is_clean=True))
    proxy.take()
    with browser(dqview) as press:
        press("", "orders")
        press("2\r", "not asked")
        press("v", proxy.host)
        assert not proxy.take()
        press("y\r", "passed")
    assert [(run["status"], run["rows"]) for run in dqview.json("runs")] == [
        ("passed", 300),
        ("failed", 200),
    ]


def fail_and_repair(dqview, db):
    db.run("CREATE TABLE t AS SELECT -1::int8 AS id")
    schema = {"name": "orders", "columns": [{"name": "id", "type": "Int64", "checks": ["min=0"]}]}
    dqview("validate", db.source, "--schema", dqview.write("t.json", schema), status=1)
    db.run("UPDATE t SET id = 1")


def test_v_shows_a_databases_host_first(dqview, postgres_server):
    db = Postgres(dqview, postgres_server)
    fail_and_repair(dqview, db)
    with browser(dqview) as press:
        press("", "orders")
        press("2\r", "not asked")
        press("v", db.source.split("@")[1].split("/")[0])
        assert len(dqview.json("runs")) == 1
        press("y\r", "passed")
    assert [run["status"] for run in dqview.json("runs")] == ["passed", "failed"]


def test_a_duckdb_file_is_not_read_unasked(dqview):
    fail_and_repair(dqview, Duckdb(dqview.folder / "shop.duckdb"))
    with browser(dqview) as press:
        press("", "orders")
        press("2\r", "not asked")
