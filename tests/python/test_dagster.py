from pathlib import Path
from typing import Annotated, TypedDict

import dagster as dg
import dataframely as dy
import dqview
import polars as pl
import pytest
from shop import BAD, GOOD, Orders, OrdersModel

DAYS = dg.StaticPartitionsDefinition(["good", "bad"])


def materialize(assets, **options):
    result = dg.materialize(assets, raise_on_error=False, **options)
    stored = {
        event.asset_key.to_user_string() for event in result.get_asset_materialization_events()
    }
    checks = {
        (check.asset_key.path[-1], check.check_name): check
        for check in result.get_asset_check_evaluations()
    }
    return result, stored, checks


@pytest.mark.parametrize(
    ("hint", "broken", "metadata"),
    [
        (dy.DataFrame[Orders], "amount__min_exclusive", "dataframely/schema"),
        (Annotated[pl.DataFrame, OrdersModel], "amount__greater_than", "pandera/schema"),
    ],
    ids=["dataframely", "pandera"],
)
def test_rules_are_checks_and_a_failure_blocks_downstream(hint, broken, metadata, command):
    @dqview.dagster.asset(partitions_def=DAYS, key_prefix="shop")
    def orders(context: dg.AssetExecutionContext) -> hint:
        return GOOD if context.partition_key == "good" else BAD

    @dg.asset(partitions_def=DAYS)
    def revenue(orders: pl.DataFrame) -> float:
        return orders["amount"].sum()

    result, stored, checks = materialize([orders, revenue], partition_key="good")
    assert (result.success, stored) == (True, {"shop/orders", "revenue"})
    assert all(check.passed for check in checks.values())
    assert len(checks) == len(orders.check_keys) > 5
    assert metadata in result.asset_materializations_for_node("shop__orders")[0].metadata

    result, stored, checks = materialize([orders, revenue], partition_key="bad")
    assert (result.success, stored) == (False, set())
    assert checks["orders", broken].metadata["failed"].value == 1
    assert checks["orders", "id__nullability"].passed
    assert not checks["orders", "dqview"].passed
    runs = command("runs")
    assert [(run["asset"], run["partition"], run["status"]) for run in runs] == [
        ("shop/orders", "bad", "failed"),
        ("shop/orders", "good", "passed"),
    ]
    assert runs[0]["labels"] == {"dagster_run": result.run_id}


class Both(TypedDict):
    old: dy.DataFrame[Orders]
    new: dy.DataFrame[Orders]


def test_each_output_of_a_multi_asset_fails_alone(command):
    @dqview.dagster.multi_asset()
    def both() -> Both:
        return {"old": BAD, "new": dg.Output(GOOD, metadata={"dataframely/schema": {"name": "M"}})}

    result, stored, checks = materialize([both])
    assert (result.success, stored) == (False, {"new"})
    assert (checks["old", "dqview"].passed, checks["new", "dqview"].passed) == (False, True)
    assert command("runs", "new")[0]["metadata"] == {"dataframely/schema": {"name": "M"}}


def test_a_rule_that_did_not_run_has_not_passed():
    @dqview.dagster.asset
    def orders() -> dy.LazyFrame[Orders]:
        return GOOD.lazy()

    result, _, checks = materialize([orders], resources={"io_manager": dg.InMemoryIOManager()})
    check = checks["orders", "primary_key"]
    assert (result.success, check.passed, check.severity.name) == (True, False, "WARN")


@pytest.mark.parametrize("allowed", [False, True])
def test_a_rule_that_cannot_run_fails_the_step_unless_that_is_allowed(allowed, command):
    Path("s.json").write_text('{"checks": ["amount > 0"]}')

    @dqview.dagster.asset(allow_skipped=allowed)
    def orders() -> Annotated[pl.DataFrame, Path("s.json")]:
        return BAD

    result, stored, _ = materialize([orders])
    assert (result.success, bool(stored)) == (allowed, allowed)
    assert [run["status"] for run in command("runs")] == ["passed" if allowed else "incomplete"]
