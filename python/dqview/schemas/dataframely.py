"""A dataframely Schema. Its built-in checks are spelled as in `dataframely/schema` metadata."""

import inspect
from functools import partial
from typing import Any

import dataframely as dy
import polars as pl

from dqview import _frames
from dqview._engine import Json
from dqview._values import plain
from dqview.schemas import polars_sql
from dqview.schemas.kinds import polars_kind
from dqview.schemas.translation import (
    FITS_DTYPE,
    IN_PYTHON,
    Translation,
    Verdict,
    Verdicts,
    attempt,
    engine_accepts,
    has_passed,
    is_understood,
    other_type,
    redefines,
    whole_verdict,
)

_FLAGS = ("inf", "nan")
_BOUNDED = (
    *("min", "min_exclusive", "max", "max_exclusive"),
    *("is_in", "min_length", "max_length", "regex", "resolution"),
)
# Native keys say these.
_IMPLIED = ("nullability", "unique", "primary_key")
_ATTRIBUTES = (
    *_BOUNDED,
    *("nullable", "primary_key", "unique", "check", "alias", "metadata", "description"),
    *("allow_inf", "allow_nan", "precision", "scale", "time_zone", "time_unit", "categories"),
    *("inner", "shape", "_schema", "_name", "sqlalchemy_use_enum", "sqlalchemy_enum_name"),
)
_OWN_VALIDATE = "validate"
"""The rule that stands for a schema's own `validate` or `filter`."""


def _parts(column: Any) -> list[Any]:
    inner = getattr(column, "inner", None)
    return list(inner.values()) if isinstance(inner, dict) else [inner] if inner is not None else []


def _is_understood(column: Any) -> bool:
    """If not, its type is dataframely's to judge, and each rule goes by its expression."""
    return (
        is_understood(column, "dataframely", _ATTRIBUTES)
        and not isinstance(column, dy.Object)
        and all(map(_is_understood, _parts(column)))
        and engine_accepts([{"name": "it", "type": _type(column)}])
    )


def _type(column: Any) -> str:
    """`column.dtype` alone would narrow the types that take any width."""
    for loose in ("Any", "Integer", "Float"):
        if isinstance(column, getattr(dy, loose)):
            return loose
    if isinstance(column, dy.Decimal) and column.precision is None:
        return f"Decimal(None, {column.scale})"
    if isinstance(column, dy.List):
        return f"List({_type(column.inner)})"
    if isinstance(column, dy.Struct):
        fields = ", ".join(f"{name!r}: {_type(field)}" for name, field in column.inner.items())
        return f"Struct({{{fields}}})"
    return "Categorical" if isinstance(column, dy.Categorical) else str(column.dtype)


def _built_in(column: Any, rule: str) -> str | None:
    if rule in _FLAGS:
        return rule
    if rule not in _BOUNDED:
        return None
    bound = getattr(column, rule)
    if rule == "is_in" or not type(bound).__module__.startswith(("builtins", "decimal")):
        bound = plain(bound)
    return f"{rule}={bound!r}"


class _Translator:
    def __init__(self, schema: Any) -> None:
        self.columns = schema.columns()
        self.foreign = {name for name, each in self.columns.items() if not _is_understood(each)}
        known = {name: each for name, each in self.columns.items() if name not in self.foreign}
        self.types = {name: column.dtype for name, column in known.items()}
        self.typed = [{"name": name, "type": _type(each)} for name, each in known.items()]
        self.in_python: set[str] = set()
        self.rules = {
            rule: each.expr for rule, each in schema._validation_rules(with_cast=False).items()
        }
        of_columns = {
            f"{name}|{rule}"
            for name, column in self.columns.items()
            for rule in column.validation_rules(pl.col(name))
        }
        self.native: Json = {
            "name": schema.__name__,
            "columns": [self.column(name, column) for name, column in self.columns.items()],
            "checks": [
                self.check(rule, rule, expression)
                for rule, expression in self.rules.items()
                if rule not in of_columns and rule != "primary_key"
            ],
        }
        if schema.__doc__:
            self.native["description"] = inspect.cleandoc(schema.__doc__)

    def check(self, rule_id: str, name: str, expression: Any) -> Json:
        check = polars_sql.to_check(expression, self.types)
        if check and engine_accepts(self.typed, check):
            return {"name": name, **check}
        self.in_python.add(rule_id)
        return {"name": name, "skip": IN_PYTHON}

    def inner_check(self, column: Any, name: str, expression: Any) -> Json | None:
        check = polars_sql.to_check(expression, {"x": column.dtype}, spellings={"x": "{column}"})
        if not check or "group_by" in check:
            return None
        typed = {"name": "x", "type": _type(column), "checks": [check]}
        return {"name": name, **check} if engine_accepts([typed]) else None

    def describe(self, column: Any, prefix: str, left: list[str]) -> Json:
        """A column, an element or a field. `left` gets the rules that it cannot hold."""
        described: Json = {"type": _type(column), "checks": []}
        for key in ("nullable", "primary_key", "unique", "description"):
            described |= {key: getattr(column, key)} if getattr(column, key) else {}
        is_nested = isinstance(column, dy.List | dy.Array | dy.Struct)
        for name, expression in column.validation_rules(pl.col("x")).items():
            if name in _IMPLIED or (is_nested and name.startswith("inner_")):
                continue
            check = _built_in(column, name) or (
                prefix and self.inner_check(column, name, expression)
            )
            if check:
                described["checks"].append(check)
            else:
                left.append(prefix + name)
        if isinstance(column, dy.Struct):
            described["fields"] = [
                {"name": name, **self.describe(field, f"{prefix}inner_{name}_", left)}
                for name, field in column.inner.items()
            ]
        elif is_nested:
            described["inner"] = self.describe(column.inner, f"{prefix}inner_", left)
        return described

    def column(self, name: str, column: Any) -> Json:
        rules = column.validation_rules(pl.col(name))
        left: list[str] = []
        if name in self.foreign:
            left += rules
            fit = {"name": FITS_DTYPE, "skip": "only dataframely knows its type"}
            described = {"nullable": True, "primary_key": column.primary_key, "checks": [fit]}
        else:
            described = self.describe(column, "", left)
        described["checks"][:0] = [self.check(f"{name}|{rule}", rule, rules[rule]) for rule in left]
        if (column.metadata or {}).get("sensitive"):
            described["sensitive"] = True
        return {"name": name, **described}


