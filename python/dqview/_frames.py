"""The few things that are done to a frame before the engine reads it."""

import sys
from typing import Any

from dqview._errors import Error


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


def is_polars_series(values: object) -> bool:
    return is_instance(values, "polars", "Series")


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


def arrow_array(column: Any) -> Any:
    """A pandas column as Arrow holds it, or None if its values have no one type there."""
    import pyarrow as pa

    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, ArithmeticError, TypeError, ValueError):
        return None


def eager(frame: Any, *, rows: bool) -> Any:
    """A lazy frame is collected only if its rows are needed."""
    if is_lazy(frame):
        return frame.collect() if rows else frame.clear().collect()
    if not hasattr(frame, "__arrow_c_stream__"):
        raise Error(f"a {type(frame).__name__} is not a frame: it has no __arrow_c_stream__")
    return frame


def rereadable(frame: Any) -> Any:
    """The same rows, held so that a library can read them before the engine does."""
    if is_pandas(frame) or is_polars(frame):
        return frame
    if "polars" in sys.modules and "pyarrow" not in sys.modules:
        return to_polars(frame)
    import pyarrow as pa

    return pa.table(frame)
