"""Great Expectations on pandas. It writes the suite, reads it back, and judges by that."""

import functools
import json
import logging
import math
import operator
from pathlib import Path
from random import Random
from typing import Any

import great_expectations as gx
import pandas as pd
import polars as pl
import tables as t
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.expectations import row_conditions
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration
from tables import Column, Kind, chance
from verdict import Verdict, rule_ids

# pandas turns integers with nulls into floats, so these stay within a float's exact range.
INTEGER = Kind("integer", pl.Int64(), t.SIGNED, (2**31, -(2**40)))
DOCUMENTS = Kind(
    "text",
    pl.String(),
    ("2024-02-29", "2023-02-29", "2024-1-5", "10:30", "{}", '{"a": [1]}', "12", "true"),
    ("{a}", "NaN", "[1,]", " 1 ", "2024-02-29 "),
)
KINDS = (
    *(INTEGER, INTEGER, t.INT8, t.FLOAT64, t.FLOAT64, t.STRING, t.STRING, DOCUMENTS),
    *(t.BOOLEAN, t.DATE, t.DATETIME_NS),
)
COUNTS = (0, 1, 2, 3, 5, 8, 20)
SHARES = (0.0, 0.25, 0.5, 0.6, 1.0)
TYPE_NAMES = ("int64", "int8", "int", "float64", "float", "str", "object", "bool", "datetime64")
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
MISREAD_CONDITIONS = ("column_pair_values_to_be_in_set",)  # see docs/libraries.md
Expectations = dict[str, dict[str, Any]]  # type without "expect_": kwargs

logging.disable(logging.CRITICAL)


@functools.cache
def batch_definition() -> Any:
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("drawn").add_dataframe_asset("drawn")
    return asset.add_batch_definition_whole_dataframe("drawn")


def bounds(rng: Random, pool: tuple[Any, ...], *, strict: bool = True) -> dict[str, Any]:
    kwargs: dict[str, Any] = dict(
        zip(("min_value", "max_value"), t.interval(rng, pool), strict=True)
    )
    if chance(rng, 0.4):
        del kwargs[rng.choice(list(kwargs))]
    return kwargs | {
        end: True for end in ("strict_min", "strict_max") if strict and chance(rng, 0.3)
    }


def on_any_column(rng: Random, kind: Kind) -> Expectations:
    found: Expectations = {
        "values_to_be_null": {},
        "values_to_not_be_null": {},
        "values_to_be_unique": {},
        "unique_value_count_to_be_between": bounds(rng, COUNTS),
        "proportion_of_unique_values_to_be_between": bounds(rng, SHARES),
        "proportion_of_non_null_values_to_be_between": bounds(rng, SHARES),
        "to_exist": {"column_index": rng.choice((None, 0, 1))},
    }
    if kind.family not in ("boolean", "text"):
        found["values_to_be_between"] = bounds(rng, kind.pool)
    if kind is not t.BOOLEAN:
        found["values_to_be_increasing"] = {"strictly": chance(rng, 0.5)}
        found["values_to_be_decreasing"] = {"strictly": chance(rng, 0.5)}
    if kind.family in ("date", "datetime"):
        return found | {f"{end}_to_be_between": bounds(rng, kind.pool) for end in ("min", "max")}
    members = {"value_set": t.some(rng, kind.pool, most=8)}
    for test in ("be_in", "contain", "equal"):
        found[f"distinct_values_to_{test}_set"] = members
    found["most_common_value_to_be_in_set"] = members | {"ties_okay": chance(rng, 0.5)}
    return found | {"values_to_be_in_set": members, "values_to_not_be_in_set": members}


def on_numbers(rng: Random, column: Column) -> Expectations:
    kind = column.kind
    statistics = ("min", "max", "mean", "median", "stdev", "sum")
    found: Expectations = {f"{name}_to_be_between": bounds(rng, kind.pool) for name in statistics}
    quantiles = sorted(t.some(rng, (0.0, 0.1, 0.25, 0.5, 0.75, 1.0), most=2))
    ranges = [[rng.choice((None, end)) for end in t.interval(rng, kind.pool)] for _ in quantiles]
    # Between infinities NumPy interpolates to NaN.
    interpolations = () if {math.inf, -math.inf} & set(column.values) else ("linear", "midpoint")
    found["quantile_values_to_be_between"] = {
        "quantile_ranges": {"quantiles": quantiles, "value_ranges": ranges},
        "allow_relative_error": rng.choice((False, "lower", "higher", *interpolations)),
    }
    found["value_z_scores_to_be_less_than"] = {
        "threshold": rng.choice((0.55, 1.05, 1.96)),
        "double_sided": chance(rng, 0.5),
    }
    found["values_to_not_be_outliers"] = {
        "method": rng.choice(("iqr", "std")),
        "multiplier": rng.choice((0.55, 1.55)),
    }
    return found


