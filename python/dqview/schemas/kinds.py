"""Which columns and values mean to the engine what they mean to pandas and polars.

A kind is a family of types that both compare alike. What has no kind, such as a period or a column
of mixed objects, and a comparison across kinds, are left to the library.
"""

import datetime
import decimal
import functools
import math
from collections import Counter
from typing import Any

from dqview import _arrow, _frames

Kind = str | None

_NUMPY = {"i": "int", "u": "int", "f": "float", "b": "bool", "m": "duration", "M": "naive"}
_POLARS = {
    **{"Float32": "float", "Float64": "float", "Boolean": "bool", "Decimal": "decimal"},
    **{"String": "text", "Categorical": "category", "Enum": "category", "Binary": "bytes"},
    **{"Date": "date", "Time": "time", "Duration": "duration"},
    **{"List": "nested", "Array": "nested", "Struct": "nested"},
}
_VALUES = {
    **{"bool": "bool", "int": "int", "float": "float", "str": "text"},
    **{"int64": "int", "int32": "int", "float64": "float", "date": "date", "time": "time"},
    **{"timedelta": "duration", "Timedelta": "duration"},
}
# The kinds of value that a column is compared with, beside its own.
_ALSO = {"int": "float", "float": "int", "decimal": "int", "category": "text"}


def polars_kind(dtype: Any) -> Kind:
    if _arrow.is_foreign(dtype):
        return None
    if dtype.base_type().__name__ == "Datetime":
        return "aware" if dtype.time_zone else "naive"
    return "int" if dtype.is_integer() else _POLARS.get(dtype.base_type().__name__)


def _object_kind(column: Any) -> Kind:
    import pandas as pd

    held = pd.api.types.infer_dtype(column, skipna=True)
    if held == "date" and not any(isinstance(each, datetime.datetime) for each in set(column)):
        return "date"
    return "text" if held == "string" else None


def _pandas_kind(column: Any) -> Kind:
    import numpy as np
    import pandas as pd

    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return "category" if _pandas_kind(dtype.categories) == "text" else None
    if isinstance(dtype, pd.StringDtype) or (
        isinstance(dtype, pd.ArrowDtype) and dtype.kind == "U"
    ):
        return "text"
    if isinstance(dtype, pd.DatetimeTZDtype):
        return "aware"
    if isinstance(dtype, np.dtype):
        if dtype.kind == "f" and dtype.itemsize not in (4, 8):
            return None
        return _object_kind(column) if dtype.kind == "O" else _NUMPY.get(dtype.kind)
    if isinstance(dtype, pd.SparseDtype) or not type(dtype).__module__.startswith("pandas"):
        return None
    if dtype.kind == "f" and dtype.itemsize == 8:  # these can hold a NaN that is no null
        nans = np.isnan(column.to_numpy(float, na_value=np.nan)).sum()
        return "float" if nans == column.isna().sum() else None
    return _NUMPY[dtype.kind] if dtype.kind in "iub" else None


def column_kind(column: Any) -> Kind:
    """Of a pandas Series or Index, or a polars Series."""
    if _frames.is_polars_series(column):
        return polars_kind(column.dtype)
    return _pandas_kind(column)


def arrow_text(column: Any) -> Any:
    """A pandas column of objects, held by Arrow, if they are all text; else None.

    The engine needs this anyway, so it shows the column's kind at no cost.
    """
    if _frames.is_polars_series(column) or column.dtype != object:
        return None
    import pandas as pd
    import pyarrow as pa

    array = _frames.arrow_array(column)
    if array is None or not pa.types.is_string(array.type):
        return None
    return pd.arrays.ArrowExtensionArray(array)


def arrow_numbers(column: Any, dtype: Any) -> Any:
    """pandas text as numbers of a NumPy type, if all are so plain that every reader agrees."""
    import numpy as np
    import pandas as pd
    import pyarrow as pa

    try:
        text = pa.table({"text": pa.array(column)})["text"]
        numbers = text.cast(pa.from_numpy_dtype(dtype))
    except (pa.ArrowException, TypeError):
        return None
    spelled = (
        np.frombuffer(each.buffers()[2], np.uint8)
        for each in text.chunks
        if each.null_count < len(each)
    )
    has_letters = any(each.max() > ord("9") for each in spelled)  # only Arrow takes 0x1f
    return None if numbers.null_count or has_letters else pd.arrays.ArrowExtensionArray(numbers)


class Columns:
    """The kinds of a pandas or polars frame's columns, each found when it is first asked for."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.labels = Counter(frame.columns)
        self.are_named = all(isinstance(label, str) for label in self.labels)
        """If not, the engine could take the label 0 for the name "0"."""
        self.texts: dict[Any, Any] = {}
        self.kind = functools.cache(self._kind)

    def _kind(self, label: Any) -> Kind:
        if self.labels[label] != 1:
            return None
        if (text := arrow_text(self.frame[label])) is None:
            return column_kind(self.frame[label])
        self.texts[label] = text
        return "text"

    def for_the_engine(self) -> Any:
        """Without the later columns of a name: a library has judged all that reads them."""
        if not _frames.is_pandas(self.frame):
            return self.frame
        frame = self.frame.copy(deep=False)
        for label, text in self.texts.items():
            frame[label] = text
        names = [_arrow.label_text(label) for label in frame.columns]
        first = {name: at for at, name in reversed(list(enumerate(names)))}
        return frame if len(first) == len(names) else frame.iloc[:, sorted(first.values())]


def _value_kind(value: object) -> Kind:
    if type(value).__name__ in ("datetime", "Timestamp"):
        return "naive" if getattr(value, "tzinfo", None) is None else "aware"
    if isinstance(value, float | decimal.Decimal) and value != value:
        return None
    return "decimal" if isinstance(value, decimal.Decimal) else _VALUES.get(type(value).__name__)


def is_of(kind: Kind, value: object) -> bool:
    """Whether such a column holds the value without changing its type."""
    return _value_kind(value) in (kind, "int" if kind == "float" else kind)


def compares(kind: Kind, value: object) -> bool:
    """Whether the engine compares such a column with the value, or each of several, as it does."""
    if isinstance(value, list | tuple | set | frozenset):
        return kind is not None and all(compares(kind, each) for each in value)
    own = _value_kind(value)
    if kind is None or own == kind:
        return kind is not None
    is_rounded = isinstance(value, int | float) and 2**53 <= abs(value) < math.inf
    return own == _ALSO.get(kind, kind) and not is_rounded
