"""gate, status and revalidate say what the commands say; and a backfill, as they see it."""

import datetime
import signal
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import dqview
import pyarrow as pa
import pytest

SCHEMA = '{"columns": [{"name": "n", "type": "Int64", "checks": ["min=0"]}]}'


def day(number):
    return f"2026-12-{number:02}"


def words(options):
    """Keywords as a command line."""
    for name, value in options.items():
        yield "--" + name.rstrip("_").replace("_", "-")
        if isinstance(value, dict):
            yield from (f"{key}={each}" for key, each in value.items())
        elif value is not True:
            yield str(value)


def timeless(runs):
    return [run | {"time": None, "duration_ms": None} for run in runs]


@pytest.fixture
def orders(command):
    """Days that pass, fail, are waived, never ran, were partial and have changed."""
    Path("orders.json").write_text(SCHEMA)
    Path("loose.json").write_text(SCHEMA.replace("min=0", "min=-9"))
    for number, n in {1: 1, 2: 1, 3: -1, 4: -1, 6: 1, 7: 1}.items():
        Path(f"{day(number)}.csv").write_text(f"n\n{n}\n")
    command("validate", "{partition}.csv", "--schema", "orders.json")
    command("validate", f"{day(6)}.csv", "--schema", "orders.json", "--partition", day(6),
            "--depth", "schema")  # fmt: skip
    command("validate", f"{day(3)}.csv", "--schema", "orders.json", "--asset", "café")
    command("waive", "orders", "--from", day(4), "--to", day(4), "--reason", "known")
    Path(f"{day(7)}.csv").write_text("n\n2\n")


def test_the_gate_is_the_commands(orders, command):
    kinds = set()
    for options in [
        {},
        {"to": day(2)},
        {"from_": day(4), "to": day(4)},
        {"from_": day(5)},
        {"from_": datetime.date(2026, 12, 1), "to": datetime.date(2026, 12, 9)},
        {"to": day(2), "every": "1h"},
        {"from": day(2), "to": day(3), "history": Path("history.db")},
    ]:
        answer = dqview.gate("orders", **options)
        assert answer == command("gate", "orders", *words(options))
        assert answer["open"] == (not answer["blockers"])
        kinds |= {blocker["kind"] for blocker in answer["blockers"]} or {"open"}
    assert kinds == {"open", "rule", "missing", "partial", "changed"}
    assert dqview.gate("café") == command("gate", "café")


def test_the_gate_takes_times_and_periods(orders):
    start = datetime.datetime(2026, 12, 1, tzinfo=datetime.timezone.utc)
    one_day = datetime.timedelta(days=1)
    answer = dqview.gate("orders", from_=start, to=start + one_day, every=one_day)
    assert (answer["open"], answer["partitions"]) == (True, 2)
    assert not dqview.gate("orders", from_=start, to=start + 2 * one_day)["open"]
    with pytest.raises(dqview.Error, match="is no period"):
        dqview.gate("orders", every=-one_day)


def test_status_is_the_commands(orders, command, monkeypatch):
    for arguments, options, count in [
        ((), {}, 3),
        (("orders",), {}, 2),
        (("orders",), {"waived": True}, 3),
        ((), {"waived": True}, 4),
    ]:
        answer = dqview.status(*arguments, **options)
        assert answer == command("status", *arguments, *words(options))
        assert len(answer["incidents"]) == count
    Path("history.db").rename("other.db")
    monkeypatch.setenv("DQVIEW_HISTORY", "other.db")
    assert dqview.status() == command("status")


def test_revalidate_is_the_commands(orders, command):
    before = Path("history.db").read_bytes()
    for arguments, options, count in [
        ((day(3), day(1)), {}, 2),
        ((), {"failing": True}, 2),
        ((), {"failing": True, "to": day(2)}, 0),
        ((), {"all": True, "no_record": True, "schema": "loose.json"}, 6),
        ((), {"from_": day(6), "recorded_schema": True, "label": {"try": 2}}, 2),
        ((day(5),), {"source": Path(f"{day(1)}.csv"), "allow_skipped": True}, 1),
        ((datetime.date(2026, 12, 1),), {"threads": 1, "memory": "64M"}, 1),
    ]:
        Path("history.db").write_bytes(before)
        runs = dqview.revalidate("orders", *arguments, **options)
        Path("history.db").write_bytes(before)
        printed = command("revalidate", "orders", *map(str, arguments), *words(options))
        assert timeless(runs) == timeless(printed)
        assert len(runs) == count
    assert len(dqview.revalidate("orders", [day(1), day(2)])) == 2


