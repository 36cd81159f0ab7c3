"""Thousands of rules, all failing: ten times as many, beside a thousand."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from timing import HERE, Bench, Job, Lines, ratio


def every_row(number: int) -> dict[str, Any]:
    return {"rule": "min", "value": 1000 + number}


def few_rows(number: int) -> dict[str, Any]:
    return {"expr": f"({{column}} + {number}) % 50 != 0"}


def own_regex(number: int) -> dict[str, Any]:
    return {"expr": f"regexp_matches(CAST({{column}} AS String), '^[a-z]+-{number:05}$')"}


@dataclass
class Shape:
    rows: int = 1000
    check: Callable[[int], dict[str, Any]] = every_row
    is_wide: bool = False  # a column for each rule, where there are else ten
    has_key: bool = True
    is_repeated: bool = False  # the partition has failed before, so its keys are followed

    def write_schema(self, path: Path, rules: int, columns: int) -> None:
        declared: list[dict[str, Any]] = [{"name": "id", "primary_key": self.has_key}]
        for column in range(columns):
            checks = [self.check(n) | {"name": f"r{n}"} for n in range(rules // columns)]
            declared.append({"name": f"c{column}", "checks": checks})
        path.write_text(json.dumps({"columns": [c | {"type": "Int64"} for c in declared]}))

    def job(self, bench: Bench, rules: int) -> Job:
        columns = rules if self.is_wide else 10
        name = f"numbers-{self.rows}x{columns}.csv"
        data = bench.make(name, HERE / "rules.py", str(self.rows), str(columns))
        schema, history = (bench.work / f"rules-{rules}.{end}" for end in ("json", "db"))
        self.write_schema(schema, rules, columns)
        history.unlink(missing_ok=True)
        command = [bench.dqview, "validate", data, "--schema", schema, "--history", history]
        job = Job(f"{rules:,} rules", [*map(str, command), "--partition", "p", "--format", "json"])
        if not self.is_repeated:
            job.prepare = lambda: history.unlink(missing_ok=True)
        return job

    def __call__(self, bench: Bench) -> str:
        jobs = {rules: self.job(bench, rules) for rules in (1000, 10_000)}
        bench.measure(*jobs.values())
        for rules, job in jobs.items():
            if len(job.counts) != rules:
                raise SystemExit(f"{len(job.counts)} of {job.name} failed")
        few, many = jobs.values()
        return f"{ratio(many, few):.1f} times the time | {many} | {few}"


LINES: Lines = {
    "10,000 rules, 1 row": Shape(rows=1),
    "10,000 rules, 1,000 rows": Shape(),
    "10,000 rules, 1,000 rows, again": Shape(is_repeated=True),
    "10,000 rules, 1,000 rows, no key": Shape(has_key=False),
    "10,000 rules, 100,000 rows, 2% failing each": Shape(rows=100_000, check=few_rows),
    "10,000 rules, 1,000 rows, a regex for each": Shape(check=own_regex),
    "10,000 rules, 100 rows, a column for each": Shape(rows=100, is_wide=True),
}
