"""The few operations on rows that `filter` needs, for each kind of frame.

The engine's verdicts are held by polars for a polars frame, and by pyarrow for any other, so that
neither library is needed where the caller has only the other.
"""

import functools
from collections.abc import Mapping
from typing import Any

from dqview import _frames
from dqview._arrow import label_text


def read(stream: Any, like: Any) -> dict[str, Any]:
    """The stream's columns."""
    if _frames.is_polars(like):
        return dict(_frames.to_polars(stream).to_dict())
    import pyarrow as pa

    table = pa.table(stream)
    return dict(zip(table.column_names, table.columns, strict=True))


def split_by(flags: list[Any], like: Any) -> tuple[Any, Any]:
    """Masks of the rows that have none of the flags, and of the others."""
    if _frames.is_polars(like):
        import polars as pl

        some = functools.reduce(pl.Series.__or__, flags, pl.repeat(False, len(like), eager=True))
        return ~some, some
    import pyarrow as pa
    import pyarrow.compute as pc

    some = functools.reduce(pc.or_, flags, pa.chunked_array([pa.repeat(False, len(like))]))
    return pc.invert(some), some


def take(frame: Any, mask: Any) -> Any:
    if _frames.is_pandas(frame):
        return frame[mask.to_numpy()]
    return frame.filter(mask)


def combinations(flags: Mapping[str, Any]) -> dict[frozenset[str], int]:
    """How many rows have each set of the flags."""
    named = {str(at): values for at, values in enumerate(flags.values())}
    if not named:
        return {}
    if _frames.is_polars_series(named["0"]):
        groups = _frames.to_polars(named).group_by(*named).len().rows()
    else:
        import pyarrow as pa

        counted = pa.table(named).group_by(list(named)).aggregate([([], "count_all")])
        groups = zip(*counted.select([*named, "count_all"]).to_pydict().values(), strict=True)
    return {
        frozenset(name for name, is_set in zip(flags, group, strict=False) if is_set): group[-1]
        for group in sorted(groups, key=lambda group: (-group[-1], group))
    }


def in_words(flags: Any) -> Any:
    if _frames.is_polars_series(flags):
        import polars as pl

        words = pl.Enum(["valid", "invalid"])
        return flags.replace_strict({False: "valid", True: "invalid"}, return_dtype=words)
    import pyarrow.compute as pc

    return pc.if_else(flags, "invalid", "valid")


def with_columns(frame: Any, columns: Mapping[str, Any], kept: list[str] | None = None) -> Any:
    """With these columns in place of its own or after them, and then only those that are kept."""
    names = frame.column_names if hasattr(type(frame), "column_names") else frame.columns
    labels = {label_text(label): label for label in [*columns, *names]}
    wanted = None if kept is None else [labels[name] for name in kept if name in labels]
    if _frames.is_polars(frame):
        frame = frame.with_columns(values.alias(name) for name, values in columns.items())
        return frame if wanted is None else frame.select(wanted)
    if _frames.is_pandas(frame):
        frame = frame.copy(deep=False)
        for name, values in columns.items():
            frame[labels[name]] = values.to_pandas().set_axis(frame.index)
        return frame if wanted is None else frame[wanted]
    for name, values in columns.items():
        at = frame.schema.get_field_index(name)
        frame = frame.append_column(name, values) if at < 0 else frame.set_column(at, name, values)
    return frame if wanted is None else frame.select(wanted)


def as_kind_of(frame: Any, like: Any) -> Any:
    """`like` has the same rows, and lends pandas its index."""
    if _frames.is_pandas(like):
        return frame if _frames.is_pandas(frame) else _frames.to_pandas(frame).set_axis(like.index)
    if _frames.is_polars(like):
        return _frames.to_polars(frame)
    import pyarrow as pa

    return pa.table(frame)
