"""The schema metadata of a run is what rivers attaches, and loads as a schema."""

import datetime as dt
import json
import re
from decimal import Decimal
from typing import Annotated
from zoneinfo import ZoneInfo

import dataframely as dy
import dqview
import pandas as pd
import pandera.pandas as pa
import pandera.polars as pap
import polars as pl
import pytest
from rivers.integrations import dataframely as rivers_dataframely
from rivers.integrations import pandera as rivers_pandera

DAY, NOON = dt.date(2024, 1, 2), dt.datetime(2024, 1, 2, 12)
HOUR, BERLIN = dt.timedelta(hours=1), ZoneInfo("Europe/Berlin")
UTC_NOON = NOON.replace(tzinfo=dt.timezone.utc)


def positive(values):
    return values > 0


# A column, a valid value and an invalid one. Its metadata holds the whole rule that this breaks.
WHOLE = [
    (dy.Int8(min=0, max_exclusive=9, description="é"), 1, 9),
    (dy.UInt64(is_in=[1, 2**63], unique=True), 1, 2),
    (dy.Int64(is_in=(1,), primary_key=True), 1, 2),
    (dy.Integer(min_exclusive=-1, alias="a"), 0, -1),
    (dy.Float(min=1e-7, max=1e22), 1.0, 0.0),
    (dy.Float32(allow_nan=True, nullable=True), None, float("inf")),
    (dy.Decimal(5, 2, min=Decimal("1.50")), Decimal("1.50"), Decimal("1.49")),
    (dy.Decimal(scale=1, max=3), Decimal("3.0"), Decimal("3.1")),
    (dy.String(regex="^it's \\d\"$", min_length=1, max_length=9), "it's 1\"", "it"),
    (dy.Bool(), True, None),
    (dy.Binary(), b"a", None),
    (dy.Date(min=DAY, resolution="1d"), DAY, dt.date(2024, 1, 1)),
    (dy.Time(max=dt.time(9, 30, 0, 5)), dt.time(9), dt.time(10)),
    (dy.Datetime(min_exclusive=NOON, time_unit="ms"), NOON + HOUR, NOON),
    (dy.Datetime(max=UTC_NOON, time_zone="UTC"), UTC_NOON, UTC_NOON + HOUR),
    (dy.Datetime(max=UTC_NOON, time_zone=dt.timezone.utc), UTC_NOON, UTC_NOON + HOUR),
    (dy.Datetime(max=NOON.replace(tzinfo=BERLIN), time_zone=BERLIN), UTC_NOON - HOUR, UTC_NOON),
    (dy.Datetime(min=pd.Timestamp(NOON)), NOON, NOON - HOUR),
    (dy.Duration(min=-HOUR, max=dt.timedelta(0), resolution="1h"), -HOUR, -2 * HOUR),
    (dy.Enum(["a", "b'c", "Null"]), "a", None),
    (dy.Categorical(), "a", None),
    (dy.List(dy.Int64(), min_length=1), [1], [None]),
    (dy.List(dy.Int64(primary_key=True)), [1], [1, 1]),
    (dy.List(dy.Float64()), [1.0], [float("nan")]),
    (dy.Array(dy.Int8(), 2), [1, 2], [1, None]),
    (dy.Struct({"x y": dy.Date()}), {"x y": DAY}, {"x y": None}),
]
# With a valid value. Each has a rule that its metadata does not hold whole.
NAMED = [
    (dy.List(dy.Integer(min=0)), [0]),
    (dy.List(dy.List(dy.Date(max=DAY))), [[DAY]]),
    (dy.Array(dy.Int8(max=1), 2), [1, 1]),
    (dy.Int64(is_in=range(1, 4)), 3),
    (dy.Datetime(max=pd.Timestamp(UTC_NOON), time_zone="UTC"), UTC_NOON),
    (dy.Struct({"x": dy.String(regex="a"), "y": dy.Any()}), {"x": "a"}),
    (dy.List(dy.Struct({"k": dy.Int8(primary_key=True), "v": dy.Int8()})), [{"k": 1, "v": 1}]),
    (dy.Int64(check=positive), 1),
    (dy.Int64(check=[lambda x: x > 0]), 1),
    (dy.Int64(check=[positive, lambda x: x < 9]), 1),
    (dy.Int64(check={"a name": positive}), 1),
]


def schema_of(column):
    return type("One", (dy.Schema,), {"a": column, "__doc__": "Of one\n    column."})


def frame_of(column, value):
    return pl.DataFrame({"a": [value]}, schema={"a": column.dtype})


def attached(integration, frame, schema):
    entries = integration.validate_output(frame, schema).metadata
    return {key: json.loads(entry.value) for key, entry in entries.items()}


def same_as_rivers(integration, frame, schema):
    metadata = dqview.validate(frame, schema, record=False).metadata
    assert metadata == attached(integration, frame, schema)
    return metadata


