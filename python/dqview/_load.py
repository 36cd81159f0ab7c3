"""Reading a stored asset back."""

import ctypes
import os
import sys
import threading
from typing import Any

from dqview import _engine
from dqview._errors import boundary
from dqview._validate import PathLike, partition_label

_new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))


class _Stream(ctypes.Structure):
    """struct ArrowArrayStream."""

    _fields_ = (
        ("readers", ctypes.c_void_p * 3),
        ("release", ctypes.CFUNCTYPE(None, ctypes.c_void_p)),
        ("private_data", ctypes.c_void_p),
    )

    def close(self) -> None:
        if self.release:
            self.release(ctypes.addressof(self))


class _Loan:
    """A stream in a capsule. The capsule has no destructor: one written in Python could run while
    an exception is in flight, and would lose it. The next loan clears up instead."""

    def __init__(self, stream: _Stream) -> None:
        self.stream = stream
        self.capsule = _new_capsule(ctypes.addressof(stream), _engine.STREAM_CAPSULE, None)
        self.own_references = sys.getrefcount(self.capsule)

    def is_over(self) -> bool:
        return sys.getrefcount(self.capsule) <= self.own_references


_loans: list[_Loan] = []
_lock = threading.Lock()


def _lend(stream: _Stream) -> object:
    with _lock:
        for loan in [loan for loan in _loans if loan.is_over()]:
            loan.stream.close()
            _loans.remove(loan)
        _loans.append(_Loan(stream))
        return _loans[-1].capsule


class StoredAsset:
    """An Arrow stream, for `pl.DataFrame`, `pa.table` or DuckDB. Each reads the store anew."""

    __module__ = "dqview"

    def __init__(self, request: _engine.Json) -> None:
        self._request = request
        self._open().close()  # so that a mistake is raised where it was made

    def _open(self) -> _Stream:
        stream = _Stream()
        _engine.call("load", self._request, None, ctypes.byref(stream))
        return stream

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object:
        return _lend(self._open())


@boundary()
def load(asset: str, partition: object = None, *, project: PathLike = "dqview.json") -> StoredAsset:
    """What `dqview materialize` has stored, with its schema's types; by default every partition."""
    return StoredAsset(
        {
            "project": os.path.abspath(project),
            "asset": asset,
            "partition": partition_label(partition),
        }
    )
