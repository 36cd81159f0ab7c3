"""What every library's schema becomes, and the parts of that work that they share."""

import inspect
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from dqview import _engine
from dqview._engine import Json

# Booleans, one for each row, that are false where it fails and null where it was not tested; or a
# dict with the keys of a request's `supplied`.
Verdict = Any
Verdicts = dict[str, Verdict]

IN_PYTHON = "its code is in Python"
FITS_DTYPE = "fits_dtype"
"""The check for what a type demands beyond its native one."""


def as_given(frame: Any) -> Any:
    return frame


@dataclass
class Translation:
    native: Json
    path: str | os.PathLike[str] | None = None
    options: Json = field(default_factory=dict)
    """Keys of the request that the schema itself implies."""
    judge: Callable[[Any], tuple[Any, Verdicts]] | None = None
    """Has the library run the rules that `native` skips, and those that the engine could judge
    otherwise on this frame. Gives the frame that the engine is to read, and the verdicts by id."""
    in_python: bool = False
    """Whether `native` skips any. If not, only a pandas or polars frame is judged."""
    parses: bool = False
    """Whether `judge` runs the user's parsers, which may give other rows."""
    shape: Callable[[Any], Any] = as_given
    """From a valid frame to the one that the library would return."""

    def request(self) -> Json:
        if self.path:
            return {"schema_path": self.path}
        return {"schema": self.native, "dialect": "native", **self.options}


def to_native(document: Mapping[str, Any], dialect: str | None = None) -> Json:
    """Raises dqview.Error for a mistake in it."""
    native: Json = _engine.ask("schema", {"schema": document, "dialect": dialect})
    return native


def engine_accepts(columns: list[Json], check: Json | None = None) -> bool:
    """Whether a translated expression passes the engine's type check."""
    try:
        to_native({"columns": columns, "checks": [check] if check else []}, "native")
    except _engine.Error:
        return False
    return True


def _is_idle(owner: object, name: str, value: object) -> bool:
    """An option that is off, and that is off unless it is asked for."""
    defaults = [
        parameter.default
        for base in type(owner).__mro__[:-1]
        if (parameter := inspect.signature(base).parameters.get(name))
    ]
    is_off = value is None or (isinstance(value, bool | list | tuple | dict) and not value)
    return is_off and (defaults[0] in (None, value) if defaults else value is None)


def redefines(kind: type, library: str, names: Collection[str] | None = None) -> bool:
    """Whether a class from outside the library replaces one of these methods, or any of its own."""
    own = [base for base in kind.__mro__ if base.__module__.split(".")[0] == library]
    return not own or any(
        name in names if names else not name.startswith("__") and hasattr(own[0], name)
        for base in kind.__mro__[:-1]
        if base not in own and base.__module__ not in ("abc", "typing")
        for name in vars(base)
        if name != "_abc_impl"
    )


def is_understood(owner: object, library: str, known: Collection[str]) -> bool:
    """Translation is closed: an object with anything beyond `known` is its library's to run."""
    return not redefines(type(owner), library) and all(
        name in known or _is_idle(owner, name, value) for name, value in vars(owner).items()
    )


class RuleIds:
    """The ids that the engine gives to rules, when they are named in its order."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def claim(self, column: str | None, name: str) -> str:
        base = name if column is None else f"{column}|{name}"
        self._seen[base] += 1
        return f"{base}__{self._seen[base] - 1}" if self._seen[base] > 1 else base

    def of_checks(self, checks: Iterable[Json], column: str | None = None) -> list[str]:
        """The checks are objects."""
        return [
            self.claim(each.get("column", column), each.get("name") or each["rule"])
            for each in checks
        ]


def whole_verdict(passed: bool, **facts: object) -> Json:
    return {"status": "passed" if passed else "failed", **facts}


def _has_secrets(native: Json) -> bool:
    return any(each.get("sensitive") for each in native.get("columns", ()))


def other_type(found: object, declared: object, native: Json) -> Json:
    """A type's fields and categories may be sensitive values."""
    shown = re.split(r"\W", str(found))[0] if _has_secrets(native) else str(found)
    return whole_verdict(False, observed=shown, reason=f"it is {shown}, not {declared}")


def has_passed(verdict: Verdict) -> bool:
    return isinstance(verdict, dict) and verdict["status"] == "passed"


def all_of(verdicts: list[Verdict]) -> Verdict:
    """One rule's verdict from those on each column of a repeated label."""
    whole = [each for each in verdicts if isinstance(each, dict)]
    rows = [each for each in verdicts if not isinstance(each, dict)]
    if not rows or not all(map(has_passed, whole)):
        return min(whole, key=has_passed)
    if len(rows) == 1:
        return rows[0]
    return [all(each is None or each for each in row) for row in zip(*rows, strict=True)]


def attempt(rule: Callable[[], Verdict], native: Json) -> Verdict:
    """A rule that raises was not evaluated. Its message may quote sensitive values."""
    try:
        return rule()
    except Exception as error:
        reason = f"its code raised {type(error).__name__}"
        if str(error) and not _has_secrets(native):
            reason += f": {str(error).splitlines()[0]}"
        return {"status": "error", "reason": reason}
