"""Every kind of schema, translated into the native one. A module for each library."""

import importlib
import os
import sys
from collections.abc import Mapping
from typing import Any

from dqview import _engine
from dqview._engine import Json
from dqview._errors import Error, boundary
from dqview._frames import is_instance, is_subclass
from dqview._suite import Suite
from dqview.schemas.metadata import schema_metadata
from dqview.schemas.translation import Translation, to_native

__all__ = ["Translation", "export_schema", "is_collection", "is_schema", "translate"]

# Our module, and how its library's schemas are recognised.
_LIBRARIES = (
    ("dataframely", is_subclass, "dataframely", "Schema"),
    ("pandera", is_subclass, "pandera.api.dataframe.model", "DataFrameModel"),
    ("pandera", is_instance, "pandera.api.dataframe.container", "DataFrameSchema"),
    ("great_expectations", is_instance, "great_expectations", "ExpectationSuite"),
    *(
        ("dataframe_expectations", is_instance, "dataframe_expectations.suite", name)
        for name in ("DataFrameExpectationsSuite", "DataFrameExpectationsSuiteRunner")
    ),
)


def _library_of(schema: object) -> str | None:
    return next((ours for ours, is_a, *kind in _LIBRARIES if is_a(schema, *kind)), None)


def _defined(schema: object) -> Json:
    """Where to go to change it. Only a class knows its module."""
    kind = type(schema)
    if not isinstance(schema, type):
        return {"schema_origin": f"a {kind.__name__} that the program builds"}
    file = getattr(sys.modules.get(schema.__module__), "__file__", None)
    return {"schema_origin": f"{schema.__qualname__} in {file or schema.__module__}"}


def is_collection(schema: object) -> bool:
    return is_subclass(schema, "dataframely", "Collection")


def is_schema(value: object) -> bool:
    """Whether an item of an `Annotated` hint is meant as a schema. Text and dicts never are."""
    return isinstance(value, Suite | os.PathLike) or _library_of(value) is not None


@boundary()
def translate(schema: Any, frame: Any = None, *, cast: bool = False) -> Translation:
    """`frame` matters where a library gives pandas and polars frames different verdicts."""
    if library := _library_of(schema):
        module = importlib.import_module(f"dqview.schemas.{library}")
        translation: Translation = module.translate(schema, frame, cast)
        translation.options["metadata"] = schema_metadata(library, schema)
        translation.options |= _defined(schema)
        return translation
    if isinstance(schema, Suite):
        return Translation(to_native(schema.to_dict()), options=_defined(schema))
    if isinstance(schema, Mapping):
        return Translation(to_native(schema), options=_defined(schema))
    if isinstance(schema, str | os.PathLike):
        return Translation(_engine.ask("schema", {"schema_path": schema}), path=schema)
    if is_collection(schema):
        raise Error(f"{schema.__name__} is a collection, and one schema is needed: name a member's")
    raise Error(f"{schema!r} is not a schema that dqview knows")


@boundary()
def export_schema(schema: Any) -> Json:
    """The native schema. A rule that only Python can run is in it as a `skip` check."""
    return to_native(translate(schema).native)
