"""One frame under a pandera schema: what the engine judges as pandera would, and pandera the rest.

A column goes to pandera to be typed unless it plainly has its type. A check goes there unless it
is translated and suits the column as typed.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from dqview._arrow import label_text
from dqview.schemas import kinds
from dqview.schemas.pandera import checks
from dqview.schemas.pandera.library import altered, has_default, is_about_type
from dqview.schemas.pandera.native import FOREIGN, PARSERS, UNIQUE_LABELS, Outline, Part
from dqview.schemas.translation import (
    FITS_DTYPE,
    RuleIds,
    Verdict,
    Verdicts,
    attempt,
    has_passed,
    whole_verdict,
)

# What the engine finds for itself on the frame that the parsers give.
_FOUND_AGAIN = (
    "COLUMN_NOT_",
    "SERIES_CONTAINS_NULLS",
    "ADD_MISSING",
    "INVALID_COLUMN_NAME",
    "MISMATCH_INDEX",
    "WRONG_FIELD_NAME",
)


@dataclass
class _Column:
    """A column of the frame, or a level of its index, under one part of the schema."""

    part: Part
    label: Any
    name: str
    places: list[int]
    """Among the columns or the levels. pandas may repeat a label."""
    kind: kinds.Kind = None
    type_verdict: Verdict = None
    """None if the engine types it."""


def _all_of(verdicts: list[Verdict]) -> Verdict:
    """For the columns of one label."""
    if len(verdicts) == 1:
        return verdicts[0]
    whole = [each for each in verdicts if isinstance(each, dict)]
    rows = [each for each in verdicts if not isinstance(each, dict)]
    if not rows or not all(map(has_passed, whole)):
        return min(whole, key=has_passed)
    return [all(each is None or each for each in row) for row in zip(*rows, strict=True)]


class _Judgement:
    def __init__(self, outline: Outline, frame: Any) -> None:
        self.outline = outline
        self.library = outline.library
        self.schema = outline.schema
        self.polars = self.library.polars
        self.frame = frame if self.polars else frame.copy(deep=False)
        self.attempt = partial(attempt, native=outline.native)
        self.verdicts: Verdicts = {}
        self.ids = RuleIds()
        self.columns: list[_Column] = []

    # --- The frame

    def values(self, frame: Any, column: _Column, place: int) -> Any:
        if column.part.is_level:
            return frame.index.get_level_values(place).to_series(index=frame.index)
        return frame.to_series(place) if self.polars else frame.iloc[:, place]

    def put(self, frame: Any, column: _Column, place: int, values: Any) -> Any:
        if self.polars:
            return frame.with_columns(values.alias(column.label))
        import pandas as pd

        frame = frame.copy(deep=False)
        if column.part.is_level:
            arrays = [frame.index.get_level_values(at) for at in range(frame.index.nlevels)]
            arrays[place] = pd.Index(values, dtype=values.dtype, name=frame.index.names[place])
            frame.index = pd.MultiIndex.from_arrays(arrays) if len(arrays) > 1 else arrays[0]
        elif place == frame.shape[1]:
            frame[column.label] = values.set_axis(frame.index)
        else:
            frame.isetitem(place, values.set_axis(frame.index))
        return frame

    def find(self, part: Part) -> list[_Column]:
        if part.is_level:
            names = list(self.frame.index.names)
            level = part.entry["index"]
            found = [
                at
                for at, name in enumerate(names)
                if (name == part.label if level is True else at == level)
            ]
            return [_Column(part, part.label, part.entry["name"], found[:1])] if found else []
        return [
            _Column(part, label, label_text(label), self.places[label])
            for label in part.matches(self.places)
        ]

    @cached_property
    def places(self) -> dict[Any, list[int]]:
        places: dict[Any, list[int]] = {}
        for at, label in enumerate(self.frame.columns):
            places.setdefault(label, []).append(at)
        return places

    def for_the_engine(self) -> Any:
        """With each label once, under the name that the schema has for it."""
        if self.polars:
            return self.frame
        declared = {
            part.label: part.entry["name"] for part in self.outline.parts if not part.is_level
        }
        taken = {name for label, name in declared.items() if label not in self.places}
        names = {label: declared[label] for label in self.places if label in declared}
        taken |= set(names.values())
        for label in self.places:
            name = label_text(label)
            while label not in declared and name in taken and name not in self.patterns:
                name += " (other)"
            taken.add(names.setdefault(label, name))
        frame = self.frame
        if len(self.places) < frame.shape[1]:
            frame = frame.iloc[:, [places[0] for places in self.places.values()]]
        frame = frame.copy(deep=False)
        frame.columns = [names[label] for label in self.places]
        return frame

    @property
    def patterns(self) -> set[str]:
        return {part.entry["name"] for part in self.outline.parts if "pattern" in part.entry}

    # --- Types

    def parse(self) -> bool:
        """Whether pandera has also typed every column."""

        def run() -> Verdict:
            self.frame, errors = self.library.run(self.library.without_checks(), self.frame)
            self.type_errors = [each for each in errors if is_about_type(each)]
            reasons = {each.reason_code.name for each in errors if not is_about_type(each)}
            others = sorted(each for each in reasons if not each.startswith(_FOUND_AGAIN))
            return whole_verdict(not others, reason=", ".join(others) or None)

        self.verdicts[PARSERS] = self.attempt(run)
        return has_passed(self.verdicts[PARSERS]) and not self.type_errors

    def add_missing(self, part: Part) -> None:
        component = part.component
        is_added = self.schema.add_missing_columns and (
            has_default(component) or component.nullable
        )
        if is_added and not part.is_level and component.required and "pattern" not in part.entry:
            column = _Column(part, part.label, part.entry["name"], [])
            try:
                values, _ = self.library.typed(component, None, len(self.frame))
            except Exception:  # pandas has no null for this type, but the engine has
                return
            self.frame = self.put(self.frame, column, self.frame.shape[1], values)
            self.places[part.label] = [self.frame.shape[1] - 1]
            self.has_added = True

    def has_its_type(self, column: _Column, values: Any) -> bool:
        component, kind = column.part.component, column.kind
        dtype = component.dtype
        if not column.part.spelling or len(column.places) > 1:
            return False
        if has_default(component) and not (
            dtype and kinds.compares(kind, component.default) and kind != "category"
        ):
            return False
        if dtype is None:
            return True
        name = type(dtype).__name__
        if kind is None or getattr(dtype, "time_zone_agnostic", False) or name == "Decimal":
            return False
        if self.polars:
            target = kinds.polars_kind(dtype.type)
            casts = (
                component.coerce and kind in ("int", "float", "text") and target in ("int", "float")
            )
            if casts and not (component.drop_invalid_rows or self.schema.drop_invalid_rows):
                column.kind = target
                return True
            return (
                str(values.dtype) == str(dtype.type)
                and kind != "category"
                or bool(values.dtype == dtype.type and kind == "category")
            )
        if component.coerce and name in ("DateTime", "Date", "STRING", "NpString"):
            return (
                name != "Date"
                and not getattr(dtype, "to_datetime_kwargs", None)
                and bool(values.dtype == dtype.type)
                and name != "NpString"
            )
        if name in ("STRING", "NpString") and values.dtype == object:
            return kind == "text"
        if name == "DateTime" and kind == "naive":
            return dtype.tz is None
        if name == "Category" and dtype.categories is None:
            return kind == "category" and not values.dtype.ordered
        return bool(values.dtype == dtype.type) and (name != "Date" or kind == "date")

    def type_in_pandera(self, column: _Column, place: int) -> Verdict:
        component = column.part.component
        given = self.values(self.frame, column, place)
        values, errors = self.library.typed(component, given, len(self.frame))
        self.frame = self.put(self.frame, column, place, values)
        if not errors:
            return whole_verdict(True)
        alone = values.to_frame()
        coercions = [each for each in errors if each.reason_code.name == "DATATYPE_COERCION"]
        drops = self.schema.drop_invalid_rows or component.drop_invalid_rows
        rows = self.library.failing_rows(
            errors if drops and not self.polars else coercions or errors, alone
        )
        if rows and (self.schema.drop_invalid_rows or not (drops and coercions)):
            return rows
        return whole_verdict(
            False, observed=str(given.dtype), reason=f"it is {given.dtype}, not {component.dtype}"
        )

    def type(self, column: _Column, *, is_shared: bool, is_typed: bool) -> None:
        values = self.values(self.frame, column, column.places[0])
        column.kind = kinds.column_kind(values)
        if is_typed:
            column.type_verdict = whole_verdict(True)
        elif is_shared or not self.has_its_type(column, values):
            verdicts = [
                self.attempt(partial(self.type_in_pandera, column, at)) for at in column.places
            ]
            column.type_verdict = _all_of(verdicts)
            column.kind = kinds.column_kind(self.values(self.frame, column, column.places[0]))
        if len(column.places) > 1:
            column.kind = None

    def supply_type(self, column: _Column) -> None:
        """A type that the engine has a check for fails under that check's name."""
        verdict, entry = column.type_verdict, column.part.entry
        fit = any(check.get("name") == FITS_DTYPE for check in entry["checks"])
        is_fit = fit and (
            not column.part.spelling or not isinstance(verdict, dict) or has_passed(verdict)
        )
        own, fits = self.ids.claim(column.name, "dtype"), f"{column.name}|{FITS_DTYPE}"
        if verdict is None:
            return
        self.verdicts[own] = whole_verdict(True) if is_fit else verdict
        if is_fit:
            self.verdicts[fits] = (
                _all_of([verdict, *filter(None, [self.verdicts.get(fits)])])
                if isinstance(self.verdicts.get(fits), dict)
                else verdict
            )
        if column.part.spelling and "inner" in entry and has_passed(verdict):
            self.verdicts[f"{column.name}|inner_nullability"] = verdict

    # --- Checks

    @cached_property
    def seen(self) -> Any:
        """The frame as pandera's checks see it."""
        frame = self.frame
        for column in self.columns:
            component = column.part.component
            if column.type_verdict is None and (component.coerce or has_default(component)):
                given = self.values(frame, column, column.places[0])
                values, _ = self.library.typed(component, given, len(frame))
                frame = self.put(frame, column, column.places[0], values)
        return frame

    def filtered(self) -> Any:
        if self.schema.strict != "filter":
            return self.seen
        kept = sorted({at for each in self.columns if not each.part.is_level for at in each.places})
        return self.seen[:, kept] if self.polars else self.seen.iloc[:, kept]

    def run_check(self, check: Any, column: _Column, place: int) -> Verdict:
        if column.part.is_level or len(column.places) > 1:
            return self.library.check(check, self.values(self.seen, column, place))
        return self.library.check(check, self.filtered(), column.label)

    def supply(self, rule: str, column: _Column, run: Any) -> None:
        """Under a type that has failed, code that raises says nothing new."""
        verdict = _all_of([self.attempt(partial(run, at)) for at in column.places])
        raised = isinstance(verdict, dict) and verdict["status"] == "error"
        if raised and self.is_mistyped(column):
            verdict = {"status": "skipped", "reason": f"column '{column.name}' has another type"}
        self.verdicts[rule] = verdict

    def is_mistyped(self, column: _Column) -> bool:
        drops = self.schema.drop_invalid_rows or column.part.component.drop_invalid_rows
        return not (drops or column.type_verdict is None or has_passed(column.type_verdict))

    def engine_runs(self, check: Any, native: Any, column: _Column) -> bool:
        if "skip" in native:
            return False
        if self.is_mistyped(column) and column.part.spelling and not column.part.spelling.fit:
            if isinstance(column.type_verdict, dict) or column.part.component.coerce:
                return True  # it casts what it can, or skips the check
        if "expr" in native:
            return all(each.kind for each in self.columns)
        if "name" in native:
            return column.kind == "category"
        values = self.values(self.frame, column, column.places[0])
        return checks.suits(check, column.kind) and checks.reads_alike(check, values)

    def judge_column(self, column: _Column) -> None:
        part, component = column.part, column.part.component
        entry = part.entry
        if part.is_foreign:
            alone = altered(self.schema, columns={part.label: self.schema.columns[part.label]})
            alone = altered(
                alone, index=None, checks=[], unique=None, strict=False, ordered=False, parsers=[]
            )
            rule = self.ids.claim(column.name, FOREIGN)
            self.verdicts[rule] = self.attempt(partial(self.library.whole, alone, self.frame))
            return
        self.supply_type(column)
        nullability = None if entry["nullable"] else self.ids.claim(column.name, "nullability")
        unique = self.ids.claim(column.name, "unique") if entry.get("unique") else None
        rules = self.ids.of_checks(entry["checks"], column.name)
        first = len(rules) - len(component.checks)
        unique = unique or (rules[first - 1] if component.unique else None)
        if not column.kind and not self.polars and nullability:
            self.supply(
                nullability,
                column,
                lambda at: self.values(self.seen, column, at).notna().to_numpy(),
            )
        if not column.kind and unique:
            self.supply(
                unique,
                column,
                lambda at: self.library.is_unique(component, self.values(self.seen, column, at)),
            )
        for check, native, rule in zip(
            component.checks, entry["checks"][first:], rules[first:], strict=True
        ):
            if not self.engine_runs(check, native, column):
                self.supply(rule, column, partial(self.run_check, check, column))

    def kind(self, label: Any) -> kinds.Kind:
        own = [each for each in self.columns if each.label == label and not each.part.is_level]
        if own or len(self.places.get(label, ())) != 1:
            return own[0].kind if own else None
        return kinds.column_kind(self.frame[label])

    def judge_key(self, rule: str, key: list[Any]) -> None:
        """pandera goes by the columns that are there."""
        present = (
            [label for label in key if label in self.filtered().columns]
            if self.schema.strict == "filter"
            else [label for label in key if label in self.places]
        )
        if present == key and all(map(self.kind, key)):
            return
        self.verdicts[rule] = self.attempt(
            lambda: (
                self.library.is_unique(self.schema, self.seen[present])
                if present
                else whole_verdict(True)
            )
        )

    def judge_frame(self, rules: list[str]) -> None:
        natives, own = self.outline.native["checks"], self.schema.checks
        first = len(natives) - len(own)
        keys = [
            rule
            for rule, each in zip(rules[:first], natives, strict=False)
            if each.get("rule") == "unique"
        ]
        for rule, key in zip(keys, self.outline.keys, strict=False):
            self.judge_key(rule, key)
        for check, native, rule in zip(own, natives[first:], rules[first:], strict=True):
            if "expr" in native:
                is_exact = all(each.kind for each in self.columns)
            else:
                is_exact = (
                    "skip" not in native
                    and check.ignore_na
                    and all(
                        (kind := self.kind(label)) in ("int", "float") and checks.suits(check, kind)
                        for label in self.places
                    )
                )
            if not is_exact:
                self.verdicts[rule] = self.attempt(
                    lambda check=check: self.library.check(check, self.filtered())
                )

    def judge_structure(self, given: Any) -> None:
        native, repeats = self.outline.native, len(self.places) < self.frame.shape[1]
        if repeats and self.schema.unique_column_names:
            self.verdicts[UNIQUE_LABELS] = whole_verdict(False, reason="a label is repeated")
        if self.schema.ordered and (repeats or self.patterns or self.has_added):
            self.verdicts["column_order"] = self.attempt(
                lambda: whole_verdict(self.library.is_in_order(given))
            )
        declared = [part.label for part in self.outline.parts if part.is_level]
        if (native.get("index_strict") or native.get("index_ordered")) and declared != list(
            given.index.names
        ):
            self.verdicts["index_levels"] = self.attempt(
                lambda: whole_verdict(self.library.has_its_levels(given))
            )

    def run(self) -> tuple[Any, Verdicts]:
        self.has_added = False
        self.type_errors: list[Any] = []
        is_typed = self.library.has_parsers and self.parse()
        given = self.frame
        for part in self.outline.parts:
            if not self.find(part):
                self.add_missing(part)
            self.columns += self.find(part)
        names = [column.name for column in self.columns]
        is_shared = len(set(names)) < len(names)
        for column in self.columns:
            if not column.part.is_foreign:
                self.type(
                    column, is_shared=is_shared and names.count(column.name) > 1, is_typed=is_typed
                )
        self.judge_frame(self.ids.of_checks(self.outline.native["checks"]))
        for column in self.columns:
            self.judge_column(column)
        self.judge_structure(given)
        return self.for_the_engine(), self.verdicts


def judge(outline: Outline, frame: Any) -> tuple[Any, Verdicts]:
    library = outline.library
    if not outline.in_python and not library.is_own(frame):
        return frame, {}
    own = library.own_kind(frame)
    if not outline.is_foreign:
        return _Judgement(outline, own).run()
    verdict = attempt(partial(library.whole, library.model or outline.schema, own), outline.native)
    return _Judgement(outline, own).for_the_engine(), {FOREIGN: verdict}
