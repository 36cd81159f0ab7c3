"""Paths, which may be addresses such as s3://bucket/key. Only the engine takes those apart."""

import os
import re

from dqview._errors import Error

PathLike = str | os.PathLike[str]

_ADDRESS = re.compile(r"[A-Za-z0-9+]+://")
_FOLDED = re.compile(r"(s3[an]?|https?|postgres(ql)?(\+\w+)?):/(?!/)", re.IGNORECASE)


def is_address(path: object) -> bool:
    return _ADDRESS.match(str(path)) is not None


def path_text(path: PathLike) -> str:
    """A cloud library's path shows its address as a str, and may download itself for `fspath`."""
    if is_address(path):
        return str(path)
    text = os.fspath(path)
    if folded := _FOLDED.match(text):  # as a file's name, it would be recorded with its password
        raise Error(f"the address {folded[0]}... has lost a slash; give it as a str, not a Path")
    return text


def absolute(path: PathLike) -> str:
    text = path_text(path)
    return text if is_address(text) else os.path.abspath(text)
