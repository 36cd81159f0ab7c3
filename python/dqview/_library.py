"""Loads libdqview, which may bring a second SQLite into the process."""

import contextlib
import ctypes
import importlib
from pathlib import Path


class _Vfs(ctypes.Structure):
    """sqlite3_vfs in its version 3: how a SQLite opens and locks files."""

    _fields_ = (
        ("version", ctypes.c_int),
        ("sizes", ctypes.c_int * 2),
        ("pointers", ctypes.c_void_p * 19),
    )


def _default_vfs(sqlite: ctypes.CDLL) -> int:
    sqlite.sqlite3_vfs_find.restype = ctypes.c_void_p
    return int(sqlite.sqlite3_vfs_find(None))


def _share_file_locks(library: ctypes.CDLL) -> None:
    """Has the library's SQLite open its files through the one behind Python's sqlite3.

    POSIX locks belong to a process, so each SQLite keeps its own account of which connection holds
    them. With two accounts, either would ignore the other's locks, drop them on closing the file,
    and roll back a journal that the other is still writing.
    """
    if hasattr(ctypes.pythonapi, "sqlite3_vfs_find"):
        return  # a SQLite among the global symbols serves both already
    pythons = _default_vfs(ctypes.CDLL(importlib.import_module("_sqlite3").__file__))
    if pythons == _default_vfs(library):
        return
    # A copy, since registering links it into a list. SQLite needs it until the process ends.
    vfs = _Vfs.from_buffer_copy(_Vfs.from_address(pythons))
    vfs.version = min(vfs.version, 3)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(vfs))
    library.sqlite3_vfs_register(ctypes.byref(vfs), 1)


def load() -> ctypes.CDLL:
    library = ctypes.CDLL(str(Path(__file__).with_name("libdqview.so")))
    # A Python may have no sqlite3, or one that is linked in with its symbols hidden.
    with contextlib.suppress(ImportError, AttributeError):
        _share_file_locks(library)
    return library
