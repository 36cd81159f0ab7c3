import asyncio
import pickle
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, NewType, Optional, TypedDict, TypeVar, Union

import dataframely as dy
import dqview
import pandas as pd
import pandera.pandas as pa
import pandera.typing
import pandera.typing.polars as pandera_polars
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from shop import BAD, BAD_COUNTS, GOOD, Orders, OrdersModel, Sales, failed_rules, sales
from typing_extensions import TypeAliasType


class PandasOrders(pa.DataFrameModel):
    id: int = pa.Field(unique=True)


class Refunds(dy.Schema):
    refund = dy.Int64(min=0)


S = TypeVar("S", bound=dy.Schema)


def returning(value, hint, **options):
    def orders() -> hint:
        return value

    return dqview.asset(**options)(orders)


EAGER = [
    (dy.DataFrame[Orders], pl.DataFrame),
    (Annotated[pl.DataFrame, Orders], pl.DataFrame),
    (Annotated[pl.DataFrame | None, "a remark", Orders], pl.DataFrame),
    (dy.DataFrame[Orders] | None, pl.DataFrame),
    ("dy.DataFrame[Orders]", pl.DataFrame),
    (Orders, pl.DataFrame),
    (Optional["Orders"], pl.DataFrame),
    (dy.DataFrame["Orders"], pl.DataFrame),
    (TypeAliasType("Alias", dy.DataFrame[Orders] | None), pl.DataFrame),
    (TypeAliasType("Frame", dy.DataFrame[S], type_params=(S,))[Orders], pl.DataFrame),
    (NewType("New", dy.DataFrame[Orders]), pl.DataFrame),
    (Annotated[pl.DataFrame, dy.DataFrame[Orders]], pl.DataFrame),
    (Annotated[Annotated[Any, Orders] | None, "a remark"], pl.DataFrame),
    (dy.DataFrame[Refunds] | dy.DataFrame[Orders], pl.DataFrame),
    (Literal["nothing"] | S | dy.DataFrame[Orders], pl.DataFrame),
    (OrdersModel, pl.DataFrame),
    (OrdersModel.to_schema(), pl.DataFrame),
    (PandasOrders, pl.DataFrame.to_pandas),
    (Union[Orders, PandasOrders], pl.DataFrame.to_pandas),  # noqa: UP007
    (pandera_polars.DataFrame[OrdersModel], pl.DataFrame),
    (Annotated[pl.DataFrame, OrdersModel.to_schema()], pl.DataFrame),
    (pandera.typing.DataFrame[PandasOrders], pl.DataFrame.to_pandas),
    (Annotated[pd.DataFrame, PandasOrders], pl.DataFrame.to_pandas),
]


@pytest.mark.parametrize(("hint", "convert"), EAGER, ids=range(len(EAGER)))
def test_each_form_of_hint_records_either_way(hint, convert, command):
    assert returning(convert(GOOD), hint)().equals(convert(GOOD))
    with pytest.raises(dqview.ValidationError, match="Asset 'orders' returned a value that does"):
        returning(convert(BAD), hint)()
    runs = [(run["asset"], run["status"]) for run in command("runs")]
    assert runs == [("orders", "failed"), ("orders", "passed")]


def test_the_frame_is_shaped_as_dataframely_would():
    class Cast(Orders):
        class Config:
            cast = True

    raw = GOOD.with_columns(pl.col("id").cast(pl.String), extra=1).select(pl.all().reverse())
    assert_frame_equal(returning(raw, dy.DataFrame[Cast])(), Cast.validate(raw, cast=True))


@pytest.mark.parametrize("drops", [False, True])
def test_the_frame_is_shaped_as_pandera_would(drops):
    schema = pa.DataFrameSchema(
        {
            "id": pa.Column(float, pa.Check.lt(3 if drops else 9), coerce=True),
            "amount": pa.Column(float, default=1.0, parsers=pa.Parser(lambda x: x * 2)),
            "added": pa.Column(int, default=7),
        },
        strict="filter",
        add_missing_columns=True,
        drop_invalid_rows=drops,
    )
    frame = GOOD.to_pandas()
    ours = returning(frame, Annotated[pd.DataFrame, schema])()
    pd.testing.assert_frame_equal(ours, schema.validate(frame, lazy=True))
    assert len(ours) == 3 - drops


@pytest.mark.parametrize("hint", [dy.LazyFrame[Orders], pandera_polars.LazyFrame[OrdersModel]])
def test_a_lazy_frame_is_not_collected(hint, command):
    reads = []
    lazy = BAD.lazy().map_batches(lambda frame: reads.append(frame.height) or frame)
    assert isinstance(returning(lazy, hint)(), pl.LazyFrame)
    assert (sum(reads), command("runs")[0]["partial"], command("runs")[0]["rows"]) == (
        0,
        True,
        None,
    )
    with pytest.raises(dqview.ValidationError):
        returning(lazy.drop("id"), hint)()


