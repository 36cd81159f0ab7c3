"""An asset's outputs, checked against their hints: what every orchestrator's decorator shares."""

import contextlib
import functools
import math
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dqview import _collection, _frames, _hints
from dqview._errors import Error, boundary
from dqview._hints import Choice, Hint
from dqview._options import history_path, partition_label
from dqview._recording import record_error, validate_translated
from dqview._run import Rule, Run, ValidationError
from dqview._triage import gate
from dqview.schemas import Translation, is_collection, translate

_TRIAL = {"record": False, "quarantine": False, "replace": False}
"""The options of a validation that leaves no trace."""


def member_rule(member: str, rule_id: str) -> str:
    """Tells apart the rules of a collection's members. `member` is empty for a single frame."""
    return f"{member}|{rule_id}" if member else rule_id


@dataclass
class Checked:
    hint: Hint
    shaped: Callable[[], Any]
    """The value as the schema's library would return it; only for a success."""
    runs: list[Run] = field(default_factory=list)
    """One for each schema that applied, or each member of a collection."""
    rules: dict[str, Rule] = field(default_factory=dict)
    """Those of the runs, by `member_rule`."""
    check_rows: Callable[[bool], list[Run]] | None = None
    """Set while the value is a lazy frame whose rows nothing has read. It is told whether valid
    rows are to be recorded too, and gives the runs that it records."""
    check_again: Callable[[Mapping[str, Any]], object] | None = None
    """Validates the value once more, with these further options."""
    newest: Run | None = None
    """The last that was made of the value, even if only as it was computed."""
    is_repair: bool = False
    """Whether its partition has failing rules, which a partial run cannot close."""

    def add(self, run: Run, member: str = "") -> None:
        self.runs.append(run)
        self.newest = run
        self.rules |= {member_rule(member, rule.id): rule for rule in run.rules.values()}

    @property
    def failures(self) -> list[Run]:
        return [run for run in self.runs if run.status in ("failed", "error")]

    @property
    def message(self) -> str:
        return "\n\n".join(
            f"Asset '{run.asset}' returned a value that does not match '{self.hint.text}': "
            f"{run.report}"
            for run in self.failures
        )

    @contextlib.contextmanager
    def computing(self) -> Iterator[None]:
        """Around what computes the lazy frame. Its rows get a run if they fail it, or mend it."""
        try:
            yield
        except Exception:
            self._check_rows_once(False)  # valid rows are not to blame for a full disk
            raise
        if self.is_repair:
            self._check_rows_once(True)

    def _check_rows_once(self, records_valid: bool) -> None:
        check_rows, self.check_rows = self.check_rows, None
        if check_rows and (runs := check_rows(records_valid)):
            self.newest = runs[-1]


def _default_name(position: int, hint: Hint) -> str:
    for schema in hint.schemas[:1]:
        is_several = is_collection(schema)
        if name := schema.__name__ if is_several else translate(schema).native.get("name"):
            return str(name)
    return str(position)


def output_hints(
    function: Callable[..., Any],
    outputs: Mapping[str, Any] | Sequence[str] | None,
    carriers: Collection[type] = (),
) -> dict[str, Hint] | None:
    """The hint of each of a function's outputs, by name; None if it has just one."""
    members = outputs
    if not isinstance(outputs, Mapping):
        members = _hints.members(_hints.return_hint(function))
    if members is None:
        return None
    if isinstance(members, Mapping):
        return {name: _hints.parse(hint, carriers) for name, hint in members.items()}
    hints = [_hints.parse(each, carriers) for each in members]
    names = outputs or [_default_name(*each) for each in enumerate(hints)]
    while len(hints) > len(names) and not hints[-1].choices:
        hints.pop()  # a carrier of no value, such as the result of a check
    if isinstance(names, str) or len(set(names)) != len(hints):
        raise Error(f"{function.__name__} needs `outputs`: {len(hints)} different names")
    return dict(zip(names, hints, strict=True))


def require_schema(function: Callable[..., Any], hints: Collection[Hint]) -> None:
    if not any(hint.schemas for hint in hints):
        raise Error(f"the return hint of {function.__name__} names no schema")


def values_by_name(result: Any, names: Collection[str]) -> Mapping[str, Any]:
    if isinstance(result, Mapping):
        return result
    if isinstance(result, tuple) and len(result) == len(names):
        return dict(zip(names, result, strict=True))
    raise Error(f"expected a dict or a tuple of {', '.join(names)}, not {type(result).__name__}")


def _depth(frame: Any, translation: Translation) -> str:
    checks_lazy_rows = (
        translation.native.get("library") == "pandera"
        and os.environ.get("PANDERA_VALIDATION_DEPTH") == "SCHEMA_AND_DATA"
    )
    return "schema" if _frames.is_lazy(frame) and not checks_lazy_rows else "data"


