"""pandera's checks that the engine can run."""

from types import SimpleNamespace
from typing import Any

from dqview._engine import Json
from dqview._frames import is_polars_series
from dqview._values import plain
from dqview.schemas.kinds import Kind, compares
from dqview.schemas.translation import engine_accepts, is_understood

_ATTRIBUTES = (
    *("name", "error", "title", "description", "statistics", "statistics_args", "_check_fn"),
    *("_check_kwargs", "ignore_na", "raise_warning", "n_failure_cases", "determined_by_unique"),
    *("strategy", "constraint", "element_wise", "native", "groupby", "groups"),
)
_ORDERINGS = ("greater_than", "less_than", "in_range")


def _is_plain(check: Any) -> bool:
    return (
        type(check).__name__ == "Check"
        and is_understood(check, "pandera", _ATTRIBUTES)
        and not (check.element_wise or check.groupby or check.groups)
    )


def built_in_name(check: Any) -> str | None:
    """By its function: a built-in check may be renamed, and a custom one may take its name."""
    is_built_in = type(check._check_fn).__name__ == "Dispatcher" and _is_plain(check)
    return check._check_fn.__name__ if is_built_in else None


def _arguments(check: Any) -> Json:
    return {key: value for key, value in check.statistics.items() if key != "options"}


def stand_in(check: Any) -> Json:
    return {"options": {"name": check.name or "check"}}


def write(check: Any) -> Json:
    """As in pandera's schema file."""
    name = built_in_name(check)
    if not name or not check._check_kwargs.keys() <= check.statistics.keys():
        return stand_in(check)
    try:
        arguments: Json = plain(_arguments(check))
    except (TypeError, ValueError):
        return stand_in(check)
    options = {key: getattr(check, key) for key in ("ignore_na", "raise_warning", "description")}
    return arguments | {"options": {"check_name": name, "error": check.error, **options}}


def suits(check: Any, kind: Kind) -> bool:
    """Whether a built-in check means the same to the engine, on a column of this kind."""
    name = built_in_name(check) or ""
    if name.startswith("str_"):
        return kind == "text"
    if not name or (name.startswith(_ORDERINGS) and kind in ("category", "bool")):
        return False
    return all(
        key.startswith("include_") or compares(kind, value)
        for key, value in _arguments(check).items()
    )


def reads_alike(check: Any, values: Any) -> bool:
    """What depends on how these values are held: nulls that are tested, and Arrow's patterns."""
    is_polars = is_polars_series(values)
    if not check.ignore_na and (values.has_nulls() if is_polars else values.hasnans):
        return False
    pattern = check.statistics.get("pattern")
    if is_polars or pattern is None or getattr(values.dtype, "storage", None) != "pyarrow":
        return True
    import pandas as pd

    release = tuple(map(int, pd.__version__.split(".")[:2]))
    return isinstance(values.dtype, pd.StringDtype) and release >= (3, 1)


class _Selection:
    """Stands in for a LazyFrame, to learn the one expression that a check selects from it."""

    def __init__(self) -> None:
        self.expression: Any = None

    def select(self, expression: Any) -> "_Selection":
        if self.expression is not None:
            raise TypeError("more than one step")
        self.expression = expression
        return self


def as_expression(check: Any, column: str | None, types: Json, typed: list[Json]) -> Json | None:
    """A custom polars check of the form `data.lazyframe.select(EXPRESSION)`.

    `types` has the columns' polars types, and `typed` their native entries.
    """
    from dqview.schemas import polars_sql

    if built_in_name(check) or not _is_plain(check):
        return None
    data = SimpleNamespace(lazyframe=_Selection(), key=column or "*")
    try:
        expression = check._check_fn(data, **check._check_kwargs).expression
        expression = expression if check.ignore_na else expression.fill_null(False)
        found = polars_sql.to_check(expression, types, broadcast=False)
    except Exception:  # it needs a real frame
        return None
    return found if found and engine_accepts(typed, found) else None
