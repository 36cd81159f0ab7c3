import datetime
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import dataframely as dy
import deltalake
import dqview
import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from shop import BAD, BAD_COUNTS, GOOD, Orders, verdicts


def delta(frame):
    deltalake.write_deltalake("table", frame.to_arrow())
    return deltalake.DeltaTable("table").to_pyarrow_table()


KINDS = {
    "polars": lambda frame: frame,
    "lazy": pl.DataFrame.lazy,
    "pandas": pl.DataFrame.to_pandas,
    "pyarrow": pl.DataFrame.to_arrow,
    "reader": lambda frame: frame.to_arrow().to_reader(1),
    "duckdb": lambda frame: duckdb.from_arrow(frame.to_arrow()),
    "delta": delta,
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_frame_is_judged_and_recorded(kind, command):
    run = dqview.validate(KINDS[kind](BAD), Orders, asset="orders", partition="2026-12-01T03")
    assert (run.id, run.status, run.rows, run.failed) == (1, "failed", 3, BAD_COUNTS)
    assert command("show", "1") == run.json


def test_a_frame_and_its_parquet_file_give_the_same_run(command):
    BAD.write_parquet("orders.parquet")
    Path("orders.json").write_text(json.dumps(dqview.export_schema(Orders)))
    from_file = command("validate", "orders.parquet", "--schema", "orders.json")
    for schema in (Orders, "orders.json", Path("orders.json"), dqview.export_schema(Orders)):
        run = dqview.validate(BAD, schema).json
        assert verdicts(run) == verdicts(from_file)
        assert (run["columns"], run["metadata"]) == (from_file["columns"], from_file["metadata"])


def test_a_failure_is_raised_with_the_librarys_report():
    with pytest.raises(dy.exc.ValidationError) as theirs:
        Orders.validate(BAD)
    with pytest.raises(dqview.ValidationError) as ours:
        dqview.validate(BAD, Orders).raise_for_status()
    assert str(ours.value) == str(theirs.value)
    assert pickle.loads(pickle.dumps(ours.value)).run.failed == BAD_COUNTS
    assert dqview.validate(GOOD, Orders).raise_for_status().success


def test_options_reach_the_engine(monkeypatch):
    assert dqview.validate(GOOD, Orders, record=False).id is None
    assert not Path("history.db").exists()
    monkeypatch.setenv("DQVIEW_HISTORY", "elsewhere.db")
    run = dqview.validate(
        GOOD.cast({"id": pl.String}),
        Orders,
        cast=True,
        partition=datetime.date(2026, 12, 1),
        labels={"job": 7},
    )
    assert (run.status, run.partition, run.json["labels"]) == ("passed", "2026-12-01", {"job": "7"})
    assert Path("elsewhere.db").exists()


def test_mistakes_are_explained():
    with pytest.raises(dqview.Error, match="no __arrow_c_stream__"):
        dqview.validate([1], Orders)
    with pytest.raises(dqview.Error, match="not a schema"):
        dqview.validate(GOOD, 7)
    with pytest.raises(dqview.Error, match="partiton"):
        dqview.validate(GOOD, Orders, partiton="p")
    with pytest.raises(dqview.Error, match="unknown type 'Int46'"):
        dqview.validate(GOOD, {"name": "n", "columns": [{"name": "id", "type": "Int46"}]})


def test_a_stream_that_breaks_is_recorded_as_an_error(command):
    def batches():
        yield from GOOD.to_arrow().to_batches()
        raise OSError("the connection was lost")

    reader = pa.RecordBatchReader.from_batches(GOOD.to_arrow().schema, batches())
    with pytest.raises(dqview.Error, match="the connection was lost"):
        dqview.validate(reader, Orders)
    assert command("runs")[0]["status"] == "error"


def test_a_reader_is_spooled_and_judged_like_its_table():
    size, count = 5_000, 40
    schema = {
        "name": "stream",
        "columns": [
            {"name": "id", "type": "Int64", "primary_key": True},
            {"name": "kind", "type": "Categorical", "checks": ["notin=['7']"]},
        ],
    }
    held = []

    def batches():
        for number in range(count):
            held.append(pa.total_allocated_bytes())
            ids = pa.array([(number * size + i) % 199_990 for i in range(size)])
            kinds = pa.array([str((number + i) % 9) for i in range(size)]).dictionary_encode()
            yield pa.record_batch({"id": ids, "kind": kinds})

    table = pa.Table.from_batches(batches())
    held.clear()
    reader = pa.RecordBatchReader.from_batches(table.schema, batches())
    spooled = dqview.validate(reader, schema, record=False)
    assert max(held) - held[0] < table.nbytes / 4
    assert spooled.failed["primary_key"] == 20
    whole = dqview.validate(table, schema, record=False)
    assert [spooled.json[key] for key in ("rules", "columns")] == [
        whole.json[key] for key in ("rules", "columns")
    ]


def test_pandas_objects_of_mixed_types_are_still_judged():
    frame = GOOD.to_pandas().assign(id=pd.Series([1, "two", 3], dtype=object))
    run = dqview.validate(frame, Orders, cast=True)
    assert run.failed == {"id|dtype": 1}
    assert "read as text" in run.notes[0]


def test_ctrl_c_cancels_and_records_nothing(command):
    """The stream is endless, and Python only gets to send the signal if the GIL is released."""
    batch = GOOD.to_arrow().to_batches()[0]
    reading = threading.Event()

    def endless():
        while True:
            reading.set()
            yield batch

    def interrupt():
        reading.wait()
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        dqview.validate(pa.RecordBatchReader.from_batches(batch.schema, endless()), Orders)
    signal.signal(signal.SIGINT, previous)
    assert command("runs") == []


def test_no_library_is_imported_unless_it_is_used():
    script = (
        "import sys, dqview; dqview.export_schema(dqview.Suite().expect_min_rows(1));"
        "print(*{name.split('.')[0] for name in sys.modules} - sys.stdlib_module_names)"
    )
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [name for name in imported if not name.startswith("_")] == ["dqview"]


def test_the_export_command_writes_a_schema_file(tmp_path):
    def export(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "dqview", "export", *arguments], capture_output=True, text=True
        )

    (tmp_path / "ranked.py").write_text(
        "import dataframely as dy\n"
        "class Ranked(dy.Schema):\n"
        "    n = dy.Int8(min=1, check=lambda n: n.rank() < 9)\n"
    )
    done = export("ranked:Ranked")
    assert json.loads(done.stdout)["columns"][0]["checks"][1] == "min=1"
    assert "'n|check' will be skipped" in done.stderr
    done = export("nowhere:Orders")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
