"""The one exception for all that keeps dqview from running."""

import contextlib
from collections.abc import Iterator


class Error(Exception):
    """dqview could not run: a schema, a rule, a frame or the history is unusable."""

    __module__ = "dqview"
    _answer = b""
    """What the engine's call answered all the same, such as a run that was recorded."""


@contextlib.contextmanager
def boundary() -> Iterator[None]:
    """Around the package's own work: what a library raises there becomes an Error's cause."""
    try:
        yield
    except Exception as error:
        if type(error).__module__ == "dqview":
            raise
        raise Error(f"{type(error).__name__}: {error}") from error