def test_a_lazy_frames_rows_are_checked_as_its_library_says(monkeypatch):
    with pytest.raises(pl.exceptions.ComputeError):
        returning(BAD.lazy(), Annotated[pl.LazyFrame, Orders])().collect()
    monkeypatch.setenv("PANDERA_VALIDATION_DEPTH", "SCHEMA_AND_DATA")
    with pytest.raises(dqview.ValidationError):
        returning(BAD.lazy(), pandera_polars.LazyFrame[OrdersModel])()


def test_none_is_only_allowed_by_the_hint(command):
    assert returning(None, dy.DataFrame[Orders] | None)() is None
    for value in (None, GOOD.lazy()):
        with pytest.raises(dqview.ValidationError, match="the value is of type"):
            returning(value, dy.DataFrame[Orders])()
    assert [run["status"] for run in command("runs")] == ["error", "error"]
    with pytest.raises(dqview.Error, match="names no schema"):
        returning(GOOD, pl.DataFrame)


class Pair(NamedTuple):
    old: dy.DataFrame[Orders]
    new: dy.DataFrame[Orders]


class Both(TypedDict):
    old: dy.DataFrame[Orders]
    new: dy.DataFrame[Orders]


@pytest.mark.parametrize(
    ("hint", "outputs", "make"),
    [
        (Pair, None, Pair),
        (Both, None, dict),
        (dict, Both.__annotations__, dict),
        (tuple[(dy.DataFrame[Orders],) * 2], ["old", "new"], lambda old, new: (old, new)),
    ],
)
def test_each_of_several_outputs_fails_alone(hint, outputs, make, command):
    good = make(old=GOOD, new=GOOD)
    assert type(returning(good, hint, outputs=outputs)()) is type(good)
    with pytest.raises(dqview.ValidationError) as raised:
        returning(make(old=BAD, new=GOOD), hint, outputs=outputs)()
    assert [run.asset for run in raised.value.runs] == ["old"]
    newest = [(run["asset"], run["status"]) for run in command("runs")[:2]]
    assert newest == [("new", "passed"), ("old", "failed")]


def test_the_partition_comes_from_the_arguments(command):
    @dqview.asset
    async def orders(partition) -> dy.DataFrame[Orders]:
        return GOOD

    @dqview.asset(partition=lambda day, hour: f"{day}T{hour:02}", asset="hourly")
    def other(day, hour) -> dy.DataFrame[Orders]:
        return GOOD

    asyncio.run(orders("2026-12-01"))
    other("2026-12-01", hour=3)
    runs = [(run["asset"], run["partition"]) for run in command("runs")]
    assert runs == [("hourly", "2026-12-01T03"), ("orders", "2026-12-01")]


def test_the_users_metadata_replaces_the_generated(command):
    returning(GOOD, dy.DataFrame[Orders], metadata={"dataframely/schema": {"name": "Mine"}})()
    assert command("show", "1")["metadata"] == {"dataframely/schema": {"name": "Mine"}}


def test_a_rejected_frame_can_be_validated_again_without_python(command):
    class Ranked(Orders):
        @dy.rule()
        def ranked(cls):
            return pl.col("id").rank() < 3

    with pytest.raises(dqview.ValidationError) as raised:
        returning(BAD, dy.DataFrame[Ranked], partition="../a b")()
    assert raised.value.run.failed == BAD_COUNTS | {"ranked": 1}
    (kept,) = Path("quarantine/orders").glob("*.parquet")
    assert_frame_equal(pl.read_parquet(kept), BAD)
    (again,) = command("revalidate", "orders", "../a b")
    assert {each["id"]: each["failed"] for each in again["rules"] if each["failed"]} == BAD_COUNTS
    assert [each["id"] for each in again["rules"] if each["status"] == "skipped"] == ["ranked"]
    assert len(command("rows", "1", "primary_key", "--all")) == 2


def test_a_pandas_index_is_no_extra_column_in_quarantine(command):
    schema = pa.DataFrameSchema({"id": pa.Column(int, unique=True)}, strict=True)
    frame = pd.DataFrame({"id": [1, 1, 2]}, index=[9, 4, 7])
    with pytest.raises(dqview.ValidationError):
        returning(frame, Annotated[pd.DataFrame, schema])()
    (again,) = command("revalidate", "orders")
    assert [each["id"] for each in again["rules"] if each["status"] == "failed"] == ["id|unique"]


