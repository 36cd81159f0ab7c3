"""A pandera schema as a native one.

It is written as pandera's schema file, whose meaning the engine knows, and then given what that
file loses. A part that is not known to translate becomes a check that only pandera can run.
"""

import re
from dataclasses import dataclass
from typing import Any

from dqview._arrow import label_text
from dqview._engine import Json
from dqview._errors import Error
from dqview._values import plain
from dqview.schemas import kinds
from dqview.schemas.pandera import checks, dtypes
from dqview.schemas.pandera.library import Library, altered, has_default, levels, own_class
from dqview.schemas.translation import FITS_DTYPE, IN_PYTHON, is_understood, to_native

PARSERS = "parsers"
"""The rule that stands for a schema's parsers."""
FOREIGN = "pandera"
"""The rule that stands for all of a column or a schema that dqview does not understand."""
UNIQUE_LABELS = "unique_column_names"

_FRAME_OPTIONS = (
    *("name", "title", "description", "strict", "ordered"),
    *("report_duplicates", "add_missing_columns", "drop_invalid_rows"),
)
_COLUMN_OPTIONS = (
    *("title", "description", "nullable", "unique", "coerce", "required", "regex"),
    *("report_duplicates", "drop_invalid_rows"),
)
_OF_ANY_PART = ("_dtype", "checks", "parsers", "name", "metadata")
_OF_A_FRAME = (
    *(*_OF_ANY_PART, *_FRAME_OPTIONS, "_coerce", "_unique", "columns", "index"),
    *("unique_column_names", "on_missing_columns", "parser_source"),
)
_OF_A_COLUMN = (
    *(*_OF_ANY_PART, *_COLUMN_OPTIONS, "default", "on_missing"),
    *("parser", "source", "on_error"),
)
_OF_A_MULTIINDEX = (
    *("indexes", "columns", "name", "title", "description", "metadata", "_coerce", "_unique"),
    *("strict", "ordered", "report_duplicates"),
)
_OF_A_FIELD = {"name", "type", "nullable", "description", "checks", "fields", "meta"}
_NOT_UNDERSTOOD = "it has a class or an option that only pandera knows"


@dataclass
class Part:
    """A column, a pattern of columns or a level of the index, and its native entry."""

    label: Any
    component: Any
    """With the schema's `dtype` and `coerce`."""
    is_level: bool
    is_foreign: bool
    spelling: dtypes.Spelling | None
    """None if only pandera can type it."""
    entry: Json

    def matches(self, labels: Any) -> list[Any]:
        """The frame's labels that it stands for, as the engine finds them."""
        if "pattern" not in self.entry:
            return [self.label] if self.label in labels else []
        pattern = re.compile(self.entry["pattern"])
        return [each for each in dict.fromkeys(labels) if pattern.search(label_text(each))]


def _label(label: Any) -> Any:
    """As a schema file has it."""
    return [str(level) for level in label] if isinstance(label, tuple) else label_text(label)


def _is_understood(component: Any) -> bool:
    is_known = own_class(component).__name__ in ("Column", "ParsedColumn", "Index")
    return is_known and is_understood(component, "pandera", _OF_A_COLUMN)


def _index_is_understood(schema: Any) -> bool:
    index, names = schema.index, [level.name for level in levels(schema)]
    if not all(map(_is_understood, levels(schema))):
        return False
    if not hasattr(index, "indexes"):
        return True
    by_name = None not in names and len({*names, *schema.columns}) == len(names) + len(
        schema.columns
    )
    return is_understood(index, "pandera", _OF_A_MULTIINDEX) and (index.ordered or by_name)


