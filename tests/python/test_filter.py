"""dqview.filter, and dataframely's collections. Both are compared with dataframely's own."""

from typing import Annotated

import dataframely as dy
import dqview
import duckdb
import pandas as pd
import pandera.pandas as pa
import polars as pl
import pyarrow
import pytest
from dataframe_expectations.suite import DataFrameExpectationsSuite
from polars.testing import assert_frame_equal


class Lines(dy.Schema):
    id = dy.Int64(primary_key=True)
    amount = dy.Int64(min=0, check=lambda amount: amount.rank("dense") < 4)
    code = dy.String(nullable=True, max_length=1)


LINES = pl.DataFrame(
    {
        "id": [1, 2, 2, 3, 4, 5, 6],
        "amount": ["5", "-1", "5", "x", "-1", "6", "9"],
        "code": ["a", "bb", None, "cc", "d", None, "e"],
        "undeclared": range(7),
    }
)
THEIRS = Lines.filter(LINES, cast=True)


def test_it_gives_what_dataframely_gives_and_records_the_run(command):
    valid, failures = dqview.filter(LINES, Lines, cast=True, partition="p1")
    assert_frame_equal(valid, THEIRS.result)
    assert_frame_equal(failures.invalid(), LINES.filter(pl.col("id").is_in([2, 3, 4, 6])))
    assert len(failures) == len(THEIRS.failure) == 5
    assert failures.counts() == THEIRS.failure.counts()
    assert failures.cooccurrence_counts() == THEIRS.failure.cooccurrence_counts()
    for rule in failures.counts():
        theirs = THEIRS.failure.details()[rule] == "invalid"
        assert list(failures.details()[rule] == "invalid") == list(theirs)
    assert [(run["run"], run["failed_rows"]) for run in command("runs")] == [(failures.run.id, 5)]


KINDS = {
    "lazy": (pl.DataFrame.lazy, pl.LazyFrame),
    "pandas": (lambda frame: frame.to_pandas().set_axis(list("abcdefg")), pd.DataFrame),
    "pyarrow": (pl.DataFrame.to_arrow, pyarrow.Table),
    "duckdb": (lambda frame: duckdb.from_arrow(frame.to_arrow()), pyarrow.Table),
}


@pytest.mark.parametrize(("make", "kind"), KINDS.values(), ids=KINDS)
@pytest.mark.parametrize("is_native", [False, True])
def test_the_rows_come_back_in_the_callers_kind_of_frame(make, kind, is_native):
    native = dqview.export_schema(Lines)
    native["columns"][1]["checks"][0] = {"name": "check", "expr": "amount < 9"}
    valid, failures = dqview.filter(make(LINES), native if is_native else Lines, cast=True)
    assert isinstance(valid, kind)
    assert_frame_equal(
        valid.collect() if kind is pl.LazyFrame else pl.DataFrame(valid), THEIRS.result
    )
    assert failures.cooccurrence_counts() == THEIRS.failure.cooccurrence_counts()
    assert pl.DataFrame(failures.details())["amount|dtype"].to_list().index("invalid") == 2
    if kind is pd.DataFrame:
        assert (list(valid.index), list(failures.invalid().index)) == (list("af"), list("bcdeg"))


def test_a_pandera_schema_shapes_the_valid_rows():
    columns = {
        "n": pa.Column(int, pa.Check.gt(0), coerce=True),
        "s": pa.Column(str, pa.Check.eq("a", raise_warning=True), default="a"),
    }
    frame = pd.DataFrame(
        {"n": ["1", "x", "0", "2"], "s": ["b", "a", "a", None]}, index=[7, 7, 8, 9]
    )
    valid, failures = dqview.filter(frame, pa.DataFrameSchema(columns))
    assert valid.to_dict("list") == {"n": [1, 2], "s": ["b", "a"]}
    assert failures.counts() == {"n|greater_than": 1, "n|dtype": 1}
    assert failures.invalid()["n"].to_dict() == {7: "x", 8: "0"}


def test_the_verdicts_stay_with_their_rows_when_a_parser_moves_them():
    by_n = pa.Parser(lambda frame: frame.sort_values("n"))
    schema = pa.DataFrameSchema({"n": pa.Column(int, pa.Check.gt(0))}, parsers=by_n)
    valid, failures = dqview.filter(pd.DataFrame({"n": [5, 6, -1]}), schema)
    assert (list(valid["n"]), list(failures.invalid()["n"])) == ([5, 6], [-1])


def test_which_rules_take_rows_out():
    frame = pl.DataFrame({"n": [1, 2, 3, 4]})
    suite = dqview.Suite().expect_value_greater_than("n", 1, mostly=0.7)
    suite.expect_value_less_than("n", 3, severity="warn").expect_value_not_equals("n", 4)
    assert dqview.filter(frame, suite).result["n"].to_list() == [1, 2, 3]
    drops = {"columns": [{"name": "n", "checks": ["min=3"]}], "drop_invalid_rows": True}
    assert dqview.filter(frame, drops).failure.counts() == {"n|min": 2}
    expectations = DataFrameExpectationsSuite().expect_value_equals(column_name="n", value=1)
    mixed = pd.DataFrame({"n": [1, "1"]})
    assert list(dqview.filter(mixed, expectations).result["n"]) == [1]


