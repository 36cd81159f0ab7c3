import asyncio
import inspect
import types
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Annotated, TypedDict

import dagster as dg
import dataframely as dy
import dqview
import polars as pl
import pytest
from shop import BAD, BAD_COUNTS, GOOD, Orders, OrdersModel, Sales, failed_rules, sales

DAYS = dg.StaticPartitionsDefinition(["good", "bad"])
DECEMBER = dg.DailyPartitionsDefinition("2024-12-01", end_date="2025-01-01")
ORDERS = dy.DataFrame[Orders]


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


def recorded(command):
    runs = command("runs") if Path("history.db").exists() else []
    return [(run["asset"], run["partition"], run["status"]) for run in reversed(runs)]


class Keeper(dg.IOManager):
    def __init__(self, write=lambda value: value):
        self.write, self.kept, self.types = write, {}, {}

    def handle_output(self, context, obj):
        self.types[context.asset_key.path[-1]] = context.dagster_type.typing_type
        self.kept[context.asset_key.path[-1]] = self.write(obj)
        context.add_output_metadata({"kept": True})

    def load_input(self, context):
        return self.kept.get(context.asset_key.path[-1])


IDIOMS = {}


def idiom(hint, **options):
    """The function takes the frame, and gives the body of the asset `orders`."""
    return lambda make: IDIOMS.setdefault(make.__name__, (make, hint, options))


@idiom(ORDERS)
def output_metadata(frame):
    def orders(context):
        context.add_output_metadata({"n": 1})
        return frame

    return orders


@idiom(ORDERS)
def metadata_of_the_current_context(frame):
    def orders():
        dg.AssetExecutionContext.get().add_output_metadata({"n": 1})
        dg.AssetExecutionContext.get().add_asset_metadata({"m": 2})
        return frame

    return orders


@idiom(ORDERS)
def coroutine(frame):
    async def orders(context: dg.OpExecutionContext):
        await asyncio.sleep(0)
        context.add_output_metadata({"n": 1})
        return frame

    return orders


@idiom(dg.Output[ORDERS])
def returned_output(frame):
    return lambda: dg.Output(frame, metadata={"n": 1}, data_version=dg.DataVersion("v"))


@idiom(Iterator[dg.Output[ORDERS] | dg.AssetObservation], output_required=False)
def generator(frame):
    def orders():
        yield dg.AssetObservation("orders")
        yield dg.Output(frame, tags={"a": "b"})

    return orders


@idiom(AsyncIterator[dg.Output[ORDERS]])
def async_generator(frame):
    async def orders():
        yield dg.Output(frame)

    return orders


@idiom(dg.MaterializeResult[ORDERS], check_specs=[dg.AssetCheckSpec("own", asset="orders")])
def materialize_result(frame):
    own = [dg.AssetCheckResult(passed=True)]
    return lambda: dg.MaterializeResult(value=frame, metadata={"n": 1}, check_results=own)


@idiom(ORDERS, check_specs=[dg.AssetCheckSpec("primary_key", asset="orders")])
def own_check_named_like_a_rule(frame):
    def orders(context):
        yield dg.Output(frame)
        for _ in context.selected_asset_check_keys:
            yield dg.AssetCheckResult(passed=False, severity=dg.AssetCheckSeverity.WARN)

    return orders


def defined(name, frame, ours):
    make, hint, options = IDIOMS[name]
    function = make(frame)
    function.__annotations__ |= {"return": hint} if ours else {}
    return (dqview.dagster.asset if ours else dg.asset)(name="orders", **options)(function)


@dg.asset(deps=["orders"])
def after():
    return 1


def seen_by_dagster(assets, **options):
    """All of a run that is not dqview's own."""
    keeper = Keeper()
    result, stored, checks = materialize(assets, resources={"io_manager": keeper}, **options)
    materializations = [each.materialization for each in result.get_asset_materialization_events()]
    return {
        "success": result.success,
        "stored": stored,
        "kept": repr(sorted(keeper.kept.items())),
        "metadata": {
            each.asset_key: {key: value for key, value in each.metadata.items() if "/" not in key}
            for each in materializations
        },
        "tags": [each.tags.get("a") for each in materializations],
        "versions": sum(each.tags.get("dagster/data_version") == "v" for each in materializations),
        "observed": len(result.get_asset_observation_events()),
        "own checks": {key: each.passed for key, each in checks.items() if not each.description},
    }


