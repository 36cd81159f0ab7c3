"""Times dqview beside its peers, as whole processes, and prints a Markdown table."""

import argparse
import os
from importlib.metadata import version
from pathlib import Path

import lines_backlog
import lines_lineitem
import lines_orders
import lines_rules
import lines_stores
from timing import Bench

TOPICS = (lines_lineitem, lines_orders, lines_backlog, lines_stores, lines_rules)
VERSIONED = (*lines_orders.PEERS, "polars", "deltalake", "adbc-driver-sqlite")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dqview", type=Path)
    parser.add_argument("work", type=Path, help="where the data is kept: about 6 GB")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--only", nargs="+", default=[""], help="run the lines whose name holds one of these texts"
    )
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    (options.work / "history.db").unlink(missing_ok=True)
    bench = Bench(options.dqview.resolve(), options.work, options.rounds)
    versions = ", ".join(f"{name} {version(name)}" for name in VERSIONED)
    print(f"{len(os.sched_getaffinity(0))} cores; {versions}; medians of {bench.rounds} rounds\n")
    print("| Work | Ratio | Time, peak memory | Against |\n|---|---|---|---|", flush=True)
    for topic in TOPICS:
        for name, line in topic.LINES.items():
            if any(text in name for text in options.only):
                print(f"| {name} | {line(bench)} |", flush=True)


if __name__ == "__main__":
    main()
