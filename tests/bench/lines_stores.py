"""Storing orders, each time into a new store."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from timing import HERE, SCHEMA, Bench, Job, Lines, ratio, require_counts

ORDERS = "2m.parquet"
COUNT_PARQUET = "import sys, pyarrow.parquet as p; print(len(p.read_table(sys.argv[1])))"


def empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()


def stored_rows(store: Path) -> dict[str, int]:
    """As another program counts them."""
    if store.suffix == ".parquet":
        return {"rows": int(subprocess.check_output([sys.executable, "-c", COUNT_PARQUET, store]))}
    with closing(sqlite3.connect(store)) as database:
        return {"rows": database.execute("SELECT count(*) FROM orders").fetchone()[0]}


def storing(name: str, store: Path, *command: str | Path) -> Job:
    return Job(
        name,
        [str(word) for word in command],
        prepare=lambda: empty(store.parent),
        read_counts=lambda _: stored_rows(store),
    )


def materialize(bench: Bench, name: str) -> Job:
    """The schema drops the invalid rows, so that the rest are stored."""
    schema, project = bench.work / "dropping.json", bench.work / f"{name}.json"
    schema.write_text(json.dumps(json.loads(SCHEMA.read_text()) | {"drop_invalid_rows": True}))
    source, store = bench.orders(ORDERS).name, f"stored/{name}"
    asset = {"name": "orders", "source": source, "schema": schema.name, "store": store}
    project.write_text(json.dumps({"history": "history.db", "assets": [asset]}))
    options = ("--project", project, "--format", "json")
    return storing("dqview", bench.work / store, bench.dqview, "materialize", *options)


def validate(bench: Bench) -> Job:
    def rows(output: bytes) -> dict[str, int]:
        return {key: json.loads(output)[key] for key in ("rows", "failed_rows")}

    job = bench.ours(bench.orders(ORDERS), name="validating")
    job.read_counts = rows
    return job


def require_valid_rows(stored: Job, validated: Job) -> None:
    require_counts(stored, {"rows": validated.counts["rows"] - validated.counts["failed_rows"]})


def in_sqlite(bench: Bench) -> str:
    ours, validated = materialize(bench, "orders.db"), validate(bench)
    store = bench.work / "stored/adbc.db"
    script = (sys.executable, HERE / "job_adbc.py", bench.orders(ORDERS), store)
    peer = storing("polars with ADBC", store, *script)
    bench.measure(ours, peer)
    validated.run()
    require_valid_rows(ours, validated)
    require_counts(peer, {"rows": validated.counts["rows"]})
    return f"{ratio(peer, ours):.1f} times as fast | {ours} | {peer}"


def as_parquet(bench: Bench) -> str:
    ours, validated = materialize(bench, "orders.parquet"), validate(bench)
    bench.measure(ours, validated)
    require_valid_rows(ours, validated)
    return f"{ratio(ours, validated):.2f} times the time | {ours} | {validated}"


LINES: Lines = {
    "storing 2 million rows in SQLite": in_sqlite,
    "storing 2 million rows as Parquet": as_parquet,
}
