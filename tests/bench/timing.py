"""Times whole processes side by side, on data that is written once.

This process stays small and imports no peer, because a child's peak memory starts at its parent's.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SCHEMA = HERE / "orders.json"
ROWS = {"100k": 100_000, "1m": 1_000_000, "2m": 2_000_000, "10m": 10_000_000}


def failures(output: bytes) -> dict[str, int]:
    """The failing rows of each rule that has any, from a run's JSON or from a peer's."""
    result = json.loads(output)
    if "rules" not in result:
        return dict(result)
    return {rule["id"]: rule["failed"] for rule in result["rules"] if rule["failed"]}


@dataclass
class Job:
    name: str
    command: list[str]
    seconds: list[float] = field(default_factory=list)
    megabytes: float = 0
    counts: dict[str, int] = field(default_factory=dict)
    prepare: Callable[[], object] = lambda: None  # before each run, and not timed
    read_counts: Callable[[bytes], dict[str, int]] = failures

    def run(self) -> None:
        self.prepare()
        start = time.perf_counter()
        with (
            tempfile.TemporaryFile() as notes,
            subprocess.Popen(self.command, stdout=subprocess.PIPE, stderr=notes) as process,
        ):
            assert process.stdout is not None
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            self.seconds.append(time.perf_counter() - start)
            if os.waitstatus_to_exitcode(status) not in (0, 1) or not output:
                notes.seek(0)
                raise SystemExit(f"{' '.join(self.command)}\n{notes.read().decode()}")
        self.megabytes = max(self.megabytes, usage.ru_maxrss * 1024 / 1e6)
        self.counts = self.read_counts(output)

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


def require_counts(job: Job, expected: dict[str, int]) -> None:
    if job.counts != expected:
        raise SystemExit(f"{job.name} counted {job.counts}, not {expected}")


# Each line of the table has a name, and a function that measures it and returns its other cells.
Lines = dict[str, Callable[[Bench], str]]