@pytest.mark.parametrize("rows", [0, 2])
def test_nothing_to_take_out(rows):
    frame = pl.DataFrame({"n": range(rows)}, {"n": pl.Int64})
    for given in (frame, frame.to_pandas()):
        valid, failures = dqview.filter(given, {"columns": [{"name": "n"}]})
        assert (len(valid), len(failures), failures.cooccurrence_counts()) == (rows, 0, {})


@pytest.mark.parametrize(
    ("frame", "schema"),
    [
        (LINES, Lines),
        (LINES.drop("code"), Lines),
        (LINES, dqview.Suite().expect_min_rows(99)),
        (pd.DataFrame({"n": ["1", "x"]}), pa.DataFrameSchema({"n": pa.Column(int)})),
    ],
)
def test_a_failure_that_names_no_rows_leaves_none_valid(frame, schema, command):
    with pytest.raises(dqview.ValidationError, match="names no rows"):
        dqview.filter(frame, schema)
    assert [run["status"] for run in command("runs")] == ["failed"]


def test_nor_does_a_rule_that_could_not_run():
    exported = dqview.export_schema(Lines)
    with pytest.raises(dqview.Error, match=r"'amount\|check' could not run"):
        dqview.filter(LINES, exported, cast=True)
    assert len(dqview.filter(LINES, exported, cast=True, allow_skipped=True).result) == 3


# --- Collections


class Invoice(dy.Schema):
    id = dy.Int64(primary_key=True)
    total = dy.Int64(min=0)


class Item(dy.Schema):
    id = dy.Int64(primary_key=True)
    line = dy.Int64(primary_key=True, min=1)


class Billing(dy.Collection):
    invoices: Annotated[dy.LazyFrame[Invoice], dy.CollectionMember(propagate_row_failures=True)]
    items: dy.LazyFrame[Item]
    notes: Annotated[dy.LazyFrame[Item] | None, dy.CollectionMember(ignored_in_filters=True)]

    @dy.filter()
    def has_items(self) -> pl.LazyFrame:
        return dy.require_relationship_one_to_at_least_one(self.invoices, self.items, on="id")


BILLING = {
    "invoices": pl.DataFrame({"id": [1, 2, 3, 4], "total": [5, -1, 5, 5]}),
    "items": pl.LazyFrame({"id": [1, 1, 2, 4, 9], "line": [1, 2, 1, 0, 1]}),
}
VALID = {member: frame.filter(pl.col("id") == 1) for member, frame in BILLING.items()}


@pytest.mark.parametrize("cast", [False, True])
def test_each_member_has_a_run_with_the_filters_as_rules(cast, command):
    data = (
        {
            name: each.with_columns(pl.exclude("id").cast(pl.String))
            for name, each in BILLING.items()
        }
        if cast
        else BILLING
    )
    theirs = Billing.filter(data, cast=cast)
    runs = dqview.validate(data, Billing, cast=cast)
    assert runs.failed == {member: each.counts() for member, each in theirs.failure.items()}
    assert runs.failed["invoices"]["has_items"] == 2
    assert sorted(run["asset"] for run in command("runs")) == ["Billing.invoices", "Billing.items"]
    with pytest.raises(dqview.ValidationError, match="2 members failed validation:\n > Member"):
        runs.raise_for_status()
    valid, failures = dqview.filter(data, Billing, cast=cast)
    for member, frame in theirs.result.to_dict().items():
        assert_frame_equal(getattr(valid, member), frame)
        assert (
            failures[member].cooccurrence_counts() == theirs.failure[member].cooccurrence_counts()
        )


def test_a_valid_collection_and_its_optional_member():
    value = Billing.cast(VALID | {"notes": pl.DataFrame({"id": [77], "line": [1]})})
    runs = dqview.validate(value, Billing, asset="billing")
    assert runs.success
    assert [run.asset for run in runs.values()] == [f"billing.{each}" for each in Billing.members()]
    assert runs["items"].rules["has_items"].tested == 2
    assert "has_items" not in runs["notes"].rules


@pytest.mark.parametrize(
    ("items", "status"), [({"items": VALID["items"].drop("line")}, "failed"), ({}, "error")]
)
def test_no_member_passes_while_the_filters_cannot_run(items, status):
    data = {"invoices": VALID["invoices"], **items}
    runs = dqview.validate(data, Billing)
    assert {member: run.status for member, run in runs.items()} == {
        "invoices": "incomplete",
        "items": status,
    }
    with pytest.raises(dqview.ValidationError, match="Member 'items'"):
        dqview.filter(data, Billing)
