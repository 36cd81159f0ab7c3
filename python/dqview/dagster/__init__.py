"""Dagster's asset decorators, for functions whose return hints name schemas.

Each rule is an asset check. An invalid frame is recorded, is not stored, and fails its step, so
that nothing downstream runs.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import dagster as dg

from dqview._errors import Error
from dqview._outputs import output_hints
from dqview._paths import PathLike
from dqview.dagster._definition import CARRIERS, define

__all__ = ["asset", "multi_asset"]


def asset(
    function: Callable[..., Any] | None = None,
    /,
    *,
    history: PathLike | None = None,
    outbox: PathLike | None = None,
    quarantine: bool | PathLike = True,
    allow_skipped: bool = False,
    **options: Any,
) -> Any:
    """In place of `dagster.asset`, whose options it takes too."""
    own = dict(history=history, outbox=outbox, quarantine=quarantine, allow_skipped=allow_skipped)

    def decorate(function: Callable[..., Any]) -> Any:
        return define(function, dg.asset(**options), own)

    return decorate(function) if function else decorate


def multi_asset(
    *,
    outputs: Mapping[str, Any] | Sequence[str] | None = None,
    history: PathLike | None = None,
    outbox: PathLike | None = None,
    quarantine: bool | PathLike = True,
    allow_skipped: bool = False,
    **options: Any,
) -> Callable[[Callable[..., Any]], Any]:
    """In place of `dagster.multi_asset`. Outputs have their hints as for `dqview.asset`."""
    own = dict(history=history, outbox=outbox, quarantine=quarantine, allow_skipped=allow_skipped)

    def decorate(function: Callable[..., Any]) -> Any:
        specs, given = options.get("specs"), options.get("outs") or {}
        names = [spec.key.to_python_identifier() for spec in specs] if specs else list(given)
        hints = output_hints(function, outputs or names or None, CARRIERS)
        if hints is None and len(names) != 1:
            raise Error(f"{function.__name__} needs `outputs`, or a hint for each output")
        if specs:
            return define(function, dg.multi_asset(**options), own, hints, has_specs=True)
        hinted = dict.fromkeys(hints or (), dg.AssetOut())
        outs = given if hinted.keys() < given.keys() else hinted | given  # a tuple's order
        return define(function, dg.multi_asset(**options | {"outs": outs}), own, hints)

    return decorate
