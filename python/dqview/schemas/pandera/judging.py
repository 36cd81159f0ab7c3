"""The verdicts that pandera must give on one frame: all that the engine could give otherwise."""

from collections.abc import Callable
from functools import partial
from typing import Any

from dqview._arrow import label_text
from dqview._engine import Json
from dqview.schemas import kinds
from dqview.schemas.pandera import checks
from dqview.schemas.pandera.library import altered
from dqview.schemas.pandera.native import PARSERS, UNIQUE_LABELS, Outline
from dqview.schemas.pandera.parts import FOREIGN
from dqview.schemas.pandera.typed import Column, TypedFrame
from dqview.schemas.translation import (
    FITS_DTYPE,
    RuleIds,
    Verdict,
    Verdicts,
    all_of,
    attempt,
    has_passed,
    whole_verdict,
)


class _Judgement:
    def __init__(self, typed: TypedFrame) -> None:
        self.typed = typed
        self.library = typed.library
        self.schema = typed.schema
        self.native = typed.outline.native
        self.verdicts: Verdicts = {}
        self.ids = RuleIds()
        self.kinds = {each.label: each.kind for each in typed.columns if not each.part.is_level}
        self.is_plain = all(each.kind for each in typed.columns)

    def ask(self, rule: str, run: Callable[..., Verdict], *arguments: Any) -> None:
        self.verdicts[rule] = attempt(partial(run, *arguments), self.native)

    # --- A column

    def is_mistyped(self, column: Column) -> bool:
        has_failed = column.verdict is not None and not has_passed(column.verdict)
        return has_failed and not self.typed.drops(column)

    def ask_of_each(self, rule: str, column: Column, run: Callable[[Any], Verdict]) -> None:
        """Under a type that has failed, code that raises says nothing new."""
        each = [self.typed.values(self.typed.seen, column, at) for at in column.places]
        verdict = all_of([attempt(partial(run, values), self.native) for values in each])
        if isinstance(verdict, dict) and verdict["status"] == "error" and self.is_mistyped(column):
            verdict = {"status": "skipped", "reason": f"column '{column.name}' has another type"}
        self.verdicts[rule] = verdict

    def fails_as_fit(self, column: Column) -> bool:
        """A fault of its values has the same rule as it has without Python."""
        has_fit = any(check.get("name") == FITS_DTYPE for check in column.part.entry["checks"])
        is_whole = isinstance(column.verdict, dict) and not has_passed(column.verdict)
        return has_fit and not (column.part.spelling and is_whole)

    def give_type(self, column: Column, rules: list[str]) -> None:
        rule = self.ids.claim(column.name, "dtype")
        if column.verdict is None:
            return
        self.verdicts[rule] = column.verdict
        if self.fails_as_fit(column):
            self.verdicts |= {rule: whole_verdict(True), rules[0]: column.verdict}
        if "inner" in column.part.entry and has_passed(column.verdict):
            self.verdicts[f"{column.name}|inner_nullability"] = column.verdict

    def engine_runs(self, check: Any, native: Json, column: Column) -> bool:
        if "skip" in native:
            return False
        is_as_it_is = self.fails_as_fit(column) or not (
            isinstance(column.verdict, dict) or column.part.component.coerce
        )
        if self.is_mistyped(column) and not is_as_it_is:
            return True  # on the values that it can cast, if any
        if "expr" in native:
            return self.is_plain
        if "name" in native:  # it lists the categories that pass
            return column.kind == "category" and not self.is_mistyped(column)
        values = self.typed.values(self.typed.frame, column)
        return checks.suits(check, column.kind) and checks.reads_alike(check, values)

    def run_check(self, check: Any, column: Column, values: Any) -> Verdict:
        if column.part.is_level or len(column.places) > 1:
            return self.library.check(check, values)
        return self.library.check(check, self.typed.filtered, column.label)

    def judge_foreign(self, column: Column) -> None:
        label = column.part.label
        alone = altered(self.schema, columns={label: self.schema.columns[label]}, index=None)
        alone = altered(alone, checks=[], parsers=[], unique=None, strict=False, ordered=False)
        self.ask(self.ids.claim(column.name, FOREIGN), self.library.whole, alone, self.typed.seen)

    def judge_column(self, column: Column) -> None:
        entry, component = column.part.entry, column.part.component
        nullability = None if entry["nullable"] else self.ids.claim(column.name, "nullability")
        unique = self.ids.claim(column.name, "unique") if entry.get("unique") else None
        rules = self.ids.of_checks(entry["checks"], column.name)
        first = len(rules) - len(component.checks)
        self.give_type(column, rules)
        if nullability and not column.kind and not self.library.polars:
            self.ask_of_each(nullability, column, lambda values: values.notna().to_numpy())
        if component.unique and not column.kind:
            is_unique = partial(self.library.is_unique, component)
            self.ask_of_each(unique or rules[first - 1], column, is_unique)
        own = zip(component.checks, entry["checks"][first:], rules[first:], strict=True)
        for check, native, rule in own:
            if not self.engine_runs(check, native, column):
                self.ask_of_each(rule, column, partial(self.run_check, check, column))

    # --- The frame

    def kind(self, label: Any) -> kinds.Kind:
        if label not in self.kinds and len(self.typed.places[label]) == 1:
            self.kinds[label] = kinds.column_kind(self.typed.frame[label])
        return self.kinds.get(label)

    def judge_key(self, rule: str, key: list[Any]) -> None:
        """pandera goes by the columns that are there."""
        present = [label for label in key if label in self.typed.kept]
        if not present:
            self.verdicts[rule] = whole_verdict(True)
        elif present != key or not all(map(self.kind, key)):
            self.ask(rule, lambda: self.library.is_unique(self.schema, self.typed.seen[present]))

    def engine_runs_on_frame(self, check: Any, native: Json) -> bool:
        if "skip" in native or "expr" in native:
            return "expr" in native and self.is_plain
        found = list(map(self.kind, self.typed.kept))
        return bool(check.ignore_na and found) and all(
            kind in ("int", "float") and checks.suits(check, kind) for kind in found
        )

    def judge_frame(self) -> None:
        natives, own = self.native["checks"], self.schema.checks
        rules = self.ids.of_checks(natives)
        first = len(natives) - len(own)
        keys = [rules[at] for at in range(first) if natives[at].get("rule") == "unique"]
        for rule, key in zip(keys, self.typed.outline.keys, strict=False):
            self.judge_key(rule, key)
        for check, native, rule in zip(own, natives[first:], rules[first:], strict=True):
            if not self.engine_runs_on_frame(check, native):
                self.ask(rule, self.library.check, check, self.typed.filtered)

    def judge_structure(self) -> None:
        typed, parts = self.typed, self.typed.outline.parts
        repeats = len(typed.places) < typed.frame.shape[1]
        repeated = [label for label in typed.kept if len(typed.places[label]) > 1]
        if repeated and self.schema.unique_column_names:
            self.verdicts[UNIQUE_LABELS] = whole_verdict(False, observed=label_text(repeated[0]))
        has_added = typed.frame.shape[1] > typed.given.shape[1]
        if self.schema.ordered and (
            repeats or has_added or any("pattern" in each.entry for each in parts)
        ):
            self.ask("column_order", self.library.is_in_order, typed.given)
        has_rule = self.native.get("index_strict") or self.native.get("index_ordered")
        if has_rule and [each.label for each in parts if each.is_level] != typed.given.index.names:
            self.ask("index_levels", self.library.has_its_levels, typed.given)

    def run(self) -> Verdicts:
        if self.typed.outline.is_foreign:
            self.ask(
                FOREIGN, self.library.whole, self.library.model or self.schema, self.typed.given
            )
            return self.verdicts
        if self.typed.parsed is not None:
            self.verdicts[PARSERS] = self.typed.parsed
        self.judge_frame()
        for column in self.typed.columns:
            (self.judge_foreign if column.part.is_foreign else self.judge_column)(column)
        self.judge_structure()
        return self.verdicts


def judge(outline: Outline, frame: Any) -> tuple[Any, Verdicts]:
    if not outline.in_python and not outline.library.is_own(frame):
        return frame, {}
    typed = TypedFrame(outline, outline.library.own_kind(frame))
    verdicts = _Judgement(typed).run()
    return typed.for_the_engine(), verdicts
