"""Every count is compared with dataframely's own."""

import datetime as dt
import json
import random
import re
from decimal import Decimal
from zoneinfo import ZoneInfo

import dataframely as dy
import dqview
import polars as pl
import pytest
from polars import col
from rivers.integrations.dataframely import validate_output
from shop import GOOD, Orders

DAY = dt.date(2026, 3, 1)
NOON = dt.datetime(2026, 3, 1, 12)
NAN, INF = float("nan"), float("inf")
OSLO = ZoneInfo("Europe/Oslo")
ANY_FLOAT = {"nullable": True, "allow_nan": True, "allow_inf": True}

COLUMNS = {
    "a": (dy.Int64(nullable=True), [-7, -1, 0, 1, 2, 3, 50]),
    "b": (dy.Int64(nullable=True), [-2, 0, 1, 2, 3]),
    "small": (dy.Int8(nullable=True), [-100, 3, 100]),
    "u": (dy.UInt32(nullable=True), [0, 1, 5]),
    "x": (dy.Float64(**ANY_FLOAT), [-1.5, -0.0, 0.1, 2.5, 3.0, NAN, INF]),
    "y": (dy.Float64(nullable=True), [-1.5, 0.5, 2.5, 8.0]),
    "f": (dy.Float32(nullable=True), [0.1, 0.2, 3.0]),
    "d": (dy.Decimal(10, 2, nullable=True), [Decimal("0.10"), Decimal("19.99"), Decimal(-3)]),
    "s": (dy.String(nullable=True), ["", "a", "ab", " a ", "Ab", "it's", "é.", "(a"]),
    "e": (dy.Enum(["s", "m", "l"], nullable=True), ["s", "m", "l"]),
    "p": (dy.Bool(nullable=True), [True, False]),
    'odd "name"': (dy.Bool(nullable=True), [True, False]),
    "day": (dy.Date(nullable=True), [DAY + dt.timedelta(n) for n in (-70, -1, 0, 1, 40)]),
    "at": (dy.Datetime(nullable=True), [NOON + dt.timedelta(hours=n) for n in (-37, 0, 12, 900)]),
    "oslo": (
        dy.Datetime(time_zone="Europe/Oslo", nullable=True),
        [NOON.replace(hour=hour, tzinfo=OSLO) for hour in (0, 12, 23)],
    ),
    "items": (dy.List(dy.Int64(nullable=True), nullable=True), [[], [1], [1, None, 5]]),
    "point": (dy.Struct({"n": dy.Int64()}, nullable=True), [{"n": 1}, {"n": -1}]),
}


def draw():
    choose = random.Random(1).choice
    return pl.DataFrame(
        {name: [choose([*pool, None]) for _ in range(300)] for name, (_, pool) in COLUMNS.items()},
        schema={name: column.dtype for name, (column, _) in COLUMNS.items()},
    )


FRAME = draw()
a, b, x, y, s, p, day, at = map(col, ["a", "b", "x", "y", "s", "p", "day", "at"])

