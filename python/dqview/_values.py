"""Python's values as schemas spell them: in JSON, and in expressions."""

import datetime
import decimal
import enum
import json
import math
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from dqview._paths import path_text


def _duration(value: datetime.timedelta) -> str:
    nanoseconds = value // datetime.timedelta(microseconds=1) * 1000
    rest = nanoseconds + getattr(value, "nanoseconds", 0)  # pandas counts finer
    text, rest = "-" if rest < 0 else "", abs(rest)
    units = {"d": 86_400 * 10**9, "h": 3600 * 10**9, "m": 60 * 10**9, "s": 10**9, "ns": 1}
    for unit, size in units.items():
        count, rest = divmod(rest, size)
        text += f"{count}{unit}" if count else ""
    return text or "0s"


def _decimal(value: decimal.Decimal) -> int | float:
    if value.is_finite() and value == value.to_integral_value():
        return int(value)
    if value.is_finite() and decimal.Decimal(repr(float(value))) != value:
        raise TypeError(f"{value!r} has too many digits for JSON; write it in an expression")
    return float(value)


def to_json(value: Any) -> Any:
    """The `default` of json.dumps."""
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return _duration(value)
    if isinstance(value, decimal.Decimal):
        return _decimal(value)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, os.PathLike):
        return path_text(value)
    if isinstance(value, re.Pattern) and value.flags == re.UNICODE:
        return value.pattern
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    if hasattr(value, "dtype"):  # NumPy's times would turn into bare integers
        return str(value) if value.dtype.kind == "M" else _numpy_number(value)
    raise TypeError(f"a schema cannot hold a value of type {type(value).__name__}")


def _numpy_number(value: Any) -> Any:
    if value.dtype.kind == "m":
        return f"{value.astype('timedelta64[ns]').item()}ns"
    return value.item()


def plain(value: Any) -> Any:
    """A copy that holds only JSON's own types. Raises TypeError if there is none."""
    return json.loads(json.dumps(value, default=to_json))


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: Any) -> str:
    """A value in an expression. Raises TypeError if it has no literal."""
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).upper()
        case float() if not math.isfinite(value):
            return f"CAST('{value}' AS Float64)"
        case int() | float() | decimal.Decimal():
            return f"({value})" if value < 0 else str(value)
        case str():
            return "'" + value.replace("'", "''") + "'"
        case datetime.datetime():
            return f"TIMESTAMP '{value.isoformat(' ')}'"
        case datetime.date():
            return f"DATE '{value}'"
        case datetime.time():
            return f"TIME '{value}'"
        case datetime.timedelta():
            return f"INTERVAL '{_duration(value)}'"
    raise TypeError(f"a value of type {type(value).__name__} has no literal")
