"""Where the library is at hand the verdict is its own, and what is common runs again without it."""

import datetime as dt
import enum
import json
from pathlib import Path

import dataframely as dy
import dqview
import pandas as pd
import pandera.config
import pandera.pandas as pa
import pandera.polars as pap
import polars as pl
import pydantic
import pytest
from dataframe_expectations.suite import DataFrameExpectationsSuite
from pandera.engines import pandas_engine, polars_engine
from pandera.errors import SchemaErrors

SIZES = pd.CategoricalDtype(["s", "m", "l"], ordered=True)
NOON = dt.datetime(2026, 1, 1, 12)
IN_OSLO = pd.Series([NOON], dtype="datetime64[ns]").dt.tz_localize("Europe/Oslo")


class Row(pydantic.BaseModel):
    a: int


class Box(pap.DataFrameModel):
    size: float = pap.Field(gt=0)


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


def one(*args, library=pa, **options):
    return library.DataFrameSchema({"a": library.Column(*args, **options)}, name="one")


def column(values, dtype=None):
    return pd.DataFrame({"a": pd.Series(values, dtype=dtype)})


def times(**arguments):
    return pandas_engine.DateTime(to_datetime_kwargs=arguments)


def indexed(*levels, **options):
    index = pa.MultiIndex(list(levels), **options) if len(levels) > 1 else levels[0]
    return pa.DataFrameSchema(index=index, name="indexed")


def keyed(*names):
    return pd.DataFrame({name: [1, 1] for name in "abcv"}).set_index(list(names))


def is_valid(schema, frame):
    try:
        schema.validate(frame, lazy=True)
    except SchemaErrors:
        return False
    return True


A, B = pa.Index(int, name="a"), pa.Index(int, name="b")
TWO_LEVELS = pd.DataFrame({("a1", "x"): [1], ("a2", "x"): [-1], ("b", "xa"): [-1]})

