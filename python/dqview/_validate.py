"""A frame and a schema to a run in the history."""

import datetime
import os
import re
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypedDict, overload

from dqview import _arrow, _engine, _frames
from dqview._engine import Json
from dqview._errors import Error, boundary
from dqview._paths import PathLike, is_address, path_text
from dqview._run import Run, Runs, run_from_json
from dqview.schemas import Translation, translate

if TYPE_CHECKING:
    from typing_extensions import Unpack

UNNAMED = "unnamed"


class Options(TypedDict, total=False):
    """The keywords of `validate`; docs/python.md describes them."""

    asset: str | None
    partition: object
    partitions: Sequence[object] | None
    history: PathLike | None
    outbox: PathLike | None
    record: bool
    replace: bool
    quarantine: bool | PathLike
    kept_in: Mapping[str, Any] | None
    labels: Mapping[str, object] | None
    metadata: Mapping[str, Any] | None
    cast: bool
    depth: Literal["schema", "data"]
    tags: Sequence[str] | None
    tag_mode: Literal["any", "all"]
    allow_skipped: bool
    threads: int | None
    memory: int | None


class SourceOptions(Options, total=False):
    """With those that say how to read a path."""

    table: str | None
    query: str | None
    at_version: int | None
    delimiter: str | None
    encoding: str | None


_READER_KEYS = SourceOptions.__annotations__.keys() - Options.__annotations__.keys()


def history_path(options: Mapping[str, Any]) -> str | None:
    """With an outbox, the history that counts is elsewhere, so there is no default."""
    path = options.get("history")
    if not path and options.get("outbox") is None:
        path = os.environ.get("DQVIEW_HISTORY") or "history.db"
    if is_address(path):
        raise Error("a history is a file of this machine; to record elsewhere, use 'outbox'")
    return path_text(path) if path else None


def partition_label(partition: object) -> str | None:
    if isinstance(partition, datetime.date):
        return partition.isoformat()
    return None if partition is None else str(partition)


def _partition_labels(partitions: Any) -> list[str | None]:
    labels = [] if isinstance(partitions, str) else [partition_label(each) for each in partitions]
    if not labels:
        raise Error("the option 'partitions' must be a list of at least one label")
    return labels


def make_request(options: Mapping[str, Any]) -> Json:
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        if unknown[0] in _READER_KEYS:
            raise Error(f"the option '{unknown[0]}' is for a path, not for a frame")
        raise Error(f"unknown option '{unknown[0]}'")
    request = {key: value for key, value in options.items() if value is not None}
    request.pop("quarantine", None)
    if "partitions" in request:
        request["partitions"] = _partition_labels(request["partitions"])
    records = request.pop("record", True)
    return request | {
        "history": history_path(options) if records else None,
        "outbox": options.get("outbox") if records else None,
        "partition": partition_label(options.get("partition")),
        "labels": {key: str(value) for key, value in request.get("labels", {}).items()},
    }


def _file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9-]+", "_", text)[:80].strip("_") or "frame"


def _quarantine_file(options: Mapping[str, Any], asset: str) -> Path | None:
    """A new name each time: an earlier run's source must stay as it was."""
    folder = options.get("quarantine")
    if folder is True:
        history = history_path(options)
        folder = history and Path(history).parent / "quarantine"
    if not folder:
        return None
    if is_address(folder):
        raise Error("the option 'quarantine' names a folder of this machine, not an address")
    stem = _file_name(partition_label(options.get("partition")) or asset)
    return Path(path_text(folder), _file_name(asset), f"{stem}.{secrets.token_hex(6)}.parquet")


def _ask_the_library(translation: Translation, frame: Any) -> tuple[Any, Json, dict[str, Any]]:
    """The frame for the engine, the request's `supplied`, and the columns that it names."""
    is_own = _frames.is_pandas(frame) or _frames.is_polars(frame)
    if not translation.judge or not (translation.in_python or is_own):
        return frame, {}, {}
    frame, verdicts = translation.judge(_frames.rereadable(frame))
    supplied: Json = {}
    columns: dict[str, Any] = {}
    for rule, verdict in verdicts.items():
        if isinstance(verdict, dict):
            supplied[rule] = verdict
        else:
            columns[name := f"dqview verdict {len(columns)}"] = verdict
            supplied[rule] = {"column": name}
    return frame, supplied, columns


def _request_under(translation: Translation, options: Mapping[str, Any]) -> Json:
    own, given = translation.request(), make_request(options)
    request = own | given | {"metadata": own.get("metadata", {}) | dict(given.get("metadata", {}))}
    notes = request["notes"] = []
    if not (options.get("asset") or translation.native.get("name") or translation.path):
        request["asset"] = UNNAMED
        notes.append("the schema has no name; give the option 'asset' to keep its runs apart")
    return request


def prepare(frame: Any, translation: Translation, options: Mapping[str, Any]) -> tuple[Json, Any]:
    """The request and the stream that the engine validates."""
    request = _request_under(translation, options)
    reads_rows = options.get("depth") != "schema"
    frame = _frames.eager(frame, rows=reads_rows)
    columns: dict[str, Any] = {}
    if reads_rows:
        frame, request["supplied"], columns = _ask_the_library(translation, frame)
    asset = request.get("asset") or translation.native.get("name") or ""
    request["quarantine"] = _quarantine_file(options, asset)
    request["spool"] = not _frames.is_held(frame)
    return request, _arrow.stream(frame, translation.native, columns, request["notes"])


@boundary()
def validate_translated(frame: Any, translation: Translation, options: Mapping[str, Any]) -> Run:
    return run_from_json(_engine.ask("validate", *prepare(frame, translation, options)))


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
    others = {key: value for key, value in options.items() if key not in _READER_KEYS}
    request = _request_under(translate(schema, cast=options.get("cast", False)), others)
    request |= {key: options.get(key) for key in _READER_KEYS}
    if request["at_version"] is not None:
        request["at_version"] = str(request["at_version"])
    return run_from_json(_engine.ask("validate", request | {"data": paths}))


@boundary()
def record_error(error: str, options: Mapping[str, Any]) -> Run:
    return run_from_json(_engine.ask("record_error", make_request(options) | {"error": error}))


@boundary()
def record_kept(run: int, place: Json, options: Mapping[str, Any]) -> None:
    _engine.call("record_kept", {"history": history_path(options), "run": run, "kept_in": place})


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
    from dqview._collection import is_collection, validate_collection

    if is_collection(schema):
        return validate_collection(frame, schema, options)
    if paths := _paths_in(frame):
        return _validate_paths(paths, schema, options)
    translation = translate(schema, frame, cast=options.get("cast", False))
    return validate_translated(frame, translation, options)
