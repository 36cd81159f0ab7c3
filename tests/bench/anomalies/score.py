"""Scores dqview's anomalies on tables with planted faults, and prints a Markdown table.

Each table is validated partition by partition, in order, with a schema of types alone, so that no
rule can fail. After the first weeks, about one partition in six gets one fault. A fault is caught
if the run's `anomalies` names a column that it touched (any entry counts for a fault of the whole
table). An alarm is an untouched partition with any entry. The real data has real storms and
holidays, and they count as alarms.
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from faults import FIRST_FAULTS, OTHER_FAULTS, Fault, Table
from tables import FIRST_TABLES, OTHER_TABLES

PLANTED_SHARE = 1 / 6
TRIALS = {
    "first tables, first faults": (FIRST_TABLES, FIRST_FAULTS),
    "first tables, other faults": (FIRST_TABLES, OTHER_FAULTS),
    "other tables, all faults": (OTHER_TABLES, FIRST_FAULTS | OTHER_FAULTS),
}


@dataclass
class Delivery:
    label: str
    frame: pl.DataFrame
    scored: bool
    fault: str | None = None
    columns: tuple[str, ...] = ()


def deliveries(table: Table, faults: dict[str, Fault], seed: int) -> Iterator[Delivery]:
    random = np.random.default_rng(seed)
    groups = table.frame.partition_by("_label", as_dict=True, include_key=False)
    waiting: list[str] = []
    before = pl.DataFrame()
    for index, (key, frame) in enumerate(sorted(groups.items())):
        delivery = Delivery(str(key[0]), frame, index >= table.warm_up)
        if delivery.scored and frame.height >= 40 and random.random() < PLANTED_SHARE:
            waiting = waiting or [str(name) for name in random.permutation(list(faults))]
            name = waiting.pop()
            planted = faults[name](table, frame, before, random)
            if planted and not planted[0].equals(frame):
                delivery = Delivery(delivery.label, planted[0], True, name, tuple(planted[1]))
        before = delivery.frame
        yield delivery


def named_columns(dqview: str, stream: list[Delivery]) -> dict[str, set[str | None]]:
    """Validates the deliveries as one backlog, and gives the columns in each one's anomalies."""
    types = stream[0].frame.schema.items()
    columns = [{"name": name, "type": str(dtype), "nullable": True} for name, dtype in types]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "schema.json").write_text(json.dumps({"name": "table", "columns": columns}))
        for delivery in stream:
            delivery.frame.write_parquet(Path(folder, f"{delivery.label}.parquet"))
        validate = [dqview, "validate", "{partition}.parquet", "--schema", "schema.json"]
        subprocess.run([*validate, "--history", "h.db"], cwd=folder, capture_output=True)
        runs = [
            dqview,
            "runs",
            "--history",
            "h.db",
            "--limit",
            str(len(stream)),
            "--format",
            "json",
        ]
        listed = json.loads(subprocess.check_output(runs, cwd=folder))
    return {
        run["partition"]: {anomaly["column"] for anomaly in run["anomalies"]}
        for run in listed
        if run["status"] == "passed"
    }


def score(dqview: str, stream: list[Delivery]) -> Counter[str]:
    named = named_columns(dqview, stream)
    counts: Counter[str] = Counter()
    for delivery in stream:
        found = named[delivery.label]
        if delivery.fault:
            caught = bool(found & set(delivery.columns) if delivery.columns else found)
            counts.update(planted=1, caught=int(caught))
        elif delivery.scored:
            counts.update(untouched=1, alarms=int(bool(found)))
    return counts


def print_row(name: str, counts: Counter[str]) -> None:
    cells = [
        f"{counts[part]:,} of {counts[whole]:,} ({counts[part] / counts[whole]:.1%})"
        for part, whole in (("caught", "planted"), ("alarms", "untouched"))
    ]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dqview", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    options = parser.parse_args()
    print("| Table | Faults caught | Untouched partitions with an alarm |\n|---|---|---|")
    for trial, (tables, faults) in TRIALS.items():
        total: Counter[str] = Counter()
        for name, make in tables.items():
            table = make()
            counts: Counter[str] = Counter()
            for seed in options.seeds:
                counts += score(
                    str(options.dqview.resolve()), list(deliveries(table, faults, seed))
                )
            print_row(name, counts)
            total += counts
        print_row(f"**{trial}**", total)


if __name__ == "__main__":
    main()