def on_text(rng: Random) -> Expectations:
    patterns = t.some(rng, t.PATTERNS, most=3)
    return {
        "values_to_match_regex": {"regex": rng.choice((*t.PATTERNS, r"(?<!A)b", r"(\d)\1"))},
        "values_to_not_match_regex": {"regex": rng.choice(t.PATTERNS)},
        "values_to_match_regex_list": {
            "regex_list": patterns,
            "match_on": rng.choice(("any", "all")),
        },
        "values_to_not_match_regex_list": {"regex_list": patterns},
        "value_lengths_to_equal": {"value": rng.choice(COUNTS)},
        "value_lengths_to_be_between": bounds(rng, COUNTS),
    }


def on_column(rng: Random, column: Column) -> Expectations:
    kind = column.kind
    found = on_any_column(rng, kind)
    keeps_its_type = kind.family not in ("integer", "boolean") or None not in column.values
    if kind.family in ("integer", "float"):
        found |= on_numbers(rng, column)
    if kind.family == "text" or (kind.family == "integer" and keeps_its_type):
        found |= on_text(rng)
    if kind is DOCUMENTS:
        found["values_to_be_json_parseable"] = {}
        found["values_to_match_strftime_format"] = {"strftime_format": "%Y-%m-%d"}
    if keeps_its_type:
        found["values_to_be_of_type"] = {"type_": rng.choice(TYPE_NAMES)}
        found["values_to_be_in_type_list"] = {"type_list": t.some(rng, TYPE_NAMES)}
        found["type_to_be"] = {"type_": rng.choice(("int64", "int8", "float64", "bool"))}
    return {f"column_{name}": {"column": column.name, **kwargs} for name, kwargs in found.items()}


def on_table(rng: Random, columns: list[Column]) -> Expectations:
    names = [column.name for column in columns]
    listed = rng.choice((names, names[::-1], names[1:], [*names, "gone"]))
    several = {
        "column_list": rng.sample(names, rng.randint(2, len(names))),
        "ignore_row_if": rng.choice(("all_values_are_missing", "any_value_is_missing", "never")),
    }
    return {
        "table_row_count_to_equal": {"value": rng.choice(COUNTS)},
        "table_row_count_to_be_between": bounds(rng, COUNTS),
        "table_column_count_to_equal": {"value": rng.choice(COUNTS)},
        "table_column_count_to_be_between": bounds(rng, COUNTS, strict=False),
        "table_columns_to_match_ordered_list": {"column_list": listed},
        "table_columns_to_match_set": {"column_set": listed, "exact_match": chance(rng, 0.5)},
        "compound_columns_to_be_unique": several,
        "column_values_to_not_be_null": {"column": "gone"},
    }


def on_alike_columns(rng: Random, a: Column, b: Column) -> Expectations:
    skips = ("both_values_are_missing", "either_value_is_missing", "neither")
    pair = {"column_A": a.name, "column_B": b.name, "ignore_row_if": rng.choice(skips)}
    several = {
        "column_list": [a.name, b.name],
        "ignore_row_if": rng.choice(("all_values_are_missing", "any_value_is_missing", "never")),
    }
    pairs = [[rng.choice((*a.kind.pool, None)), rng.choice(b.kind.pool)] for _ in range(30)]
    found: Expectations = {
        "column_pair_values_to_be_equal": pair,
        "column_pair_values_to_be_in_set": pair | {"value_pairs_set": pairs},
        "select_column_values_to_be_unique_within_record": several,
        "multicolumn_values_to_be_equal": several,
    }
    if a.kind.family != "text":
        found["column_pair_values_a_to_be_greater_than_b"] = pair | {"or_equal": chance(rng, 0.5)}
        found["multicolumn_sum_to_equal"] = several | {"sum_total": rng.choice((2, 3, 5))}
    return found


