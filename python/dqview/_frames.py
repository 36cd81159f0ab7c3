"""The few things that are done to a frame before the engine reads it."""

import sys
from collections.abc import Mapping
from typing import Any

from dqview._engine import ArrowStream


def is_instance(value: object, module: str, name: str) -> bool:
    """isinstance, without importing a library that the program does not use."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_subclass(value: object, module: str, name: str) -> bool:
    return (
        module in sys.modules
        and isinstance(value, type)
        and issubclass(value, getattr(sys.modules[module], name))
    )


def is_lazy(frame: object) -> bool:
    return is_instance(frame, "polars", "LazyFrame")


def is_pandas(frame: object) -> bool:
    return is_instance(frame, "pandas", "DataFrame")


def is_polars(frame: object) -> bool:
    return is_instance(frame, "polars", "DataFrame")


def is_held(frame: object) -> bool:
    """Whether its rows are all in memory. A reader or a query makes them as they are read."""
    return is_pandas(frame) or is_polars(frame) or hasattr(type(frame), "num_rows")


def to_polars(frame: Any) -> Any:
    import polars as pl

    return frame if is_polars(frame) else pl.DataFrame(frame)


def to_pandas(frame: Any) -> Any:
    if is_pandas(frame):
        return frame
    import pyarrow as pa

    return (frame if is_polars(frame) else pa.table(frame)).to_pandas()


def eager(frame: Any, *, rows: bool) -> Any:
    """A lazy frame is collected only if its rows are needed."""
    if is_lazy(frame):
        return frame.collect() if rows else frame.clear().collect()
    if not hasattr(frame, "__arrow_c_stream__"):
        raise TypeError(f"a {type(frame).__name__} is not a frame: it has no __arrow_c_stream__")
    return frame


def rereadable(frame: Any) -> Any:
    """The same rows, held so that a library can read them before the engine does."""
    if is_pandas(frame) or is_polars(frame):
        return frame
    if "polars" in sys.modules and "pyarrow" not in sys.modules:
        return to_polars(frame)
    import pyarrow as pa

    return pa.table(frame)


def _pandas_table(frame: Any, notes: list[str]) -> Any:
    """Arrow has no column of mixed Python objects. As text, it can still be judged."""
    import pyarrow as pa

    refusals = (pa.ArrowException, OverflowError)
    try:
        return pa.Table.from_pandas(frame)
    except refusals:
        frame = frame.copy(deep=False)
    for name in frame.columns:
        try:
            pa.array(frame[name], from_pandas=True)
        except refusals:
            frame[name] = frame[name].astype("string")
            notes.append(f"column '{name}' holds objects of no one Arrow type: read as text")
    return pa.Table.from_pandas(frame)


def stream(frame: Any, verdicts: Mapping[str, Any], notes: list[str]) -> ArrowStream:
    """The frame with further Boolean columns. With any, it must be `rereadable`."""
    if is_pandas(frame):
        frame = _pandas_table(frame, notes)
    for name, values in verdicts.items():
        if is_polars(frame):
            import polars as pl

            frame = frame.with_columns(pl.Series(name, values, dtype=pl.Boolean))
        else:
            import pyarrow as pa

            frame = frame.append_column(name, pa.array(values, pa.bool_()))
    result: ArrowStream = frame
    return result