@pytest.mark.parametrize("name", IDIOMS)
def test_what_dagster_takes_works_the_same(name, command):
    plain = seen_by_dagster([defined(name, GOOD, ours=False), after])
    assert plain["stored"] == {"orders", "after"}
    assert seen_by_dagster([defined(name, GOOD, ours=True), after]) == plain
    result, stored, checks = materialize([defined(name, BAD, ours=True), after])
    assert (result.success, stored, checks["orders", "dqview"].passed) == (False, set(), False)
    assert recorded(command) == [("orders", None, "passed"), ("orders", None, "failed")]


def called(asset):
    takes_context = "context" in inspect.signature(asset.op.compute_fn.decorated_fn).parameters
    result = asset(dg.build_asset_context()) if takes_context else asset()

    async def gather():
        return [each async for each in result] if inspect.isasyncgen(result) else await result

    if inspect.isasyncgen(result) or inspect.iscoroutine(result):
        return "async", asyncio.run(gather())
    return ("generator", list(result)) if inspect.isgenerator(result) else ("plain", result)


def shown(result):
    if isinstance(result, list):
        return [shown(each) for each in result]
    return type(result), repr(getattr(result, "value", result)), getattr(result, "metadata", None)


@pytest.mark.parametrize(
    "name", [name for name in IDIOMS if "current" not in name and "like" not in name]
)
def test_a_direct_call_gives_what_dagsters_would(name, command):
    kind, plain = called(defined(name, GOOD, ours=False))
    our_kind, ours = called(defined(name, GOOD.with_columns(dropped=1), ours=True))
    assert (our_kind, shown(ours)) == (kind, shown(plain))
    with pytest.raises(dqview.ValidationError):
        called(defined(name, BAD, ours=True))
    assert recorded(command) == [("orders", None, "passed"), ("orders", None, "failed")]


def test_a_direct_call_takes_inputs_config_resources_and_a_partition(command):
    class Limit(dg.Config):
        rows: int

    @dqview.dagster.asset(partitions_def=DECEMBER)
    def orders(raw: "pl.DataFrame", config: Limit, log: dg.ResourceParam[list]) -> "ORDERS":
        log.append("called")
        return raw.head(config.rows)

    @dqview.dagster.multi_asset()
    def both() -> Both:
        return {"old": GOOD, "new": GOOD}

    log = []
    context = dg.build_asset_context(partition_key="2024-12-02")
    assert orders(context, GOOD, Limit(rows=1), log).equals(GOOD.head(1))
    assert orders(raw=GOOD, config=Limit(rows=2), log=log).height == len(log) == 2
    assert both()["new"].equals(GOOD)
    partitions = [("orders", "2024-12-02"), ("orders", None), ("old", None), ("new", None)]
    assert [run[:2] for run in recorded(command)] == partitions


def test_an_output_that_is_skipped_or_has_no_value_is_not_recorded(command):
    @dqview.dagster.asset(name="orders", output_required=False)
    def skipped() -> ORDERS:
        yield from ()

    @dqview.dagster.asset(name="orders")
    def forgotten() -> ORDERS:
        yield from ()

    @dqview.dagster.asset(name="orders")
    def stored_elsewhere() -> ORDERS:
        return dg.MaterializeResult(metadata={"n": 1})

    result, stored, checks = materialize([skipped, after])
    assert (result.success, stored, checks) == (True, set(), {})
    assert not materialize([forgotten, after])[0].success
    keeper = Keeper()
    result, stored, checks = materialize(
        [stored_elsewhere, after], resources={"io_manager": keeper}
    )
    assert (result.success, stored, keeper.kept) == (True, {"orders", "after"}, {"after": 1})
    assert [(check.passed, check.severity.name) for check in checks.values()] == [(False, "WARN")]
    assert recorded(command) == []


