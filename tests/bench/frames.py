"""Times dqview.validate, with recording, beside the schema's own library on a frame in memory.

frames.py ORDERS.parquet [REPEATS [WORKLOAD...]]
"""

import statistics
import sys
import tempfile
import time

import dqview
import pandera.pandas
import pandera.polars
import polars as pl
from job_dataframely import Orders
from pandera.errors import SchemaErrors

TEXTS = {"status": object, "country": object, "email": object}


def pandera_schema(library, **options):
    column, check = library.Column, library.Check
    columns = {
        "id": column(int, check.ge(0), unique=True),
        "customer_id": column(int, check.ge(1)),
        "amount": column(float, check.gt(0), nullable=True),
        "quantity": column("int32", check.in_range(1, 100)),
        "status": column(str, check.isin(["open", "closed", "refunded"])),
        "country": column(str, check.str_length(2, 2)),
        "email": column(str, check.str_matches("^[a-z0-9._]+@[a-z0-9.]+[.][a-z]{2,}$")),
    }
    return library.DataFrameSchema(columns, name="Orders", **options)


def numbers_as_text(frame):
    return frame.cast({"customer_id": pl.String, "quantity": pl.Int64})


# The schema, and how its frame is made from the polars one.
WORKLOADS = {
    "dataframely": (Orders, lambda frame: frame),
    "pandera-polars": (pandera_schema(pandera.polars), lambda frame: frame),
    "pandera-polars-coerce": (pandera_schema(pandera.polars, coerce=True), numbers_as_text),
    "pandera-pandas": (pandera_schema(pandera.pandas), pl.DataFrame.to_pandas),
    "pandera-pandas-objects": (
        pandera_schema(pandera.pandas),
        lambda frame: frame.to_pandas().astype(TEXTS),
    ),
    "pandera-pandas-coerce": (
        pandera_schema(pandera.pandas, coerce=True),
        lambda frame: numbers_as_text(frame).to_pandas(),
    ),
}


def library_counts(schema, frame):
    if schema is Orders:
        return Orders.filter(frame).failure.counts().values()
    try:
        schema.validate(frame, lazy=True)
    except SchemaErrors as errors:
        return [len(error.failure_cases) for error in errors.schema_errors]
    return []


def measure(work, *arguments):
    started = time.perf_counter()
    counts = sorted(work(*arguments))
    return time.perf_counter() - started, counts


def compare(schema, frame, repeats):
    with tempfile.TemporaryDirectory() as folder:

        def ours(schema, frame):
            return dqview.validate(frame, schema, history=f"{folder}/h.db").failed.values()

        rounds = [
            [measure(job, schema, frame) for job in (ours, library_counts)] for _ in range(repeats)
        ]
    if any(ours[1] != theirs[1] for ours, theirs in rounds):
        sys.exit(f"the counts differ: {rounds[0]}")
    return [statistics.median(each[0] for each in side) for side in zip(*rounds, strict=True)]


def main(path, repeats=5, *names):
    frame = pl.read_parquet(path)
    print(f"{frame.height:,} rows, median of {repeats}")
    for name in names or WORKLOADS:
        schema, make = WORKLOADS[name]
        ours, theirs = compare(schema, make(frame), int(repeats))
        print(f"{name:24} {ours:5.2f} s, its library {theirs:5.2f} s: {theirs / ours:.1f} times")


if __name__ == "__main__":
    main(*sys.argv[1:])
