"""Dagster's asset decorators, for functions whose return hints name schemas.

Each rule is an asset check. An invalid frame is recorded, is not stored, and fails its step, so
that nothing downstream runs.
"""

import asyncio
import functools
import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import dagster as dg

from dqview import _engine, _hints
from dqview._outputs import SCHEMA_METADATA, Checked, check_output, output_hints, values_by_name
from dqview._run import Rule, Run
from dqview._validate import PathLike
from dqview.schemas import translate

__all__ = ["asset", "multi_asset"]

WHOLE = "dqview"
"""The check of the run as a whole. It also covers structure, and rules that depend on the data."""

_SINGLE = "result"


def _check_name(rule_id: str, taken: Mapping[str, str]) -> str:
    name = re.sub(r"[^A-Za-z0-9_]", "_", rule_id.replace("|", "__"))
    while name == WHOLE or name in taken.values():
        name += "_"
    return name


def _rule_result(rule: Rule | None) -> dict[str, Any]:
    """A rule that did not run has not passed."""
    if rule is None:
        return {"passed": False, "severity": dg.AssetCheckSeverity.WARN, "description": "not run"}
    facts = {
        "failed": rule.failed,
        "tested": rule.tested,
        "observed": rule.observed,
        "cause": rule.cause or None,
    }
    return {
        "passed": rule.status == "passed",
        "severity": dg.AssetCheckSeverity["ERROR" if rule.status == "failed" else "WARN"],
        "description": ": ".join(filter(None, (rule.status, rule.reason))),
        "metadata": {key: value for key, value in facts.items() if value is not None},
    }


class _Output:
    """One asset, with a check for each rule of its hint's schemas."""

    def __init__(self, key: Any, hint: Any) -> None:
        self.key = key
        self.hint = hint
        self.check_names: dict[str, str] = {}
        self.specs = []
        for schema in _hints.schemas_in(hint):
            for check in _engine.ask("checks", translate(schema).request()):
                self.add_check(check["id"], check["description"] or check["expects"])
        if _hints.schemas_in(hint):
            self.specs.append(dg.AssetCheckSpec(WHOLE, asset=key, blocking=True))

    def add_check(self, rule_id: str, expects: str | None) -> None:
        if rule_id in self.check_names:
            return
        name = self.check_names[rule_id] = _check_name(rule_id, self.check_names)
        description = f"{rule_id}: {expects}" if expects else rule_id
        self.specs.append(dg.AssetCheckSpec(name, asset=self.key, description=description))

    def results(self, run: Run | None) -> Iterator[Any]:
        """`run` is None for a value that the hint allows without a schema."""
        result = functools.partial(dg.AssetCheckResult, asset_key=self.key)
        for rule_id, name in self.check_names.items():
            yield result(check_name=name, **_rule_result(run.rules.get(rule_id) if run else None))
        if run:
            facts = {"run": run.id, "status": run.status, "failed_rows": run.failed_rows}
            description = run.report or run.status
            yield result(
                check_name=WHOLE, passed=run.success, description=description, metadata=facts
            )
        elif self.specs:
            yield result(check_name=WHOLE, passed=True, description="no frame to validate")


def _partition(context: Any) -> str | None:
    if context.has_partition_key:
        return str(context.partition_key)
    if context.has_partition_key_range:
        return f"{context.partition_key_range.start}..{context.partition_key_range.end}"
    return None


