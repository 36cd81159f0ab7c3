"""A Great Expectations suite. The engine reads its JSON, and the library runs what that skips."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from great_expectations.data_context import EphemeralDataContext, project_manager
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from dqview import _frames
from dqview._engine import Json
from dqview._errors import Error
from dqview.schemas.kinds import Columns, compares
from dqview.schemas.translation import (
    RuleIds,
    Translation,
    Verdict,
    Verdicts,
    attempt,
    to_native,
    whole_verdict,
)

_DIALECT = "great-expectations"


@contextmanager
def _batch(frame: Any) -> Iterator[Any]:
    """The frame in a context of its own: the user's stays current, and nothing is sent."""
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(),
        analytics_enabled=False,
        progress_bars=ProgressBarsConfig(globally=False),
    )
    current = vars(project_manager).copy()
    try:
        context = EphemeralDataContext(project_config=config)
        project_manager.set_project(context)
        yield context.data_sources.pandas_default.read_dataframe(frame, asset_name="dqview")
    finally:
        vars(project_manager).update(current)


def _evaluate(batch: Any, expectation: Any, parameters: Json, rows: int) -> Verdict:
    outcome = batch.validate(
        expectation.copy(), result_format="COMPLETE", expectation_parameters=parameters
    )
    facts = outcome.to_json_dict()["result"]
    problems = [outcome.exception_info, *outcome.exception_info.values()]
    for problem in problems:
        if hasattr(problem, "get") and problem.get("raised_exception"):
            raise RuntimeError(problem["exception_message"])
    failing = facts.get("unexpected_index_list")
    names_every_row = failing and len(failing) == facts.get("unexpected_count")
    if names_every_row and getattr(expectation, "mostly", 1) == 1:
        verdicts = [True] * rows
        for row in failing:
            verdicts[row] = False
        return verdicts
    tested = facts.get("element_count")
    return whole_verdict(
        bool(outcome.success),
        failed=facts.get("unexpected_count"),
        tested=tested and tested - (facts.get("missing_count") or 0),
        observed=facts.get("observed_value"),
    )


def _checks(document: Json, expectations: list[Json]) -> list[Json]:
    """One that the engine refuses, as for an argument that it does not know, is the library's."""
    try:
        return list(to_native(document | {"expectations": expectations}, _DIALECT)["checks"])
    except Error as error:
        if len(expectations) == 1:
            return [{"name": expectations[0]["type"], "skip": str(error)}]
    return [check for each in expectations for check in _checks(document, [each])]


def _is_exact(written: Json, columns: Columns) -> bool:
    """Whether the engine judges it on this pandas frame as the library does."""
    arguments = written["kwargs"]
    named = [arguments.get(key) for key in ("column", "column_A", "column_B")]
    named += arguments.get("column_list") or ()
    condition = str(arguments.get("row_condition") or "")
    read = [label for label in columns.labels if label in named or str(label) in condition]
    if not columns.are_named and any(named):
        return False
    if "_type" in written["type"] or not all(map(columns.kind, read)):
        return not read
    if arguments.get("column") not in read or "value_set" not in arguments:
        return True
    listed = arguments["value_set"]
    return not isinstance(listed, list) or compares(columns.kind(arguments["column"]), listed)


def translate(suite: Any, frame: Any, cast: bool) -> Translation:
    document = suite.to_json_dict()
    try:
        native = to_native(document, _DIALECT)
    except Error:
        native = to_native(document | {"expectations": []}, _DIALECT)
        native["checks"] = _checks(document, document["expectations"])
    checks = native["checks"]
    for check, expectation in zip(checks, suite.expectations, strict=True):
        if "skip" in check:  # the suite's JSON leaves out a column that a class gives as a default
            check["column"] = getattr(expectation, "column", None)
    rules = list(
        zip(
            RuleIds().of_checks(checks),
            checks,
            document["expectations"],
            suite.expectations,
            strict=True,
        )
    )

    def judge(frame: Any) -> tuple[Any, Verdicts]:
        columns = Columns(frame) if _frames.is_pandas(frame) else None
        to_run = {
            rule: expectation
            for rule, check, written, expectation in rules
            if "skip" in check or (columns and not _is_exact(written, columns))
        }
        judged = columns.for_the_engine() if columns else frame
        if not to_run:
            return judged, {}
        numbered = _frames.to_pandas(frame).reset_index(drop=True)
        with _batch(numbered) as batch:
            evaluate = partial(_evaluate, parameters=suite.suite_parameters, rows=len(numbered))
            return judged, {
                rule: attempt(partial(evaluate, batch, expectation), native)
                for rule, expectation in to_run.items()
            }

    return Translation(native, judge=judge, in_python=any("skip" in check for check in checks))
