"""Scores `dqview infer --asset` on what comes later, and prints a Markdown table.

The first half of a table's partitions is validated under a schema of types alone, and a schema is
learned from that history. The second half is then validated under it: as it is, and again with
each fault planted in every partition. A false alarm is an untouched partition that fails, so real
storms and holidays count. A fault is caught if a rule of its column fails that did not fail on the
untouched partition.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import polars as pl

sys.path.append(str(Path(__file__).parents[1] / "anomalies"))

from tables import FIRST_TABLES, OTHER_TABLES

MILE = 1.609344
SUFFIXES = {"parquet": "write_parquet", "csv": "write_csv", "jsonl": "write_ndjson"}


def scaled(column, factor):
    def plant(frame):
        values = pl.col(column) * factor
        values = values.round() if frame.schema[column].is_integer() else values
        return frame.with_columns(values.cast(frame.schema[column]))

    return column, plant


def new_code(column, code):
    """In the first row alone."""
    values = pl.when(pl.int_range(pl.len()) == 0).then(pl.lit(code)).otherwise(column)
    return column, lambda frame: frame.with_columns(values.alias(column))


FLIGHT_FAULTS = {
    "distance in kilometres": scaled("distance", MILE),
    "distance divided by 1.609": scaled("distance", 1 / MILE),
    "air_time in seconds": scaled("air_time", 60),
    "air_time in hours": scaled("air_time", 1 / 60),
    "dep_delay in seconds": scaled("dep_delay", 60),
    "dep_delay in hours": scaled("dep_delay", 1 / 60),
    "one row of a new carrier": new_code("carrier", "ZZ"),
    "one row of a new origin": new_code("origin", "SWF"),
}
SHOP_FAULTS = {
    "amount in cents": scaled("amount", 100),
    "weight in pounds": scaled("weight", 2.2046),
    "one row of a new status": new_code("status", "held"),
}
FAULTS = {
    "flights-daily": FLIGHT_FAULTS,
    "flights-hourly": FLIGHT_FAULTS,
    "weather-daily": {
        "pressure in inches of mercury": scaled("pressure", 0.02953),
        "humid as a fraction": scaled("humid", 0.01),
        "visib in kilometres": scaled("visib", MILE),
        "wind_speed in km/h": scaled("wind_speed", MILE),
        "one row of a new origin": new_code("origin", "SWF"),
    },
    "carriers-daily": {"miles in kilometres": scaled("miles", MILE)},
    "temperatures-daily": {"one row of a new city": new_code("city", "la")},
    "shop-daily": SHOP_FAULTS,
    "shop-hourly": SHOP_FAULTS,
}


class Bench:
    def __init__(self, options, folder):
        self.dqview = str(options.dqview.resolve())
        self.suffix = options.format
        self.folder = Path(folder)

    def run(self, *arguments):
        done = subprocess.run([self.dqview, *arguments], cwd=self.folder, capture_output=True)
        if done.returncode > 1:
            sys.exit(done.stderr.decode())
        return done.stdout

    def validate(self, name, partitions, *arguments):
        """Writes the partitions to the folder `name`, and gives the rules that each one fails."""
        (self.folder / name).mkdir(exist_ok=True)
        for label, frame in partitions.items():
            getattr(frame, SUFFIXES[self.suffix])(self.folder / name / f"{label}.{self.suffix}")
        pattern = f"{name}/{{partition}}.{self.suffix}"
        runs = json.loads(self.run("validate", pattern, "--format", "json", *arguments))
        assert len(runs) == len(partitions)
        return {
            run["partition"]: {rule["id"] for rule in run["rules"] if rule["status"] != "passed"}
            for run in runs
        }

    def learn(self, partitions):
        types = next(iter(partitions.values())).schema.items()
        columns = [{"name": name, "type": str(dtype), "nullable": True} for name, dtype in types]
        (self.folder / "types.json").write_text(json.dumps({"name": "table", "columns": columns}))
        self.validate("first", partitions, "--schema", "types.json", "--history", "h.db")
        learned = self.run("infer", "--asset", "table", "--history", "h.db")
        (self.folder / "learned.json").write_bytes(learned)

    def judge(self, partitions):
        return self.validate("second", partitions, "--schema", "learned.json", "--no-record")


def print_row(table, what, count, total, remark=""):
    print(f"| {table} | {what} | {count:,} of {total:,} ({count / total:.1%}) | {remark} |")


def score(bench, name, frame):
    groups = frame.partition_by("_label", as_dict=True, include_key=False)
    partitions = [(str(key[0]), part) for key, part in sorted(groups.items())]
    half = len(partitions) // 2
    if name in ("flights-daily", "weather-daily", "carriers-daily"):
        half = sum(label < "2013-07-01" for label, _ in partitions)
    second = dict(partitions[half:])
    bench.learn(dict(partitions[:half]))
    untouched = bench.judge(second)
    commonest = Counter(rule for rules in untouched.values() for rule in rules).most_common(3)
    remark = ", ".join(f"{rule.replace('|learned_', ' ')} {count}" for rule, count in commonest)
    print_row(name, "untouched", sum(map(bool, untouched.values())), len(second), remark)
    for fault, (column, plant) in FAULTS[name].items():
        failed = bench.judge({label: plant(part) for label, part in second.items()})
        caught = sum(
            any(rule.startswith(f"{column}|") for rule in rules - untouched[label])
            for label, rules in failed.items()
        )
        print_row(name, fault, caught, len(second))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dqview", type=Path)
    parser.add_argument("--tables", nargs="+", choices=list(FAULTS), default=list(FAULTS))
    parser.add_argument("--format", choices=list(SUFFIXES), default="parquet")
    parser.add_argument("--keep", type=Path, help="a new folder for the files, which stay")
    options = parser.parse_args()
    print("| Table | Second half | Partitions that fail | Most often |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.tables:
            folder = Path(options.keep or scratch, name)
            folder.mkdir(parents=True)
            score(Bench(options, folder), name, (FIRST_TABLES | OTHER_TABLES)[name]().frame)


if __name__ == "__main__":
    main()
