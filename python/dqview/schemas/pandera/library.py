"""What pandera is asked: to type a column, run a check or a whole part, and shape a frame."""

import copy
import importlib
import warnings
from collections.abc import Mapping
from typing import Any

import pandera.config
import pandera.errors

from dqview import _frames
from dqview.schemas.translation import Verdict, whole_verdict

_TYPE_REASONS = ("WRONG_DATATYPE", "DATATYPE_COERCION")
_KEEP = {"exclude_first": "first", "exclude_last": "last"}


def altered(part: Any, **changes: Any) -> Any:
    """A copy. copy.copy's would share its attributes, and validating changes some dtypes."""
    result = object.__new__(type(part))
    vars(result).update(vars(part), _dtype=copy.copy(part.dtype))
    for name, value in changes.items():
        setattr(result, name, value)
    return result


def own_class(part: Any) -> Any:
    """The nearest of its classes that is pandera's."""
    return next(each for each in type(part).__mro__ if each.__module__.startswith("pandera."))


def levels(schema: Any) -> list[Any]:
    """The components of a schema's index."""
    index = schema.index
    return [] if index is None else list(getattr(index, "indexes", [index]))


def parses(part: Any) -> bool:
    """Whether its values come from code, which may read any column."""
    has_expression = _frames.is_instance(getattr(part, "default", None), "polars", "Expr")
    return bool(part.parsers) or has_expression or own_class(part).__name__ == "ParsedColumn"


def has_default(component: Any) -> bool:
    """pandas has several nulls, and none of them fills anything."""
    name = type(component.default).__name__
    is_nan = isinstance(component.default, float) and component.default != component.default
    return not is_nan and name not in ("NoneType", "NAType", "NaTType")


def is_about_type(error: Any) -> bool:
    return error.reason_code.name in _TYPE_REASONS


def _unchecked(component: Any, **changes: Any) -> Any:
    return altered(component, checks=[], unique=False, drop_invalid_rows=False, **changes)


def _with_levels(index: Any, made: list[Any], **changes: Any) -> Any:
    if not hasattr(index, "indexes"):
        return made[0] if made else None
    return altered(index, indexes=made, unique=None, **changes)


