"""TPC-H's line items: a composite key, a foreign key, decimals, a group rule and aggregates."""

import json
import shutil
import sys

from timing import HERE, Bench, Job, Lines, ratio, require_counts


def broken_rules(output: bytes) -> dict[str, int]:
    """A failed aggregate has no failing rows, and counts as 1."""
    rules = json.loads(output)["rules"]
    return {rule["id"]: rule["failed"] or 1 for rule in rules if rule["status"] != "passed"}


def lineitem(bench: Bench) -> str:
    folder = bench.make("tpch", HERE / "tpch.py")
    schema = shutil.copyfile(HERE / "lineitem.json", folder / "lineitem.json")  # beside its parent
    ours = bench.ours(folder / "lineitem.parquet", schema=schema)
    ours.read_counts = broken_rules
    peer = Job("duckdb", [sys.executable, str(HERE / "job_lineitem.py"), str(folder)])
    bench.measure(ours, peer)
    require_counts(peer, ours.counts)
    return f"{ratio(peer, ours):.1f} times as fast | {ours} | {peer}"


LINES: Lines = {"`lineitem`, 6 million rows": lineitem}
