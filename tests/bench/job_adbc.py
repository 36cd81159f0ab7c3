"""Store a Parquet file in SQLite, unchecked: python job_adbc.py FILE DATABASE."""

import sys

import polars as pl

if __name__ == "__main__":
    frame = pl.read_parquet(sys.argv[1])
    print(frame.write_database("orders", f"sqlite:///{sys.argv[2]}", engine="adbc"))
