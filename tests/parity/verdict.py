"""What a library said of one table, and how dqview's run is held against it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


class NoVerdictError(Exception):
    """The library raised instead of judging the table."""


@dataclass
class Verdict:
    schema: Path
    failed: dict[str, int | None] = field(default_factory=dict)  # None: the library has no count
    warned: set[str] = field(default_factory=set)  # where the library says which
    unevaluated: set[str] = field(default_factory=set)  # warnings on which the library raised
    tolerated: dict[str, int] = field(default_factory=dict)  # bad rows of rules that passed
    observed: dict[str, float] = field(default_factory=dict)
    failed_rows: int | None = None
    # Rules that docs/libraries.md lists as different on purpose for this table.
    excused: set[str] = field(default_factory=set)


def rule_ids(names: Iterable[str]) -> list[str]:
    """Number the repeats as dqview does: min, min__1, min__2."""
    seen: Counter[str] = Counter()
    ids = []
    for name in names:
        ids.append(f"{name}__{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return ids


def differences(verdict: Verdict, run: dict[str, Any]) -> Iterator[str]:
    rules = {rule["id"]: rule for rule in run["rules"]}
    for name in sorted((rules.keys() | verdict.failed.keys() | verdict.warned) - verdict.excused):
        rule = rules.get(name, {"status": "absent", "failed": None, "reason": None})
        ours = f"dqview: {rule['status']}, {rule['failed']} rows, reason {rule['reason']}"
        count = verdict.failed.get(name, verdict.tolerated.get(name))
        if name in verdict.unevaluated and rule["status"] == "skipped":
            continue
        if (name in verdict.failed) != (rule["status"] == "failed"):
            theirs = f"failed, {count} rows" if name in verdict.failed else "not failed"
            yield f"{name}: library: {theirs}; {ours}"
        elif name in verdict.warned and rule["status"] != "warned":
            yield f"{name}: library: a warning; {ours}"
        elif count is not None and count != rule["failed"]:
            yield f"{name}: library: {count} rows; {ours}"
        elif name in verdict.observed and not _close(rule["observed"], verdict.observed[name]):
            yield f"{name}: library observed {verdict.observed[name]}; dqview {rule['observed']}"
    if verdict.failed_rows not in (None, run["failed_rows"]):
        yield f"failing rows: library: {verdict.failed_rows}; dqview: {run['failed_rows']}"


def _close(ours: object, theirs: float) -> bool:
    # pandas sums Float32 values in single precision.
    return isinstance(ours, int | float) and math.isclose(ours, theirs, rel_tol=1e-5, abs_tol=1e-6)
