"""A frame as the Arrow stream that the engine reads.

A column that Arrow or the engine cannot hold is given as text, so that it still has nulls, a
profile and sample rows. Whatever depends on its real values is for its library to judge.
"""

import itertools
import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from dqview import _frames
from dqview._engine import Json

_MOST_DIGITS = 38
_MOST_LEVELS = 64


def _text(value: object) -> str:
    return str(value).encode(errors="backslashreplace").decode()


def label_text(label: object) -> str:
    """A pandas label as pyarrow writes it to a file."""
    return _text(tuple(map(str, label)) if isinstance(label, tuple) else label).replace("\0", r"\0")


def _as_text(name: str, values: Any, nulls: Any, notes: list[str]) -> list[str | None]:
    notes.append(f"column '{name}' holds values of no one Arrow type: read as text")
    return [None if null else _text(value) for value, null in zip(values, nulls, strict=True)]


def _is_readable(kind: Any, depth: int = 1) -> bool:
    import pyarrow as pa

    if pa.types.is_decimal(kind):
        return bool(0 <= kind.scale <= kind.precision <= _MOST_DIGITS)
    inner = [kind.field(at).type for at in range(kind.num_fields)]
    is_known = depth < _MOST_LEVELS and not pa.types.is_union(kind)
    return is_known and all(_is_readable(each, depth + 1) for each in inner)


def _pandas_array(name: str, values: Any, notes: list[str]) -> Any:
    import pandas as pd
    import pyarrow as pa

    if isinstance(values.dtype, pd.SparseDtype):
        values = pd.Series(values.to_numpy())
    array = _frames.arrow_array(values)
    if array is not None and _is_readable(array.type):
        return array
    return pa.array(_as_text(name, values, values.isna(), notes), pa.large_string())


def _index_levels(frame: Any, native: Json, taken: list[str]) -> list[tuple[str, Any]]:
    """All of them if the schema speaks of the index. Otherwise those that stand in for a column,
    which in pandera none does."""
    entries = native.get("columns") or ()
    names = [label_text(name) for name in frame.index.names]
    if all(entry.get("index", False) is False for entry in entries):
        declared = {entry["name"] for entry in entries if native.get("library") != "pandera"}
        wanted = [at for at, name in enumerate(names) if name in declared - set(taken)]
        return [(names[at], frame.index.get_level_values(at)) for at in wanted]
    columns = {entry["name"] for entry in entries if entry.get("index", False) is False}
    levels = []
    for at, name in enumerate(names):
        has_own = frame.index.names[at] is not None and name not in {*taken, *columns, *names[:at]}
        levels.append(
            (name if has_own else f"__index_level_{at}__", frame.index.get_level_values(at))
        )
    return levels


def _pandas_table(frame: Any, native: Json, notes: list[str]) -> Any:
    import pyarrow as pa

    names = [label_text(label) for label in frame.columns]
    if native.get("library") == "pandera":
        indexes = {entry["name"] for entry in native["columns"] if entry.get("index") is True}
        names = [f"{name} (column)" if name in indexes else name for name in names]
    levels = _index_levels(frame, native, names)
    columns = [*zip(names, (values for _, values in frame.items()), strict=True), *levels]
    if not columns:
        return pa.table({"": pa.nulls(len(frame))}).select([])
    found: list[list[str]] = [[] for _ in columns]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        arrays = list(pool.map(_pandas_array, *zip(*columns, strict=True), found))
    notes += itertools.chain(*found)
    return pa.Table.from_arrays(
        arrays,
        [name for name, _ in columns],
        metadata={"pandas": json.dumps({"index_columns": [name for name, _ in levels]})},
    )


def is_foreign(dtype: Any) -> bool:
    """Whether a polars type holds something that the engine cannot read."""
    if type(dtype).__name__ in ("Object", "UInt128"):
        return True
    inner = [field.dtype for field in getattr(dtype, "fields", ())]
    return any(map(is_foreign, [dtype.inner] if hasattr(dtype, "inner") else inner))


def _polars_column(column: Any, notes: list[str]) -> Any:
    import polars as pl

    if column.dtype.is_integer() and (column.max() or 0) < 2**127:
        return column.cast(pl.Int128)
    texts = _as_text(column.name, column.to_list(), column.is_null(), notes)
    return pl.Series(column.name, texts, pl.String)


def stream(frame: Any, native: Json, verdicts: Mapping[str, Any], notes: list[str]) -> Any:
    """The frame with further Boolean columns. With any, it must be `rereadable`."""
    if _frames.is_polars(frame):
        import polars as pl

        foreign = [name for name, dtype in frame.schema.items() if is_foreign(dtype)]
        added = [_polars_column(frame[name], notes) for name in foreign]
        added += [pl.Series(name, values, dtype=pl.Boolean) for name, values in verdicts.items()]
        return frame.with_columns(added) if added else frame  # even adding none cuts it up
    if _frames.is_pandas(frame):
        frame = _pandas_table(frame, native, notes)
    for name, values in verdicts.items():
        import pyarrow as pa

        frame = frame.append_column(name, pa.array(values, pa.bool_()))
    return frame
