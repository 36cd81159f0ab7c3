"""One frame's columns under a pandera schema, each typed by the engine or by pandera.

A column is left to the engine only if it plainly has its type, or needs a cast that the engine
makes alike. pandera fills and coerces any other, and the engine then takes it as it is.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from dqview._arrow import label_text
from dqview.schemas import kinds
from dqview.schemas.pandera.library import has_default, is_about_type
from dqview.schemas.pandera.native import Outline
from dqview.schemas.pandera.parts import Part
from dqview.schemas.translation import (
    Verdict,
    all_of,
    attempt,
    has_passed,
    other_type,
    whole_verdict,
)

# pandera's reasons for faults that the engine finds again in the frame that the parsers give.
_FOUND_AGAIN = (
    *("COLUMN_NOT_", "ADD_MISSING_", "INVALID_COLUMN_NAME", "SERIES_CONTAINS_NULLS"),
    *("MISMATCH_INDEX", "WRONG_FIELD_NAME"),
)
_NUMBERS = ("int", "float")
_PANDAS_WIDENINGS = {("int32", "int64"), ("int32", "float64"), ("int64", "float64")}
_PANDAS_NUMBERS = {"int64": "int", "int32": "int", "float64": "float"}


@dataclass
class Column:
    """A column of the frame, or a level of its index, under one part of the schema."""

    part: Part
    label: Any
    name: str
    places: list[int]
    """Among the columns, or the levels. pandas may repeat a label."""
    kind: kinds.Kind = None
    """Once it is typed."""
    verdict: Verdict = None
    """On its type; None if that is left to the engine."""
    held: Any = None
    """For the engine, its values in Arrow, if finding its kind has put them there."""


def _pandas_has_type(dtype: Any, values: Any, kind: kinds.Kind, coerces: bool) -> bool:
    is_same = bool(values.dtype == dtype.type)
    match type(dtype).__name__:
        case "STRING" | "NpString":
            return kind == "text" and (is_same or values.dtype == object)
        case "Date":
            return kind == "date" and not coerces
        case "DateTime" if coerces:
            return is_same and not dtype.to_datetime_kwargs
        case "DateTime" if kind == "naive":
            return dtype.tz is None
        case "Category" if dtype.categories is None:
            return kind == "category" and not values.dtype.ordered
        case "Decimal" | "PythonList" | "PythonDict":
            return False
    return is_same and type(values.dtype) is type(dtype.type)


class TypedFrame:
    def __init__(self, outline: Outline, given: Any) -> None:
        self.outline = outline
        self.library = outline.library
        self.schema = outline.schema
        self.polars = self.library.polars
        self.frame = given
        self.parsed: Verdict = None
        """The verdict on the parsers, if there are any."""
        is_typed = not outline.is_foreign and self.library.has_parsers and self.parse()
        self.given = self.frame
        """After the parsers, and before anything was added."""
        self.frame = self.copy()
        self.places: dict[Any, list[int]] = {}
        for at, label in enumerate(self.frame.columns):
            self.places.setdefault(label, []).append(at)
        self.columns = [column for part in outline.parts for column in self.find(part)]
        uses = Counter(column.name for column in self.columns)
        for column in self.columns:
            if not column.part.is_foreign:
                self.type(column, is_typed=is_typed, is_shared=uses[column.name] > 1)

    def parse(self) -> bool:
        """Whether pandera has given every column its type on the way."""
        errors: list[Any] = []

        def run() -> Verdict:
            self.frame, errors[:] = self.library.run(self.library.without_checks(), self.frame)
            reasons = {each.reason_code.name for each in errors if not is_about_type(each)}
            own = sorted(each for each in reasons if not each.startswith(_FOUND_AGAIN))
            return whole_verdict(not own, reason=", ".join(own) or None)

        self.parsed = attempt(run, self.outline.native)
        return has_passed(self.parsed) and not any(map(is_about_type, errors))

    def find(self, part: Part) -> list[Column]:
        name, component = part.entry["name"], part.component
        if part.is_level:
            names, level = list(self.frame.index.names), part.entry["index"]
            at = names.index(part.label) if level is True and part.label in names else level
            return (
                [Column(part, part.label, name, [at])] if at is not True and at < len(names) else []
            )
        if "pattern" in part.entry:
            labels = part.matches(self.places)
            return [Column(part, each, label_text(each), self.places[each]) for each in labels]
        if part.label in self.places:
            return [Column(part, part.label, name, self.places[part.label])]
        can_be_added = has_default(component) or component.nullable
        if self.schema.add_missing_columns and component.required and can_be_added:
            return [self.add(part)]
        return []

    def add(self, part: Part) -> Column:
        column = Column(part, part.label, part.entry["name"], [self.frame.shape[1]])
        self.places[part.label] = column.places
        rows = len(self.frame)
        try:
            values, _ = self.library.typed(part.component, None, rows)
        except Exception:  # the default is none of its type, as typing these nulls will show
            values, _ = self.library.typed(self.library.column(), None, rows)
        self.frame = self.put(self.frame, column, column.places[0], values)
        return column

    def values(self, frame: Any, column: Column, place: int | None = None) -> Any:
        place = column.places[0] if place is None else place
        if column.part.is_level:
            return frame.index.get_level_values(place).to_series(index=frame.index)
        return frame.to_series(place) if self.polars else frame.iloc[:, place]

    def copy(self) -> Any:
        """Of the frame, for `put` to change. No value is copied."""
        return self.frame if self.polars else self.frame.copy(deep=False)

    def put(self, frame: Any, column: Column, place: int, values: Any) -> Any:
        if self.polars:
            return frame.with_columns(values.alias(column.label))
        import pandas as pd

        index = frame.index
        if column.part.is_level:
            arrays = [index.get_level_values(at) for at in range(index.nlevels)]
            arrays[place] = pd.Index(values, dtype=values.dtype).rename(index.names[place])
            frame.index = pd.MultiIndex.from_arrays(arrays) if len(arrays) > 1 else arrays[0]
        elif place == frame.shape[1]:
            frame.insert(place, column.label, values.set_axis(index))
        else:
            frame.isetitem(place, values.set_axis(index))
        return frame

    def drops(self, column: Column) -> bool:
        return bool(self.schema.drop_invalid_rows or column.part.component.drop_invalid_rows)

    def engine_types(self, column: Column, values: Any) -> bool:
        """Where the engine casts it, this sets its kind to what it will be."""
        component, kind = column.part.component, column.kind
        dtype = component.dtype
        fills = has_default(component)
        if not column.part.spelling or (dtype is None and not fills):
            return bool(column.part.spelling)
        if dtype is None or kind is None or getattr(dtype, "time_zone_agnostic", False):
            return False
        if fills and (kind == "category" or not kinds.is_of(kind, component.default)):
            return False
        if self.polars and values.dtype == dtype.type:
            return kind == "category" or str(values.dtype) == str(dtype.type)
        if not self.polars and _pandas_has_type(dtype, values, kind, component.coerce):
            return True
        if not component.coerce or fills or self.drops(column):
            return False
        if self.polars:
            target = kinds.polars_kind(dtype.type)
            casts = kind in (*_NUMBERS, "text") and target in _NUMBERS
        else:
            target = _PANDAS_NUMBERS.get(str(dtype))
            if kind == "text" and target and not column.part.is_level:
                column.held = kinds.arrow_numbers(values, dtype.type)
            casts = column.held is not None or (str(values.dtype), str(dtype)) in _PANDAS_WIDENINGS
        column.kind = target if casts else kind
        return casts

    def mistyped_rows(self, column: Column, given: Any, errors: list[Any]) -> Verdict | None:
        """None if the fault is the whole column's, though pandera may name rows for that too."""
        component = column.part.component
        coercions = [each for each in errors if each.reason_code.name == "DATATYPE_COERCION"]
        alone = given.to_frame() if self.polars else given.reset_index(drop=True).to_frame()
        if self.drops(column):  # only the schema's own option drops what cannot be coerced
            is_kept = coercions and not self.schema.drop_invalid_rows
            return None if is_kept else self.library.failing_rows(errors, alone)
        rows = self.library.failing_rows(coercions or errors, alone)
        if not rows or not any(rows):
            return rows if coercions else None
        others = given.filter(rows) if self.polars else given[rows]
        return None if self.library.typed(component, others, len(others))[1] else rows

    def type_in_pandera(self, column: Column, place: int) -> Verdict:
        component = column.part.component
        given = self.values(self.frame, column, place)
        values, errors = self.library.typed(component, given, len(self.frame))
        self.frame = self.put(self.frame, column, place, values)
        if not errors and column.part.is_level and component.coerce:
            errors = self.library.index_errors(component, given.index.get_level_values(place))
        if not errors:
            return whole_verdict(True)
        rows = self.mistyped_rows(column, given, errors)
        return rows or other_type(given.dtype, component.dtype, self.outline.native)

    def type(self, column: Column, *, is_typed: bool, is_shared: bool) -> None:
        """The columns of a repeated label have no kind."""
        values = self.values(self.frame, column)
        is_alone = len(column.places) == 1
        text = kinds.arrow_text(values) if is_alone and not column.part.is_level else None
        if is_alone:
            column.kind = kinds.column_kind(values) if text is None else "text"
        if is_typed:
            column.verdict = whole_verdict(True)
        elif is_shared or not is_alone or not self.engine_types(column, values):
            typings = [partial(self.type_in_pandera, column, at) for at in column.places]
            column.verdict = all_of([attempt(each, self.outline.native) for each in typings])
            column.kind = kinds.column_kind(self.values(self.frame, column)) if is_alone else None
        elif column.held is None:
            column.held = text

    @cached_property
    def seen(self) -> Any:
        """As pandera's checks see it: with the columns that the engine shapes shaped too."""
        frame = self.copy()
        for column in self.columns:
            component = column.part.component
            is_shaped = column.verdict is not None or column.part.is_foreign
            if not is_shaped and (component.coerce or has_default(component)):
                values, _ = self.library.typed(component, self.values(frame, column), len(frame))
                frame = self.put(frame, column, column.places[0], values)
        return frame

    @cached_property
    def kept(self) -> list[Any]:
        """The labels that `strict="filter"` leaves."""
        declared = {each.label for each in self.columns if not each.part.is_level}
        return [each for each in self.places if self.schema.strict != "filter" or each in declared]

    @cached_property
    def filtered(self) -> Any:
        if len(self.kept) == len(self.places):
            return self.seen
        places = sorted(at for label in self.kept for at in self.places[label])
        return self.seen[:, places] if self.polars else self.seen.iloc[:, places]

    def for_the_engine(self) -> Any:
        """With each label once, and under the schema's name only if it is the schema's label."""
        if self.polars:
            return self.frame
        names = {each.label: each.name for each in self.columns if not each.part.is_level}
        taken = {part.entry["name"] for part in self.outline.parts if not part.is_level}
        taken |= set(names.values())
        for label in self.places:
            name = label_text(label)
            while label not in names and name in taken:
                name += " (undeclared)"
            taken.add(names.setdefault(label, name))
        frame = self.copy()
        for column in self.columns:
            if column.held is not None:
                frame.isetitem(column.places[0], column.held)
        if len(self.places) < frame.shape[1]:
            frame = frame.iloc[:, [places[0] for places in self.places.values()]]
        frame.columns = [names[label] for label in self.places]
        return frame