class Outline:
    """The native schema, and which of its entries stands for which part of pandera's."""

    def __init__(self, library: Library, frame: Any = None) -> None:
        self.library = library
        self.schema = library.schema
        self.parts: list[Part] = []
        try:
            self.is_foreign = not self.is_understood() or not self.translate(frame)
        except Error:  # the engine refuses even the parts that it took one by one
            self.is_foreign = True
        if self.is_foreign:
            self.leave_to_pandera()

    @property
    def has_foreign_parts(self) -> bool:
        return self.is_foreign or any(part.is_foreign for part in self.parts)

    @property
    def in_python(self) -> bool:
        owners = [self.native, *self.native["columns"]]
        return any("skip" in check for owner in owners for check in owner.get("checks", ()))

    def is_understood(self) -> bool:
        schema = self.schema
        if self.library.model or not is_understood(schema, "pandera", _OF_A_FRAME):
            return False
        coerces = schema.coerce or any(each.coerce for each in self.library.components)
        if schema.dtype is not None and coerces and schema.columns and not schema.strict:
            return False  # the undeclared columns are coerced too
        spelling = dtypes.spell(schema.dtype, polars=self.library.polars, coerces=coerces)
        return spelling is not None and _index_is_understood(schema)

    def leave_to_pandera(self) -> None:
        """The sensitive columns are still named, so that their values stay out of the history."""
        self.parts = []
        self.native: Json = {
            "library": "pandera",
            "name": None if self.schema.name is None else str(self.schema.name),
            "extra_columns": "keep",
            "columns": [
                {"name": label_text(label), "nullable": True, "required": False, "sensitive": True}
                | ({"pattern": "" if isinstance(label, tuple) else label} if column.regex else {})
                for label, column in self.schema.columns.items()
                if (column.metadata or {}).get("sensitive")
            ],
            "checks": [{"name": FOREIGN, "skip": _NOT_UNDERSTOOD}],
        }

    # --- As pandera's file

    def make_part(self, label: Any, component: Any, is_level: bool) -> Part:
        schema = self.schema
        is_foreign = not _is_understood(component)
        dtype = component.dtype if is_level or schema.dtype is None else schema.dtype
        coerces = component.coerce or schema.coerce or (is_level and schema.index.coerce)
        own = altered(component, coerce=bool(coerces))
        own._dtype = dtype
        spelling = dtypes.spell(dtype, polars=self.library.polars, coerces=own.coerce)
        return Part(label, own, is_level, is_foreign, spelling, {})

    def write_part(self, part: Part) -> Json:
        component = part.component
        written = {key: getattr(component, key, None) for key in _COLUMN_OPTIONS}
        written["name"] = None if part.label is None else _label(part.label)
        if part.is_foreign:
            return {key: written[key] for key in ("name", "required", "regex")} | {"nullable": True}
        try:
            default = plain(component.default) if has_default(component) else None
        except (TypeError, ValueError):
            part.spelling = None
        if not part.spelling:
            return written | {
                "coerce": False,
                "checks": list(map(checks.stand_in, component.checks)),
            }
        written |= {"dtype": part.spelling.printed, "default": default}
        written["coerce"] = component.coerce and not hasattr(component.dtype, "schema")
        return written | {"checks": [self.write_check(each, part) for each in component.checks]}

    def write_check(self, check: Any, part: Part) -> Json:
        """pandas reads a time from text, as the engine does."""
        sample = self.library.sample(part.component.dtype, [])
        kind = None if sample is None else kinds.column_kind(sample)
        reads_text = kind in ("naive", "aware", "duration") and not self.library.polars
        if (
            kind is None
            or checks.suits(check, kind)
            or (reads_text and checks.suits(check, "text"))
        ):
            return checks.write(check)
        return checks.stand_in(check)

    def file(self, columns: list[Json], **more: Any) -> Json:
        kind = "polars_dataframe" if self.library.polars else "dataframe"
        by_name = {each["name"]: each for each in columns} if self.library.polars else columns
        return {
            "schema_type": kind,
            "api": "polars" if self.library.polars else "pandas",
            "columns": by_name,
            **more,
        }

    def is_accepted(self, columns: list[Json], **more: Any) -> bool:
        try:
            to_native(self.file(columns, **more), "pandera")
        except Error:
            return False
        return True

    def accepted_part(self, part: Part) -> Json:
        """Without what the engine refuses."""
        written = self.write_part(part)
        alone = {**written, "name": "it", "regex": False}
        if not self.is_accepted([alone | {"checks": []}]):
            part.spelling = None
            return self.write_part(part)
        for at, check in enumerate(written.get("checks", ())):
            if not self.is_accepted([alone | {"checks": [check]}]):
                written["checks"][at] = checks.stand_in(part.component.checks[at])
        return written

    def write(self, written: list[Json], frame_checks: list[Json]) -> Json:
        schema, count = self.schema, len(self.parts) - len(levels(self.schema))
        options = {key: getattr(schema, key) for key in _FRAME_OPTIONS}
        options["name"] = None if schema.name is None else str(schema.name)
        if hasattr(schema.index, "indexes"):
            index = schema.index
            unique = (
                [_label(each) if isinstance(each, str | tuple) else each for each in index.unique]
                if isinstance(index.unique, list)
                else index.unique
            )
            options["multiindex"] = {
                "strict": bool(index.strict),
                "ordered": index.ordered,
                "unique": unique,
            }
        keys = [[label_text(label) for label in key] for key in self.keys]
        return self.file(
            written[:count], index=written[count:], unique=keys, checks=frame_checks, **options
        )

    @property
    def keys(self) -> list[list[Any]]:
        unique = self.schema.unique or []
        has_several = any(isinstance(each, list) for each in unique)
        return [list(key) for key in (unique if has_several else [unique]) if key]

    def translate(self, frame: Any) -> bool:
        """False if the engine would find other columns in this frame than pandera does."""
        schema = self.schema
        columns = schema.columns
        if not columns and schema.dtype is not None:
            columns = {".*": self.library.column(name=".*", regex=True, required=False)}
        self.parts = [self.make_part(label, each, False) for label, each in columns.items()]
        self.parts += [self.make_part(each.name, each, True) for each in levels(schema)]
        frame_checks = [checks.write(check) for check in schema.checks]
        try:
            written = [self.write_part(part) for part in self.parts]
            self.native = to_native(self.write(written, frame_checks), "pandera")
        except Error:
            frame_checks = [
                each if self.is_accepted([], checks=[each]) else checks.stand_in(check)
                for each, check in zip(frame_checks, schema.checks, strict=True)
            ]
            written = [self.accepted_part(part) for part in self.parts]
            self.native = to_native(self.write(written, frame_checks), "pandera")
        self.complete()
        return frame is None or all(
            self.finds_alike(part, frame) for part in self.parts[: len(schema.columns)]
        )

    def finds_alike(self, part: Part, frame: Any) -> bool:
        labels = list(frame.columns)
        if "pattern" in part.entry:
            return part.matches(labels) == self.library.matches(part.component, frame)
        return (part.label in labels) == (part.label in frame.columns)

    # --- What that file loses

    def complete(self) -> None:
        for part, entry in zip(self.parts, self.native["columns"], strict=True):
            part.entry = entry
            self.complete_type(part)
        for part in self.parts:
            if not part.is_foreign:
                self.complete_checks(part.component, part.entry, part)
        self.complete_checks(self.schema, self.native, None)
        if self.schema.unique_column_names and not self.library.polars:
            # No file that the engine reads repeats a name. A pandas frame can, and then says so.
            self.native["checks"].insert(
                0, {"name": UNIQUE_LABELS, "expr": "TRUE", "expects": "no label twice"}
            )
        if self.library.has_parsers:
            self.native["checks"].insert(0, {"name": PARSERS, "skip": "they are Python code"})
        to_native(self.native, "native")

    def complete_type(self, part: Part) -> None:
        entry, dtype = part.entry, part.component.dtype
        own = entry.setdefault("checks", [])
        if (part.component.metadata or {}).get("sensitive"):
            entry["sensitive"] = True
        if part.is_foreign:
            own.append({"name": FOREIGN, "skip": _NOT_UNDERSTOOD})
            return
        fields = _fields(dtype.schema) if part.spelling and hasattr(dtype, "schema") else []
        if not part.spelling or fields is None:
            part.spelling = None
            own.insert(0, {"name": FITS_DTYPE, "skip": "only pandera knows its type or default"})
            return
        entry |= part.spelling.keys | ({"fields": fields} if fields else {})
        own[:0] = [part.spelling.fit] if part.spelling.fit else []
        if str(dtype) == "object" and isinstance(entry.get("type"), list):
            entry["type"] = ["String", *entry["type"]]  # in memory, objects can be text

    def by_categories(self, check: Any, part: Part | None) -> Json | None:
        """pandera is asked once which categories pass, so their order is its own."""
        listed = part and part.spelling and dtypes.categories(part.component.dtype)
        if not part or not listed or checks.built_in_name(check) in (None, "unique_values_eq"):
            return None
        verdicts = self.library.each_passes(
            check, self.library.sample(part.component.dtype, listed)
        )
        if verdicts is None or not check.ignore_na:
            return None
        allowed = [each for each, passes in zip(listed, verdicts, strict=True) if passes]
        return {"rule": "isin", "allowed_values": plain(allowed)}

    def as_expression(self, check: Any, part: Part | None) -> Json | None:
        if not self.library.polars or (part and "pattern" in part.entry):
            return None
        known = [each for each in self.parts if each.spelling and each.component.dtype]
        types = {each.label: each.component.dtype.type for each in known}
        typed = [{"name": each.entry["name"], "type": each.entry.get("type")} for each in known]
        return checks.as_expression(check, part.label if part else None, types, typed)

    def complete_checks(self, component: Any, owner: Json, part: Part | None) -> None:
        """pandera's checks are the last of `owner`'s."""
        written = owner["checks"][len(owner["checks"]) - len(component.checks) :]
        for check, native in zip(component.checks, written, strict=True):
            if "skip" not in native:
                continue
            found = self.by_categories(check, part) or self.as_expression(check, part)
            del native["skip"]
            native |= {
                "description": check.description,
                "severity": "warn" if check.raise_warning else None,
                "meta": {"error": check.error} if check.error else None,
                **(found or {"skip": IN_PYTHON}),
            }


def _fields(nested: Any) -> list[Json] | None:
    """A nested model's columns as those of a struct; None if it is more than that."""
    outline = Outline(Library(nested, polars=True))
    native = outline.native
    fields = [{key: each[key] for key in each if key != "cast"} for each in native["columns"]]
    if outline.in_python or native["checks"] or nested.drop_invalid_rows:
        return None
    for each in fields:
        if not each.keys() <= _OF_A_FIELD or any("expr" in check for check in each["checks"]):
            return None
    return fields
