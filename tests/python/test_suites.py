"""Great Expectations, dataframe-expectations and dqview.Suite."""

import datetime
import json
from pathlib import Path

import dqview
import great_expectations as gx
import great_expectations.expectations as gxe
import polars as pl
import pytest
import stub
from dataframe_expectations.core.column_expectation import DataFrameColumnExpectation
from dataframe_expectations.core.types import TagMatchMode
from dataframe_expectations.registry import DataFrameExpectationRegistry, register_expectation
from dataframe_expectations.suite import DataFrameExpectationsSuite
from great_expectations.data_context import project_manager
from shop import BAD, ROOT


class ExpectAmountToBeSmall(gxe.ExpectColumnValuesToBeBetween):
    column: str = "amount"
    max_value: float = 1


def test_a_great_expectations_suite_with_what_only_python_can_run():
    context = gx.get_context(mode="ephemeral")
    suite = gx.ExpectationSuite(
        "orders",
        [
            gxe.ExpectColumnValuesToBeUnique(column="id"),
            gxe.ExpectColumnValuesToNotBeNull(column="amount", mostly=0.5),
            gxe.ExpectColumnValuesToBeDateutilParseable(column="status"),
            ExpectAmountToBeSmall(),
        ],
    )
    batch = context.data_sources.pandas_default.read_dataframe(BAD.to_pandas())
    theirs = {
        f"{each.expectation.column}|{each.expectation_config.type}": each
        for each in batch.validate(suite).results
    }
    run = dqview.validate(BAD, suite)
    assert {rule.id: (rule.status == "passed", rule.failed) for rule in run.rules.values()} == {
        rule: (each.success, each.result["unexpected_count"]) for rule, each in theirs.items()
    }
    assert dqview.validate(BAD, dqview.export_schema(suite)).partial
    assert project_manager.get_expectations_store() is context.expectations_store


FRAME = pl.DataFrame({"n": [10, 20, 30, 40, 50, 60, None], "s": [*"abc", "ab", "ab", "", None]})
ARGUMENTS = {
    **dict.fromkeys(["value", "min_value"], 21),
    **dict.fromkeys(["substring", "prefix", "suffix"], "a"),
    **dict.fromkeys(["length", "min_length", "max_length", "min_rows", "max_rows"], 1),
    **dict.fromkeys(["max_count", "max_percentage", "expected_value", "threshold"], 7),
    **{"max_value": 35, "values": [10, 20], "quantile": 0.25, "column_names": ["s"]},
}


def every_expectation():
    suite = DataFrameExpectationsSuite(suite_name="all")
    for method, name in DataFrameExpectationRegistry.get_suite_method_mapping().items():
        wanted = DataFrameExpectationRegistry.get_metadata(name).params
        arguments = {**ARGUMENTS, "column_name": "s" if "string" in method else "n"}
        getattr(suite, method)(**{key: arguments[key] for key in wanted})
    return suite


EVERY_EXPECTATION = every_expectation()


@pytest.mark.parametrize("frame", [FRAME, FRAME.to_pandas()], ids=["polars", "pandas"])
def test_every_dataframe_expectation_has_the_librarys_verdict(frame):
    theirs = EVERY_EXPECTATION.build().run(frame, raise_on_failure=False).results
    assert "skip" not in json.dumps(dqview.export_schema(EVERY_EXPECTATION))
    ours = dqview.validate(frame, EVERY_EXPECTATION).rules.values()
    assert len(ours) == len(theirs) == 33
    for rule, result in zip(ours, theirs, strict=True):
        assert rule.status == result.status.value, rule.id
        if rule.failed and rule.id != "unique_rows":  # there the library counts keys
            assert rule.failed == result.violation_count, rule.id


def test_a_custom_dataframe_expectation_and_a_tag_filter():
    known = DataFrameExpectationRegistry.get_metadata("ExpectationValueNull")

    @register_expectation("ExpectationIsRound", "", known.category, known.subcategory, {})
    def is_round(tags=None):
        def violations(frame):
            return frame.filter(pl.col("n") % 20 != 0)

        return DataFrameColumnExpectation(
            "ExpectationIsRound", "n", "", "", fn_violations_polars=violations, tags=tags
        )

    suite = DataFrameExpectationsSuite(suite_name="n").expect_is_round(tags=["team:a"])
    runner = suite.expect_min_rows(min_rows=99).build(["team:a"], TagMatchMode.ANY)
    run = dqview.validate(FRAME, runner)
    assert (run.failed, run.rules["min_rows"].status) == ({"n|is_round": 3}, "skipped")


def test_a_suite_is_a_schema():
    suite = (
        dqview.Suite("orders")
        .expect_value_greater_than(column_name="amount", value=0)
        .expect_column_values_to_be_in_set(column="status", value_set={"open"}, mostly=0.5)
        .expect_unique_rows(["id"], severity="warn")
        .expect_min_rows(4)
    )
    run = dqview.validate(BAD, suite)
    assert (run.asset, run.failed) == ("orders", {"amount|value_greater_than": 1, "min_rows": None})
    assert run.rules["unique_rows"].status == "warned"


def test_a_suite_takes_times():
    frame = pl.DataFrame({"day": [datetime.date(2026, 1, 1)], "took": [datetime.timedelta(2)]})
    suite = dqview.Suite().expect_min("day", datetime.date(2026, 1, 2))
    suite.expect_max("took", datetime.timedelta(days=1, microseconds=5))
    assert dqview.validate(frame, suite).failed == {"day|min": 1, "took|max": 1}


def test_a_suite_refuses_a_mistake_where_it_is_made():
    with pytest.raises(dqview.Error, match="value"):
        dqview.Suite().expect_value_greater_than("amount")
    with pytest.raises(dqview.Error, match="min_rows"):
        dqview.Suite().expect_min_rows(-1)
    with pytest.raises(AttributeError):
        dqview.Suite().expect_miracles()


def test_a_rule_pack_adds_methods():
    entry = {"name": "is_even", "doc": "Even.", "expr": "{column} % 2 = 0"}
    entry |= {"category": "column", "subcategory": "numerical"}
    Path("pack.json").write_text(json.dumps({"rules": [entry]}))
    suite = dqview.Suite(rule_packs=["pack.json"]).expect_is_even("id")
    assert dqview.validate(BAD, suite).failed == {"id|is_even": 3}


def test_the_stub_has_a_method_for_every_rule(command):
    assert stub.PATH.read_text() == stub.text(), f"run {ROOT}/tests/python/stub.py"
    methods = [name for name in dir(dqview.Suite()) if name.startswith("expect_")]
    assert len(methods) == len(command("rules")) == stub.text().count("def expect_")
