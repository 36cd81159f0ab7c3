"""A pandera schema as a native one.

It is written as pandera's schema file, whose meaning the engine knows, and then given what that
file loses. What is not known to translate becomes a check that only pandera can run.
"""

from collections import Counter
from typing import Any

from dqview._arrow import label_text
from dqview._engine import Json
from dqview._errors import Error
from dqview.schemas.pandera import checks, dtypes
from dqview.schemas.pandera.library import Library, levels
from dqview.schemas.pandera.parts import FOREIGN_CHECK, Part, is_known, written_label
from dqview.schemas.translation import IN_PYTHON, is_understood, to_native

PARSERS = "parsers"
"""The rule that stands for a schema's parsers."""
UNIQUE_LABELS = "unique_column_names"

_OPTIONS = (
    *("title", "description", "strict", "ordered"),
    *("report_duplicates", "add_missing_columns", "drop_invalid_rows"),
)
_OF_A_MULTIINDEX = (
    *("indexes", "columns", "name", "title", "description", "metadata", "_coerce", "_unique"),
    *("strict", "ordered", "report_duplicates"),
)
_OF_A_SCHEMA = (
    *(*_OPTIONS, "name", "metadata", "_dtype", "_coerce", "_unique", "checks", "parsers"),
    *("columns", "index", "unique_column_names", "on_missing_columns", "parser_source"),
)
_OF_A_FIELD = {"name", "type", "nullable", "description", "checks", "fields", "meta"}


def _index_is_known(schema: Any) -> bool:
    """Without their order, levels are told apart only by names of their own."""
    index, names = schema.index, [level.name for level in levels(schema)]
    if not hasattr(index, "indexes"):
        return index is None or is_known(index)
    labels = [*names, *schema.columns]
    return (
        is_understood(index, "pandera", _OF_A_MULTIINDEX)
        and all(map(is_known, index.indexes))
        and (index.ordered or (None not in names and len(set(labels)) == len(labels)))
    )


def _schema_is_known(library: Library) -> bool:
    schema = library.schema
    if library.model or not is_understood(schema, "pandera", _OF_A_SCHEMA):
        return False
    coerces = schema.coerce or any(each.coerce for each in library.components)
    if schema.dtype is not None and coerces and schema.columns and not schema.strict:
        return False  # the undeclared columns are coerced too
    spelling = dtypes.spell(schema.dtype, polars=library.polars, coerces=coerces)
    return spelling is not None and _index_is_known(schema)