def draw_term(rng: Random, column: Column) -> tuple[str, Any]:
    """One test of a column: as a pandas query, and in the structured form."""
    quoted, structured = f"`{column.name}`", row_conditions.Column(column.name)
    sign = rng.choice(list(COMPARISONS))
    value, values = rng.choice(column.kind.pool), t.some(rng, column.kind.pool)
    terms: list[tuple[str, Any]] = [
        (f"{quoted}.isnull()", structured.is_null()),
        (f"{quoted}.notnull()", structured.is_not_null()),
    ]
    if column.kind.family in ("integer", "float", "text"):
        sign = rng.choice(("==", "!=")) if column.kind.family == "text" else sign
        terms += [(f"{quoted} {sign} {value!r}", COMPARISONS[sign](structured, value))] * 4
        terms += [(f"{quoted} in {values!r}", structured.is_in(values))]
        terms += [(f"{quoted} not in {values!r}", structured.is_not_in(values))]
    return rng.choice(terms)


def draw_condition(rng: Random, columns: list[Column]) -> dict[str, Any]:
    (a, x), (b, y) = (draw_term(rng, rng.choice(columns)) for _ in range(2))
    if chance(rng, 0.5):
        return {"row_condition": rng.choice((x, x & y, x | y))}
    query = rng.choice((a, f"not ({a})", f"{a} and {b}", f"{a} | {b}", f"~({a}) & ({b})"))
    return {"row_condition": query, "condition_parser": "pandas"}


def draw_suite(rng: Random, columns: list[Column]) -> Any:
    menus = [on_column(rng, column) for column in columns * 2] + [on_table(rng, columns)] * 2
    for family in ({"integer", "float"}, {"text"}):
        alike = [column for column in columns if column.kind.family in family]
        menus += [on_alike_columns(rng, *rng.sample(alike, 2))] * 2 if len(alike) > 1 else []
    expectations = []
    for number, menu in enumerate(menus):
        name, kwargs = rng.choice(list(menu.items()))
        configuration = ExpectationConfiguration(f"expect_{name}", kwargs, meta={"number": number})
        expectation = configuration.to_domain_obj()
        options: dict[str, Any] = {"severity": "warning"} if chance(rng, 0.1) else {}
        if hasattr(expectation, "mostly") and chance(rng, 0.3):
            options["mostly"] = rng.choice((0, 0.5, 0.6, 0.75, 0.9))
        takes_condition = hasattr(expectation, "row_condition") and name not in MISREAD_CONDITIONS
        if takes_condition and chance(rng, 0.3):
            options |= draw_condition(rng, columns)
        expectations.append(type(expectation)(**kwargs, **options, meta={"number": number}))
    return gx.ExpectationSuite("drawn", expectations=expectations)


def rule_name(expectation: dict[str, Any]) -> str:
    column = expectation["kwargs"].get("column")
    return f"{column}|{expectation['type']}" if column else str(expectation["type"])


def is_rounding_apart(observed: float, bound: object) -> bool:
    return isinstance(bound, float) and 0 < abs(observed - bound) < 1e-12


def record(verdict: Verdict, name: str, outcome: Any) -> None:
    count = outcome.result.get("unexpected_count") if "element_count" in outcome.result else None
    observed = outcome.result.get("observed_value")
    if not outcome.success and outcome.expectation_config.severity == "warning":
        verdict.warned.add(name)
        if not outcome.result:
            verdict.unevaluated.add(name)
    elif not outcome.success:
        verdict.failed[name] = count
    elif count:
        verdict.tolerated[name] = count
    if isinstance(observed, int | float) and math.isfinite(observed):
        verdict.observed[name] = observed
        kwargs = outcome.expectation_config.kwargs
        if any(is_rounding_apart(observed, kwargs.get(end)) for end in ("min_value", "max_value")):
            verdict.excused.add(name)


def draw(rng: Random, folder: Path) -> Verdict:
    definition = batch_definition()
    columns = t.draw_columns(rng, KINDS, t.draw_rows(rng), least=2)
    t.write_table(rng, columns, folder)
    verdict = Verdict(folder / "schema.json")
    verdict.schema.write_text(json.dumps(draw_suite(rng, columns).to_json_dict(), indent=1))

    document = json.loads(verdict.schema.read_text())
    names = rule_ids(rule_name(expectation) for expectation in document["expectations"])
    numbers = [expectation["meta"]["number"] for expectation in document["expectations"]]
    # With Python's own strings, patterns go to Python's `re`, as the library documents them.
    with pd.option_context("future.infer_string", False):
        frame = pd.read_parquet(folder / "data.parquet")
        batch = definition.get_batch({"dataframe": frame})
        results = batch.validate(gx.ExpectationSuite(**document)).results
    for outcome in results:
        record(verdict, names[numbers.index(outcome.expectation_config.meta["number"])], outcome)
    return verdict
