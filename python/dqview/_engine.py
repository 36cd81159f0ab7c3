"""libdqview, through ctypes. docs/c-api.md describes its requests and answers."""

import ctypes
import json
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from dqview._errors import Error as Error
from dqview._library import load
from dqview._values import to_json

Json = dict[str, Any]

STREAM_CAPSULE = b"arrow_array_stream"
_NO_MEMORY = 3

_library = load()
_library.dqview_version.restype = ctypes.c_char_p
_library.dqview_error.restype = ctypes.c_char_p
_library.dqview_new.restype = ctypes.c_void_p
_library.dqview_answer.restype = ctypes.c_void_p

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class _Tally(ctypes.Structure):
    _fields_ = (("data", ctypes.c_char_p), ("size", ctypes.c_size_t))


class _Handle:
    """Freed when the last thread lets go of it, so never under a running call."""

    def __init__(self) -> None:
        self._as_parameter_ = ctypes.c_void_p(_library.dqview_new())
        if not self._as_parameter_:
            raise MemoryError
        weakref.finalize(self, _library.dqview_free, self._as_parameter_).atexit = False

    def outcome(self, status: int) -> bytes:
        if status == _NO_MEMORY:
            raise MemoryError
        size = ctypes.c_size_t()
        answer = ctypes.string_at(_library.dqview_answer(self, ctypes.byref(size)) or 0, size.value)
        if status != 0:
            error = Error(_library.dqview_error(self).decode(errors="backslashreplace"))
            error._answer = answer
            raise error
        return answer


def _interruptibly(handle: _Handle, work: Callable[[], int]) -> int:
    """Python handles signals between its own instructions, so the main thread must not be in C."""
    if threading.current_thread() is not threading.main_thread():
        return work()
    statuses: list[int] = []
    finished = threading.Event()

    def run() -> None:
        try:
            statuses.append(work())
        finally:
            finished.set()

    worker = threading.Thread(target=run, name="dqview")
    try:
        worker.start()
        finished.wait()
    except BaseException:
        _library.dqview_cancel(handle)
        if worker.is_alive():
            finished.wait()
        raise
    return statuses[0]


def call(
    name: str, request: Mapping[str, Any], frame: ArrowStream | None = None, *more: object
) -> bytes:
    """The answer of `dqview_NAME`. The GIL is released, and Ctrl-C cancels."""
    function = getattr(_library, f"dqview_{name}")
    text = json.dumps(request, default=to_json).encode()
    handle = _Handle()
    capsule = None if frame is None else frame.__arrow_c_stream__()

    def work() -> int:
        if capsule is None:
            # A function that takes a frame must be given NULL, or it reads whatever is there.
            return int(function(handle, text, *(more or [None])))
        stream = ctypes.c_void_p(_capsule_pointer(capsule, STREAM_CAPSULE))
        return int(function(handle, text, stream, *more))

    return handle.outcome(_interruptibly(handle, work))


def ask(
    name: str, request: Mapping[str, Any], frame: ArrowStream | None = None, *more: object
) -> Any:
    """The same for an answer that is JSON."""
    return json.loads(call(name, request, frame, *more))


def merge(request: Mapping[str, Any], columns: ArrowStream, tallies: Sequence[bytes]) -> Any:
    array = (_Tally * len(tallies))(*(_Tally(tally, len(tally)) for tally in tallies))
    return ask("merge", request, columns, array, ctypes.c_size_t(len(tallies)))


def version() -> str:
    return str(_library.dqview_version().decode())
