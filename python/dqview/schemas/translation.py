"""What every library's schema becomes, and the parts of that work that they share."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from dqview import _engine
from dqview._engine import Json

# Booleans, one for each row, that are false where it fails and null where it was not tested; or a
# dict with the keys of a request's `supplied`.
Verdict = Any
Verdicts = dict[str, Verdict]

IN_PYTHON = "its code is in Python"


@dataclass
class Translation:
    native: Json
    path: str | os.PathLike[str] | None = None
    options: Json = field(default_factory=dict)
    """Keys of the request that the schema itself implies."""
    judge: Callable[[Any], tuple[Any, Verdicts]] | None = None
    """Has the library run the rules that `native` skips. Gives the frame that the engine is to
    read, and the verdicts by rule id."""
    shape: Callable[[Any], Any] = lambda frame: frame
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


def rule_ids(checks: Iterable[Json], column: str | None = None) -> list[str]:
    """The ids that the engine gives to these checks, which are objects."""
    seen: Counter[str] = Counter()
    ids = []
    for check in checks:
        owner = column or check.get("column") or check.get("column_name")
        name = check.get("name") or check["rule"]
        base = f"{owner}|{name}" if owner else name
        ids.append(f"{base}__{seen[base]}" if seen[base] else base)
        seen[base] += 1
    return ids


def whole_verdict(passed: bool, **facts: object) -> Json:
    return {"status": "passed" if passed else "failed", **facts}


def attempt(rule: Callable[[], Verdict], native: Json) -> Verdict:
    """A rule that raises was not evaluated. Its message may quote sensitive values."""
    try:
        return rule()
    except Exception as error:
        reason = f"its code raised {type(error).__name__}"
        if str(error) and not any(each.get("sensitive") for each in native.get("columns", ())):
            reason += f": {str(error).splitlines()[0]}"
        return {"status": "error", "reason": reason}
