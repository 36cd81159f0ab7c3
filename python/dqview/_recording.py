"""A frame and a translated schema to a run in the history."""

import re
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dqview import _arrow, _engine, _frames
from dqview._engine import Json
from dqview._errors import Error, boundary
from dqview._options import history_path, make_request, partition_label
from dqview._paths import is_address, path_text
from dqview._run import Run, run_from_json
from dqview.schemas import Translation

UNNAMED = "unnamed"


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


def request_under(translation: Translation, options: Mapping[str, Any]) -> Json:
    own, given = translation.request(), make_request(options)
    request = own | given | {"metadata": own.get("metadata", {}) | dict(given.get("metadata", {}))}
    notes = request["notes"] = []
    if not (options.get("asset") or translation.native.get("name") or translation.path):
        request["asset"] = UNNAMED
        notes.append("the schema has no name; give the option 'asset' to keep its runs apart")
    return request


def prepare(frame: Any, translation: Translation, options: Mapping[str, Any]) -> tuple[Json, Any]:
    """The request and the stream that the engine validates."""
    request = request_under(translation, options)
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


@boundary()
def record_error(error: str, options: Mapping[str, Any]) -> Run:
    return run_from_json(_engine.ask("record_error", make_request(options) | {"error": error}))


@boundary()
def record_kept(run: int, place: Json, options: Mapping[str, Any]) -> None:
    _engine.call("record_kept", {"history": history_path(options), "run": run, "kept_in": place})
