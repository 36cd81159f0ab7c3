"""pandera's dtypes that the engine can stand in for. Any other is pandera's to judge."""

import re
from dataclasses import dataclass, field
from typing import Any

from dqview._engine import Json
from dqview._values import plain
from dqview.schemas.translation import FITS_DTYPE, is_understood

# Classes whose printed form says all that they demand.
_AS_PRINTED = re.compile(
    r"(Arrow)?(U?Int|Float)(8|16|32|64)|(U?INT|FLOAT)\d+|(Arrow)?Bool|BOOL|STRING|(Np)?String"
    r"|Arrow(Large)?(String|Binary)|Arrow(Timestamp|Duration|Date32|Decimal128)"
    r"|Object|Binary|Null|Time|Timedelta(64)?|Decimal|Categorical|Enum|List|Array|Struct"
)
_ATTRIBUTES = (
    *("type", "storage", "precision", "scale", "rounding", "_exp", "_ctx", "unit", "tz"),
    *("time_zone_agnostic", "to_datetime_kwargs", "tz_localize_kwargs"),
    *("categories", "ordered", "enum_type", "generic_type", "coercion_model", "schema"),
)
_EPOCHS = {"s": "%s", "ms": "%s%3f", "us": "%s%6f", "ns": "%s%9f"}
_GENERIC = re.compile(r"<class '(list|dict)'>|(list|typing\.List)\[(int|float|str|bool|bytes)\]")
_CATEGORY_TYPES = {str: "Categorical", int: "Int64", float: "Float64", bool: "Boolean"}


@dataclass(frozen=True)
class Spelling:
    printed: str | None
    """As in pandera's schema file."""
    keys: Json = field(default_factory=dict)
    """The native keys for what that file loses."""
    fit: Json | None = None
    """The check FITS_DTYPE."""


def categories(dtype: Any) -> list[Any] | None:
    """Those that the type declares, in their order."""
    declared = getattr(getattr(dtype, "type", None), "categories", None)
    return list(declared.to_list()) if hasattr(declared, "to_list") else None  # type: ignore[union-attr]


def _category(dtype: Any) -> Spelling | None:
    listed = categories(dtype)
    if listed is None:
        return None if dtype.ordered else Spelling("category")
    kinds = {_CATEGORY_TYPES.get(type(each)) for each in listed}
    if len(kinds) != 1 or None in kinds:
        return None
    fit = {"name": FITS_DTYPE, "rule": "isin", "allowed_values": plain(listed)}
    return Spelling("category", {"type": kinds.pop()}, fit)


def _time(dtype: Any, coerces: bool) -> Spelling | None:
    if getattr(dtype, "time_zone_agnostic", False) and not coerces:
        return Spelling("datetime64[ns]", {"type": f"Datetime('{dtype.unit}', '*')"})
    if not coerces:
        return Spelling(str(dtype))
    if getattr(dtype, "tz_localize_kwargs", None):
        return None
    match dtype.to_datetime_kwargs:
        case {"format": str(layout), **others} if "%" in layout and not others:
            return Spelling(str(dtype), {"format": layout})
        case {"unit": unit, **others} if unit in _EPOCHS and not others:
            in_utc = str(getattr(dtype, "tz", None)) in ("None", "UTC")
            return Spelling(str(dtype), {"format": _EPOCHS[unit]}) if in_utc else None
    return None if dtype.to_datetime_kwargs else Spelling(str(dtype))


def _of_pandas(dtype: Any, coerces: bool) -> Spelling | None:
    match type(dtype).__name__:
        case "Category":
            return _category(dtype)
        case "DateTime" | "Date":
            return _time(dtype, coerces)
        case "PythonList" | "PythonDict" if _GENERIC.fullmatch(str(dtype)) and not coerces:
            return Spelling(str(dtype))
        case name if _AS_PRINTED.fullmatch(name):
            return Spelling(str(dtype))
    return None


def _of_polars(dtype: Any, coerces: bool) -> Spelling | None:
    name, printed = type(dtype).__name__, str(dtype.type)
    if name == "DateTime" and dtype.time_zone_agnostic and not coerces:
        unit = dtype.type.time_unit
        return Spelling(printed, {"type": [f"Datetime('{unit}')", f"Datetime('{unit}', '*')"]})
    is_plain = name in ("DateTime", "Date", "PanderaSchema") or _AS_PRINTED.fullmatch(name)
    return Spelling(printed) if is_plain and name != "Object" else None


def spell(dtype: Any, *, polars: bool, coerces: bool) -> Spelling | None:
    if dtype is None:
        return Spelling(None)
    is_panderas = type(dtype).__module__.startswith("pandera.engines.")
    if not is_panderas or not is_understood(dtype, "pandera", _ATTRIBUTES):
        return None
    return (_of_polars if polars else _of_pandas)(dtype, coerces)
