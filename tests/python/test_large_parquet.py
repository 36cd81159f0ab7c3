"""One row group that is cut into pieces, with a dictionary too large to hold."""

import json
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
import pytest

ROWS = 700_000
PADDING = "-" * 60


@pytest.mark.parametrize("codec", ["zstd", "snappy"])
def test_each_row_gets_its_own_entry(command, codec):
    row = pl.int_range(ROWS)
    number = pl.when(row % 4 == 0).then(row * 7919 % (row + 1)).otherwise(row)
    frame = pl.select(n=pl.when(row % 1000 != 7).then(number))
    frame = frame.with_columns(text=pl.format("{}" + PADDING, "n"))
    frame = frame.with_columns(texts=pl.concat_list("text", "text"))
    options = {"dictionary_pagesize_limit": 1 << 30, "use_dictionary": True}
    pq.write_table(frame.to_arrow(), "large.parquet", ROWS, compression=codec, **options)
    assert pq.read_metadata("large.parquet").row_group(0).column(1).total_uncompressed_size > 34e6
    expected = f"CAST(n AS String) || '{PADDING}'"
    checks = [
        {"name": "flat", "expr": f"text = {expected}"},
        {"name": "nested", "expr": f"list_max(texts) = {expected}"},
    ]
    Path("large.json").write_text(json.dumps({"checks": checks}))
    run = command("validate", "large.parquet", "--schema", "large.json", "--threads", "3")
    counts = {rule["id"]: (rule["tested"], rule["failed"]) for rule in run["rules"]}
    assert counts["flat"] == counts["nested"] == (ROWS - ROWS // 1000, 0)
