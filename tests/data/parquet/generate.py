"""Writes the Parquet files beside this script. Needs pyarrow, polars, pandas and duckdb.

What each file must read as is in tests/engine/formats/parquet/parquet_test.c.
"""

import datetime as dt
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent
NOON = dt.datetime(2026, 12, 1, 12, 0, 0, 250000)


def write(name, table, **options):
    pq.write_table(table, HERE / f"{name}.parquet", write_statistics=False, **options)


def write_types():
    columns = {
        "null": (pa.null(), None, None),
        "bool": (pa.bool_(), True, False),
        "i8": (pa.int8(), -128, 127),
        "u16": (pa.uint16(), 0, 65535),
        "u32": (pa.uint32(), 1, 2**32 - 1),
        "i64": (pa.int64(), -(2**63), 2**63 - 1),
        "u64": (pa.uint64(), 1, 2**64 - 1),
        "f16": (pa.float16(), -1.5, 2.0**-14),
        "f32": (pa.float32(), 0.1, -2.5),
        "d5": (pa.decimal128(5, 2), Decimal("-999.99"), Decimal("0.01")),
        "d38": (pa.decimal128(38, 0), Decimal("-" + "9" * 38), Decimal(1)),
        "d50": (pa.decimal256(50, 1), Decimal("-1.5"), Decimal("2.5")),
        "text": (pa.string(), "", "é"),
        "fixed": (pa.binary(2), b"\x00\xff", b"ab"),
        "date": (pa.date32(), dt.date(1969, 12, 31), NOON.date()),
        "date64": (pa.date64(), dt.date(1969, 12, 31), NOON.date()),
        "time": (pa.time32("ms"), dt.time(0), dt.time(23, 59, 59)),
        "seconds": (pa.timestamp("s", "+01:00"), 0, 60),
        "duration": (pa.duration("s"), -1, 86400),
    }
    arrays = {name: pa.array([a, None, b], kind) for name, (kind, a, b) in columns.items()}
    write("types", pa.table(arrays), use_dictionary=False, compression="none")


def write_nested():
    point = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
    table = pa.table(
        {
            "lists": [[[1, None], [], None], None, [], [[2]]],
            "point": pa.array([{"x": 1, "tags": ["a", "b"]}, None, {}, {"tags": []}], point),
            "map": pa.array(
                [[("a", 1), ("b", None)], [], None, [("c", 3)]], pa.map_(pa.string(), pa.int8())
            ),
        }
    )
    write("nested", table, compression="none", data_page_size=1, write_batch_size=1)
    write("nested-v2", table, data_page_version="2.0", row_group_size=3)
    write("empty", table.slice(0, 0))


def write_series():
    """One table in every encoding and codec."""
    rows = [None if i % 7 == 3 else i for i in range(150)]

    def column(value, kind):
        return pa.array([None if i is None else value(i) for i in rows], kind)

    table = pa.table(
        {
            "small": column(lambda i: i % 11 - 5, pa.int32()),
            "large": column(lambda i: (-1) ** i * i**8, pa.int64()),
            "real": column(lambda i: i / 4, pa.float64()),
            "text": column(lambda i: f"é{i // 4}", pa.string()),
            "flag": column(lambda i: i % 3 == 0, pa.bool_()),
        }
    )
    for codec in ["snappy", "gzip", "brotli", "lz4"]:
        write(f"series-{codec}", table, compression=codec, store_schema=False)
    raw = {"compression": "none", "store_schema": False}
    pages = {"data_page_size": 64, "write_batch_size": 32}
    write("series-fallback", table, dictionary_pagesize_limit=60, **pages, **raw)
    write("series-v2", table, data_page_version="2.0", compression="zstd", **pages)
    for name, integers, text in [
        ("delta", "DELTA_BINARY_PACKED", "DELTA_BYTE_ARRAY"),
        ("split", "BYTE_STREAM_SPLIT", "DELTA_LENGTH_BYTE_ARRAY"),
    ]:
        encodings = {"small": integers, "large": integers, "real": "BYTE_STREAM_SPLIT"}
        encodings |= {"text": text, "flag": "RLE"}
        write(f"series-{name}", table, use_dictionary=False, column_encoding=encodings, **raw)


def write_dictionary():
    """A dictionary of several steps of unpacking, whose entries come back from far apart."""
    numbers = [i if i % 4 else i * 7919 % (i + 1) for i in range(10_000)]
    texts = [None if n % 97 == 5 else f"{n % 50}{'-' * (60 + n // 50)}" for n in numbers]
    options = {"dictionary_pagesize_limit": 1 << 30, "data_page_size": 2000}
    table = pa.table({"text": texts})
    write("dictionary", table, compression="zstd", write_page_checksum=True, **options)


def write_int96():
    table = pa.table({"near": [NOON, None], "far": [NOON, dt.datetime(9999, 12, 31)]})
    write("int96", table, use_deprecated_int96_timestamps=True, store_schema=False)


def write_field_ids():
    """For tests/engine/sources/delta/."""

    def field(name, kind, number):
        return pa.field(name, kind, metadata={"PARQUET:field_id": str(number)})

    pair = pa.struct([field("x", pa.int64(), 4), field("y", pa.int64(), 5)])
    fields = [field("a", pa.int64(), 1), field("b", pa.int64(), 2)]
    schema = pa.schema([*fields, field("m", pa.map_(pa.string(), pair), 3)])
    table = pa.table([[10], [20], [[("k", {"x": 40, "y": 50})]]], schema=schema)
    write("field-ids", table, store_schema=False)


def write_other_writers():
    pl.DataFrame(
        [
            pl.Series("size", ["m", None, "é;"], pl.Enum(["é;", "m", "l"])),
            pl.Series("city", ["Oslo", "Oslo", None], pl.Categorical),
            pl.Series("pair", [[1, 2], None, [3, None]], pl.Array(pl.Int16, 2)),
            pl.Series("at", [0, None, 1], pl.Int64).cast(pl.Datetime("ns", "Asia/Tokyo")),
        ]
    ).write_parquet(HERE / "polars.parquet", statistics=False)
    frame = pd.DataFrame({"kind": pd.Categorical(["a", "b"])}, index=pd.Index([7, 3], name="id"))
    frame.to_parquet(HERE / "pandas.parquet")
    duckdb.sql(
        "SELECT 1.5::DECIMAL(4, 1) AS d4, -2.25::DECIMAL(12, 2) AS d12, 200::UTINYINT AS u8,"
        " TIMESTAMPTZ '2026-12-01 12:00:00Z' AS stamp, [1, NULL] AS list"
    ).write_parquet(str(HERE / "duckdb.parquet"))


write_types()
write_nested()
write_series()
write_dictionary()
write_int96()
write_field_ids()
write_other_writers()