def with_prefix(asset):
    module = types.ModuleType("assets")
    module.asset = asset
    return dg.load_assets_from_modules([module], key_prefix="shop")[0]


def with_key(asset):
    keys = {key: key.with_prefix("shop") for key in asset.keys}
    renamed = asset.with_attributes(asset_key_replacements=keys)
    return renamed.map_asset_specs(lambda spec: spec.merge_attributes(deps=["raw"]))


@pytest.mark.parametrize("rename", [with_prefix, with_key])
def test_an_asset_is_recorded_under_the_key_that_it_was_given_later(rename, command):
    @dqview.dagster.asset
    def orders() -> ORDERS:
        return GOOD

    @dqview.dagster.multi_asset(can_subset=True)
    def both() -> Both:
        return {"old": BAD, "new": GOOD}

    result, _, checks = materialize([rename(orders)])
    assert (result.success, checks["orders", "dqview"].asset_key.path) == (True, ["shop", "orders"])
    result, stored, _ = materialize([rename(both)])
    assert (result.success, stored) == (False, {"shop/new"})
    assert rename(orders)().equals(GOOD)
    assert [run[0] for run in recorded(command)] == [
        f"shop/{name}" for name in ("orders", "old", "new", "orders")
    ]


@pytest.mark.parametrize("style", ["results", "tuple", "dict"])
def test_specs_are_outputs(style, command):
    specs = [
        dg.AssetSpec(["shop", "days"], partitions_def=DAYS),
        dg.AssetSpec("orders"),
        dg.AssetSpec("implied"),
    ]

    @dqview.dagster.multi_asset(specs=specs, outputs={"shop/days": ORDERS, "orders": ORDERS})
    def several():
        if style == "results":
            return (dg.MaterializeResult(spec.key, value=GOOD) for spec in specs[:2])
        return (GOOD, GOOD, None) if style == "tuple" else {"shop/days": GOOD, "orders": GOOD}

    keeper = Keeper()
    result, stored, _ = materialize(
        [several, after], partition_key="good", resources={"io_manager": keeper}
    )
    assert (result.success, stored) == (True, {"shop/days", "orders", "implied", "after"})
    assert set(keeper.kept) == {"days", "orders", "after"}
    assert recorded(command) == [("shop/days", "good", "passed"), ("orders", None, "passed")]


def test_a_spec_that_stores_itself_does_not_hold_up_what_follows():
    @dqview.dagster.multi_asset(specs=[dg.AssetSpec("orders")])
    def orders() -> ORDERS:
        pass

    assert materialize([orders, after])[1] == {"orders", "after"}


def test_a_subset_is_all_that_is_validated(command):
    outs = dict.fromkeys(Both.__annotations__, dg.AssetOut(is_required=False))

    @dqview.dagster.multi_asset(outs=outs, can_subset=True)
    def both(context) -> Both:
        for name in context.op_execution_context.selected_output_names:
            yield dg.Output({"old": BAD, "new": GOOD}[name], name)

    result, stored, checks = materialize([both], selection="new")
    assert (result.success, stored, {asset for asset, _ in checks}) == (True, {"new"}, {"new"})
    assert recorded(command) == [("new", None, "passed")]


def test_a_job_may_leave_out_the_checks_or_the_asset(command):
    frames = [BAD, GOOD]

    @dqview.dagster.asset
    def orders() -> ORDERS:
        return frames.pop()

    bare = dg.AssetSelection.all().without_checks()
    result, stored, checks = materialize([orders, after], selection=bare)
    assert (result.success, stored, checks) == (True, {"orders", "after"}, {})
    result, stored, checks = materialize([orders], selection=dg.AssetSelection.all_asset_checks())
    assert (result.success, stored, checks) == (True, set(), {})
    assert materialize([orders, after], selection=bare)[1] == set()
    assert [run[2] for run in recorded(command)] == ["passed", "failed"]


def test_an_unpartitioned_asset_has_no_partition_in_a_partitioned_run(command):
    @dqview.dagster.asset
    def orders() -> ORDERS:
        return GOOD

    @dg.asset(dagster_type=dg.Any)
    @dqview.asset
    def wrapped(context) -> ORDERS:
        return GOOD

    @dg.asset(partitions_def=DAYS)
    def daily():
        return 1

    assert materialize([orders, wrapped, daily], partition_key="good")[0].success
    assert sorted(recorded(command)) == [("orders", None, "passed"), ("wrapped", None, "passed")]


