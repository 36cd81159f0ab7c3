"""Seeded schemas and frames, odd ones too: the verdict must be pandera's own.

DQVIEW_TEST_SEEDS sets how many are drawn.
"""

import copy
import datetime as dt
import os
import random
import warnings
from decimal import Decimal

import dqview
import numpy as np
import pandas as pd
import pandera.pandas as pa
import pandera.polars as pap
import polars as pl
import pyarrow
import pytest
from pandera.engines import pandas_engine, polars_engine
from pandera.errors import SchemaErrors

SEEDS = range(int(os.environ.get("DQVIEW_TEST_SEEDS", "250")))
DAY, NOON = dt.date(2026, 3, 1), dt.datetime(2026, 3, 1, 12)
DAYS, NOONS = [DAY, DAY + dt.timedelta(1), None], [NOON, NOON + dt.timedelta(1), None]
UTC_NOONS = [each and each.replace(tzinfo=dt.timezone.utc) for each in NOONS]
SIZES = pd.CategoricalDtype(["s", "m", "l"], ordered=True)
WORDS = ["a", "é", "1", "s", None]

# A stored type, its values, and the declared types that it is tried against most.
PANDAS = [
    ("int64", [0, 1, 2, 300], [int, "Int64", "uint8", float, str, bool, "category"]),
    ("Int64", [0, 1, None], ["Int64", int, "int64[pyarrow]"]),
    ("float64", [0.0, 1.5, 2.0, np.nan], [float, int, "Int64", "float32", "Float64"]),
    ("float32", [0.1, 1.0, np.nan], ["float32", float]),
    ("double[pyarrow]", [0.0, 1.5, None], ["double[pyarrow]", float]),
    ("bool", [True, False], [bool, "boolean", int]),
    ("boolean", [True, False, None], ["boolean", bool]),
    ("str", WORDS, [str, "string[python]", object, "category", SIZES, bool]),
    (
        "str",
        ["1", "-3", " 2", "1_0", "2.0", "0x1f"],
        [int, "Int64", float, pandas_engine.Decimal(3, 1)],
    ),
    ("str", ["2026-03-01", "01/03/2026", None], ["datetime64[ns]", dt.date]),
    (pd.ArrowDtype(pyarrow.string()), WORDS, [str, pd.ArrowDtype(pyarrow.string())]),
    (object, WORDS, [str, object, np.str_]),
    (object, ["a", 1, 1.0, "1", None], [str, object, int]),
    (object, [1, 2, 2**70], [int, object]),
    (object, DAYS, [dt.date, object, "datetime64[ns]"]),
    (object, [Decimal("1.5"), Decimal("12.25"), None], [pandas_engine.Decimal(3, 1), float]),
    (object, [[1], [], ["a"], [None], None], [list[int], list, list[str]]),
    (object, [{"a": 1}, {"a": "b"}, (1, 2)], [dict[str, int], dict, tuple]),
    (SIZES, ["s", "m", "l", None], [SIZES, "category", pd.CategoricalDtype(["l", "m", "s"]), str]),
    ("category", ["s", "m", "a"], ["category", SIZES, str]),
    ("category", [1, 2], ["category", pd.CategoricalDtype([1, 2]), int]),
    ("datetime64[us]", NOONS, ["datetime64[ns]", "datetime64[ns, UTC]", dt.date]),
    (
        "datetime64[ns, UTC]",
        UTC_NOONS,
        ["datetime64[ns, UTC]", "datetime64[ns]", pandas_engine.DateTime(time_zone_agnostic=True)],
    ),
    ("timedelta64[s]", [dt.timedelta(1), dt.timedelta(0), None], ["timedelta64[ns]"]),
    ("period[M]", ["2026-01", "2026-02", None], [pd.PeriodDtype("M"), pd.PeriodDtype("D"), int]),
    (complex, [1j, 0j], [complex, float]),
    (pd.SparseDtype(float), [np.nan, 1.0], [pd.SparseDtype(float), float]),
]


class Box(pap.DataFrameModel):
    size: float = pap.Field(gt=0)


POLARS = [
    (pl.Int64, [0, 1, 300, None], [int, pl.UInt8, float, str, bool]),
    (pl.UInt128, [0, 1, 2**127 + 1], [pl.UInt128, int]),
    (pl.Float64, [0.0, 1.5, np.nan, None], [float, int, pl.Float32]),
    (pl.String, WORDS, [str, pl.Categorical, pl.Enum(["s", "a"]), int]),
    (pl.String, ["1", "2026-03-01", "2.5"], [int, float, pl.Date, pl.Decimal(3, 1)]),
    (pl.Enum(["s", "m", "l"]), ["s", "m", "l", None], [pl.Enum(["s", "m", "l"]), str]),
    (pl.Categorical, WORDS, [pl.Categorical, str]),
    (pl.Boolean, [True, False, None], [bool, int]),
    (pl.Date, DAYS, [pl.Date, pl.Datetime]),
    (pl.Datetime("us"), NOONS, [pl.Datetime, pl.Datetime("ms"), pl.Date]),
    (pl.Datetime("us", "UTC"), UTC_NOONS, [pl.Datetime, polars_engine.DateTime(True)]),
    (pl.Decimal(3, 1), [Decimal("1.5"), Decimal(1), None], [pl.Decimal(3, 1), pl.Decimal(5, 2)]),
    (pl.List(pl.Int64), [[1], [], None], [pl.List(pl.Int64), pl.List(pl.String), pl.List]),
    (pl.Struct({"size": pl.Float64}), [{"size": each} for each in (1, -1, np.nan)] + [None], [Box]),
    (pl.Object, [1, "a"], [object, str]),
    (pl.Null, [None], [str, int]),
]


