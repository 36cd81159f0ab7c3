"""unique_across_partitions on frames, which can look back but cannot be read again."""

import json
from pathlib import Path

import dqview
import pyarrow as pa
import pytest

RULE = "unique_across_partitions"
SCHEMA = {
    "name": "orders",
    "columns": [{"name": "id", "type": "Int64"}],
    "checks": [{"rule": RULE, "columns": ["id"], "within": 2}],
}


@pytest.fixture
def first(command):
    Path("1.csv").write_text("id\n1\n")
    Path("orders.json").write_text(json.dumps(SCHEMA))
    assert command("validate", "1.csv", "--schema", "orders.json", "--partition", "1")["success"]


def test_a_frame_is_held_against_files(first):
    valid, failures = dqview.filter(pa.table({"id": [1, 2]}), SCHEMA, partition="2")
    assert valid.to_pydict() == {"id": [2]}
    assert failures.counts() == {RULE: 1}


def test_an_earlier_frame_fails_the_rule_and_no_row_is_valid(first):
    assert dqview.validate(pa.table({"id": [2]}), SCHEMA, partition="2").success
    run = dqview.validate(pa.table({"id": [3]}), SCHEMA, partition="3")
    assert run.failed == {RULE: None}
    assert "cannot read 2" in run.rules[RULE].reason
    with pytest.raises(dqview.ValidationError):
        dqview.filter(pa.table({"id": [1, 2]}), SCHEMA, partition="3")


def test_a_quarantined_frame_is_read_again(first):
    assert not dqview.validate(
        pa.table({"id": [1, 2]}), SCHEMA, partition="2", quarantine=True
    ).success
    run = dqview.validate(pa.table({"id": [2]}), SCHEMA, partition="3")
    assert run.rules[RULE].observed == {"2": 1}


@pytest.mark.parametrize(
    "options", [{}, {"partition": "2", "record": False}, {"partitions": ["2", "3"]}]
)
def test_without_a_place_in_a_history_it_cannot_run(first, options):
    with pytest.raises(dqview.Error, match="could not run"):
        dqview.validate(pa.table({"id": [2]}), SCHEMA, **options)