class Library:
    def __init__(self, schema: Any, polars: bool, model: Any = None) -> None:
        self.schema = schema
        self.polars = polars
        self.model = model
        """Only if it has a `validate` of its own."""
        self.components = [*schema.columns.values(), *levels(schema)]
        self.has_parsers = any(map(parses, [schema, *self.components]))

    def is_own(self, frame: Any) -> bool:
        return _frames.is_polars(frame) if self.polars else _frames.is_pandas(frame)

    def own_kind(self, frame: Any) -> Any:
        return _frames.to_polars(frame) if self.polars else _frames.to_pandas(frame)

    def blank(self, columns: Mapping[Any, Any], **options: Any) -> Any:
        """A schema with nothing but these columns and options."""
        return altered(own_class(self.schema)(**options), columns=dict(columns))

    def column(self, **options: Any) -> Any:
        backend = "polars" if self.polars else "pandas"
        return importlib.import_module(f"pandera.api.{backend}.components").Column(**options)

    def sample(self, dtype: Any, values: list[Any]) -> Any:
        """A column of the type; None if the type does not say what its columns are like."""
        try:
            if self.polars:
                import polars as pl

                return pl.Series(values, dtype=dtype.type)
            import pandas as pd

            return pd.Series(values, dtype=dtype.type)
        except (AttributeError, TypeError, ValueError):
            return None

    def each_passes(self, check: Any, column: Any) -> list[bool] | None:
        try:
            verdict = self.check(check, column.to_frame("it"), "it")
        except Exception:  # it will raise on the data too, and fail there
            return None
        return None if isinstance(verdict, dict) else list(verdict)

    def matches(self, component: Any, frame: Any) -> list[Any] | None:
        """The labels that a pattern stands for."""
        try:
            found = list(component.get_regex_columns(frame.lazy() if self.polars else frame))
        except pandera.errors.SchemaError:
            return []
        except Exception:  # the pattern does not suit these labels
            return None
        named = [label for label, each in self.schema.columns.items() if not each.regex]
        return [label for label in found if not (self.polars and label in named)]

    def run(self, schema: Any, frame: Any) -> tuple[Any, list[Any]]:
        """The frame as far as pandera has shaped it, and its errors. Its settings cannot turn any
        of this off, or a rule would pass unchecked."""
        depth = pandera.config.ValidationDepth.SCHEMA_AND_DATA
        settings = pandera.config.config_context(validation_enabled=True, validation_depth=depth)
        try:
            with settings, warnings.catch_warnings():
                warnings.simplefilter("ignore", pandera.errors.SchemaWarning)
                return schema.validate(frame, lazy=True), []
        except pandera.errors.SchemaErrors as errors:
            data = errors.data.collect() if _frames.is_lazy(errors.data) else errors.data
            return data if self.is_own(data) else frame, errors.schema_errors
        except pandera.errors.SchemaError as error:
            return frame, [error]

    def without_checks(self) -> Any:
        """A schema that shapes a frame as this one does, and keeps every row."""
        schema = self.schema
        return altered(
            schema,
            columns={label: _unchecked(each) for label, each in schema.columns.items()},
            index=_with_levels(schema.index, [_unchecked(each) for each in levels(schema)]),
            **{"checks": [], "unique": None, "drop_invalid_rows": False},
        )

    def typed(self, component: Any, column: Any, rows: int) -> tuple[Any, list[Any]]:
        """One column, filled and coerced, and the errors of its type. None adds it as missing."""
        alone = self.column(nullable=True, default=component.default, name="it")
        alone.dtype, alone.coerce = copy.copy(component.dtype), component.coerce
        if column is not None:
            frame = (column if self.polars else column.reset_index(drop=True)).to_frame("it")
        elif self.polars:
            import polars as pl

            frame = pl.DataFrame({"rows": pl.repeat(None, rows, eager=True)})
        else:
            import pandas as pd

            frame = pd.DataFrame(index=pd.RangeIndex(rows))
        frame, errors = self.run(self.blank({"it": alone}, add_missing_columns=True), frame)
        return frame["it"], errors

    def index_errors(self, level: Any, values: Any) -> list[Any]:
        """An index does not take every coercion that a column does."""
        import pandas as pd

        alone = _unchecked(level, name=None, nullable=True, parsers=[])
        return self.run(self.blank({}, index=alone), pd.DataFrame(index=values))[1]

    def is_in_order(self, frame: Any) -> Verdict:
        columns = {
            label: self.column(name=label, regex=each.regex, required=False, nullable=True)
            for label, each in self.schema.columns.items()
        }
        return whole_verdict(not self.run(self.blank(columns, ordered=True), frame.head(0))[1])

    def has_its_levels(self, frame: Any) -> Verdict:
        bare: dict[str, Any] = {"dtype": None, "coerce": False, "nullable": True, "parsers": []}
        made = [_unchecked(each, **bare) for each in levels(self.schema)]
        index = _with_levels(self.schema.index, made, coerce=False)
        return whole_verdict(not self.run(self.blank({}, index=index), frame.head(0))[1])

    def _places(self, error: Any, frame: Any) -> list[int] | None:
        if self.polars:
            output = error.check_output
            is_flags = _frames.is_polars(output) and "check_output" in output.columns
            if not is_flags or len(output) != len(frame):
                return None
            return list(output["check_output"].not_().arg_true()) or None
        cases = error.failure_cases
        if not _frames.is_pandas(cases) or "index" not in cases or not frame.index.is_unique:
            return None
        places = frame.index.get_indexer(cases["index"]) if frame.index.nlevels == 1 else [-1]
        return list(places) if len(places) and min(places) >= 0 else None

    def failing_rows(self, errors: list[Any], frame: Any) -> Verdict | None:
        """False for each row that an error names; None if one names none."""
        verdicts = [True] * len(frame)
        for error in errors:
            if (places := self._places(error, frame)) is None:
                return None
            for place in places:
                verdicts[place] = False
        return verdicts

    def whole(self, schema: Any, frame: Any) -> Verdict:
        """The reason names pandera's checks, and no value."""
        _, errors = self.run(schema, frame)
        if not errors:
            return whole_verdict(True)
        names = (str(getattr(each.check, "name", None) or each.reason_code.name) for each in errors)
        rows = None if self.has_parsers else self.failing_rows(errors, frame)
        return rows or whole_verdict(False, reason=f"not met: {', '.join(dict.fromkeys(names))}")

    def check(self, check: Any, frame: Any, label: Any = None) -> Verdict:
        """Of a column of the frame; or without `label`, of the frame or of a pandas Series."""
        return (_polars_verdict if self.polars else _pandas_verdict)(check, frame, label)

    def is_unique(self, owner: Any, frame: Any) -> Verdict:
        if self.polars:
            return ~frame.is_duplicated()
        return ~frame.duplicated(keep=_KEEP.get(owner.report_duplicates, False)).to_numpy()

    def shape(self, frame: Any, *, whole: bool) -> Any:
        """`whole` has pandera validate it again, for when more than a type may change it."""
        schema = self.schema
        if _frames.is_lazy(frame):
            return (self.model or schema).validate(frame, lazy=True)
        if whole or any(part.drop_invalid_rows for part in (schema, *self.components)):
            return (self.model or schema).validate(self.own_kind(frame), lazy=True)
        changes = schema.strict == "filter" or schema.add_missing_columns or self.has_parsers
        changes = changes or schema.coerce or getattr(schema.index, "coerce", False)
        if changes or any(each.coerce or has_default(each) for each in self.components):
            return self.without_checks().validate(self.own_kind(frame), lazy=True)
        return frame


def _polars_verdict(check: Any, frame: Any, column: str | None) -> Verdict:
    import polars as pl

    result = check(frame.lazy(), column)
    output = result.check_output.collect().to_series()
    if len(output) == frame.height and output.dtype == pl.Boolean:
        return output
    return whole_verdict(bool(result.check_passed.collect().item()))


def _pandas_verdict(check: Any, frame: Any, label: Any) -> Verdict:
    import pandas as pd

    subject = frame if label is None else frame[label]
    result = check(frame, label)
    output, passed = result.check_output, bool(result.check_passed)
    if isinstance(output, pd.DataFrame):
        output = output.all(axis="columns")
    if not isinstance(output, pd.Series) or check.groupby is not None or output.all() != passed:
        return whole_verdict(passed)
    if output.index.equals(frame.index):
        return output.to_numpy(dtype=bool)
    if subject.ndim > 1 or not output.index.equals(subject.dropna().index):
        return whole_verdict(passed)
    verdicts = pd.array([None] * len(frame), dtype="boolean")  # nulls were not tested
    verdicts[subject.notna().to_numpy()] = output.to_numpy(dtype=bool)
    return verdicts.to_numpy(dtype=object, na_value=None)