# A schema, a frame, and the rules that fail: in Python, and in its Parquet file without Python.
TRANSLATED = {
    "declared categories": (
        one(pd.CategoricalDtype(["x", "y"]), coerce=True),
        column(["x", "zzz"]),
        {"a|fits_dtype": 1},
    ),
    "ordered categories": (
        one(SIZES, pa.Check.gt("s")),
        column(["s", "m", "l"], SIZES),
        {"a|greater_than": 1},
    ),
    "an enum of numbers": (
        one(Level, pa.Check.ge(2), coerce=True),
        column([1, 2]),
        {"a|greater_than_or_equal_to": 1},
    ),
    "an ordered Enum": (
        one(pl.Enum(["s", "m", "l"]), pap.Check.lt("l"), library=pap),
        pl.DataFrame({"a": ["s", "m", "l"]}, {"a": pl.Enum(["s", "m", "l"])}),
        {"a|less_than": 1},
    ),
    "list elements": (one(list[int]), column([[1], []]), {}),
    "a nested model": (
        one(Box, nullable=True, library=pap),
        pl.DataFrame({"a": [{"size": -3.0}, {"size": float("nan")}, {"size": 1.0}, None]}),
        {"a|inner_size_greater_than": 1, "a|inner_size_nan": 1},
    ),
    "any zone": (one(pandas_engine.DateTime(time_zone_agnostic=True)), column(IN_OSLO), {}),
    "any zone in polars": (
        one(polars_engine.DateTime(time_zone_agnostic=True), library=pap),
        pl.DataFrame({"a": [NOON.replace(tzinfo=dt.timezone.utc)]}),
        {},
    ),
    "a date format": (
        one(times(format="%d/%m/%Y"), pa.Check.ge(dt.datetime(2025, 4, 4)), coerce=True),
        column(["03/04/2025", "25/04/2025"]),
        {"a|greater_than_or_equal_to": 1},
    ),
    "a unit": (
        one(times(unit="s"), pa.Check.le(pd.Timestamp("2020-01-01")), coerce=True),
        column([1_700_000_000, 5]),
        {"a|less_than_or_equal_to": 1},
    ),
    "a default": (one(str, pa.Check.ne("d"), default="d"), column([None]), {"a|not_equal_to": 1}),
    "a default that is null": (one("Int64", default=pd.NA), column([1], "Int64"), {}),
    "text is no Boolean": (one(bool, coerce=True), column(["False", "nope"]), {"a|dtype": 2}),
    "a slice keeps its labels": (
        indexed(pa.Index(int, pa.Check.ge(6))),
        pd.DataFrame({"v": range(9)}).iloc[5:],
        {"index|greater_than_or_equal_to": 1},
    ),
    "an index that is coerced": (
        pa.DataFrameSchema(one(int, pa.Check.gt(0)).columns, index=pa.Index(int, coerce=True)),
        pd.DataFrame({"a": [-1, 1]}, index=["5", "7"]),
        {"a|greater_than": 1},
    ),
    "a level is never added": (
        pa.DataFrameSchema(
            index=pa.MultiIndex([A, pa.Index(int, name="z", nullable=True)], ordered=False),
            add_missing_columns=True,
        ),
        keyed("a", "b"),
        {"z|missing": None},
    ),
    "a named range": (indexed(A), pd.DataFrame({"v": [1]}, pd.RangeIndex(1, name="a")), {}),
    "a range is not text": (indexed(pa.Index(str)), column([1]), {"index|dtype": None}),
    "further levels": (indexed(A, B, strict=True), keyed("a", "b", "c"), {"index_levels": None}),
    "levels out of order": (indexed(A, B), keyed("b", "a"), {"index_levels": None}),
    "levels in any order": (indexed(A, B, ordered=False), keyed("b", "a"), {}),
    "a key of levels": (indexed(A, B, unique=True), keyed("a", "b"), {"unique": 2}),
    "a level that is a column too": (
        pa.DataFrameSchema({"a": pa.Column(int)}, index=pa.Index(int, pa.Check.gt(1), name="a")),
        column([1, 5]).set_index("a", drop=False),
        {"level_0|greater_than": 1},
    ),
    "numbers as labels": (
        pa.DataFrameSchema({0: pa.Column(int)}, unique=[0, 1]),
        pd.DataFrame([[1, 2], [1, 2]]),
        {"unique": 2},
    ),
    "a pattern of two levels": (
        pa.DataFrameSchema({("^a", "x$"): pa.Column(int, pa.Check.gt(0), regex=True)}),
        TWO_LEVELS,
        {"('a2', 'x')|greater_than": 1},
    ),
}


def without_python(command, schema, frame):
    frame.write_parquet("a.parquet") if isinstance(frame, pl.DataFrame) else frame.to_parquet(
        "a.parquet"
    )
    run = command("validate", "a.parquet", "--schema", schema, "--asset", "a")
    assert not run["partial"] or run["status"] == "failed"
    return {rule["id"]: rule["failed"] for rule in run["rules"] if rule["status"] == "failed"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("schema", "frame", "failed"), TRANSLATED.values(), ids=TRANSLATED)
def test_what_is_common_runs_without_python(schema, frame, failed, command):
    exported = json.dumps(dqview.export_schema(schema))
    assert '"skip"' not in exported
    Path("schema.json").write_text(exported)
    assert dqview.validate(frame, schema, record=False).failed == failed
    assert without_python(command, "schema.json", frame) == failed
    assert is_valid(schema, frame) == (not failed)


@pytest.mark.parametrize(
    ("schema", "frame"),
    [
        (one(list[int]), column([["x"]])),
        (one(list[str]), column([["x", None]])),
        (one(pandas_engine.DateTime(time_zone_agnostic=True)), column([NOON], "datetime64[ns]")),
    ],
)
def test_and_fails_without_python(schema, frame, command):
    Path("schema.json").write_text(json.dumps(dqview.export_schema(schema)))
    assert without_python(command, "schema.json", frame)
    assert not dqview.validate(frame, schema).success