def test_when_nothing_is_quarantined(command):
    class Private(Orders):
        status = dy.String(regex="^(open|closed)$", metadata={"sensitive": True})

    returning(GOOD, dy.DataFrame[Orders])()
    Path("a file").touch()
    for schema, quarantine in ((Orders, False), (Private, True), (Orders, "a file")):
        with pytest.raises(dqview.ValidationError) as raised:
            returning(BAD, dy.DataFrame[schema], quarantine=quarantine)()
        assert raised.value.run.id
        assert bool(raised.value.run.notes) == bool(quarantine)
    assert not list(Path().rglob("*.parquet"))


def test_a_union_records_only_the_member_that_passes_or_fits_best(command):
    class Lenient(dy.Schema):
        id = dy.Int64(min=1)

    hint = dy.DataFrame[Refunds] | dy.DataFrame[Orders] | dy.DataFrame[Lenient]
    assert returning(GOOD, hint)().columns == GOOD.columns
    assert returning(BAD, hint)().columns == ["id"]
    assert returning(BAD, dy.DataFrame[Orders] | pl.DataFrame)() is BAD
    assert not Path("quarantine").exists()
    with pytest.raises(dqview.ValidationError):
        returning(BAD.with_columns(pl.col("id") - 1), hint)()
    runs = [
        (run["metadata"]["dataframely/schema"]["name"], run["status"]) for run in command("runs")
    ]
    assert runs == [("Orders", "failed"), ("Lenient", "passed"), ("Orders", "passed")]
    assert len(list(Path("quarantine").rglob("*.parquet"))) == 1


def test_a_stream_survives_the_trials_of_a_union():
    reader = GOOD.to_arrow().to_reader()
    Path("no.json").write_text('{"checks": [{"expr": "id < 0"}]}')
    Path("yes.json").write_text('{"checks": [{"rule": "min_rows", "min_rows": 3}]}')
    hint = Annotated[type(reader), Path("no.json")] | Annotated[type(reader), Path("yes.json")]
    assert returning(reader, hint)().read_all().num_rows == 3


def test_a_hint_may_name_a_schema_that_is_defined_later(monkeypatch):
    orders = returning(GOOD, "dy.DataFrame[Later]")
    with pytest.raises(dqview.Error, match="the return hint of orders: name 'Later'"):
        orders()
    monkeypatch.setitem(globals(), "Later", Orders)
    assert orders().equals(GOOD)


@pytest.mark.parametrize(
    "compute",
    [
        lambda lazy: lazy.collect(),
        lambda lazy: lazy.sink_parquet("out.parquet"),
        lambda lazy: lazy.with_columns(more=1).sort("id").collect(engine="streaming"),
    ],
)
def test_a_lazy_frame_that_fails_when_it_is_computed_leaves_a_failed_run(compute, command):
    lazy = returning(BAD.lazy(), dy.LazyFrame[Orders], partition="p")()
    for _ in range(2):
        with pytest.raises(pl.exceptions.ComputeError):
            compute(lazy)
    runs = [(run["partition"], run["status"], run["partial"]) for run in command("runs")]
    assert runs == [("p", "failed", False), ("p", "passed", True)]
    assert failed_rules(command("show", "2")) == BAD_COUNTS
    for partition in ("other", "p"):
        compute(returning(GOOD.lazy(), dy.LazyFrame[Orders], partition=partition)())
    runs = [(run["partition"], run["partial"]) for run in command("runs")[:3]]
    assert runs == [("p", False), ("p", True), ("other", True)]
    assert dqview.gate("orders", from_="p", to="p")["open"]


def test_a_lazy_frame_is_not_blamed_for_another_failure(command):
    lazy = returning(GOOD.lazy(), dy.LazyFrame[Orders])()
    assert type(lazy) is pl.LazyFrame
    assert pickle.loads(pickle.dumps(returning(GOOD.lazy(), OrdersModel)())).collect().equals(GOOD)
    with pytest.raises(OSError):
        lazy.sink_parquet("no such folder/out.parquet")
    broken = GOOD.lazy().with_columns(id=pl.col("status").cast(pl.Int64))
    with pytest.raises(pl.exceptions.InvalidOperationError):
        returning(broken, dy.LazyFrame[Orders])().collect()
    assert [run["status"] for run in command("runs")] == ["error", "passed", "passed", "passed"]


def test_a_collection_has_a_run_for_each_member(command):
    valid = returning(sales([1, 2, 3]), Sales)()
    assert (type(valid), valid.orders.collect().height, valid.refunds) == (Sales, 3, None)
    assert returning(None, Sales | None)() is None
    with pytest.raises(dqview.ValidationError, match=r"Asset 'orders\.orders' returned") as raised:
        returning(sales([1]), Sales | None, partition="p")()
    assert [run.failed for run in raised.value.runs] == [{"paid": 2}]
    assert [(run["asset"], run["partition"], run["status"]) for run in command("runs")] == [
        ("orders.payments", "p", "passed"),
        ("orders.orders", "p", "failed"),
        ("orders.payments", None, "passed"),
        ("orders.orders", None, "passed"),
    ]
