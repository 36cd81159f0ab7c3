import datetime
import importlib
import sys
from pathlib import Path
from typing import Annotated, Any, Optional, Union

import dataframely as dy
import dqview
import polars as pl
import pyarrow as pa
import pytest
import rivers as rs
from shop import BAD, BAD_COUNTS, GOOD, Orders, OrdersModel, Sales, failed_rules, sales

EXECUTORS = {"in_process": rs.Executor.in_process(), "parallel": rs.Executor.parallel(2)}


@pytest.mark.parametrize("executor", EXECUTORS)
def test_every_output_leaves_a_run(executor, command):
    dqview.rivers.install(history="history.db")
    sys.modules.pop("rivers_assets", None)
    assets = importlib.import_module("rivers_assets").ASSETS
    assert isinstance(assets[0], rs.Asset)
    repository = rs.CodeRepository(assets=assets, default_executor=EXECUTORS[executor])
    good, bad = (
        repository.materialize(partition_key=rs.PartitionKey.single(key), raise_on_error=False)
        for key in ("good", "bad")
    )
    assert good.success, str(good.failed_assets)
    assert "AssetOutputValidationError" in dict(bad.failed_assets)["orders"]

    runs = {(run["asset"], run["partition"]): run for run in reversed(command("runs"))}
    varying = ["orders", "lazy", "modelled", "returned_varying", "yielded_varying"]
    steady = ["returned_steady", "yielded_steady", "class_form"]
    assert {key: run["status"] for key, run in runs.items()} == {
        **{(asset, "good"): "passed" for asset in [*varying, *steady, "downstream"]},
        **{(asset, "bad"): "passed" for asset in steady},
        **{(asset, "bad"): "failed" for asset in varying},
    }
    assert len(command("runs")) == len(runs) + 1
    assert failed_rules(command("show", str(runs["lazy", "bad"]["run"]))) == BAD_COUNTS
    assert runs["orders", "bad"]["metadata"]["dataframely/schema"]["name"] == "Orders"
    assert runs["modelled", "bad"]["metadata"]["pandera/schema"]["name"] == "OrdersModel"
    assert runs["downstream", "good"]["metadata"] == {"dataframely/schema": {"name": "Mine"}}
    assert runs["orders", "bad"]["labels"] == {"rivers_run": bad.run_id}
    assert command("revalidate", "orders", "bad")[0]["failed_rows"] == 3


@pytest.mark.parametrize("allowed", [False, True])
def test_a_rule_that_cannot_run_fails_the_step_unless_that_is_allowed(allowed, command):
    Path("s.json").write_text('{"checks": ["amount > 0"]}')
    dqview.rivers.install(allow_skipped=allowed)

    @rs.Asset
    def orders() -> Annotated[pl.DataFrame, Path("s.json")]:
        return pl.DataFrame({"amount": [-1]})

    repository = rs.CodeRepository(assets=[orders], default_executor=EXECUTORS["in_process"])
    assert repository.materialize(raise_on_error=False).success == allowed
    assert [run["status"] for run in command("runs")] == ["passed" if allowed else "incomplete"]


def materialized(value, hint, **options):
    def orders() -> hint:
        return value

    assets = [rs.Asset(**options)(orders)]
    repository = rs.CodeRepository(assets=assets, default_executor=EXECUTORS["in_process"])
    return repository.materialize(raise_on_error=False)


class Refunds(dy.Schema):
    refund = dy.Int64(min=0)


HINTS = [
    Orders,
    Optional[Orders],  # noqa: UP045
    OrdersModel,
    OrdersModel.to_schema(),
    Union[Refunds, Orders],  # noqa: UP007
    dy.DataFrame[Refunds] | dy.DataFrame[Orders],
    Annotated[Any, Orders],
    Annotated[pl.DataFrame, dy.DataFrame[Orders]],
]


@pytest.mark.parametrize("hint", HINTS, ids=range(len(HINTS)))
def test_a_hint_that_rivers_validates_is_recorded_with_its_verdict(hint, command):
    dqview.rivers.install()
    assert [materialized(frame, hint).success for frame in (BAD, GOOD)] == [False, True]
    runs = [(run["status"], run["failed_rows"]) for run in command("runs")]
    assert runs == [("passed", 0), ("failed", 3)]


def test_a_lazy_frame_that_fails_its_streamed_write_leaves_a_failed_run(command):
    class Streaming(rs.InMemoryIOHandler):
        """Reads the frame as the Delta handler does."""

        def handle_output(self, context, obj):
            pa.RecordBatchReader.from_stream(obj.collect_batches(lazy=True)).read_all()

    dqview.rivers.install()
    handler = Streaming()
    assert materialized(GOOD.lazy(), dy.LazyFrame[Orders], io_handler=handler).success
    assert not materialized(BAD.lazy(), dy.LazyFrame[Orders], io_handler=handler).success
    assert [run["status"] for run in command("runs")] == ["failed", "passed", "passed"]
    assert failed_rules(command("show", "3")) == BAD_COUNTS


def test_rivers_has_the_verdict_on_a_schema_that_dqview_cannot_use(command):
    class Unusable(dy.Schema):
        id = dy.Int64(min=0)

        @classmethod
        def _validation_rules(cls, *, with_cast):
            if sys._getframe(1).f_globals["__name__"].startswith("dqview"):
                raise RuntimeError("changed in this release")
            return Orders._validation_rules.__func__(cls, with_cast=with_cast)

    dqview.rivers.install()
    assert materialized(GOOD, dy.DataFrame[Unusable]).success
    assert [run["status"] for run in command("runs")] == ["error"]
    Path("a file").touch()
    dqview.rivers.install(history="a file/history.db")
    for schema in (Unusable, Orders):
        assert not materialized(GOOD, dy.DataFrame[schema]).success


def test_a_collection_has_a_run_for_each_member(command):
    dqview.rivers.install()
    assert materialized(None, Sales | None).success
    assert materialized(sales([1]), Sales | None).success  # rivers checks only its class
    runs = [(run["asset"], run["status"]) for run in command("runs")]
    assert runs == [("orders.payments", "passed"), ("orders.orders", "failed")]


@pytest.mark.parametrize("installed", [True, False])
def test_a_backfill_in_one_run_counts_for_each_partition(installed, is_open):
    dqview.rivers.install(history="history.db" if installed else "other.db")
    frames = [BAD, GOOD]

    def orders(context) -> dy.DataFrame[Orders]:
        if installed and len(context.partition.keys) == 5:
            context.mark_partition_failed(rs.PartitionKey.single("2024-12-04"), "no data")
        return frames.pop()

    asset = rs.Asset(
        partitions_def=rs.PartitionsDefinition.daily(datetime.datetime(2024, 12, 1)),
        backfill_strategy=rs.BackfillStrategy.single_run(),
    )(orders if installed else dqview.asset(orders))
    repository = rs.CodeRepository(assets=[asset], default_executor=EXECUTORS["in_process"])

    def open_after_backfill(first, last):
        days = rs.PartitionKeyRange.single(f"2024-12-0{first}", f"2024-12-0{last}")
        repository.backfill(selection=["orders"], partition_range=days)
        return {day for day in range(1, 7) if is_open("orders", f"2024-12-0{day}")}

    given_up = {4} if installed else set()
    assert open_after_backfill(1, 5) == {1, 2, 3, 4, 5} - given_up
    assert open_after_backfill(2, 3) == {1, 4, 5} - given_up
    assert not is_open()
