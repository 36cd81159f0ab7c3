"""A dataframe-expectations suite, or the runner that its `build` gives.

The library has no way to list a suite, so its expectations are read from private attributes.
"""

import inspect
import re
from functools import partial
from typing import Any

from dqview import _arrow, _frames
from dqview._engine import Json
from dqview._suite import registry
from dqview._values import literal, plain, quote_name
from dqview.schemas.kinds import Columns, compares
from dqview.schemas.translation import (
    IN_PYTHON,
    RuleIds,
    Translation,
    Verdict,
    Verdicts,
    attempt,
    engine_accepts,
    whole_verdict,
)

_NAMED_QUANTILES = {0: "column_min_between", 0.5: "column_median_between", 1: "column_max_between"}
_NULL_FAILS_IN_PANDAS = (
    *("value_equals", "value_in", "string_contains"),
    *("string_starts_with", "string_ends_with", "string_length_equals"),
)
# What an expectation holds beside its parameters.
_BOOKKEEPING = {"expectation_name", "description", "column_name", "column_names", "quantile"}
_ROW = "dqview row"
_COMPARED = ("value", "values", "min_value", "max_value")


def _private(owner: Any, name: str) -> Any:
    return next((value for key, value in vars(owner).items() if key.endswith(f"__{name}")), None)


def _tags(tag_set: Any) -> list[str]:
    return sorted(f"{key}:{value}" for key, values in tag_set.tags.items() for value in values)


def _name(expectation: Any) -> str:
    words = re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", expectation.get_expectation_name())
    return "_".join(words).lower().removeprefix("expectation_")


def _arguments(expectation: Any) -> Json | None:
    """What a built-in expectation was made from: a row test keeps it only in its closure."""
    code = getattr(expectation, "fn_violations_polars", None) or type(expectation)
    if not code.__module__.startswith("dataframe_expectations.expectations."):
        return None
    return dict(vars(expectation) if inspect.isclass(code) else _closure(code))


def _closure(function: Any) -> Any:
    return inspect.getclosurevars(function).nonlocals


def _as_pandas_judges(check: Json) -> Json:
    if check["rule"] in _NULL_FAILS_IN_PANDAS:
        return check | {"nulls": "fail"}
    if check["rule"] != "column_quantile_between":
        return check
    quantile = f"quantile({quote_name(check['column'])}, {check['quantile']}, 'linear')"
    bounds = f"{literal(check['min_value'])} AND {literal(check['max_value'])}"
    return {
        "name": check["rule"],
        "column": check["column"],
        "expr": f"coalesce({quantile} BETWEEN {bounds}, FALSE)",
        "observed": quantile,
    }


def _check(expectation: Any, pandas: bool) -> Json:
    name, arguments = _name(expectation), _arguments(expectation)
    column = getattr(expectation, "column_name", None)
    if arguments and name == "column_quantile_between":
        name = _NAMED_QUANTILES.get(arguments["quantile"], name)
    entry = registry().get(name)
    column = None if column is None else _arrow.label_text(column)
    skipped = {"name": name, "column": column, "skip": IN_PYTHON}
    if arguments is None or not entry or not entry["params"].keys() <= arguments.keys():
        return skipped
    others = {key for key in arguments.keys() - entry["params"].keys() if not key.endswith("tags")}
    if any(arguments[key] is not None for key in others - _BOOKKEEPING if "desc" not in key):
        return skipped
    try:
        check: Json = plain(
            {"rule": name, "column": column} | {key: arguments[key] for key in entry["params"]}
        )
    except TypeError:
        return skipped
    check = _as_pandas_judges(check) if pandas else check
    return check if engine_accepts([], check) else skipped


def _is_exact(expectation: Any, check: Json, columns: Columns) -> bool:
    """Whether the engine judges a built-in expectation on this frame as the library does."""
    arguments = _arguments(expectation) or {}
    name = check.get("rule") or check["name"]
    labels = getattr(expectation, "column_names", None) or [
        getattr(expectation, "column_name", None)
    ]
    labels = columns.labels if name == "unique_rows" and labels == [None] else labels
    kinds = [columns.kind(label) for label in labels if label in columns.labels]
    if not columns.are_named or not all(kinds):
        return False
    if not kinds:
        return True
    if name.startswith("string_"):
        return kinds == ["text"]
    if name.startswith("column_"):
        return kinds in (["int"], ["float"])
    is_ordered = "than" in name or "between" in name
    return not name.startswith("value_") or (
        not (is_ordered and kinds == ["category"])
        and all(compares(kinds[0], arguments[key]) for key in _COMPARED if key in arguments)
    )


def _evaluate(expectation: Any, frame: Any) -> Verdict:
    """A test of one column's rows is given them with numbers, so that it can name them."""
    is_row_test = hasattr(expectation, "fn_violations_polars")
    if is_row_test:
        frame = (
            frame.reset_index(drop=True) if _frames.is_pandas(frame) else frame.with_row_index(_ROW)
        )
    result = expectation.validate(data_frame=frame)
    if not hasattr(result, "get_violations_data_frame"):
        return [True] * len(frame) if is_row_test else whole_verdict(True)
    violations = result.get_violations_data_frame()
    if violations is None:
        return whole_verdict(False, reason=f"not met: {expectation.get_description()}")
    if is_row_test and list(violations.columns) == list(frame.columns):
        failing = set(violations.index if _frames.is_pandas(frame) else violations[_ROW])
        verdicts = [row not in failing for row in range(len(frame))]
        if verdicts.count(False) == len(violations):
            return verdicts
    return whole_verdict(False, failed=len(violations), tested=len(frame))


def translate(suite: Any, frame: Any, cast: bool) -> Translation:
    selected = _private(suite, "expectations")
    expectations = _private(suite, "all_expectations") or selected
    pandas = _frames.is_pandas(frame)
    checks = [
        _check(expectation, pandas) | {"tags": _tags(expectation.get_tags()) or None}
        for expectation in expectations
    ]
    native = {"name": _private(suite, "suite_name"), "nan_is_null": pandas, "checks": checks}
    rules = zip(RuleIds().of_checks(checks), checks, expectations, strict=True)
    to_run = [(rule, check, each) for rule, check, each in rules if each in selected]

    def judge(frame: Any) -> tuple[Any, Verdicts]:
        own = frame if _frames.is_pandas(frame) else _frames.to_polars(frame)
        columns = Columns(own)
        verdicts = {
            rule: attempt(partial(_evaluate, expectation, own), native)
            for rule, check, expectation in to_run
            if "skip" in check or not _is_exact(expectation, check, columns)
        }
        return columns.for_the_engine(), verdicts

    mode = _private(suite, "tag_match_mode")
    mode = getattr(mode, "name", mode)
    options = {"tags": _tags(suite.get_applied_tags), "tag_mode": mode.lower()} if mode else {}
    in_python = any("skip" in check for _, check, _ in to_run)
    return Translation(native, options=options, judge=judge, in_python=in_python)