class _Judgement:
    """What polars must say of one frame: the rules in Python, and all that touches a column whose
    type the engine does not have, or cannot tell from another."""

    def __init__(self, translator: _Translator, frame: Any, cast: bool) -> None:
        self.translator = translator
        self.frame = frame
        self.cast = cast
        self.attempt = partial(attempt, native=translator.native)
        self.verdicts: Verdicts = {}
        self.seen: dict[str, Any] = {}
        """The columns that rules can read, as expressions."""
        self.unreadable: set[str] = set()
        """Those of them that the engine cannot."""

    def cast_in_polars(self, name: str, column: Any) -> Verdict:
        given = self.frame[name]
        values = given.cast(column.dtype, strict=False)
        if values.null_count() > given.null_count():
            return values.is_null() == given.is_null()
        self.frame = self.frame.with_columns(values)
        return whole_verdict(True)

    def type_verdict(self, name: str, column: Any, dtype: Any) -> Verdict:
        """None if the engine's own is the same."""
        is_plain = name not in self.translator.foreign and polars_kind(dtype) is not None
        if column.validate_dtype(dtype):
            return None if is_plain or isinstance(column, dy.Any) else whole_verdict(True)
        if self.cast:
            is_flat = is_plain and not dtype.is_nested() and not column.dtype.is_nested()
            return None if is_flat else self.attempt(partial(self.cast_in_polars, name, column))
        if is_plain and not dtype.is_nested() and dtype.base_type() != pl.Categorical:
            return None
        return other_type(dtype, column.dtype, self.translator.native)

    def type(self, name: str, column: Any) -> None:
        dtype = self.frame.schema[name]
        verdict = self.type_verdict(name, column, dtype)
        if verdict is not None:
            self.verdicts[
                f"{name}|{FITS_DTYPE if name in self.translator.foreign else 'dtype'}"
            ] = verdict
        if column.validate_dtype(dtype):
            self.seen[name] = pl.col(name)
        elif self.cast and (not isinstance(verdict, dict) or has_passed(verdict)):
            self.seen[name] = pl.col(name).cast(column.dtype, strict=False)
        is_cast_here = verdict is not None and not isinstance(verdict, dict)
        if is_cast_here or polars_kind(self.frame.schema[name]) is None:
            self.unreadable.add(name)

    def evaluate(self, expression: Any) -> Verdict:
        names = set(expression.meta.root_names())
        if blocked := sorted(names & self.translator.columns.keys() - self.seen.keys()):
            reason = f"column '{blocked[0]}' is missing or has another type"
            return {"status": "skipped", "reason": reason}
        seen = self.frame.select(self.seen.values())
        verdicts = seen.with_columns(expression.alias("dqview verdict"))["dqview verdict"]
        if verdicts.dtype != pl.Boolean:
            raise TypeError(f"the rule gives {verdicts.dtype}, not Boolean")
        return verdicts.fill_null(True)

    def run(self) -> tuple[Any, Verdicts]:
        for name, column in self.translator.columns.items():
            if name in self.frame.schema:
                self.type(name, column)
        unreadable = self.unreadable & self.seen.keys()
        for rule, expression in self.translator.rules.items():
            is_needed = unreadable and unreadable.intersection(expression.meta.root_names())
            if is_needed or rule in self.translator.in_python:
                self.verdicts[rule] = self.attempt(partial(self.evaluate, expression))
        return self.frame, self.verdicts


def _own_verdict(schema: Any, frame: Any, cast: bool) -> Verdict:
    try:
        schema.validate(frame, cast=cast)
    except (dy.exc.ValidationError, dy.exc.SchemaError):
        return whole_verdict(False)
    return whole_verdict(True)


def casts(schema: Any, cast: bool) -> bool:
    return cast or bool(getattr(getattr(schema, "Config", None), "cast", False))


def translate(schema: Any, frame: Any, cast: bool) -> Translation:
    cast = casts(schema, cast)
    translator = _Translator(schema)
    native: Json = translator.native | ({"cast": True} if cast else {})
    validates = redefines(schema, "dataframely", ["validate", "filter"])
    if validates:
        native["checks"].append({"name": _OWN_VALIDATE, "skip": IN_PYTHON})
    in_python = bool(translator.in_python or translator.foreign or validates)

    def judge(frame: Any) -> tuple[Any, Verdicts]:
        if not in_python and not _frames.is_polars(frame):
            return frame, {}
        own = _frames.to_polars(frame)
        judged, verdicts = _Judgement(translator, own, cast).run()
        if validates:
            verdicts[_OWN_VALIDATE] = attempt(partial(_own_verdict, schema, own, cast), native)
        return judged, verdicts

    def shape(frame: Any) -> Any:
        if _frames.is_lazy(frame):
            return schema.validate(frame, cast=cast)
        own = _frames.to_polars(frame)
        return schema.validate(own, cast=cast) if validates else schema.cast(own)

    return Translation(native, judge=judge, in_python=in_python, shape=shape)