TRANSLATED = [
    *(a > b, a <= -1, a != b, x >= 0.1, x == x * 2, x < a, s < "ab", s == "it's"),
    *(a.eq_missing(b), a.ne_missing(b), p & (a > 0), p | (a > 0), p ^ (a > 0), ~p),
    *(a + b > 2, a - -b > 0, a * b < 4, a / b > 1, a // b < 0, a % b == 0, -a < 0, x % 2 > 1),
    *(col("small") * 2 > 0, col("u") - 1 < 9, col("f") + 0.1 == 0.3, col("f") == 0.1),
    *(col("d") > Decimal("0.10"), col("d") + 1 > 2, s + "b" == "ab", col("e") == "m"),
    *(a.is_null(), x.is_nan(), x.is_not_nan(), x.is_finite(), x.is_infinite()),
    *(a.is_in([1, 2]), s.is_in(["a", None]), day.is_in([DAY]), x.is_in([0.1, NAN])),
    *(a.is_between(0, 2, closed) for closed in ("both", "left", "right", "none")),
    *(a.abs() > 2, y.floor() == 2, y.ceil() == 3, y.round(0) == 2, a**2 > 3, y.sqrt() > 1),
    *(a.fill_null(9) > 2, x.fill_nan(0) > 1, pl.coalesce(a, b) > 1, pl.when(p).then(a) > 1),
    *(pl.any_horizontal(p, a > 0), pl.all_horizontal(p, a > 0), pl.max_horizontal(a, b) > 1),
    *(y.cast(pl.Int32) == 2, a.cast(pl.Int8, strict=False) > 0, a.cast(pl.String) == "1"),
    *(s.str.contains("^a"), s.str.contains("(", literal=True), s.str.starts_with("a")),
    *(s.str.ends_with("b"), s.str.len_bytes() > 2, s.str.len_chars() > 2),
    *(s.str.to_lowercase() == s, s.str.to_uppercase() == "A", s.str.strip_chars() == s),
    *(day > DAY, day < pl.date(2026, 3, 2), at >= NOON, at.dt.date() == day, day <= at),
    *(day + dt.timedelta(1) > DAY, at - NOON > dt.timedelta(1), at.dt.time() == dt.time(12)),
    *((at - NOON).dt.total_days() == -1, day.dt.weekday() == 7, day.dt.year() == 2026),
    *(at.dt.truncate("1d") == at, at.dt.hour() > 11, day.dt.ordinal_day() > 60),
    *(col("oslo").dt.hour() == 23, col("oslo") > NOON.replace(tzinfo=OSLO)),
    *(col("items").list.len() > 0, col("items").list.sum() > 0, col('odd "name"')),
    col("point").struct.field("n") > 0,
    *(pl.len() > 300, a.sum() < 0, y > y.mean(), a == a.max(), y < y.median(), p.all()),
    *(pl.len().over("s") > 33, a.sum().over("s", "b") > 9, a.n_unique().over("s", "e") > 5),
    *(a.count().over("s") > 30, a.null_count().over("b") > 6, p.any().over("s", "a")),
    *(y.std().over("s") > 3.5, a.filter(p).sum().over("s") > 60, x.max().over("s", "a") > 3),
    *(pl.struct("a", "s", "b").is_unique(), pl.struct("a", "x").is_duplicated()),
    a.is_unique().over("s", "b"),
]

LEFT_TO_POLARS = [
    a.rank() < 100,
    a.map_elements(lambda n: n > 0, return_dtype=pl.Boolean),
    a.shift() < a,
    (a & b) == 0,
    col("e") < "m",
    x < INF,
    col("d") * col("d") == Decimal("399.60"),
    a.sum().over("s") > a.sum().over("b"),
    pl.len().over(a % 2) > 120,
    a.cum_sum().over("s", order_by="y") > 9,
    s.cast(pl.Int64, strict=False).is_not_null(),
]


def with_rule(expression):
    columns = {name: column for name, (column, _) in COLUMNS.items()}
    return type("Drawn", (dy.Schema,), columns | {"rule": dy.rule()(lambda cls: expression)})


def assert_same_counts(schema, frame, cast=False):
    expected = schema.filter(frame, cast=cast).failure.counts()
    run = dqview.validate(frame, schema, cast=cast, record=False)
    assert expected, "the frame should break a rule"
    assert (run.failed, run.partial) == (expected, False)
    return run


@pytest.mark.parametrize("expression", TRANSLATED, ids=str)
def test_a_rule_becomes_an_expression(expression):
    schema = with_rule(expression)
    assert "expr" in dqview.export_schema(schema)["checks"][0]
    assert_same_counts(schema, FRAME)


@pytest.mark.parametrize("expression", LEFT_TO_POLARS, ids=range(len(LEFT_TO_POLARS)))
def test_any_other_rule_is_run_by_polars(expression):
    schema = with_rule(expression)
    assert "skip" in dqview.export_schema(schema)["checks"][0]
    assert_same_counts(schema, FRAME)


def is_even(n):
    return n % 2 == 0


class Bounded(dy.Schema):
    a = dy.Integer(min=0, max_exclusive=50, check=[is_even, lambda n: n < 3, lambda n: n > 0])
    b = dy.Int64(is_in=(1, 2), nullable=True, check={"present": lambda n: n.is_not_null()})
    x = dy.Float(min_exclusive=0.1, unique=True)
    d = dy.Decimal(None, 2, min=Decimal("0.10"))
    s = dy.String(min_length=1, max_length=2, regex="^[a-z']+$")
    e = dy.Any()
    day = dy.Date(min=DAY, resolution="1mo")
    at = dy.Datetime(max=NOON, resolution="12h")
    oslo = dy.Datetime(time_zone="Europe/Oslo", min=NOON.replace(tzinfo=OSLO))
    items = dy.List(dy.Integer(max=3, check=[is_even, lambda n: n.rank() < 2]), min_length=1)
    point = dy.Struct({"n": dy.Int64(min=0, check=lambda n: n < 1)})


def test_column_checks_have_the_librarys_names_and_counts():
    run = assert_same_counts(Bounded, FRAME)
    assert run.failed.keys() >= {"a|check__is_even", "a|check__1", "items|inner_check"}


def test_a_run_says_where_its_schema_is_defined(command):
    run = dqview.validate(GOOD, Orders)
    assert re.fullmatch(r"Orders in /.*/shop\.py", command("show", str(run.id))["schema_origin"])


def test_the_metadata_is_what_rivers_writes():
    theirs = validate_output(GOOD, Orders).metadata["dataframely/schema"].value
    assert dqview.validate(GOOD, Orders).metadata == {"dataframely/schema": json.loads(theirs)}


class Ranked(dy.Schema):
    n = dy.Int64(check=lambda n: n.rank() < 3)


def test_python_rules_see_cast_values_and_are_skipped_on_a_wrong_type():
    frame = pl.DataFrame({"n": ["10", "9", "8", "x"]})
    assert assert_same_counts(Ranked, frame, cast=True).failed == {"n|check": 1, "n|dtype": 1}
    run = dqview.validate(frame, Ranked)
    assert (list(run.failed), run.rules["n|check"].status) == (["n|dtype"], "skipped")


@pytest.mark.parametrize("sensitive", [False, True])
def test_a_rule_that_raises_has_failed(sensitive):
    class Secret(dy.Schema):
        word = dy.String(
            check=lambda word: word.map_elements(int, return_dtype=pl.Int64) > 0,
            metadata={"sensitive": sensitive},
        )

    run = dqview.validate(pl.DataFrame({"word": ["hunter2"]}), Secret)
    assert run.failed == {"word|check": None}
    assert ("hunter2" in str(run.json)) != sensitive
