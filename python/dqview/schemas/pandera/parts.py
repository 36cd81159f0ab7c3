"""A column, a pattern of columns or a level of the index, and its entry in the native schema."""

import re
from collections.abc import Collection
from typing import Any

from dqview._arrow import label_text
from dqview._engine import Json
from dqview._values import plain
from dqview.schemas import kinds
from dqview.schemas.pandera import checks, dtypes
from dqview.schemas.pandera.library import Library, altered, has_default, own_class
from dqview.schemas.translation import FITS_DTYPE, is_understood

FOREIGN = "pandera"
"""The rule that stands for all of a column or a schema that dqview does not understand."""
FOREIGN_CHECK = {"name": FOREIGN, "skip": "it has a class or an option that only pandera knows"}

_OPTIONS = (
    *("title", "description", "nullable", "unique", "coerce", "required", "regex"),
    *("report_duplicates", "drop_invalid_rows"),
)
_ATTRIBUTES = (
    *(*_OPTIONS, "_dtype", "checks", "parsers", "name", "metadata", "default", "on_missing"),
    *("parser", "source", "on_error"),
)


def written_label(label: Any) -> Any:
    """As a schema file has it."""
    return [str(level) for level in label] if isinstance(label, tuple) else label_text(label)


def is_known(component: Any) -> bool:
    is_plain = own_class(component).__name__ in ("Column", "ParsedColumn", "Index")
    return is_plain and is_understood(component, "pandera", _ATTRIBUTES)


class Part:
    def __init__(self, library: Library, label: Any, component: Any, *, is_level: bool) -> None:
        schema = library.schema
        self.library = library
        self.label = label
        self.is_level = is_level
        coerces = component.coerce or schema.coerce
        coerces = coerces or (is_level and getattr(schema.index, "_coerce", False))
        # Under a pattern alone, pandas fills after it has coerced.
        fills_late = coerces and getattr(component, "regex", False) and has_default(component)
        self.is_foreign = not is_known(component) or bool(fills_late and not library.polars)
        self.component = altered(component, coerce=bool(coerces))
        """With the schema's `dtype` and `coerce`."""
        if schema.dtype is not None and not is_level:
            self.component.dtype = schema.dtype
        self.spelling = dtypes.spell(self.component.dtype, polars=library.polars, coerces=coerces)
        """None if only pandera can type it."""
        self.entry: Json = {}

    def matches(self, labels: Collection[Any]) -> list[Any]:
        """The frame's labels that its pattern stands for, as the engine finds them."""
        pattern = re.compile(self.entry["pattern"])
        return [each for each in dict.fromkeys(labels) if pattern.search(label_text(each))]

    def write_check(self, check: Any) -> Json:
        """pandas reads a time from text, as the engine does."""
        sample = self.library.sample(self.component.dtype, [])
        kind = None if sample is None else kinds.column_kind(sample)
        reads_text = kind in ("naive", "aware", "duration") and not self.library.polars
        suits = (
            not kind or checks.suits(check, kind) or (reads_text and checks.suits(check, "text"))
        )
        return checks.write(check) if suits else checks.stand_in(check)

    def write(self) -> Json:
        """As in pandera's schema file."""
        component = self.component
        written = {key: getattr(component, key, None) for key in _OPTIONS}
        written["name"] = None if self.label is None else written_label(self.label)
        if self.is_foreign:
            return {key: written[key] for key in ("name", "required", "regex")} | {"nullable": True}
        try:
            default = plain(component.default) if has_default(component) else None
        except (TypeError, ValueError):
            self.spelling = None
        if not self.spelling:
            stand_ins = [checks.stand_in(check) for check in component.checks]
            return written | {"coerce": False, "checks": stand_ins}
        return written | {
            "dtype": self.spelling.printed,
            "default": default,
            "coerce": component.coerce and self.nested is None,
            "checks": [self.write_check(check) for check in component.checks],
        }

    @property
    def nested(self) -> Any:
        """The schema of a struct's fields. pandera calls validating them a coercion."""
        return getattr(self.component.dtype, "schema", None)

    def complete(self, entry: Json) -> None:
        """Takes its native entry, and gives that what the file loses of the type."""
        self.entry = entry
        own = entry.setdefault("checks", [])
        if (self.component.metadata or {}).get("sensitive"):
            entry["sensitive"] = True
        if self.is_foreign:
            own.append(FOREIGN_CHECK)
        elif not self.spelling:
            own.insert(0, {"name": FITS_DTYPE, "skip": "only pandera knows its type or default"})
        else:
            entry |= self.spelling.keys
            own[:0] = [self.spelling.fit] if self.spelling.fit else []
            if self.spelling.printed == "object" and isinstance(entry.get("type"), list):
                entry["type"] = ["String", *entry["type"]]  # in memory, objects can be text

    def by_categories(self, check: Any) -> Json | None:
        """pandera is asked once which declared categories pass, so that their order is its own."""
        dtype = self.component.dtype
        listed = dtypes.categories(dtype) if self.spelling else None
        if (
            not listed
            or not check.ignore_na
            or checks.built_in_name(check) in (None, "unique_values_eq")
        ):
            return None
        verdicts = self.library.each_passes(check, self.library.sample(dtype, listed))
        if verdicts is None:
            return None
        allowed = [each for each, passes in zip(listed, verdicts, strict=True) if passes]
        return {"rule": "isin", "allowed_values": plain(allowed)}
