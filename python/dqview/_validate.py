"""dqview.validate, for a frame, a path or a collection."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Protocol, overload

from dqview import _engine
from dqview._collection import validate_collection
from dqview._errors import Error, boundary
from dqview._options import READER_KEYS, Options, SourceOptions
from dqview._paths import path_text
from dqview._recording import request_under, validate_translated
from dqview._run import Run, Runs, run_from_json
from dqview.schemas import is_collection, translate

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _paths_in(data: object) -> list[str]:
    """Empty unless it is a path or a list of them."""
    items: Any = data if isinstance(data, list | tuple) else [data]
    if all(isinstance(each, str | os.PathLike) for each in items):
        return [path_text(each) for each in items]
    return []


@boundary()
def _validate_paths(paths: list[str], schema: Any, options: Mapping[str, Any]) -> Run:
    """The engine reads the rows, so a rule that only Python can run is skipped."""
    if options.get("quarantine"):
        raise Error("the option 'quarantine' is for a frame, not for a path")
    others = {key: value for key, value in options.items() if key not in READER_KEYS}
    request = request_under(translate(schema, cast=options.get("cast", False)), others)
    request |= {key: options.get(key) for key in READER_KEYS}
    if request["at_version"] is not None:
        request["at_version"] = str(request["at_version"])
    return run_from_json(_engine.ask("validate", request | {"data": paths}))


class _Collection(Protocol):
    def member_schemas(self) -> Mapping[str, Any]: ...


@overload
def validate(frame: Any, schema: _Collection, **options: "Unpack[Options]") -> Runs: ...
@overload
def validate(frame: Any, schema: object, **options: "Unpack[SourceOptions]") -> Run: ...
def validate(frame: Any, schema: Any, **options: "Unpack[SourceOptions]") -> Run | Runs:
    """Validates `frame` and records the run, whether it passes or fails.

    `frame` is anything with `__arrow_c_stream__`, a polars LazyFrame, or a path, an address or a
    list of those for the engine to read. `schema` is a dataframely Schema, a pandera model or
    schema, a Great Expectations or dataframe-expectations suite, a dqview.Suite, a dict or a path.
    With a dataframely Collection, `frame` is one of those or a dict of frames, and each member has
    a run. Raises dqview.Error if validation could not run; and, once the run is recorded, if
    nothing failed but a rule could not run, unless `allow_skipped`.
    """
    if is_collection(schema):
        return validate_collection(frame, schema, options)
    if paths := _paths_in(frame):
        return _validate_paths(paths, schema, options)
    translation = translate(schema, frame, cast=options.get("cast", False))
    return validate_translated(frame, translation, options)