def _left_to_pandera(schema: Any) -> Json:
    """The sensitive columns are still named, so that their values stay out of the history."""
    sensitive = [
        {"name": label_text(label), "nullable": True, "required": False, "sensitive": True}
        | ({"pattern": "" if isinstance(label, tuple) else label} if column.regex else {})
        for label, column in schema.columns.items()
        if (column.metadata or {}).get("sensitive")
    ]
    return {
        "library": "pandera",
        "name": None if schema.name is None else str(schema.name),
        "extra_columns": "keep",
        "columns": sensitive,
        "checks": [FOREIGN_CHECK],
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
        if not each["nullable"] and str(each.get("type")).startswith("Float"):
            each["checks"].append({"rule": "nan"})
    return fields


class Outline:
    """The native schema, and the part of pandera's that each of its columns stands for.

    It depends on `frame` only where the engine would find other columns in it than pandera does.
    """

    def __init__(self, library: Library, frame: Any = None) -> None:
        self.library = library
        self.schema = library.schema
        self.parts: list[Part] = []
        self.native: Json = {}
        try:
            if _schema_is_known(library):
                self.translate()
        except Error:  # the engine refuses the whole, though it took each part
            self.native = {}
        self.is_foreign = not self.native or not (frame is None or self.finds_alike(frame))
        if self.is_foreign:
            self.parts, self.native = [], _left_to_pandera(self.schema)

    @property
    def in_python(self) -> bool:
        owners = [self.native, *self.native["columns"]]
        return any("skip" in check for owner in owners for check in owner.get("checks", ()))

    @property
    def keys(self) -> list[list[Any]]:
        unique = self.schema.unique or []
        has_several = any(isinstance(each, list) for each in unique)
        return [list(key) for key in (unique if has_several else [unique]) if key]

    def finds_alike(self, frame: Any) -> bool:
        """pandera coerces the columns of a repeated label row by row, which the engine cannot."""
        labels = Counter(frame.columns)
        coerces = any(part.component.coerce for part in self.parts)
        if coerces and len(labels) < len(frame.columns):
            return False
        has_patterns = any("pattern" in part.entry for part in self.parts)
        if has_patterns and len(set(map(label_text, labels))) < len(labels):
            return False
        return all(
            part.matches(labels) == self.library.matches(part.component, frame)
            if "pattern" in part.entry
            else self.library.polars or (part.label in labels) == (part.label in frame.columns)
            for part in self.parts[: len(self.schema.columns)]
        )

    # --- As pandera's file

    def read(self, columns: list[Json], **more: Any) -> Json:
        if self.library.polars:
            by_name = {each["name"]: each for each in columns}
            return to_native({"api": "polars", "columns": by_name, **more}, "pandera")
        return to_native({"api": "pandas", "columns": columns, **more}, "pandera")

    def read_whole(self, written: list[Json], frame_checks: list[Json]) -> Json:
        schema, index = self.schema, self.schema.index
        count = len(written) - len(levels(schema))
        options = {key: getattr(schema, key) for key in _OPTIONS}
        options["name"] = None if schema.name is None else str(schema.name)
        options["unique"] = [[label_text(label) for label in key] for key in self.keys]
        if hasattr(index, "indexes"):
            key = index.unique
            if isinstance(key, list):
                key = [each if isinstance(each, int) else written_label(each) for each in key]
            options["multiindex"] = {
                "strict": bool(index.strict),
                "ordered": index.ordered,
                "unique": key,
            }
        return self.read(written[:count], index=written[count:], checks=frame_checks, **options)

    def is_accepted(self, columns: list[Json], **more: Any) -> bool:
        try:
            self.read(columns, **more)
        except Error:
            return False
        return True

    def accepted(self, part: Part) -> Json:
        """The part without what the engine refuses of it."""
        written = part.write()
        alone = written | {"name": "it", "regex": False}
        if not self.is_accepted([alone | {"checks": []}]):
            part.spelling = None
            return part.write()
        for at, check in enumerate(written.get("checks", ())):
            if not self.is_accepted([alone | {"checks": [check]}]):
                written["checks"][at] = checks.stand_in(part.component.checks[at])
        return written

    def translate(self) -> None:
        library, schema = self.library, self.schema
        columns = schema.columns
        if not columns and schema.dtype is not None:
            columns = {".*": library.column(name=".*", regex=True, required=False)}
        self.parts = [Part(library, *each, is_level=False) for each in columns.items()]
        self.parts += [Part(library, each.name, each, is_level=True) for each in levels(schema)]
        for part in self.parts:
            if part.spelling and part.nested is not None:
                fields = _fields(part.nested)
                keys = {"fields": fields}
                part.spelling = dtypes.Spelling(part.spelling.printed, keys) if fields else None
        frame_checks = [checks.write(check) for check in schema.checks]
        try:
            self.native = self.read_whole([part.write() for part in self.parts], frame_checks)
        except Error:
            frame_checks = [
                each if self.is_accepted([], checks=[each]) else checks.stand_in(check)
                for each, check in zip(frame_checks, schema.checks, strict=True)
            ]
            self.native = self.read_whole(list(map(self.accepted, self.parts)), frame_checks)
        self.complete()

    # --- What that file loses

    def complete(self) -> None:
        for part, entry in zip(self.parts, self.native["columns"], strict=True):
            part.complete(entry)
        for part in self.parts:
            if not part.is_foreign:
                self.complete_checks(part.component, part.entry, part)
        self.complete_checks(self.schema, self.native, None)
        if self.schema.unique_column_names and not self.library.polars:
            # The engine reads no file that repeats a name. For a frame, this gets a verdict.
            once = {"name": UNIQUE_LABELS, "expr": "TRUE", "expects": "no label twice"}
            self.native["checks"].insert(0, once)
        if self.library.has_parsers:
            self.native["checks"].insert(0, {"name": PARSERS, "skip": "they are Python code"})
        to_native(self.native, "native")

    def as_expression(self, check: Any, part: Part | None) -> Json | None:
        if not self.library.polars or (part and "pattern" in part.entry):
            return None
        known = [each for each in self.parts if each.spelling and each.spelling.printed]
        types = {each.label: each.component.dtype.type for each in known}
        typed = [{"name": each.entry["name"], "type": each.entry.get("type")} for each in known]
        return checks.as_expression(check, part.label if part else None, types, typed)

    def complete_checks(self, component: Any, owner: Json, part: Part | None) -> None:
        """pandera's checks are the last of `owner`'s."""
        written = owner["checks"][len(owner["checks"]) - len(component.checks) :]
        for check, native in zip(component.checks, written, strict=True):
            if native.pop("skip", None):
                found = (part and part.by_categories(check)) or self.as_expression(check, part)
                native |= {
                    "description": check.description,
                    "severity": "warn" if check.raise_warning else None,
                    "meta": {"error": check.error} if check.error else None,
                    **(found or {"skip": IN_PYTHON}),
                }
