"""The orders table in each format and place, and its variants."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from timing import HERE, Bench, Job, Lines, ratio, require_counts

PEERS = ("duckdb", "dataframely", "pandera")


def against_peers(bench: Bench, data: Path | str, names: tuple[str, ...] = PEERS) -> str:
    ours = bench.ours(data)
    peers = [Job(p, [sys.executable, str(HERE / f"job_{p}.py"), str(data)]) for p in names]
    bench.measure(ours, *peers)
    for peer in peers:
        require_counts(peer, ours.counts)
    lead = min(ratio(peer, ours) for peer in peers)
    return f"{lead:.1f} times as fast | {ours} | {'; '.join(map(str, peers))}"


def from_delta(bench: Bench) -> str:
    table = bench.make("10m.delta", HERE / "publish.py", bench.orders("10m.parquet"))
    return against_peers(bench, table, ("dataframely",))


def from_minio(bench: Bench) -> str:
    """The server shares the cores, and its own time and memory are not counted."""
    sys.path.append(str(HERE.parent / "servers"))
    import servers

    source, address = bench.orders("10m.parquet"), "s3://bench/10m-minio.parquet"
    prefix = subprocess.check_output(HERE.parent / "servers/install.sh", text=True).strip()
    servers.forget_accounts()
    with servers.minio(Path(prefix), bench.work) as endpoint:
        os.environ.update(servers.aws_variables(endpoint), AWS_ALLOW_HTTP="true")
        subprocess.run([sys.executable, HERE / "publish.py", source, address], check=True)
        return against_peers(bench, address, ("dataframely",))


def against_usual(bench: Bench, job: Job, copies: int | None = 1) -> str:
    usual = bench.ours(bench.orders("10m.parquet"), name="the usual case")
    bench.measure(job, usual)
    if copies:
        require_counts(job, {rule: copies * count for rule, count in usual.counts.items()})
    return f"{ratio(job, usual):.2f} times the time | {job} | {usual}"


def string_key(columns: list[dict[str, Any]]) -> None:
    columns[0] |= {"type": "String", "checks": ["min_length=1"]}


def wide(columns: list[dict[str, Any]]) -> None:
    columns += [
        column | {"name": f"{column['name']}_{copy}", "primary_key": False}
        for copy in range(1, 1000 // len(columns))
        for column in columns
    ]


LINES: Lines = {
    "10 million rows, Parquet": lambda b: against_peers(b, b.orders("10m.parquet")),
    "10 million rows, CSV": lambda b: against_peers(b, b.orders("10m.csv")),
    "1 million rows, JSON Lines": lambda b: against_peers(b, b.orders("1m.jsonl")),
    "100,000 rows, Parquet": lambda b: against_peers(b, b.orders("100k.parquet")),
    "half of the rows failing": lambda b: against_usual(b, b.ours(b.variant("half_failing")), None),
    "100 million rows, `--memory 512M`": lambda b: against_usual(
        b, b.ours(b.variant("ten_times"), "--memory", "512M"), 10
    ),
    "1 thread": lambda b: against_usual(b, b.ours(b.orders("10m.parquet"), "--threads", "1")),
    "a string primary key": lambda b: against_usual(
        b, b.ours(b.variant("string_key"), schema=b.schema(string_key))
    ),
    "a single row group": lambda b: against_usual(b, b.ours(b.variant("one_row_group"))),
    "1,000 columns, 100,000 rows": lambda b: against_usual(
        b, b.ours(b.variant("wide", of="100k.parquet"), schema=b.schema(wide)), None
    ),
    "10 million rows, Delta": from_delta,
    "10 million rows in MinIO": from_minio,
}