def test_panderas_own_file_with_periods_and_two_levels(command):
    columns = {
        ("a.*", "x"): pa.Column(int, pa.Check.gt(0), regex=True),
        ("b", "xa"): pa.Column(int),
        ("at", "month"): pa.Column(pd.PeriodDtype("M")),
    }
    schema = pa.DataFrameSchema(columns, unique=[("b", "xa"), ("at", "month")], strict=True)
    schema.to_json(Path("schema.json"))
    frame = TWO_LEVELS.copy()
    frame["at", "month"] = pd.period_range("2026-01", periods=1, freq="M")
    assert without_python(command, "schema.json", frame) == {"('a2', 'x')|greater_than": 1}


PERIODS = column(["2026-01", "2026-02"], "period[M]")
TWICE = pd.DataFrame([[1, 2], [1, -2]], columns=["a", "a"])

LEFT_TO_PANDERA = {
    "periods": (
        one(pd.PeriodDtype("M"), pa.Check.gt(pd.Period("2026-01"))),
        PERIODS,
        {"a|greater_than": 1},
    ),
    "other periods": (one(pd.PeriodDtype("D")), PERIODS, {"a|fits_dtype": None}),
    "complex": (one(complex, unique=True), column([1j, 1j, 2j]), {"a|unique": 2}),
    "an undeclared sparse column": (one(int), column([1]).assign(s=pd.arrays.SparseArray([0])), {}),
    "a number among text": (one(str), column(["x", 1]), {"a|dtype": 1}),
    "objects as integers": (one(int), column([1, 2], object), {"a|dtype": None}),
    "1 and '1' differ": (one(object, unique=True), column([1, "1"]), {}),
    "an integer rounds to a float": (one(int, pa.Check.eq(2.0**53)), column([2**53 + 1]), {}),
    "hexadecimal text": (one(int, coerce=True), column(["1", "0x1f"]), {"a|dtype": 1}),
    "a lone surrogate": (one(object), column(["\udc80"], object), {}),
    "categories of intervals": (one("category"), pd.DataFrame({"a": pd.cut([1, 2, 3], 2)}), {}),
    "other categories": (one(SIZES), column(["s"], "category"), {"a|dtype": None}),
    "a column is not the index": (one(int), column([1]).set_index("a"), {"a|missing": None}),
    "nor the index a column": (indexed(A), column([1]), {"a|missing": None, "index_levels": None}),
    "'0' is not 0": (
        pa.DataFrameSchema({"0": pa.Column(int)}),
        pd.DataFrame([[1]]),
        {"0|missing": None},
    ),
    "a repeated label": (one(int, pa.Check.gt(0)), TWICE, {"a|greater_than": 1}),
    "labels that may not repeat": (
        pa.DataFrameSchema(unique_column_names=True),
        TWICE,
        {"unique_column_names": None},
    ),
    "a model of rows": (
        pa.DataFrameSchema(dtype=pandas_engine.PydanticModel(Row), coerce=True),
        column([1, "x"]),
        {"pandera": 1},
    ),
    "a parsed column": (
        pa.DataFrameSchema(
            {
                "a": pa.Column(str),
                "n": pa.ParsedColumn(
                    int, checks=pa.Check.gt(1), source="a", parser=lambda a: a.str.len()
                ),
            }
        ),
        column(["ab", "c"]),
        {"n|greater_than": 1},
    ),
    "a default from another column": (
        pap.DataFrameSchema(
            {"b": pap.Column(int, pap.Check.gt(1), default=pl.col("a"))}, name="filled"
        ),
        pl.DataFrame({"a": [1, 2], "b": [None, None]}, {"a": pl.Int64, "b": pl.Int64}),
        {"b|greater_than": 1},
    ),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("schema", "frame", "failed"), LEFT_TO_PANDERA.values(), ids=LEFT_TO_PANDERA
)
def test_the_rest_is_panderas_to_judge(schema, frame, failed):
    run = dqview.validate(frame, schema)
    assert (run.failed, run.success) == (failed, not failed)
    assert is_valid(schema, frame) == (not failed)


