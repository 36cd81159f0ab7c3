"""Records every output that rivers validates: `dqview.rivers.install(history="history.db")`.

rivers' own points of attachment each lack something: hooks have no frame, IO handlers never see an
invalid one, and output validators know neither asset nor partition. So `install` has rivers wrap
each asset's function, and the wrapper records what it returns. rivers still passes the verdict.
"""

import functools
import inspect
import json
import os
import pkgutil
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import rivers

from dqview import _hints
from dqview._outputs import SCHEMA_METADATA, check_output
from dqview._validate import PathLike, history_path

__all__ = ["install"]

_ASSET: Any = rivers.Asset
_WORKER_PREFIX = "_asset_"
_options: dict[str, Any] = {}


class _Recorder:
    """Records one function's outputs. `hints` has a multi-asset's by name, else one under None."""

    def __init__(self, hints: Mapping[str | None, Any]) -> None:
        self.hints = hints
        self.options = dict(_options)

    def record(self, context: Any, name: str | None, value: Any) -> None:
        if isinstance(value, rivers.Materialization | rivers.Observation) or name not in self.hints:
            return
        if name is not None and name not in context.output_selection:
            return
        given = dict(context.output_metadata or {})
        if isinstance(value, rivers.Output):
            given |= value.metadata or {}
            value = value.value
        keys = context.partition.keys if context.partition else []
        options = {
            "asset": name or context.asset_name,
            "partition": ", ".join(map(str, keys)) or None,
            "labels": {"rivers_run": context.run_id} if context.run_id else None,
            "metadata": {key: _metadata(given[key]) for key in SCHEMA_METADATA if key in given},
        }
        check_output(value, self.hints[name], self.options | options)

    def returned(self, context: Any, result: Any) -> Any:
        if None in self.hints:
            self.record(context, None, result)
        elif isinstance(result, Mapping):
            for name, value in result.items():
                self.record(context, name, value)
        return result

    def yielded(self, context: Any, output: Any) -> Any:
        if isinstance(output, rivers.Output):
            self.record(context, output.output_name, output)
        return output


def _metadata(value: Any) -> Any:
    if isinstance(value, rivers.MetadataValue.Json):
        return json.loads(value.value)
    return value.raw_value() if isinstance(value, rivers.MetadataValue) else value


def _wrapper(function: Any, recorder: _Recorder, at: int, injects: bool) -> Any:
    """Of the same kind as `function`, since rivers looks. The context is its argument `at`."""

    def call(args: tuple[Any, ...], kwargs: Any) -> Any:
        return function(*args[:at], *args[at + injects :], **kwargs)

    def plain(*args: Any, **kwargs: Any) -> Any:
        return recorder.returned(args[at], call(args, kwargs))

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        return recorder.returned(args[at], await call(args, kwargs))

    def generator(*args: Any, **kwargs: Any) -> Any:
        for output in call(args, kwargs):
            yield recorder.yielded(args[at], output)

    async def async_generator(*args: Any, **kwargs: Any) -> Any:
        async for output in call(args, kwargs):
            yield recorder.yielded(args[at], output)

    if inspect.isasyncgenfunction(function):
        return async_generator
    if inspect.isgeneratorfunction(function):
        return generator
    return coroutine if inspect.iscoroutinefunction(function) else plain


def _is_context(parameter: inspect.Parameter) -> bool:
    return parameter.name == "context" or "AssetExecutionContext" in str(parameter.annotation)


def _route_workers_here(asset: Any) -> None:
    """A worker process finds an asset by the module and name of its function or class, and that
    module need not be the one that calls `install`. This name leads it through `__getattr__`."""
    if asset.__module__ != "__main__" and "<locals>" not in asset.__qualname__:
        address = json.dumps([f"{asset.__module__}:{asset.__qualname__}", _options])
        asset.__module__, asset.__qualname__ = __name__, _WORKER_PREFIX + address.encode().hex()


