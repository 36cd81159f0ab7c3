"""With an outbox, nothing makes or needs a history, and `dqview import` gives the runs."""

from pathlib import Path

import dagster as dg
import dataframely as dy
import dqview
import pytest
import rivers as rs
from shop import BAD, BAD_COUNTS, GOOD, Orders, Payments, Sales, failed_rules, sales


@pytest.fixture
def imported(command, monkeypatch):
    """The asset and status of each run, the oldest first."""
    monkeypatch.setenv("DQVIEW_HISTORY", "elsewhere.db")

    def runs():
        assert [each.name for each in Path().iterdir()] == ["outbox"]
        command("import", "outbox")
        return [(run["asset"], run["status"]) for run in reversed(command("runs"))]

    return runs


def test_validate_and_filter(imported, command):
    run = dqview.validate(BAD, Orders, outbox="outbox", quarantine=True)
    assert run.id is None
    assert list(Path("outbox").absolute().rglob("*.*")) == [Path(run.outbox_file)]
    assert dqview.validate(GOOD, Orders, outbox="outbox", record=False).outbox_file is None
    assert len(dqview.filter(GOOD, Orders, outbox=Path("outbox")).result) == len(GOOD)
    assert imported() == [("Orders", "failed"), ("Orders", "passed")]
    assert failed_rules(command("show", "1")) == BAD_COUNTS


def test_a_named_history_gets_the_run_too():
    run = dqview.validate(BAD, Orders, outbox="outbox", history="history.db", quarantine=True)
    assert (run.id, Path(run.outbox_file).exists()) == (1, True)
    assert len(list(Path("quarantine").rglob("*.parquet"))) == 1


def test_an_outbox_that_cannot_be_written_is_an_error():
    Path("outbox").touch()
    with pytest.raises(dqview.Error, match="not written to the outbox"):
        dqview.validate(GOOD, Orders, outbox="outbox")


def test_a_collection(imported):
    dqview.validate(sales([1]), Sales, outbox="outbox")
    assert sorted(imported()) == [("Sales.orders", "failed"), ("Sales.payments", "passed")]


def test_the_decorator(imported):
    @dqview.asset(outbox="outbox")
    def orders(value) -> dy.DataFrame[Orders] | dy.DataFrame[Payments]:
        return value

    @dqview.asset(outbox="outbox")
    def lazy() -> dy.LazyFrame[Orders]:
        return BAD.lazy()

    orders(GOOD)
    with pytest.raises(dqview.ValidationError):
        orders("no frame")
    with pytest.raises(Exception, match="failed validation"):
        lazy().collect()
    assert imported() == [
        ("orders", "passed"),
        ("orders", "error"),
        ("lazy", "passed"),
        ("lazy", "failed"),
    ]


def test_dagster(imported):
    @dqview.dagster.asset(outbox="outbox")
    def orders() -> dy.DataFrame[Orders]:
        return BAD

    @dqview.dagster.multi_asset(outputs={"first": dy.DataFrame[Orders]}, outbox="outbox")
    def several():
        return {"first": GOOD}

    result = dg.materialize([orders, several], raise_on_error=False)
    [stored] = result.get_asset_materialization_events()
    assert Path(stored.materialization.metadata["dqview/run"].value).is_file()
    assert sorted(imported()) == [("first", "passed"), ("orders", "failed")]


def test_rivers(imported):
    dqview.rivers.install(outbox="outbox")

    @rs.Asset
    def orders() -> dy.DataFrame[Orders]:
        return BAD

    repository = rs.CodeRepository(assets=[orders], default_executor=rs.Executor.in_process())
    assert not repository.materialize(raise_on_error=False).success
    assert imported() == [("orders", "failed")]
