"""The schemas that a return hint names."""

import contextlib
import inspect
import sys
import types
import typing
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from dqview._errors import Error
from dqview._frames import is_lazy, is_subclass
from dqview.schemas import is_collection, is_schema


class UnresolvedHintError(Error):
    """A hint in quotes names what is not defined yet, or only for a type checker."""

    __module__ = "dqview"


@contextlib.contextmanager
def _resolving(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise UnresolvedHintError(f"{what}: {error}") from error


@dataclass(frozen=True)
class Choice:
    """One member of a hint's union: a value of `kinds` must meet all of `schemas`."""

    kinds: tuple[type, ...]
    schemas: tuple[Any, ...] = ()

    def takes(self, value: object) -> bool:
        needs_frame = not all(map(is_collection, self.schemas))
        is_frame = is_lazy(value) or hasattr(value, "__arrow_c_stream__")
        return isinstance(value, self.kinds) and (is_frame or not needs_frame)


@dataclass(frozen=True)
class Hint:
    text: str
    choices: tuple[Choice, ...]

    @property
    def schemas(self) -> list[Any]:
        return [schema for choice in self.choices for schema in choice.schemas]


def _typed_frame(origin: Any) -> tuple[type, ...]:
    """What `dy.DataFrame` or pandera's `DataFrame` stands for: they subclass the real frames."""
    is_ours = (
        is_subclass(origin, "dataframely", "DataFrame")
        or is_subclass(origin, "dataframely", "LazyFrame")
        or is_subclass(origin, "pandera.typing.common", "DataFrameBase")
    )
    bases = origin.__mro__ if is_ours else ()
    return tuple(base for base in bases if base.__module__.startswith(("polars.", "pandas")))[:1]


def _own_frames(schema: Any) -> tuple[type, ...]:
    """What a bare schema stands for: the frames that its library validates with it."""
    kind = schema if isinstance(schema, type) else type(schema)
    modules = [base.__module__ for base in kind.__mro__]
    if any(each.startswith(("dataframely.", "pandera.api.polars.")) for each in modules):
        return sys.modules["polars"].DataFrame, sys.modules["polars"].LazyFrame
    if any(each.startswith("pandera.api.pandas.") for each in modules):
        return (sys.modules["pandas"].DataFrame,)
    return (object,)


def _unaliased(hint: Any) -> Any:
    """What a `type` statement or a NewType stands for."""
    alias = typing.get_origin(hint) or hint
    if isinstance(alias, typing.NewType):
        return _unaliased(alias.__supertype__)
    if type(alias).__name__ != "TypeAliasType":
        return hint
    given = dict(zip(alias.__type_params__, typing.get_args(hint), strict=False))
    value = alias.__value__
    if given and isinstance(value, typing.TypeVar):
        value = given[value]
    elif given and (parameters := getattr(value, "__parameters__", ())):
        value = value[tuple(given[each] for each in parameters)]
    return _unaliased(value)


def _choices(hint: Any, carriers: Collection[type]) -> list[Choice]:
    hint = _unaliased(hint)
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return [choice for member in arguments for choice in _choices(member, carriers)]
    if origin is typing.Annotated:
        schemas = tuple(schema for item in arguments[1:] for schema in parse(item).schemas)
        return [
            each if each.kinds == (type(None),) else Choice(each.kinds, each.schemas + schemas)
            for each in _choices(arguments[0], carriers) or [Choice((object,))]
        ]
    if (kinds := _typed_frame(origin)) and is_schema(schema := _unaliased(arguments[0])):
        return [Choice(kinds, (schema,))]
    if is_collection(hint):
        return [Choice((hint,), (hint,))]
    if is_schema(hint):
        return [Choice(_own_frames(hint), (hint,))]
    if origin is typing.Literal:
        return [Choice(tuple(map(type, arguments)))]
    kind = type(None) if hint is None else object if hint is Any else origin or hint
    if not isinstance(kind, type):
        return []  # in a union, it must not be what lets an invalid frame through
    if kind in carriers:
        return _choices(arguments[0], carriers) if arguments else []
    if typing.is_typeddict(kind):
        return [Choice((dict,))]
    return [Choice((kind,))]


def parse(hint: Any, carriers: Collection[type] = ()) -> Hint:
    """`carriers` are what a value may be handed over in, such as Dagster's `Output[...]`."""
    text = hint.__name__ if isinstance(hint, type) and is_schema(hint) else str(hint)
    with _resolving(f"the hint {text}"):
        return Hint(text, tuple(_choices(hint, carriers)))


def _enclosing_names(scope: Mapping[str, Any]) -> Mapping[str, Any]:
    """The local names where a function of that module is being decorated."""
    frame: types.FrameType | None = sys._getframe()
    while frame and frame.f_globals is not scope:
        frame = frame.f_back
    return frame.f_locals if frame else {}


def return_hint(function: Callable[..., Any]) -> Any:
    """Only it is evaluated: the other annotations may name what just a type checker imports."""
    hint = getattr(function, "__annotations__", {}).get("return", Any)
    scope = getattr(inspect.unwrap(function), "__globals__", {})
    holder = types.SimpleNamespace(__annotations__={"return": hint})
    with _resolving(f"the return hint of {getattr(function, '__name__', function)}"):
        names = dict(_enclosing_names(scope))
        return typing.get_type_hints(holder, scope, names, include_extras=True)["return"]


@_resolving("the hint of several outputs")
def members(hint: Any) -> Mapping[str, Any] | tuple[Any, ...] | None:
    """The fields of a TypedDict or a NamedTuple, or the items of a tuple."""
    hint = _unaliased(hint)
    if typing.get_origin(hint) is tuple:
        return typing.get_args(hint)
    is_record = isinstance(hint, type) and issubclass(hint, dict | tuple)
    if not is_record or not getattr(hint, "__annotations__", None):
        return None
    fields = typing.get_type_hints(hint, include_extras=True)
    return {name: _field_hint(field) for name, field in fields.items()}


def _field_hint(field: Any) -> Any:
    qualifier = getattr(typing.get_origin(field), "_name", None)
    if qualifier not in ("Required", "NotRequired", "ReadOnly"):
        return field
    inner = _field_hint(typing.get_args(field)[0])
    return inner | None if qualifier == "NotRequired" else inner
