"""Times dqview beside its peers, as whole processes, and prints a Markdown table.

This process stays small and imports no peer, because a child's peak memory starts at its parent's.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SCHEMA = HERE / "orders.json"
PEERS = ("duckdb", "dataframely", "pandera")
ROWS = {"100k": 100_000, "1m": 1_000_000, "10m": 10_000_000}


@dataclass
class Job:
    name: str
    command: list[str]
    seconds: list[float] = field(default_factory=list)
    megabytes: float = 0
    counts: dict[str, int] = field(default_factory=dict)

    def run(self) -> None:
        start = time.perf_counter()
        with subprocess.Popen(self.command, stdout=subprocess.PIPE) as process:
            assert process.stdout is not None
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        self.seconds.append(time.perf_counter() - start)
        if os.waitstatus_to_exitcode(status) not in (0, 1) or not output:
            raise SystemExit(f"{self.name} could not run: {' '.join(self.command)}")
        self.megabytes = max(self.megabytes, usage.ru_maxrss * 1024 / 1e6)
        result = json.loads(output)
        if "rules" in result:
            result = {rule["id"]: rule["failed"] for rule in result["rules"] if rule["failed"]}
        self.counts = result

    def __str__(self) -> str:
        return f"{self.name} {statistics.median(self.seconds):.3f} s, {self.megabytes:,.0f} MB"


def ratio(numerator: Job, denominator: Job) -> float:
    """The median over rounds, in each of which the two ran one after the other."""
    pairs = zip(numerator.seconds, denominator.seconds, strict=True)
    return statistics.median(a / b for a, b in pairs)


@dataclass
class Bench:
    dqview: Path
    work: Path
    rounds: int

    def make(self, name: str, *command: str | Path) -> Path:
        path = self.work / name
        if not path.exists():
            print(f"writing {path}", file=sys.stderr)
            aside = path.with_name(f"partial-{name}")
            shutil.rmtree(aside, ignore_errors=True)
            subprocess.run([sys.executable, *command, aside], check=True)
            aside.rename(path)
        return path

    def orders(self, name: str) -> Path:
        return self.make(name, HERE / "orders.py", str(ROWS[name.split(".")[0]]))

    def variant(self, name: str, of: str = "10m.parquet") -> Path:
        return self.make(f"{name}.parquet", HERE / "derive.py", name, self.orders(of))

    def schema(self, change: Callable[[list[dict[str, Any]]], object]) -> Path:
        schema = json.loads(SCHEMA.read_text())
        change(schema["columns"])
        path = self.work / f"{change.__name__}.json"
        path.write_text(json.dumps(schema))
        return path

    def ours(
        self, data: Path | str, *options: str, name: str = "dqview", schema: Path = SCHEMA
    ) -> Job:
        command = [self.dqview, "validate", data, "--schema", schema, "--format", "json"]
        # One partition again and again: each run also looks for the keys that failed before.
        command += ["--history", self.work / "history.db", "--partition", Path(data).name, *options]
        return Job(name, [str(word) for word in command])

    def measure(self, *jobs: Job) -> None:
        """Takes turns, after one round that warms the page cache."""
        for _ in range(self.rounds + 1):
            for job in jobs:
                job.run()
        for job in jobs:
            del job.seconds[0]

    def against_peers(self, data: Path | str, names: tuple[str, ...] = PEERS) -> str:
        ours = self.ours(data)
        peers = [Job(p, [sys.executable, str(HERE / f"job_{p}.py"), str(data)]) for p in names]
        self.measure(ours, *peers)
        for peer in peers:
            require_counts(peer, ours.counts)
        lead = min(ratio(peer, ours) for peer in peers)
        return f"{lead:.1f} times as fast | {ours} | {'; '.join(map(str, peers))}"

    def from_delta(self) -> str:
        table = self.make("10m.delta", HERE / "publish.py", self.orders("10m.parquet"))
        return self.against_peers(table, ("dataframely",))

    def from_minio(self) -> str:
        """The server shares the cores, and its own time and memory are not counted."""
        sys.path.append(str(HERE.parent / "servers"))
        import servers

        source, address = self.orders("10m.parquet"), "s3://bench/10m-minio.parquet"
        prefix = subprocess.check_output(HERE.parent / "servers/install.sh", text=True).strip()
        servers.forget_accounts()
        with servers.minio(Path(prefix), self.work) as endpoint:
            os.environ.update(servers.aws_variables(endpoint), AWS_ALLOW_HTTP="true")
            subprocess.run([sys.executable, HERE / "publish.py", source, address], check=True)
            return self.against_peers(address, ("dataframely",))

    def against_usual(self, job: Job, copies: int | None = 1) -> str:
        usual = self.ours(self.orders("10m.parquet"), name="the usual case")
        self.measure(job, usual)
        if copies:
            require_counts(job, {rule: copies * count for rule, count in usual.counts.items()})
        return f"{ratio(job, usual):.2f} times the time | {job} | {usual}"


def require_counts(job: Job, expected: dict[str, int]) -> None:
    if job.counts != expected:
        raise SystemExit(f"{job.name} counted {job.counts}, not {expected}")


def string_key(columns: list[dict[str, Any]]) -> None:
    columns[0] |= {"type": "String", "checks": ["min_length=1"]}


def wide(columns: list[dict[str, Any]]) -> None:
    columns += [
        column | {"name": f"{column['name']}_{copy}", "primary_key": False}
        for copy in range(1, 1000 // len(columns))
        for column in columns
    ]


WORK: dict[str, Callable[[Bench], str]] = {
    "10 million rows, Parquet": lambda b: b.against_peers(b.orders("10m.parquet")),
    "10 million rows, CSV": lambda b: b.against_peers(b.orders("10m.csv")),
    "1 million rows, JSON Lines": lambda b: b.against_peers(b.orders("1m.jsonl")),
    "100,000 rows, Parquet": lambda b: b.against_peers(b.orders("100k.parquet")),
    "half of the rows failing": lambda b: b.against_usual(b.ours(b.variant("half_failing")), None),
    "100 million rows, `--memory 512M`": lambda b: b.against_usual(
        b.ours(b.variant("ten_times"), "--memory", "512M"), 10
    ),
    "1 thread": lambda b: b.against_usual(b.ours(b.orders("10m.parquet"), "--threads", "1")),
    "a string primary key": lambda b: b.against_usual(
        b.ours(b.variant("string_key"), schema=b.schema(string_key))
    ),
    "a single row group": lambda b: b.against_usual(b.ours(b.variant("one_row_group"))),
    "1,000 columns, 100,000 rows": lambda b: b.against_usual(
        b.ours(b.variant("wide", of="100k.parquet"), schema=b.schema(wide)), None
    ),
    "10 million rows, Delta": Bench.from_delta,
    "10 million rows, Parquet in MinIO": Bench.from_minio,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dqview", type=Path)
    parser.add_argument("work", type=Path, help="where the data is kept: about 5 GB")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--only", nargs="+", default=[""], help="run the lines whose name holds one of these texts"
    )
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    (options.work / "history.db").unlink(missing_ok=True)
    bench = Bench(options.dqview.resolve(), options.work, options.rounds)
    versions = ", ".join(f"{name} {version(name)}" for name in (*PEERS, "polars", "deltalake"))
    print(f"{len(os.sched_getaffinity(0))} cores; {versions}; medians of {bench.rounds} rounds\n")
    print("| Work | Ratio | Time, peak memory | Against |\n|---|---|---|---|", flush=True)
    for name, work in WORK.items():
        if any(text in name for text in options.only):
            print(f"| {name} | {work(bench)} |", flush=True)


if __name__ == "__main__":
    main()
