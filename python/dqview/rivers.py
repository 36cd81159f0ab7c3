"""Records every output that rivers validates: `dqview.rivers.install(history="history.db")`.

rivers' own points of attachment each lack something: hooks have no frame, IO handlers never see an
invalid one, and output validators know neither asset nor partition. So `install` has rivers wrap
each asset's function, and the wrapper records what it returns. rivers still passes the verdict.
"""

import inspect
import json
import pkgutil
import sys
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import rivers
from rivers.integrations import output_validator

from dqview import _hints
from dqview._calls import Relay, wrapper
from dqview._errors import Error
from dqview._options import history_path
from dqview._outputs import Checked, check_output
from dqview._partitions import context_keys, covering
from dqview._paths import PathLike, absolute
from dqview._recording import record_error, record_kept
from dqview._rivers_tables import place_of
from dqview.schemas import is_collection, metadata

__all__ = ["install"]

_ASSET: Any = rivers.Asset
_MARK_FAILED = rivers.AssetExecutionContext.mark_partition_failed
_WORKER_PREFIX = "_asset_"
_options: dict[str, Any] = {}
_marked: dict[int, set[object]] = {}
"""The partitions that a step has given up, by the id of its context."""


@dataclass
class _Output:
    """One that was recorded and is on its way to an IO handler."""

    checked: Checked
    keys: Sequence[object]
    options: Mapping[str, Any]

    def record_place(self, handler: Any, context: Any) -> None:
        """Only now is it known that the table holds this frame, and not an older one."""
        run, partition = self.checked.newest, context.partition
        if not run or run.status == "error" or not self.checked.check_again:
            return
        own = partition and rivers.PartitionContext(list(self.keys), partition.definition)
        if not (place := place_of(handler, context, own, run)):
            return
        if run.id:
            record_kept(run.id, place, self.options)
        if run.outbox_file:  # which may have been imported already, so another follows it
            self.checked.check_again({"kept_in": place, "history": None, "quarantine": False})


_unwritten: dict[tuple[object, ...], _Output] = {}
"""By `_address`."""


def _address(asset: str, context: Any) -> tuple[object, ...]:
    return asset, *(context.partition.keys if context.partition else ())


def _mark_failed(context: Any, partition_key: Any, error: str) -> None:
    _MARK_FAILED(context, partition_key, error)
    _marked.get(id(context), set()).add(partition_key)


def _handler_attribute(handler: Any, name: str) -> Any:
    """Every IO handler has its own `handle_output`, but they all look it up through this."""
    attribute = object.__getattribute__(handler, name)
    if name != "handle_output" or not _unwritten:
        return attribute

    def handle_output(context: Any, *args: Any, **kwargs: Any) -> Any:
        output = _unwritten.pop(_address(context.asset_name, context), None)
        if not output:
            return attribute(context, *args, **kwargs)
        with output.checked.computing():
            result = attribute(context, *args, **kwargs)
        output.record_place(handler, context)
        return result

    return handle_output


def _rivers_validates(hint: _hints.Hint) -> bool:
    return all(output_validator(each) and not is_collection(each) for each in hint.schemas)


def _check(value: Any, hint: _hints.Hint, options: Mapping[str, Any]) -> Checked | None:
    """Where dqview cannot use a frame or a schema that rivers validates, rivers' verdict stands."""
    try:
        return check_output(value, hint, options)
    except Error as error:
        # With an answer, the run was recorded as incomplete.
        if error._answer or not _rivers_validates(hint):
            raise
        record_error(str(error), options)
        return None


