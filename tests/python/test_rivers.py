import importlib
import sys
from pathlib import Path
from typing import Annotated

import dqview
import polars as pl
import pytest
import rivers as rs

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

    runs = {(run["asset"], run["partition"]): run for run in command("runs")}
    varying = ["orders", "modelled", "returned_varying", "yielded_varying"]
    steady = ["returned_steady", "yielded_steady", "class_form"]
    assert {key: run["status"] for key, run in runs.items()} == {
        **{(asset, "good"): "passed" for asset in [*varying, *steady, "downstream"]},
        **{(asset, "bad"): "passed" for asset in steady},
        **{(asset, "bad"): "failed" for asset in varying},
    }
    assert len(command("runs")) == len(runs)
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
