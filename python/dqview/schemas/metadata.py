"""The metadata entry that describes a library's schema, to the letter as rivers attaches it.

It is made from the library's own objects, because a translation keeps meaning and not spelling.
"""

import inspect
import json
from typing import Any

from dqview._engine import Json


def _facts(owner: object, *names: str) -> Json:
    return {name: getattr(owner, name) for name in names}


def _dataframely_column(name: str, column: Any) -> Json:
    """A rule is shown with the column's attribute of the same name, if that is data."""
    import polars as pl

    checks = []
    for rule in column.validation_rules(pl.col(name)):
        bound = getattr(column, rule, None)
        if rule not in ("nullability", "unique"):
            checks.append(rule + ("" if bound is None or callable(bound) else f"={bound!r}"))
    facts = _facts(column, "nullable", "primary_key", "unique", "description")
    return {"name": name, "type": str(column.dtype), **facts, "checks": checks}


def _dataframely(schema: Any) -> Json:
    return {
        "name": schema.__name__,
        "description": inspect.cleandoc(schema.__doc__) if schema.__doc__ else None,
        "columns": [_dataframely_column(*each) for each in schema.columns().items()],
        "checks": list(schema._schema_validation_rules()),
    }


def _pandera_checks(owner: Any) -> list[str]:
    return [each.description or each.error or each.name or str(each) for each in owner.checks or ()]


def _pandera_column(column: Any) -> Json:
    dtype = None if column.dtype is None else str(column.dtype)
    facts = _facts(column, "nullable", "unique", "description")
    return {"name": column.name, "type": dtype, **facts, "checks": _pandera_checks(column)}


def _pandera(schema: Any) -> Json:
    schema = schema.to_schema() if hasattr(schema, "to_schema") else schema
    return {
        **_facts(schema, "name", "description"),
        "columns": [_pandera_column(column) for column in schema.columns.values()],
        "checks": _pandera_checks(schema),
    }


_DESCRIBERS = {"dataframely": _dataframely, "pandera": _pandera}

KEYS = tuple(f"{library}/schema" for library in _DESCRIBERS)


def schema_metadata(library: str, schema: Any) -> Json:
    """Empty for a library whose metadata the engine generates."""
    if library not in _DESCRIBERS:
        return {}
    return {f"{library}/schema": json.loads(json.dumps(_DESCRIBERS[library](schema), default=str))}