def test_panderas_settings_cannot_turn_a_rule_off():
    with pandera.config.config_context(validation_enabled=False):
        assert not dqview.validate(PERIODS, one(pd.PeriodDtype("D"))).success


class Sorted(pa.Column):
    def get_backend(self, *args, **kwargs):
        return pa.Column().get_backend(*args, **kwargs)

    def validate(self, check_obj, *args, **kwargs):
        if not check_obj[self.name].is_monotonic_increasing:
            reason = pandera.errors.SchemaErrorReason.DATAFRAME_CHECK
            raise pandera.errors.SchemaError(
                self, check_obj, "", failure_cases="", reason_code=reason
            )
        return super().validate(check_obj, *args, **kwargs)


def test_a_column_that_does_more_is_run_by_pandera_and_the_others_are_not():
    schema = pa.DataFrameSchema({"a": Sorted(int), "b": pa.Column(int, pa.Check.gt(1))})
    run = dqview.validate(pd.DataFrame({"a": [2, 1], "b": [1, 2]}), schema)
    assert run.failed == {"a|pandera": None, "b|greater_than": 1}
    assert dqview.validate(pd.DataFrame({"a": [1, 2], "b": [2, 2]}), schema).success


@pytest.mark.parametrize(
    ("owner", "rule"),
    [
        (lambda schema: schema, "pandera"),
        (lambda schema: schema.index, "pandera"),
        (lambda schema: schema.columns["a"], "a|pandera"),
        (lambda schema: schema.columns["a"].dtype, "a|fits_dtype"),
        (lambda schema: schema.columns["a"].checks[0], "a|greater_than"),
    ],
)
def test_an_attribute_of_a_later_release_is_never_dropped(owner, rule):
    kind = pandas_engine.DateTime()
    schema = pa.DataFrameSchema({"a": pa.Column(kind, pa.Check.gt(NOON))}, index=pa.Index(int))
    frame = column([NOON + dt.timedelta(1)])
    vars(owner(schema))["later"] = None
    assert dqview.validate(frame, dqview.export_schema(schema)).success
    vars(owner(schema))["later"] = "on"
    assert dqview.validate(frame, schema).rules[rule].status == "passed"
    assert not dqview.validate(column([NOON]), schema).success
    exported = dqview.validate(frame, dqview.export_schema(schema), allow_skipped=True)
    assert exported.rules[rule].status == "skipped"


def test_a_models_own_validate_is_run():
    class Short(pa.DataFrameModel):
        a: int

        @classmethod
        def validate(cls, check_obj, **options):
            return super().validate(check_obj.rename(columns=str.lower), **options)

    assert dqview.validate(pd.DataFrame({"A": [1]}), Short).success
    assert not dqview.validate(pd.DataFrame({"A": ["x"]}), Short).success


def test_a_copy_that_does_not_show_the_fault_is_not_the_source(command):
    run = dqview.validate(column(["x", 1]), one(str), quarantine=True)
    assert run.json["source"]["paths"] is None
    assert any("does not show why 'a|dtype' failed" in note for note in run.notes)
    assert len(list(Path("quarantine").rglob("*.parquet"))) == 1
    labelled = pd.DataFrame({"v": [1, 2]}, index=[-1, 7])
    schema = indexed(pa.Index(int, pa.Check.ge(0), coerce=True))
    run = dqview.validate(labelled.set_axis(["-1", "7"]), schema, quarantine=True)
    assert command("revalidate", "indexed")[0]["failed_rows"] == run.failed_rows == 1


def test_a_value_of_another_type_that_is_mended_is_not_a_lost_row(command):
    run = dqview.validate(column(["x", 2, None]), one(str, nullable=True), partition="p")
    assert "[WRONG_DATATYPE]" in run.report
    assert command("rows", str(run.id), "a|dtype")[0]["values"]["a"] == {"unreadable": "2"}
    dqview.validate(column(["x", "2", None]), one(str, nullable=True), partition="p")
    assert command("status")["incidents"] == []