@pytest.mark.parametrize(("column", "good", "bad"), WHOLE, ids=range(len(WHOLE)))
def test_a_dataframely_column_is_spelled_as_by_rivers_and_loads(column, good, bad):
    schema, frame = schema_of(column), frame_of(column, bad)
    metadata = same_as_rivers(rivers_dataframely, frame_of(column, good), schema)
    assert dqview.validate(frame_of(column, good), metadata, record=False).status == "passed"
    failed = dqview.validate(frame, metadata, record=False).failed
    assert failed == schema.filter(frame).failure.counts() != {}


@pytest.mark.parametrize(("column", "good"), NAMED, ids=range(len(NAMED)))
def test_a_rule_that_the_metadata_only_names_loads_as_one_that_cannot_run(column, good):
    metadata = same_as_rivers(rivers_dataframely, frame_of(column, good), schema_of(column))
    run = dqview.validate(frame_of(column, good), metadata, record=False, allow_skipped=True)
    assert (run.status, run.partial) == ("passed", True)


@pytest.mark.parametrize(("column", "values"), [(dy.Any(), ["a"]), (dy.Object(), [object()])])
def test_a_column_of_any_type_takes_any_when_its_metadata_is_loaded(column, values):
    frame = pl.DataFrame({"a": values})
    metadata = same_as_rivers(rivers_dataframely, frame, schema_of(column))
    assert dqview.validate(pl.DataFrame({"a": [1]}), metadata, record=False).status == "passed"


Check = pa.Check
PANDERA = [
    (int, Check.in_range(0, 9, include_max=False), 1, 10),
    ("Int8", [Check.ge(0), Check.ne(3)], 1, 3),
    (float, Check.lt(1e-7), 0.0, 1.0),
    (bool, Check.eq(True), True, False),
    (str, Check.isin(["a", "b'c"]), "a", "b"),
    (str, Check.notin({"b"}), "a", "b"),
    (str, Check.str_matches(re.compile("a+")), "a", "b"),
    (str, [Check.str_length(1, 2), Check.str_startswith("a")], "a", "abc"),
    ("category", Check.isin(["a"]), "a", "b"),
    ("datetime64[ns]", Check.le(NOON), NOON, NOON + HOUR),
    ("datetime64[ns]", Check.isin([pd.Timestamp(NOON)]), NOON, None),
    ("datetime64[ns, UTC]", Check.le(pd.Timestamp(UTC_NOON)), UTC_NOON, UTC_NOON + HOUR),
    ("timedelta64[ns]", Check.le(pd.Timedelta(HOUR)), HOUR, 2 * HOUR),
    (None, Check.gt(0), 1, 0),
    (object, Check(pd.Series.notna), b"a", None),
    (int, Check(lambda x: x > 0, error="too small"), 1, None),
    (int, Check.gt(0, description="Positive", raise_warning=True), 1, None),
    (pd.PeriodDtype("M"), None, "2024-01", None),
]


@pytest.mark.parametrize(("dtype", "checks", "good", "bad"), PANDERA, ids=range(len(PANDERA)))
def test_a_pandas_column_is_spelled_as_by_rivers_and_loads(dtype, checks, good, bad):
    schema = pa.DataFrameSchema({"a": pa.Column(dtype, checks)})
    frame = pd.DataFrame({"a": pd.Series([good], dtype=dtype)})
    metadata = same_as_rivers(rivers_pandera, frame, schema)
    assert dqview.validate(frame, metadata, record=False, allow_skipped=True).success
    if bad is not None:
        frame = pd.DataFrame({"a": pd.Series([bad], dtype=dtype)})
        assert dqview.validate(frame, metadata, record=False).failed_rows == 1


def test_whole_pandera_schemas_are_spelled_as_by_rivers():
    class Model(pap.DataFrameModel):
        """Described."""

        day: dt.date = pap.Field(ge=DAY, alias="the day", description="When")
        items: Annotated[pl.List, pl.Int64()] = pap.Field(nullable=True)
        price: Annotated[pl.Decimal, 5, 2] = pap.Field(unique=True, coerce=True)
        extra: str | None

        @pap.dataframe_check
        def anything(cls, data):
            return data.lazyframe.select(pl.lit(True))

    frame = pl.DataFrame({"the day": [DAY], "items": [[1]], "price": [1]})
    metadata = same_as_rivers(rivers_pandera, frame, Model)
    assert len(dqview.export_schema(metadata)["columns"]) == 4
    schema = pa.DataFrameSchema(
        {0: pa.Column(int), "b.*": pa.Column(int, regex=True, required=False)},
        checks=Check(lambda frame: len(frame) > 0, name="filled"),
        index=pa.Index(int),
        unique=[0],
    )
    metadata = same_as_rivers(rivers_pandera, pd.DataFrame({0: [1]}), schema)
    assert len(dqview.export_schema(metadata)["columns"]) == 2