class _Step:
    def __init__(self, outputs: Mapping[str, _Output], options: Mapping[str, Any]) -> None:
        self.outputs = outputs
        self.options = options

    def events(self, result: Any, context: Any) -> Iterator[Any]:
        """Whatever a function returns, as what it could have yielded."""
        if inspect.isgenerator(result):
            yield from result
            return
        single = list(self.outputs) == [_SINGLE]
        values = {_SINGLE: result} if single else values_by_name(result, self.outputs)
        for name, value in values.items():
            if name in self.outputs and self.outputs[name].key not in context.selected_asset_keys:
                continue
            if isinstance(value, dg.Output):
                yield dg.Output(
                    value.value, name, value.metadata, value.data_version, tags=value.tags
                )
            else:
                yield dg.Output(value, name)

    def check(self, event: Any, output: _Output, context: Any) -> Checked:
        own = {key: event.metadata[key].value for key in SCHEMA_METADATA if key in event.metadata}
        options = {
            "asset": output.key.to_user_string(),
            "partition": _partition(context),
            "labels": {"dagster_run": context.run.run_id},
            "metadata": own,
        }
        return check_output(event.value, output.hint, {**self.options, **options})

    def run(self, result: Any) -> Iterator[Any]:
        context = dg.AssetExecutionContext.get()
        failures = []
        for event in self.events(result, context):
            output = isinstance(event, dg.Output) and self.outputs.get(event.output_name)
            if not output:
                yield event
                continue
            checked = self.check(event, output, context)
            if checked.failure:
                failures.append(checked.failure)
            else:
                yield _stored(event, checked)
            for each in output.results(checked.run):
                if (
                    dg.AssetCheckKey(output.key, each.check_name)
                    in context.selected_asset_check_keys
                ):
                    yield each
        if failures:
            raise dg.Failure("\n\n".join(failures))


def _stored(event: Any, checked: Checked) -> Any:
    facts = {"dqview/run": checked.run.id, **checked.run.metadata} if checked.run else {}
    metadata = facts | dict(event.metadata)
    return dg.Output(
        checked.shaped(), event.output_name, metadata, event.data_version, tags=event.tags
    )


def _compute(function: Callable[..., Any], step: _Step) -> Any:
    """Without the return hint, which Dagster would take for one of its own types."""

    @functools.wraps(function)
    def compute(*args: Any, **kwargs: Any) -> Iterator[Any]:
        result = function(*args, **kwargs)
        yield from step.run(asyncio.run(result) if inspect.iscoroutine(result) else result)

    signature = inspect.signature(function)
    vars(compute)["__signature__"] = signature.replace(return_annotation=signature.empty)
    compute.__annotations__ = {
        name: hint for name, hint in function.__annotations__.items() if name != "return"
    }
    return compute


def _key(name: str, key: Any, prefix: str | Sequence[str] | None) -> Any:
    if key:
        return dg.AssetKey.from_coercible(key)
    return dg.AssetKey([prefix, name] if isinstance(prefix, str) else [*(prefix or ()), name])


def _define(decorator: Any, function: Any, step: _Step, options: Mapping[str, Any]) -> Any:
    specs = [spec for output in step.outputs.values() for spec in output.specs]
    if not specs:
        raise TypeError(f"the return hint of {function.__name__} names no schema")
    specs += options.get("check_specs") or ()
    return decorator(**{**options, "check_specs": specs})(_compute(function, step))


def asset(
    function: Callable[..., Any] | None = None,
    /,
    *,
    history: PathLike | None = None,
    quarantine: bool | PathLike = True,
    allow_skipped: bool = False,
    **options: Any,
) -> Any:
    """In place of `dagster.asset`, whose options it takes too."""
    own = {"history": history, "quarantine": quarantine, "allow_skipped": allow_skipped}

    def define(function: Callable[..., Any]) -> Any:
        name = options.get("name") or function.__name__
        key = _key(name, options.get("key"), options.get("key_prefix"))
        outputs = {_SINGLE: _Output(key, _hints.return_hint(function))}
        return _define(dg.asset, function, _Step(outputs, own), options)

    return define(function) if function else define


def multi_asset(
    *,
    outputs: Mapping[str, Any] | Sequence[str] | None = None,
    history: PathLike | None = None,
    quarantine: bool | PathLike = True,
    allow_skipped: bool = False,
    **options: Any,
) -> Callable[[Callable[..., Any]], Any]:
    """In place of `dagster.multi_asset`. Outputs have their hints as for `dqview.asset`."""
    own = {"history": history, "quarantine": quarantine, "allow_skipped": allow_skipped}

    def define(function: Callable[..., Any]) -> Any:
        given = options.get("outs") or {}
        hints = output_hints(function, outputs or list(given) or None)
        if hints is None:
            raise TypeError(f"{function.__name__} needs `outputs`, or a hint for each output")
        outs = {name: dg.AssetOut() for name in hints} | given
        checked = {
            name: _Output(_key(name, out.key, out.key_prefix), hints.get(name, Any))
            for name, out in outs.items()
        }
        return _define(dg.multi_asset, function, _Step(checked, own), options | {"outs": outs})

    return define