def test_the_metadata_that_the_context_was_given_is_the_runs(command):
    @dqview.dagster.asset
    def orders(context) -> ORDERS:
        context.add_output_metadata({"dataframely/schema": {"name": "M"}})
        return GOOD

    materialize([orders])
    assert command("runs")[0]["metadata"] == {"dataframely/schema": {"name": "M"}}


def test_only_the_member_of_a_union_that_applied_has_results():
    class Refunds(dy.Schema):
        refund = dy.Int64(min=0)

    @dqview.dagster.asset
    def orders() -> dy.DataFrame[Refunds] | ORDERS:
        return GOOD

    result, _, checks = materialize([orders])
    assert result.success
    assert all(check.passed and "refund" not in name for (_, name), check in checks.items())
    assert ("orders", "primary_key") in checks


def test_a_lazy_frame_that_fails_its_write_leaves_a_failed_run(command, is_open):
    frames = [GOOD, BAD, GOOD]

    @dqview.dagster.asset
    def orders() -> dy.LazyFrame[Orders]:
        return frames.pop().lazy()

    keeper = Keeper(lambda lazy: pl.collect_all([lazy]))
    result, _, _ = materialize([orders], resources={"io_manager": keeper})
    assert "kept" in result.asset_materializations_for_node("orders")[0].metadata
    assert keeper.types == {"orders": pl.LazyFrame}
    assert not materialize([orders], resources={"io_manager": keeper})[0].success
    assert [run[2] for run in recorded(command)] == ["passed", "passed", "failed"]
    assert failed_rules(command("show", "3")) == BAD_COUNTS
    assert not is_open()
    assert materialize([orders], resources={"io_manager": keeper})[0].success
    assert is_open()


def test_a_collection_has_a_run_and_checks_for_each_member(command):
    values = [sales([1]), sales([1, 2, 3])]

    @dqview.dagster.asset
    def shop() -> Sales | None:
        return values.pop()

    result, stored, checks = materialize([shop])
    assert stored == {"shop"}
    assert all(check.passed for check in checks.values())
    (metadata,) = [each.metadata for each in result.asset_materializations_for_node("shop")]
    assert metadata["dqview/runs"].value == {"shop.orders": 1, "shop.payments": 2}
    _, stored, checks = materialize([shop])
    failed = {name for (_, name), check in checks.items() if not check.passed}
    assert (stored, failed) == (set(), {"orders__paid", "dqview"})
    assert recorded(command)[2:] == [
        ("shop.orders", None, "failed"),
        ("shop.payments", None, "passed"),
    ]


def stacked(**options):
    return lambda function: dg.asset(dagster_type=dg.Any, **options)(dqview.asset(function))


@pytest.mark.parametrize("decorator", [dqview.dagster.asset, stacked])
def test_a_backfill_in_one_run_counts_for_each_partition(decorator, is_open):
    frames = [GOOD, GOOD, BAD, GOOD]

    @decorator(partitions_def=DECEMBER, backfill_policy=dg.BackfillPolicy.single_run())
    def orders(context) -> ORDERS:
        return frames.pop()

    def backfill(first, last):
        days = {"start": f"2024-12-0{first}", "end": f"2024-12-0{last}"}
        tags = {f"dagster/asset_partition_range_{end}": day for end, day in days.items()}
        materialize([orders], tags=tags, resources={"io_manager": Keeper()})

    backfill(1, 5)
    assert [is_open("orders", f"2024-12-0{day}") for day in (1, 3, 5, 6)] == [True] * 3 + [False]
    backfill(2, 3)
    assert [is_open("orders", f"2024-12-0{day}") for day in (1, 2, 3)] == [True, False, False]
    materialize([orders], partition_key="2024-12-02")
    assert [is_open("orders", f"2024-12-0{day}") for day in (2, 3)] == [True, False]
    assert not is_open()
    backfill(3, 3)
    assert is_open()
