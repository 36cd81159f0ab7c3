"""What an asset's function produces, validated on its way to Dagster or to a direct caller."""

import inspect
import types
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import dagster as dg

from dqview._calls import Relay
from dqview._errors import Error
from dqview._hints import Hint
from dqview._outputs import Checked, check_output, raise_failures
from dqview._partitions import covering, dagster_keys, is_dagsters
from dqview.dagster._checks import Checks, is_ours, run_facts
from dqview.schemas import metadata

_NO_VALUE = dg.MaterializeResult().value


@dataclass
class Outputs:
    """A function's, by the names that its op has for them. These last when assets are renamed."""

    options: Mapping[str, Any]
    by_name: bool
    """Whether the function may return a dict of them."""
    outs: dict[str, Any] = field(default_factory=dict)
    """All that the op would have without dqview."""
    implied: set[str] = field(default_factory=set)
    """Those that Dagster materializes even if the function gives nothing for them."""
    hints: dict[str, Hint] = field(default_factory=dict)
    checks: dict[str, Checks] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    """Other names that a returned dict may use: the assets' keys, as they were defined."""

    def parts(self, result: Any) -> list[tuple[str | None, Any]]:
        """Each item of a returned value, with the output that its name or place gives it."""
        names = list(self.outs)
        if self.by_name and isinstance(result, Mapping):
            return [(self.aliases.get(name, name), item) for name, item in result.items()]
        is_event = isinstance(result, dg.MaterializeResult | dg.AssetCheckResult | dg.ObserveResult)
        if is_event or not isinstance(result, tuple) or not (self.by_name or len(names) > 1):
            return [(names[0] if len(names) == 1 or not self.by_name else None, result)]
        if (fields := getattr(result, "_fields", ())) and set(fields) <= set(names):
            names = list(fields)
        return [(names[at] if at < len(names) else None, item) for at, item in enumerate(result)]


class _Call(Relay):
    """`definition` has the keys that the assets have now. `context` may be None."""

    def __init__(self, outputs: Outputs, definition: Any, context: Any) -> None:
        self.outputs = outputs
        self.definition = definition
        self.context = context

    def name_of(self, item: Any, place: str | None = None) -> str | None:
        """The output that an event or a bare value is for."""
        keys = self.definition.keys_by_output_name
        if isinstance(item, dg.MaterializeResult):
            names = [name for name, key in keys.items() if item.asset_key in (key, None)]
            return names[0] if len(names) == 1 else None
        if isinstance(item, dg.Output):
            return place or str(item.output_name)
        return None if isinstance(item, dg.AssetCheckResult | dg.ObserveResult) else place

    def added_metadata(self, name: str) -> Mapping[str, Any]:
        return (self.context and self.context.get_output_metadata(name)) or {}

    def check(self, name: str | None, item: Any, **options: Any) -> Checked | None:
        """None if there is nothing to check: no schema, no value, or the asset is not selected."""
        is_event = isinstance(item, dg.Output | dg.MaterializeResult)
        value = item.value if is_event else item
        key = self.definition.keys_by_output_name.get(name)
        if name is None or name not in self.outputs.hints or key is None or value is _NO_VALUE:
            return None
        given = {**((is_event and item.metadata) or {}), **self.added_metadata(name)}
        partitions = self.definition.specs_by_key[key].partitions_def
        options |= covering(dagster_keys(self.context, partitions) if self.context else [])
        options["asset"] = key.to_user_string()
        options["metadata"] = {each: _plain(given[each]) for each in metadata.KEYS if each in given}
        return check_output(value, self.outputs.hints[name], {**self.outputs.options, **options})


def _plain(value: Any) -> Any:
    return value.value if isinstance(value, dg.MetadataValue) else value


def _with_value(item: Any, value: Any, facts: Mapping[str, Any]) -> Any:
    """The same kind of item. Its own metadata wins over `facts`."""
    if isinstance(item, dg.MaterializeResult):
        return item._replace(value=value, metadata={**facts, **(item.metadata or {})} or None)
    if not isinstance(item, dg.Output):
        return value
    facts = {**facts, **item.metadata}
    return dg.Output(value, item.output_name, facts, item.data_version, tags=item.tags)


class _ByName(tuple[Any, ...]):
    """Carries a returned dict through Dagster, which wants a value for each output."""

    values: Mapping[str, Any]


class Positional(Relay):
    """Within a direct call."""

    def __init__(self, outputs: Outputs) -> None:
        self.outputs = outputs

    def returned(self, result: Any) -> Any:
        if not (self.outputs.by_name and isinstance(result, Mapping)):
            return result
        carrier = _ByName(map(dict(self.outputs.parts(result)).get, self.outputs.outs))
        carrier.values = result
        return carrier


class DirectCall(_Call):
    """Gives the caller what the function gave, in the same form, with the frames shaped."""

    def __init__(self, outputs: Outputs, definition: Any, arguments: Sequence[Any]) -> None:
        context = next(filter(is_dagsters, arguments), None)
        super().__init__(outputs, definition, getattr(context, "op_execution_context", context))

    def shaped(self, parts: Sequence[tuple[str | None, Any]]) -> list[Any]:
        checked = [self.check(self.name_of(item, place), item) for place, item in parts]
        raise_failures([each for each in checked if each])
        return [
            _with_value(item, each.shaped(), {}) if each else item
            for (_, item), each in zip(parts, checked, strict=True)
        ]

    def returned(self, result: Any) -> Any:
        result = result.values if isinstance(result, _ByName) else result
        parts = self.outputs.parts(result)
        items = self.shaped(parts)
        if len(parts) == 1 and parts[0][1] is result:
            return items[0]
        if isinstance(result, Mapping):
            return dict(zip(result, items, strict=True))
        return getattr(result, "_make", tuple)(items)

    def yielded(self, item: Any) -> Iterable[Any]:
        return self.shaped([(None, item)])


