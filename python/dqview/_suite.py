"""A schema that is built by calling a method for each rule."""

import copy
import functools
import inspect
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from dqview import _engine
from dqview._engine import Json
from dqview._errors import boundary
from dqview._expectations import Expectations
from dqview._paths import PathLike, absolute
from dqview._values import plain

_ANNOTATIONS = {
    "integer": "int",
    "number": "float",
    "string": "str",
    "boolean": "bool",
    "value": "Value",
    "list": "Collection[Any]",
    "set": "Collection[Any]",
    "column": "str",
    "columns": "Sequence[str]",
    "any": "Any",
}
_MODIFIERS = {
    "name": "str",
    "description": "str",
    "tags": "Sequence[str]",
    "severity": 'Literal["error", "warn"]',
    "mostly": "float",
    "where": "str",
    "group_by": "Sequence[str]",
}


def _entries(rule_packs: list[str]) -> dict[str, Json]:
    return {entry["name"]: entry for entry in _engine.ask("rules", {"rule_packs": rule_packs})}


@functools.cache
def registry() -> dict[str, Json]:
    """The built-in rules, by name."""
    return _entries([])


def method_name(rule: str) -> str:
    return "expect_" + rule.removeprefix("expect_")


def signature(entry: Json) -> inspect.Signature:
    """The column, then the entry's parameters, the required ones first."""

    def parameter(name: str, annotation: str, required: bool) -> inspect.Parameter:
        made = inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD)
        if required:
            return made.replace(annotation=annotation)
        return made.replace(annotation=f"{annotation} | None", default=None)

    own = [
        parameter(name, _ANNOTATIONS[declared["type"]], declared["required"])
        for name, declared in entry["params"].items()
    ]
    if entry["scope"] != "frame":
        own.insert(0, parameter("column_name", "str", entry["scope"] == "column"))
    own.sort(key=lambda each: each.default is None)
    modifiers = [
        parameter(name, annotation, False).replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, annotation in _MODIFIERS.items()
    ]
    return inspect.Signature(own + modifiers)


class Suite(Expectations):
    """A schema with an `expect_*` method for every rule of the registry, and of `rule_packs`.

    Each method adds a check and returns the suite, so that calls can be chained.
    """

    __module__ = "dqview"

    @boundary()
    def __init__(self, name: str = "suite", *, rule_packs: Iterable[PathLike] = ()) -> None:
        self._name = name
        self._rule_packs = [absolute(path) for path in rule_packs]
        self._checks: list[Json] = []
        entries = _entries(self._rule_packs) if self._rule_packs else registry()
        self._methods = {method_name(rule): entry for rule, entry in entries.items()}

    def _document(self, checks: list[Json]) -> Json:
        packs = {"rule_packs": self._rule_packs} if self._rule_packs else {}
        return {"name": self._name, **packs, "checks": checks}

    def to_dict(self) -> Json:
        """The native schema."""
        return copy.deepcopy(self._document(self._checks))

    def _method(self, name: str) -> Callable[..., "Suite"]:
        entry = self._methods[name]
        parameters = signature(entry)

        @boundary()
        def add(*args: Any, **kwargs: Any) -> "Suite":
            if "column" in kwargs and "column_name" not in kwargs:  # Great Expectations' spelling
                kwargs["column_name"] = kwargs.pop("column")
            given = parameters.bind(*args, **kwargs).arguments
            check = {"rule": entry["name"], "column": given.pop("column_name", None), **given}
            check = plain({key: value for key, value in check.items() if value is not None})
            _engine.call("schema", {"schema": self._document([check]), "dialect": "native"})
            self._checks.append(check)
            return self

        add.__name__, add.__doc__ = name, entry["doc"]
        vars(add)["__signature__"] = parameters
        return add

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._methods]

    if not TYPE_CHECKING:  # a checker would take any name for a method

        def __getattr__(self, name: str) -> Any:
            if name in vars(self).get("_methods", ()):
                return self._method(name)
            raise AttributeError(f"'Suite' object has no attribute {name!r}", name=name, obj=self)