def __getattr__(name: str) -> Any:
    if not name.startswith(_WORKER_PREFIX):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    target, options = json.loads(bytes.fromhex(name.removeprefix(_WORKER_PREFIX)))
    install(**options)
    return pkgutil.resolve_name(target)


def _record(function: Any, outputs: Mapping[str, Any] | None = None, at: int = 0) -> Any:
    """The function, wrapped if a hint names a schema. `outputs` are a multi-asset's AssetDefs."""
    hints: dict[str | None, Any] = {name: each.type_hint for name, each in (outputs or {}).items()}
    if outputs is None:
        try:
            hints = {None: _hints.return_hint(function)}
        except NameError:  # only a type checker imports it, so rivers cannot validate it either
            return function
    if not any(map(_hints.schemas_in, hints.values())):
        return function
    signature = inspect.signature(function)
    parameters = list(signature.parameters.values())
    injects = len(parameters) <= at or not _is_context(parameters[at])
    wrapper = functools.wraps(function)(_wrapper(function, _Recorder(hints), at, injects))
    if injects:
        context = inspect.Parameter(
            "dqview_context",
            min([inspect.Parameter.POSITIONAL_OR_KEYWORD, *(p.kind for p in parameters[at:])]),
            annotation=rivers.AssetExecutionContext,
        )
        parameters.insert(at, context)
        vars(wrapper)["__signature__"] = signature.replace(parameters=parameters)
        wrapper.__annotations__ = {context.name: context.annotation, **function.__annotations__}
    _route_workers_here(wrapper)
    return wrapper


class _AssetType(type):
    """Has rivers' own Asset make every asset, from a function that records."""

    def __call__(cls, function: Any = None, /, **options: Any) -> Any:
        if function is not None:
            return _ASSET(_record(function), **options)
        return lambda function: _ASSET(**options)(_record(function))

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _ASSET)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return type.__subclasscheck__(_ASSET if cls is _Asset else cls, subclass)


def _from_multi(
    wraps: Any = None, output_defs: Iterable[Any] = (), *more: Any, **options: Any
) -> Any:
    definitions = list(output_defs)

    def define(function: Callable[..., Any]) -> Any:
        recording = _record(function, {each.name: each for each in definitions})
        return _ASSET.from_multi(recording, definitions, *more, **options)

    return define(wraps) if wraps else define


def _record_class(cls: type) -> None:
    """The class form: `materialize` is a class method, and a multi-asset's outputs attributes."""
    method = inspect.getattr_static(cls, "materialize", None)
    if not isinstance(method, classmethod):
        return
    function = getattr(method.__func__, "dqview_original", method.__func__)
    outputs = None
    if issubclass(cls, rivers.MultiAsset):
        members = inspect.getmembers(cls, lambda member: isinstance(member, rivers.AssetDef))
        outputs = {each.name or name: each for name, each in members}
    recording = _record(function, outputs, at=1)
    if recording is not function:
        recording.dqview_original = function
        type.__setattr__(cls, "materialize", classmethod(recording))
        _route_workers_here(cls)


_Asset = _AssetType("Asset", (_ASSET,), {"from_multi": staticmethod(_from_multi)})


def install(
    *,
    history: PathLike | None = None,
    quarantine: bool | PathLike = True,
    allow_skipped: bool = False,
) -> None:
    """From here on, every asset that is defined with a schema in its hint records its runs."""
    _options["history"] = os.path.abspath(history_path({"history": history}))
    _options["quarantine"] = (
        quarantine if isinstance(quarantine, bool) else os.path.abspath(quarantine)
    )
    _options["allow_skipped"] = allow_skipped
    _ASSET.__init_subclass__ = classmethod(_record_class)
    for name, module in list(sys.modules.items()):  # also where `from rivers import Asset` has run
        names = getattr(module, "__dict__", {})
        if names.get("Asset") is _ASSET and not name.startswith("rivers."):
            names["Asset"] = _Asset
