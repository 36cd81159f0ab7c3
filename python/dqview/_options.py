"""The keywords of `validate`, and the keys of a request that they become."""

import datetime
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from dqview._engine import Json
from dqview._errors import Error
from dqview._paths import PathLike, is_address, path_text


class Options(TypedDict, total=False):
    """docs/python.md describes them."""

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


READER_KEYS = SourceOptions.__annotations__.keys() - Options.__annotations__.keys()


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
        if unknown[0] in READER_KEYS:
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
