"""The orders table as polars reads it, with its types given."""

import polars as pl

TYPES = pl.Schema(
    {
        "id": pl.Int64(),
        "customer_id": pl.Int64(),
        "amount": pl.Float64(),
        "quantity": pl.Int32(),
        "status": pl.String(),
        "country": pl.String(),
        "created_at": pl.Datetime("us", "UTC"),
        "email": pl.String(),
    }
)


def scan(path: str) -> pl.LazyFrame:
    if path.startswith("s3://"):
        # Left to find its keys, polars would spend time on importing boto3.
        return pl.scan_parquet(path, credential_provider=None)
    if path.endswith(".delta"):
        return pl.scan_delta(path)
    if path.endswith(".parquet"):
        return pl.scan_parquet(path)
    # polars parses times several times as fast with a format as its readers do without one.
    reader = pl.scan_csv if path.endswith(".csv") else pl.scan_ndjson
    times = pl.col("created_at").str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", time_unit="us")
    return reader(path, schema={**TYPES, "created_at": pl.String()}).with_columns(times)
