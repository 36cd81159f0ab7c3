"""Arrow streams that the engine makes, lent to the library that reads them."""

import ctypes
import sys
import threading
from typing import Any

from dqview import _engine

_new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))


class Stream(ctypes.Structure):
    """struct ArrowArrayStream."""

    _fields_ = (
        ("readers", ctypes.c_void_p * 3),
        ("release", ctypes.CFUNCTYPE(None, ctypes.c_void_p)),
        ("private_data", ctypes.c_void_p),
    )

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object:
        """Only once."""
        return _lend(self)

    def close(self) -> None:
        if self.release:
            self.release(ctypes.addressof(self))


class _Loan:
    """A stream in a capsule. The capsule has no destructor: one written in Python could run while
    an exception is in flight, and would lose it. The next loan clears up instead."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.capsule = _new_capsule(ctypes.addressof(stream), _engine.STREAM_CAPSULE, None)
        self.own_references = sys.getrefcount(self.capsule)

    def is_over(self) -> bool:
        return sys.getrefcount(self.capsule) <= self.own_references


_loans: list[_Loan] = []
_lock = threading.Lock()


def _lend(stream: Stream) -> object:
    with _lock:
        for loan in [loan for loan in _loans if loan.is_over()]:
            loan.stream.close()
            _loans.remove(loan)
        _loans.append(_Loan(stream))
        return _loans[-1].capsule