def test_the_option_cast_coerces():
    assert "[DATATYPE_COERCION]" in dqview.validate(column(["x"]), one(int), cast=True).report
    assert dqview.validate(column(["1"]), one(int), cast=True).success


def test_a_sensitive_type_is_not_spelled_out():
    frame, secret = pl.DataFrame({"a": [{"hunter2": 1}]}), {"sensitive": True}
    declared = type("One", (dy.Schema,), {"a": dy.Int64(metadata=secret)})
    for schema in (declared, one(int, library=pap, metadata=secret)):
        run = dqview.validate(frame, schema)
        assert (run.failed, "hunter2" in str(run.json)) == ({"a|dtype": None}, False)


@pytest.mark.parametrize("partitions", [[], "eu"])
def test_partitions_are_a_list_of_labels(partitions):
    with pytest.raises(dqview.Error, match="at least one label"):
        dqview.validate(column([1]), one(int), partitions=partitions)


def test_an_unnamed_schema_is_recorded(command):
    dqview.validate(column([1]), pa.DataFrameSchema({"a": pa.Column(int)}))
    assert [run["asset"] for run in command("runs")] == ["unnamed"]


def test_a_librarys_exception_is_the_cause_of_an_error():
    query = pl.LazyFrame({"a": ["x"]}).select(pl.col("a").cast(pl.Int64))
    with pytest.raises(dqview.Error) as raised:
        dqview.validate(query, one(int, library=pap))
    assert isinstance(raised.value.__cause__, pl.exceptions.PolarsError)


# --- dataframely


class Even(dy.Int64):
    def validate_dtype(self, dtype):
        return dtype in (pl.Int64, pl.Int32)

    def validation_rules(self, expr):
        return super().validation_rules(expr) | {"min": expr % 2 == 0}


HUGE = pl.Series([1, 2**127, 2**127], dtype=pl.UInt128)
OBJECTS = pl.Series([1, None], dtype=pl.Object)
NAMED = pl.Categorical(pl.Categories("named"))


@pytest.mark.parametrize(
    ("declared", "values", "cast"),
    [
        (dy.Integer(max=5, unique=True), HUGE, False),
        (dy.Int64(), HUGE, True),
        (dy.String(), HUGE, False),
        (dy.String(), OBJECTS, False),
        (dy.Object(), OBJECTS, False),
        (dy.Object(), pl.Series([1]), False),
        (dy.Categorical(), pl.Series(["a"], dtype=NAMED), False),
        (dy.List(dy.Int64(min=2)), pl.Series([["1"], ["x"], ["2"]]), True),
        (Even(min=0), pl.Series([1, 2], dtype=pl.Int32), False),
        (Even(), pl.Series([2], dtype=pl.Int8), False),
    ],
)
def test_dataframely_judges_the_types_that_the_engine_lacks(declared, values, cast):
    schema = type("One", (dy.Schema,), {"a": declared})
    frame = pl.DataFrame(
        {"a": values, "undeclared": pl.Series([1] * len(values), dtype=pl.UInt128)}
    )
    try:
        expected = schema.filter(frame, cast=cast).failure.counts()
    except dy.exc.SchemaError:
        expected = {"a|fits_dtype" if isinstance(declared, Even | dy.Object) else "a|dtype": None}
    assert expected
    assert dqview.validate(frame, schema, cast=cast).failed == expected


# --- dataframe-expectations


def test_expectations_on_mixed_objects_and_a_mode_as_text():
    suite = DataFrameExpectationsSuite().expect_distinct_column_values_equals(
        column_name="a", expected_value=2, tags=["k:v"]
    )
    suite.expect_value_equals(column_name="a", value=1, tags=["k:v"])
    run = dqview.validate(column([1, "1"]), suite.build(tags=["k:v"], tag_match_mode="any"))
    assert run.failed == {"a|value_equals": 1}


def test_a_label_that_is_a_number_is_not_its_text():
    suite = DataFrameExpectationsSuite().expect_value_greater_than(column_name="0", value=0)
    assert dqview.validate(pd.DataFrame([[1]]), suite).failed == {"0|value_greater_than": None}