class _Context(dg.OpExecutionContext):  # type: ignore[misc]
    """Shows a function the outputs and checks that it would have without dqview."""

    @property
    def selected_output_names(self) -> set[str]:
        return {name for name in super().selected_output_names if not is_ours(name)}

    @property
    def selected_asset_check_keys(self) -> set[Any]:
        specs = self.assets_def.check_specs_by_output_name
        return {spec.key for name, spec in specs.items() if not is_ours(name)}

    def add_output_metadata(
        self, metadata: Any, output_name: str | None = None, mapping_key: str | None = None
    ) -> None:
        names = list(self.assets_def.node_keys_by_output_name)
        only = names[0] if len(names) == 1 else None
        super().add_output_metadata(metadata, output_name or only, mapping_key)


class Step(_Call):
    """Turns all that the function gives into events, and adds the results of the checks."""

    def __init__(self, outputs: Outputs, context: Any) -> None:
        super().__init__(outputs, context.assets_def, context)
        context.__class__ = _Context
        self.step_context = context.get_step_execution_context()
        # False while the step suspends itself, which only newer releases of Dagster can do.
        self.is_expected = getattr(self.step_context, "is_output_expected_from_this_attempt", bool)
        self.seen: set[str | None] = set()
        self.failures: list[str] = []

    def added_metadata(self, name: str) -> Mapping[str, Any]:
        of_asset = self.step_context.get_asset_metadata(self.definition.keys_by_output_name[name])
        return {**super().added_metadata(name), **(of_asset or {})}

    def event(self, place: str | None, item: Any) -> Iterator[Any]:
        """A returned item, as it could have been yielded."""
        if isinstance(item, dg.MaterializeResult | dg.AssetCheckResult | dg.ObserveResult):
            yield item
        elif item is None and (place in self.outputs.implied or not place) and self.outputs.implied:
            return
        elif place is None:
            names = ", ".join(self.definition.node_keys_by_output_name)
            raise Error(f"expected a dict or a tuple of {names}, not this {type(item).__name__}")
        elif place in self.context.selected_output_names or place not in self.outputs.outs:
            output = item if isinstance(item, dg.Output) else dg.Output(item)
            yield dg.Output(
                output.value, place, output.metadata, output.data_version, tags=output.tags
            )

    def returned(self, result: Any) -> Any:
        if result is None and not any(map(self.is_expected, self.outputs.outs)):
            return self.items([])
        return self.items(each for part in self.outputs.parts(result) for each in self.event(*part))

    def addressed(self, result: Any) -> Any:
        """The user's own check need not say which it is, if it would be the only one."""
        names: dict[Any, set[str]] = {}
        for name, spec in self.definition.node_check_specs_by_output_name.items():
            if not is_ours(name):
                names.setdefault(spec.asset_key, set()).add(spec.name)
        key = result.resolve_target_check_key(names)
        return result._replace(asset_key=key.asset_key, check_name=key.name)

    def watch_write(self, checked: Checked) -> None:
        """Dagster tells a function nothing of its IO manager's error, so this stands in for it."""
        find_manager = self.step_context.get_io_manager

        def handle_output(manager: Any, *args: Any) -> Iterator[Any]:
            with checked.computing():
                events = manager.handle_output(*args)
                yield from events if inspect.isgenerator(events) else filter(None, [events])

        def get_io_manager(handle: Any) -> Any:
            del self.step_context.get_io_manager
            manager = find_manager(handle)
            return types.SimpleNamespace(handle_output=types.MethodType(handle_output, manager))

        self.step_context.get_io_manager = get_io_manager

    def yielded(self, item: Any) -> Iterator[Any]:
        if isinstance(item, dg.AssetCheckResult):
            item = self.addressed(item)
        elif isinstance(item, dg.MaterializeResult):
            item = item._replace(check_results=list(map(self.addressed, item.check_results)))
        name = self.name_of(item)
        self.seen.add(name)
        if isinstance(item, dg.Output) and item.value is None and name in self.outputs.implied:
            key = self.definition.node_keys_by_output_name[name]
            item = dg.MaterializeResult(key, item.metadata, None, item.data_version, item.tags)
        checked = self.check(name, item, labels={"dagster_run": self.context.run.run_id})
        if not checked:
            yield item
        elif checked.failures:
            self.failures.append(checked.message)
            yield from getattr(item, "check_results", ())
        else:
            facts = run_facts(checked, "dqview/run")
            for run in checked.runs if "dqview/run" in facts else ():
                facts |= run.metadata
            item = _with_value(item, checked.shaped(), facts)
            if checked.check_rows:
                self.watch_write(checked)
            yield item
        if name in self.outputs.checks:
            yield from self.outputs.checks[name].results(checked, self.definition)

    def exhausted(self) -> Iterator[Any]:
        if self.failures:
            raise dg.Failure("\n\n".join(self.failures))
        if self.context.requires_typed_event_stream:
            return
        for name, key in self.definition.keys_by_output_name.items():
            if name in self.seen or not (
                self.outputs.outs[name].is_required and self.is_expected(name)
            ):
                continue
            if name not in self.outputs.implied:
                raise dg.DagsterStepOutputNotFoundError(
                    f"{self.context.describe_op()} gave nothing for its required output '{name}'",
                    step_key=self.step_context.step.key,
                    output_name=name,
                )
            yield from self.yielded(dg.MaterializeResult(asset_key=key))
