"""What was not checked has not passed."""

from pathlib import Path
from typing import Annotated

import dqview
import pandas as pd
import pandera.pandas as pa
import polars as pl
import pytest

FRAME = pl.DataFrame({"amount": [-1]})


@pytest.fixture
def schema():
    path = Path("orders.json")
    path.write_text('{"checks": ["amount > 0"]}')
    return path


def test_the_run_is_recorded_and_then_raised(schema, command):
    with pytest.raises(dqview.Error, match=r"'amount > 0' could not run.*'allow_skipped'"):
        dqview.validate(FRAME, schema)
    assert [(run["status"], run["success"]) for run in command("runs")] == [("incomplete", False)]
    run = dqview.validate(FRAME, schema, allow_skipped=True)
    assert (run.success, run.partial) == (True, True)


def test_an_asset_returns_no_unchecked_frame(schema):
    def orders() -> Annotated[pl.DataFrame, schema]:
        return FRAME

    with pytest.raises(dqview.Error, match="could not run"):
        dqview.asset(orders)()
    assert dqview.asset(allow_skipped=True)(orders)() is FRAME


def test_a_lazy_frame_leaves_the_rule_out(schema, command):
    @dqview.asset
    def orders() -> Annotated[pl.LazyFrame, schema]:
        return FRAME.lazy()

    orders()
    assert [(run["status"], run["partial"]) for run in command("runs")] == [("passed", True)]


@pytest.mark.parametrize("warns", [False, True])
def test_a_check_whose_code_raises_never_passes(warns, command):
    check = pa.Check(lambda column: column.no_such_method(), name="sane", raise_warning=warns)
    schema = pa.DataFrameSchema({"amount": pa.Column(int, check)}, name="orders")
    frame = pd.DataFrame({"amount": [-1]})
    if warns:
        with pytest.raises(dqview.Error, match="its code raised AttributeError"):
            dqview.validate(frame, schema)
    else:
        assert dqview.validate(frame, schema).failed == {"amount|sane": None}
