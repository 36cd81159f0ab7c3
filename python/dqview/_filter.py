"""dqview.filter: a run, and the frame split into its valid rows and its failures."""

import ctypes
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from dqview import _collection, _engine, _frames, _rows
from dqview._errors import Error, boundary
from dqview._options import Options
from dqview._recording import prepare
from dqview._run import Run, Runs, ValidationError, run_from_json
from dqview._streams import Stream
from dqview.schemas import Translation, is_collection, translate
from dqview.schemas.translation import as_given

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Failures:
    """The rows that `filter` took out, and why. It answers to dataframely's `FailureInfo`."""

    __module__ = "dqview"

    def __init__(self, run: Run, rows: Any, broken: Mapping[str, Any]) -> None:
        self.run = run
        self._rows = rows
        self._broken = broken

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return f"Failures({len(self)} rows, {self.counts()})"

    def invalid(self) -> Any:
        """The rows as they were given, or as parsers made them."""
        return self._rows

    @boundary()
    def details(self) -> Any:
        """The same with a column for each rule that any broke: "valid" or "invalid"."""
        words = {rule: _rows.in_words(flags) for rule, flags in self._broken.items()}
        return _rows.with_columns(self._rows, words)

    def counts(self) -> dict[str, int]:
        """The rows that broke each rule."""
        return {rule: self.run.rules[rule].failed or 0 for rule in self._broken}

    @boundary()
    def cooccurrence_counts(self) -> dict[frozenset[str], int]:
        """The rows that broke exactly each set of rules, commonest first."""
        return _rows.combinations(self._broken)


class Filtered(NamedTuple):
    result: Any
    """The valid rows as the schema shapes them; for a collection, one of those."""
    failure: Any
    """Failures; for a collection, a dict of them by member."""


def _split(frame: Any, translation: Translation, options: Mapping[str, Any]) -> Filtered:
    stream = Stream()
    answer = _engine.ask("filter", *prepare(frame, translation, options), ctypes.byref(stream))
    columns = list(_rows.read(stream, frame).items())
    removing, without_rows = answer.pop("removing"), answer.pop("without_rows", None)
    run = run_from_json(answer)
    if without_rows:
        message = f"'{without_rows}' failed, and names no rows to take out. {run.report}"
        raise ValidationError(message, (run,))
    first = len(columns) - len(run.rules)
    fails = {rule: flags for rule, (_, flags) in zip(run.rules, columns[first:], strict=True)}
    is_valid, is_invalid = _rows.split_by([fails[rule] for rule in removing], frame)
    valid = _rows.take(frame, is_valid)
    if translation.shape is as_given:
        shaped = {name: values.filter(is_valid) for name, values in columns[:first]}
        valid = _rows.with_columns(valid, shaped, [each["name"] for each in answer["columns"]])
    elif not translation.parses:
        valid = _rows.as_kind_of(translation.shape(valid), valid)
    broken = {rule: fails[rule].filter(is_invalid) for rule in removing}
    return Filtered(valid, Failures(run, _rows.take(frame, is_invalid), broken))


@boundary()
def _filter_frame(given: Any, translation: Translation, options: Mapping[str, Any]) -> Filtered:
    frame = _frames.rereadable(_frames.eager(given, rows=True))
    if translation.parses and translation.judge:  # the verdicts are on the rows that parsers give
        judged = translation.judge(frame)
        frame = _rows.as_kind_of(judged[0], frame)
        translation = replace(translation, judge=lambda _: judged)
    valid, failures = _split(frame, translation, options)
    return Filtered(valid.lazy() if _frames.is_lazy(given) else valid, failures)


@boundary()
def _filter_collection(value: Any, collection: Any, options: Mapping[str, Any]) -> Filtered:
    """Every member is recorded before any is refused."""

    def attempt(*arguments: Any) -> Filtered | Exception:
        try:
            return _filter_frame(*arguments)
        except (Error, ValidationError) as error:
            return error

    done, undone = _collection.for_each_member(value, collection, options, attempt)
    split = {member: each for member, each in done.items() if isinstance(each, Filtered)}
    whole = {member: each.run for member, each in done.items() if isinstance(each, ValidationError)}
    Runs(whole | undone).raise_for_status()
    for each in done.values():
        if isinstance(each, Exception):
            raise each
    result = collection.cast({member: each.result for member, each in split.items()})
    return Filtered(result, {member: each.failure for member, each in split.items()})


def filter(frame: Any, schema: Any, **options: "Unpack[Options]") -> Filtered:
    """Validates and records as `validate` does, and returns the valid rows and the failures.

    Both are in the caller's kind of frame, or pyarrow tables. A rule that fails without naming
    rows, such as a missing column or a count of rows, raises ValidationError.
    """
    if is_collection(schema):
        return _filter_collection(frame, schema, options)
    return _filter_frame(frame, translate(schema, frame, cast=options.get("cast", False)), options)