@pytest.mark.parametrize(
    ("name", "arguments", "options", "message"),
    [
        ("gate", ["order"], {}, "did you mean 'orders'"),
        ("gate", ["orders"], {"from_": day(3), "to": day(1)}, "the range is empty"),
        ("gate", ["orders"], {"every": "often"}, "is no period"),
        ("gate", ["orders"], {"partition": day(1)}, "unknown option 'partition'"),
        ("gate", [], {}, "asset"),
        ("status", [], {"history": "none.db"}, "none.db"),
        ("status", [], {"history": "orders.json"}, "orders.json"),
        ("revalidate", ["orders"], {}, "several partitions"),
        ("revalidate", ["orders", day(5)], {}, "it never ran"),
        ("revalidate", ["orders"], {"all": True, "failing": True}, "contradict"),
        ("revalidate", ["orders"], {"all": True, "memory": "much"}, "takes a size"),
    ],
)
def test_what_could_not_run_is_an_error(orders, name, arguments, options, message):
    with pytest.raises(dqview.Error, match=message):
        getattr(dqview, name)(*arguments, **options)
    program = Path(sys.executable).with_name("dqview")
    done = subprocess.run([program, name, *arguments, *words(options)], capture_output=True)
    assert done.returncode == 2
    assert not Path("none.db").exists()


def test_an_unclear_choice_is_refused(orders):
    with pytest.raises(dqview.Error, match="twice"):
        dqview.gate("orders", from_=day(1), **{"from": day(2)})
    with pytest.raises(dqview.Error, match="is empty"):
        dqview.revalidate("café", [])


@pytest.mark.parametrize("call", [dqview.gate, dqview.status, dqview.revalidate])
def test_ctrl_c_ends_the_wait_for_a_writer(orders, call):
    def interrupt():
        while not any(thread.name == "dqview" for thread in threading.enumerate()):
            pass
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    writer = sqlite3.connect("history.db", isolation_level=None)
    writer.execute("BEGIN EXCLUSIVE")
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        call("café")
    signal.signal(signal.SIGINT, previous)
    writer.close()


@pytest.mark.parametrize(
    "labels",
    [
        [datetime.date(2026, 12, number) for number in range(1, 5)],
        ["eu", "uk", "us", "za"],
        [f"{day(number)}|{region}" for number in range(1, 5) for region in ("eu", "us")],
    ],
)
def test_a_backfill_counts_for_each_partition(labels):
    def validate(values, **options):
        frame = pa.table({"n": values})
        return dqview.validate(frame, "orders.json", asset="a", quarantine=True, **options)

    def opens(first, last):
        return dqview.gate("a", from_=labels[first], to=labels[last])["open"]

    Path("orders.json").write_text(SCHEMA)
    run = validate([1] * 20 + [-1] * 3, partitions=labels)
    assert run.json["partitions"] == [str(label) for label in labels]
    (incident,) = dqview.status()["incidents"]
    assert (incident["partitions"], incident["failed"]) == (len(labels), 3)
    validate([1], partition=labels[1])
    assert [opens(at, at) for at in range(3)] == [False, True, False]
    (again,) = dqview.revalidate("a", failing=True)
    assert (again["rows"], again["failed_rows"]) == (23, 3)
    assert opens(1, 1)
    validate([1] * 23, partitions=labels)
    assert all(opens(at, to) for to in range(len(labels)) for at in range(to + 1))
    assert dqview.status()["incidents"] == []


def test_a_backtest_reads_a_quarantined_backfill_once(command):
    Path("orders.json").write_text(SCHEMA)
    Path("loose.json").write_text(SCHEMA.replace("min=0", "min=-9"))
    frame = pa.table({"n": [1] * 20 + [-1] * 3})
    dqview.validate(frame, "orders.json", partitions=[day(1), day(2), day(3)], quarantine=True)
    answer = command("backtest", "orders", "--schema", "loose.json")
    (rule,) = answer["rules"]
    assert (answer["partitions"], answer["let_through"]) == (3, 3)
    assert (rule["before"], rule["after"], rule["partitions_before"]) == (3, 0, 3)


def test_anomalies_count_only_when_asked(command):
    schema = {"name": "feed", "columns": [{"name": "n", "type": "Int64", "nullable": True}]}
    for number in range(1, 29):
        values = [number * 7 + row * 13 % 500 for row in range(400)]
        usual = dqview.validate(pa.table({"n": values}), schema, partition=day(number))
    odd = dqview.validate(pa.table({"n": values[:100] + [None] * 300}), schema, partition=day(29))
    assert usual.anomalies == []
    assert odd.success
    assert "n" in [each["column"] for each in odd.anomalies]
    assert odd.anomalies == command("show", str(odd.id))["anomalies"]
    for options, passes in [({}, True), ({"anomalies": True}, False)]:
        status, gate = dqview.status(**options), dqview.gate("feed", **options)
        assert status == command("status", *words(options))
        assert gate == command("gate", "feed", *words(options))
        assert (status["success"], gate["open"]) == (passes, passes)
        assert status["anomalies"]