def draw_check(draw, library, pool):
    value = draw.choice([each for each in pool if each is not None] * 3 + [1, "m", "2026-03-01"])
    options = {"ignore_na": draw.random() > 0.15, "raise_warning": False}
    name = draw.choice(["eq", "ne", "gt", "le", "isin", "notin", "str_matches", "str_length"])
    given = {"isin": [value], "notin": [value], "str_matches": r"\w$", "str_length": 1}
    return getattr(library.Check, name)(given.get(name, value), **options)


def draw_options(draw, library, pool, declared):
    return {
        "dtype": copy.copy(draw.choice([declared[0]] * 4 + declared + [None])),
        "checks": [draw_check(draw, library, pool) for _ in range(draw.choice([0, 0, 1]))],
        "nullable": draw.random() > 0.25,
        "unique": draw.random() > 0.85,
        "coerce": draw.random() > 0.7,
    }


def draw_pair(seed, library):
    draw = random.Random(seed)
    is_pandas, rows = library is pa, draw.choice([0, 1, 2, 2, 3])
    labels = draw.choice(
        [["a", "b", "ab"]] * 4 + [[0, 1, "0"], [("a", "x"), ("a", "y"), ("b", "x")]]
    )
    labels = labels if is_pandas else ["a", "b", "ab"]
    series, columns = [], {}
    for label in labels[: draw.randint(1, 3)]:
        stored, pool, declared = draw.choice(PANDAS if is_pandas else POLARS)
        values = [draw.choice(pool) for _ in range(rows)]
        if draw.random() > 0.1:
            make = pd.Series if is_pandas else pl.Series
            series.append(
                make(name=label, dtype=stored, **{"data" if is_pandas else "values": values})
            )
        if draw.random() > 0.15:
            columns[label] = library.Column(
                **draw_options(draw, library, pool, declared),
                required=draw.random() > 0.2,
                regex=not isinstance(label, int) and draw.random() > 0.88,
                default=pool[0] if draw.random() > 0.88 and np.ndim(pool[0]) == 0 else None,
            )
    options = {
        "strict": draw.choice([False, False, False, True, "filter"]),
        "ordered": draw.random() > 0.85,
        "add_missing_columns": is_pandas and draw.random() > 0.7,
        "unique": labels[:2] if draw.random() > 0.85 else None,
        "checks": [library.Check.ge(0)] if draw.random() > 0.93 else [],
        "drop_invalid_rows": is_pandas and draw.random() > 0.9,
    }
    if draw.random() > 0.85:
        series.reverse()
    if not is_pandas:
        return library.DataFrameSchema(columns, **options), pl.DataFrame(series)
    if series and draw.random() > 0.9:
        series.append(draw.choice(series).sample(frac=1, random_state=0, ignore_index=True))
    frame = pd.concat(series, axis=1) if series else pd.DataFrame(index=range(rows))
    options["unique_column_names"] = draw.random() > 0.8 and labels[0] != 0
    if draw.random() > 0.6:
        options["index"] = draw_index(draw, frame)
    return pa.DataFrameSchema(columns, **options), frame


def draw_index(draw, frame):
    arrays, levels = [], []
    for name in ("i", "a")[: draw.randint(1, 2)]:
        stored, pool, declared = draw.choice([PANDAS[at] for at in (0, 7, 8, 21, 24)])
        values = [draw.choice(pool[:2]) for _ in range(len(frame))]
        arrays.append(pd.Index(values, dtype=stored, name=draw.choice([name] * 4 + [None, "z"])))
        options = draw_options(draw, pa, pool, declared) | {"unique": False}
        levels.append(pa.Index(**options, name=draw.choice([name] * 3 + [None])))
    if draw.random() > 0.1:
        frame.index = pd.MultiIndex.from_arrays(arrays) if len(arrays) > 1 else arrays[0]
    levels = draw.choice([levels] * 6 + [levels[::-1], levels[:1]])
    if len(levels) == 1:
        return levels[0]
    flags = {key: draw.random() > 0.5 for key in ("strict", "ordered")}
    flags["ordered"] |= None in [level.name for level in levels]
    return pa.MultiIndex(levels, unique=draw.choice([None, None, ["i"]]), **flags)


def difference(seed, library):
    """None if pandera itself raises."""
    try:
        schema, frame = draw_pair(seed, library)
        draw_pair(seed, library)[0].validate(frame, lazy=True)
        valid = True
    except SchemaErrors as errors:
        valid = False
        why = [str(each)[:150] for each in errors.schema_errors[:2]]
    except (Exception, pl.exceptions.PanicException):
        return None
    try:
        run = dqview.validate(frame, schema, record=False)
    except dqview.Error as error:
        return f"seed {seed}: {error}"
    if run.success != valid:
        return f"seed {seed}: {run.report if valid else why}"
    return ""


@pytest.mark.parametrize("library", [pa, pap], ids=["pandas", "polars"])
def test_the_verdict_is_panderas(library):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = [difference(seed, library) for seed in SEEDS]
    assert found.count("") > len(SEEDS) * 0.75
    assert not any(found), "\n".join(filter(None, found))
