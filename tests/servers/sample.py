"""A table of orders whose failures are known from how it is made, and its schema."""

import io
import random
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

SCHEMA = {
    "name": "orders",
    "columns": [
        {"name": "id", "type": "Int64", "primary_key": True},
        {"name": "customer", "type": "Int32", "checks": ["min=0"]},
        {"name": "amount", "type": "Float64", "nullable": True, "checks": ["min=0"]},
        {"name": "price", "type": "Decimal(10, 2)", "checks": ["max=99.98"]},
        {"name": "status", "type": "String", "checks": ["regex='^(open|payé)$'"]},
        {"name": "is_gift", "type": "Boolean"},
        {"name": "due", "type": "Date"},
        {"name": "placed", "type": "Datetime('us', 'UTC')"},
    ],
    "checks": [{"name": "open_has_amount", "expr": "status != 'open' OR amount IS NOT NULL"}],
}
TYPES = pa.schema(
    {
        "id": pa.int64(),
        "customer": pa.int32(),
        "amount": pa.float64(),
        "price": pa.decimal128(10, 2),
        "status": pa.string(),
        "is_gift": pa.bool_(),
        "due": pa.date32(),
        "placed": pa.timestamp("us", "UTC"),
    }
)
FAULTS = {
    1: {"amount": -1.5},
    2: {"amount": -0.25},
    3: {"amount": -7.0, "status": "OPEN"},
    4: {"amount": None, "status": "open"},
    5: {"amount": None, "status": "payé"},  # no fault
    6: {"price": Decimal("99.99")},
    7: {"is_gift": None},
}
FAILURES_PER_HUNDRED = {
    "primary_key": 2,
    "amount|min": 3,
    "price|max": 1,
    "status|regex": 1,
    "is_gift|nullability": 1,
    "open_has_amount": 1,
}


def orders(rows=200, first=0, is_clean=False):
    def row(n):
        clean = {
            "id": n,
            "customer": n % 10,
            "amount": n / 4,
            "price": Decimal(n % 9000) / 100,
            "status": "open" if n % 2 else "payé",
            "is_gift": n % 3 == 0,
            "due": date(2026, 1, 1) + timedelta(days=n % 365),
            "placed": datetime(2026, 1, 1, tzinfo=timezone.utc) + timedelta(microseconds=n * 999),
        }
        repeat = {"id": n - 49} if n % 100 == 99 else {}
        return clean if is_clean else clean | FAULTS.get(n % 100, {}) | repeat

    return pa.Table.from_pylist([row(n) for n in range(first, first + rows)], TYPES)


def expected(rows=200):
    """What `outcome` gives for so many orders, in whole hundreds."""
    return rows, {rule: count * rows // 100 for rule, count in FAILURES_PER_HUNDRED.items()}


def outcome(run):
    return run["rows"], {rule["id"]: rule["failed"] for rule in run["rules"] if rule["failed"]}


def parquet(table, **options):
    pq.write_table(table, out := io.BytesIO(), **options)
    return out.getvalue()


def csv(table):
    pyarrow.csv.write_csv(table, out := io.BytesIO())
    return out.getvalue()


def noise(rows, size, seed=0):
    """A column that cannot be compressed."""
    data = pa.py_buffer(random.Random(seed).randbytes(rows * size))
    return pa.Array.from_buffers(pa.binary(size), rows, [None, data]).cast(pa.binary())


def bulky(seed=0):
    """2,000 orders in 4 row groups, far apart because of 2 MB that the schema does not name."""
    table = orders(2000).add_column(4, "scan", noise(2000, 1000, seed))
    return parquet(table, row_group_size=500, use_dictionary=False)


def with_parent(source):
    references = {"source": source, "columns": ["id"]}
    key = {"name": "known", "rule": "foreign_key", "columns": ["customer"]}
    return SCHEMA | {"checks": [*SCHEMA["checks"], key | {"references": references}]}
