"""A year of daily files: loading them, and trying a rule on them."""

import json
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

from timing import HERE, Bench, Job, Lines, ratio, require_counts

SCHEMA = HERE / "flights.json"
DAYS = 365
RARE = "arr_delay - dep_delay < 120"  # fails 100 rows, in 36 days
COMMON = "arr_delay < 60"  # fails some rows of every day


def load(bench: Bench, name: str, data: Path, *options: str) -> Job:
    """Into a fresh history, with the report that a person would read."""
    history = bench.work / f"{name}.db"
    command = [bench.dqview, "validate", data, "--schema", SCHEMA, "--history", history, *options]
    job = Job(name, [str(word) for word in command], read_counts=lambda _: {})
    job.prepare = partial(history.unlink, missing_ok=True)
    return job


def year_and_days(bench: Bench, kind: str) -> tuple[Job, Job]:
    folder = bench.make("flights", HERE / "flights.py")
    return (
        load(bench, "year", folder / f"year.{kind}", "--partition", "2013"),
        load(bench, "days", folder / "days" / f"{{partition}}.{kind}"),
    )


def recorded_failures(bench: Bench, job: Job, runs: int) -> dict[str, int]:
    with closing(sqlite3.connect(bench.work / f"{job.name}.db")) as history:
        if history.execute("SELECT count(*) FROM v_runs").fetchone() != (runs,):
            raise SystemExit(f"{job.name} did not record {runs} runs")
        totals = "SELECT rule, sum(failed) FROM v_rule_results WHERE failed GROUP BY rule"
        return dict(history.execute(totals))


def backlog(kind: str, bench: Bench) -> str:
    year, days = year_and_days(bench, kind)
    bench.measure(days, year)
    days.counts = recorded_failures(bench, days, DAYS)
    require_counts(days, recorded_failures(bench, year, 1))
    return f"{ratio(days, year):.1f} times the time | {days} | {year}"


def newly_failing(output: bytes) -> dict[str, int]:
    result = json.loads(output)
    return {"partitions": result["partitions"], "rows": result["rules"][0]["after"]}


def backtest(expression: str, bench: Bench) -> str:
    year, days = year_and_days(bench, "parquet")
    tries = []
    for job in (days, year):
        job.run()
        command = [str(bench.dqview), "backtest", "flights", "--expr", expression]
        command += ["--format", "json", "--history", str(bench.work / f"{job.name}.db")]
        tries.append(Job("back-test", command, read_counts=newly_failing))
    of_days, of_year = tries
    of_year.run()
    year.seconds.clear()
    bench.measure(of_days, year)
    require_counts(of_days, of_year.counts | {"partitions": DAYS})
    return f"{ratio(of_days, year):.1f} times the time | {of_days} | {year}"


LINES: Lines = {
    "365 daily files of flights, against one": partial(backlog, "parquet"),
    "the same flights as CSV": partial(backlog, "csv"),
    "a back-test of one rule over those flights": partial(backtest, RARE),
    "a back-test of a rule that flights fail every day": partial(backtest, COMMON),
}
