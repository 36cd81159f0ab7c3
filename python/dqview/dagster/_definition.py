"""Has Dagster define the asset as it would without dqview, and then adds the checks to it."""

import collections.abc
import inspect
import typing
from collections.abc import Callable, Mapping
from typing import Any

import dagster as dg
from dagster._core.definitions.composition import is_in_composition
from dagster._core.types.dagster_type import DagsterTypeKind

from dqview import _hints
from dqview._calls import wrapper
from dqview._errors import Error
from dqview._hints import Hint
from dqview._outputs import require_schema
from dqview.dagster._checks import Checks, is_ours
from dqview.dagster._steps import DirectCall, Outputs, Positional, Step

CARRIERS = (
    *(dg.Output, dg.MaterializeResult, dg.AssetCheckResult),
    *(dg.AssetMaterialization, dg.AssetObservation, dg.ExpectationResult),
    *(collections.abc.Iterable, collections.abc.Iterator, collections.abc.Generator),
    *(collections.abc.AsyncIterable, collections.abc.AsyncIterator, collections.abc.AsyncGenerator),
)


def _changed(definition: Any, outs: Mapping[str, Any], **attributes: Any) -> Any:
    op = definition.op.with_replaced_properties(definition.op.name, outs=outs)
    attributes = definition.get_attributes_dict() | attributes | {"node_def": op}
    return dg.AssetsDefinition.dagster_internal_init(**attributes)


class _Assets(dg.AssetsDefinition):  # type: ignore[misc]
    """Dagster wants a value for every check from an asset that is called directly."""

    @staticmethod
    def dagster_internal_init(**attributes: Any) -> Any:
        """Dagster makes each renamed or narrowed copy with this."""
        definition = dg.AssetsDefinition.dagster_internal_init(**attributes)
        definition.__class__ = _Assets
        return definition

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if is_in_composition():
            return super().__call__(*args, **kwargs)
        outputs = self.op.compute_fn.decorated_fn.dqview_outputs
        specs = self.node_check_specs_by_output_name
        specs = {name: spec for name, spec in specs.items() if not is_ours(name)}
        plain = _changed(
            self,
            outputs.outs,
            check_specs_by_output_name=specs,
            selected_asset_check_keys=self.check_keys & {spec.key for spec in specs.values()},
        )
        call = DirectCall(outputs, plain, [*args, *kwargs.values()])
        return call.relay(plain(*args, **kwargs))


def _running(compute: Any) -> Any:
    """The context of the step that `compute` is the body of; None in a direct call."""
    try:
        context = dg.OpExecutionContext.get()
    except dg.DagsterInvariantViolationError:
        return None
    return context if getattr(context.op_def.compute_fn, "decorated_fn", None) is compute else None


def _compute(function: Callable[..., Any], outputs: Outputs) -> Any:
    """Without the return hint, which Dagster would take for one of its own types."""

    def call(*args: Any, **kwargs: Any) -> Any:
        context = _running(compute)
        if context is None:
            return Positional(outputs).relay(function(*args, **kwargs))
        step = Step(outputs, context)
        if not context.selected_output_names:  # only dqview's checks, which need a new value
            return step.idle(function)
        return step.relay(function(*args, **kwargs))

    compute = wrapper(function, call)
    compute.dqview_outputs = outputs
    compute.__annotations__ = {
        name: hint for name, hint in compute.__annotations__.items() if name != "return"
    }
    if signature := vars(compute).get("__signature__"):
        compute.__signature__ = signature.replace(return_annotation=inspect.Signature.empty)
    return compute


def _value_type(hint: Hint) -> Any:
    """Tells an IO manager the class of the value, as a plain hint would, and checks nothing."""
    kinds = [kind for choice in hint.choices for kind in choice.kinds]
    classes = set(kinds) - {type(None)}
    if len(classes) != 1 or object in classes:
        return dg.Any
    return dg.DagsterType(
        lambda _context, _value: True,
        key=" | ".join(dict.fromkeys(kind.__name__ for kind in kinds)) + " (dqview)",
        kind=DagsterTypeKind.ANY,  # so a MaterializeResult without a value is not stored
        typing_type=typing.Union[tuple(kinds)],  # noqa: UP007
    )


def define(
    function: Callable[..., Any],
    decorator: Callable[[Any], Any],
    options: Mapping[str, Any],
    hints: Mapping[str, Hint] | None = None,
    *,
    has_specs: bool = False,
) -> Any:
    """Without `hints`, the return hint is that of the only asset."""
    outputs = Outputs(options, by_name=hints is not None)
    plain = decorator(_compute(function, outputs))
    keys = plain.node_keys_by_output_name
    if hints is None:
        hint = _hints.return_hint(function)
        if plain.check_keys and typing.get_origin(hint) is tuple:  # the others are checks' results
            hint = typing.get_args(hint)[0]
        hints = dict.fromkeys(keys, _hints.parse(hint, CARRIERS))
    require_schema(function, hints.values())
    outputs.outs = dict(plain.op.outs)
    outputs.implied = {each.name for each in plain.op.output_defs if each.dagster_type.is_nothing}
    aliases = {key.to_user_string(): name for name, key in keys.items()}
    outputs.aliases = aliases | {name: name for name in keys}
    for alias, hint in hints.items():
        if not (name := outputs.aliases.get(alias)):
            raise Error(f"{function.__name__} has a hint for '{alias}', and no such asset")
        out = outputs.outs[name]
        if out.dagster_type.is_any or (has_specs and hint.schemas and name in outputs.implied):
            outputs.outs[name] = out._replace(dagster_type=_value_type(hint))
        if hint.schemas:
            taken = [key.name for key in plain.check_keys if key.asset_key == keys[name]]
            outputs.hints[name] = hint
            outputs.checks[name] = Checks(name, keys[name], hint, taken)
    return _with_checks(plain, outputs)


def _with_checks(plain: Any, outputs: Outputs) -> Any:
    """The checks' outputs are optional, since an asset may be skipped. So that a job can still
    select a single asset without them, or them without it, that one becomes subsettable."""
    ours = {name: spec for each in outputs.checks.values() for name, spec in each.specs.items()}
    outs = outputs.outs | {name: dg.Out(is_required=False) for name in ours}
    is_single = len(outputs.outs) == 1
    if is_single:
        outs = {name: out._replace(is_required=False) for name, out in outs.items()}
    definition = _changed(
        plain,
        outs,
        check_specs_by_output_name={**plain.node_check_specs_by_output_name, **ours},
        selected_asset_check_keys={*plain.check_keys, *(spec.key for spec in ours.values())},
        can_subset=plain.can_subset or is_single,
    )
    definition.__class__ = _Assets
    return definition