class _Step(Relay):
    """Records one call's outputs. `hints` has a multi-asset's by name, else one under None."""

    def __init__(
        self, hints: Mapping[str | None, _hints.Hint], options: Mapping[str, Any], context: Any
    ) -> None:
        self.hints = hints
        self.options = options
        self.context = context
        # Not left to `install`, which a worker does not run for a function of __main__.
        rivers.AssetExecutionContext.mark_partition_failed = _mark_failed
        self.marked = _marked[id(context)] = set()
        weakref.finalize(self, _marked.pop, id(context), None)

    def record(self, name: str | None, value: Any) -> None:
        context = self.context
        if isinstance(value, rivers.Materialization | rivers.Observation) or name not in self.hints:
            return
        if name is not None and name not in context.output_selection:
            return
        keys = [key for key in context_keys(context) if key not in self.marked]
        if self.marked and not keys:
            return
        given = dict(context.output_metadata or {})
        if isinstance(value, rivers.Output):
            given |= value.metadata or {}
            value = value.value
        asset = name or context.asset_name
        options = {
            "asset": asset,
            "labels": {"rivers_run": context.run_id} if context.run_id else None,
            "metadata": {key: _metadata(given[key]) for key in metadata.KEYS if key in given},
        }
        hint, address = self.hints[name], _address(asset, context)
        _unwritten.pop(address, None)
        checked = _check(value, hint, {**self.options, **options, **covering(keys)})
        if checked and checked.runs and not (checked.failures and _rivers_validates(hint)):
            rivers.BaseIOHandler.__getattribute__ = _handler_attribute
            _unwritten[address] = _Output(checked, keys, self.options)

    def returned(self, result: Any) -> Any:
        if None in self.hints:
            self.record(None, result)
        elif isinstance(result, Mapping):
            for name, value in result.items():
                self.record(name, value)
        return result

    def yielded(self, item: Any) -> Iterable[Any]:
        if isinstance(item, rivers.Output):
            self.record(item.output_name, item)
        return [item]


def _metadata(value: Any) -> Any:
    if isinstance(value, rivers.MetadataValue.Json):
        return json.loads(value.value)
    return value.raw_value() if isinstance(value, rivers.MetadataValue) else value


def _hints_of(function: Any, outputs: Mapping[str, Any] | None) -> dict[str | None, _hints.Hint]:
    if outputs is None:
        return {None: _hints.parse(_hints.return_hint(function))}
    return {name: _hints.parse(each.type_hint) for name, each in outputs.items()}


def _recording(function: Any, hints: Any, at: int, injects: bool) -> Any:
    """The context is its argument `at`, which it keeps from `function` if it `injects` it.

    `hints` is None if the return hint names what was not defined yet.
    """
    options = dict(_options)

    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            relay: Relay = _Step(hints or _hints_of(function, None), options, args[at])
        except _hints.UnresolvedHintError:  # so rivers cannot validate it either
            relay = Relay()
        return relay.relay(function(*args[:at], *args[at + injects :], **kwargs))

    return wrapper(function, call)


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
    try:
        hints = _hints_of(function, outputs)
    except _hints.UnresolvedHintError:
        hints = None
    if hints is not None and not any(hint.schemas for hint in hints.values()):
        return function
    signature = inspect.signature(function)
    parameters = list(signature.parameters.values())
    injects = len(parameters) <= at or not _is_context(parameters[at])
    recording = _recording(function, hints, at, injects)
    if injects:
        context = inspect.Parameter(
            "dqview_context",
            min([inspect.Parameter.POSITIONAL_OR_KEYWORD, *(p.kind for p in parameters[at:])]),
            annotation=rivers.AssetExecutionContext,
        )
        parameters.insert(at, context)
        vars(recording)["__signature__"] = signature.replace(parameters=parameters)
        recording.__annotations__ = {context.name: context.annotation, **function.__annotations__}
    _route_workers_here(recording)
    return recording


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
    outbox: PathLike | None = None,
    quarantine: bool | PathLike = True,
    allow_skipped: bool = False,
) -> None:
    """From here on, every asset that is defined with a schema in its hint records its runs."""
    history = history_path({"history": history, "outbox": outbox})
    _options["history"] = history and absolute(history)
    _options["outbox"] = outbox and absolute(outbox)
    _options["quarantine"] = quarantine if isinstance(quarantine, bool) else absolute(quarantine)
    _options["allow_skipped"] = allow_skipped
    _ASSET.__init_subclass__ = classmethod(_record_class)
    for name, module in list(sys.modules.items()):  # also where `from rivers import Asset` has run
        names = getattr(module, "__dict__", {})
        if names.get("Asset") is _ASSET and not name.startswith("rivers."):
            names["Asset"] = _Asset