def _apply(checked: Checked, schema: Any, options: Mapping[str, Any]) -> None:
    """Validates the value as it is shaped so far."""
    value = checked.shaped()
    if is_collection(schema):
        value = _collection.members_of(value, schema, collect=options.get("depth") != "schema")
        for member, run in _collection.validate_collection(value, schema, options).items():
            checked.add(run, member)
        checked.shaped = lambda: _collection.shape_collection(value, schema, options)
        return
    translation = translate(schema, value, cast=options.get("cast", False))
    table, again = _held(value)
    depth = _depth(value, translation)
    checked.add(validate_translated(table, translation, {"depth": depth, **options}))
    checked.shaped = boundary()(lambda: translation.shape(again()))


def _held(value: Any) -> tuple[Any, Callable[[], Any]]:
    """Its rows, and a way to have it again: validating would use a stream up."""
    if not hasattr(value, "read_next_batch"):
        return value, lambda: value
    table = _frames.rereadable(value)
    return table, table.to_reader


def _check_choice(
    value: Callable[[], Any], hint: Hint, choice: Choice, options: Mapping[str, Any]
) -> Checked:
    """With several schemas, each is given what the one before returns, until one fails."""
    checked = Checked(hint, value)
    for schema in choice.schemas:
        if not checked.failures:
            _apply(checked, schema, options)
    return checked


def _misfits(checked: Checked) -> int:
    """How many columns are missing, extra or of another type."""
    return sum(
        rule.status == "failed" and rule.id.rpartition("|")[2] in ("missing", "extra", "dtype")
        for rule in checked.rules.values()
    )


def _choose(
    value: Callable[[], Any], hint: Hint, choices: Sequence[Choice], options: Mapping[str, Any]
) -> Choice:
    """The first that passes, else the first of those whose columns fit best.

    Rows have no say in that, so that an asset's failures do not wander between schemas.
    """
    distances: list[float] = []
    for choice in choices if len(choices) > 1 else ():
        try:
            trial = _check_choice(value, hint, choice, {**options, **_TRIAL})
        except Error as error:  # with an answer, no rule failed but one could not run
            distances.append(-1 if error._answer else math.inf)
            continue
        if not trial.failures:
            return choice
        distances.append(_misfits(trial))
    return choices[distances.index(min(distances))] if distances else choices[0]


def _is_recorded(run: Run) -> bool:
    return bool(run.id or run.outbox_file)


def _has_failing_rules(options: Mapping[str, Any]) -> bool:
    if not (history := history_path(options)):
        return False
    keys = options.get("partitions") or [options.get("partition")]
    labels = list(filter(None, map(partition_label, keys)))
    first, last = min(labels, default=None), max(labels, default=None)
    with contextlib.suppress(Error):  # the gate refuses a range that it cannot order
        answer = gate(options["asset"], from_=first, to=last, history=history)
        return any(blocker["kind"] == "rule" for blocker in answer["blockers"])
    return False


def _check_rows(
    lazy: Any, hint: Hint, choice: Choice, options: Mapping[str, Any], records_valid: bool
) -> list[Run]:
    try:
        frame = lazy.collect()
    except Exception as error:  # its message may quote sensitive values
        why = f"the lazy frame could not be computed: {type(error).__name__}"
        return [record_error(why, options)]
    options = {**options, "depth": "data", "allow_skipped": True}
    if records_valid or _check_choice(lambda: frame, hint, choice, options | _TRIAL).failures:
        return _check_choice(lambda: frame, hint, choice, options).runs
    return []


@boundary()
def check_output(value: Any, hint: Hint, options: Mapping[str, Any]) -> Checked:
    """Records a run, unless the hint allows the value and names no schema for it."""
    if not hint.schemas:
        return Checked(hint, lambda: value)
    options = {"quarantine": True, **options}
    choices = [choice for choice in hint.choices if choice.takes(value)]
    if not choices:
        kind = f"{type(value).__module__}.{type(value).__qualname__}".removeprefix("builtins.")
        run = record_error(f"the value is of type {kind}", options)
        return Checked(hint, lambda: value, [run])
    _, again = _held(value)
    choice = _choose(again, hint, choices, options)

    def check(more: Mapping[str, Any]) -> Checked:
        return _check_choice(again, hint, choice, {**options, **more})

    checked = check({})
    checked.check_again = check
    is_unread = any(run.rows is None and _is_recorded(run) for run in checked.runs)
    if _frames.is_lazy(value) and is_unread and not checked.failures:
        checked.check_rows = functools.partial(_check_rows, value, hint, choice, options)
        checked.is_repair = _has_failing_rules(options)
    return checked


def raise_failures(outputs: Collection[Checked]) -> None:
    if failed := [each for each in outputs if each.failures]:
        message = "\n\n".join(each.message for each in failed)
        raise ValidationError(message, tuple(run for each in failed for run in each.failures))
