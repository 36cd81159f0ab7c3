"""The commands that a DAG needs, without a subprocess. Each answers as `--format json` does."""

import datetime
from collections.abc import Mapping
from typing import Any

from dqview import _engine
from dqview._engine import Json
from dqview._errors import Error, boundary
from dqview._options import history_path, partition_label
from dqview._paths import PathLike, path_text


def _refuse_unknown(options: Mapping[str, object]) -> None:
    if options:
        raise Error(f"unknown option '{min(options)}'")


def _range(from_: object, to: object, others: dict[str, object]) -> Json:
    """`from` is a keyword of Python, so it can only come among the others, through `**`."""
    first = others.pop("from", from_)
    if from_ is not None and first is not from_:
        raise Error("the option 'from' is given twice, once as 'from_'")
    return {"from": partition_label(first), "to": partition_label(to)}


@boundary()
def gate(
    asset: str,
    *,
    from_: object = None,
    to: object = None,
    every: str | datetime.timedelta | None = None,
    anomalies: bool = False,
    history: PathLike | None = None,
    **others: object,
) -> dict[str, Any]:
    """Whether downstream work may start on these partitions: the answer's `open` says so.

    Both ends are included, and each is a label, a date (all of that day) or a datetime. A shut gate
    is an answer, with its `blockers`; with `anomalies`, an open anomaly is one. Raises dqview.Error
    if the question cannot be answered.
    """
    request = _range(from_, to, others)
    _refuse_unknown(others)
    request |= {"asset": asset, "every": every, "anomalies": anomalies}
    request["history"] = history_path({"history": history})
    return dict(_engine.ask("gate", request))


@boundary()
def status(
    asset: str | None = None,
    *,
    waived: bool = False,
    anomalies: bool = False,
    history: PathLike | None = None,
    **others: object,
) -> dict[str, Any]:
    """The open `incidents` and `anomalies` of one asset or of all; with `waived`, waived ones too.

    The answer's `success` is false if an incident is open, or with `anomalies`, an anomaly.
    """
    _refuse_unknown(others)
    request: Json = {"asset": asset, "waived": waived, "anomalies": anomalies}
    request["history"] = history_path({"history": history})
    return dict(_engine.ask("incidents", request))


@boundary()
def revalidate(
    asset: str,
    *partitions: object,
    failing: bool = False,
    all: bool = False,
    from_: object = None,
    to: object = None,
    source: PathLike | None = None,
    schema: PathLike | None = None,
    recorded_schema: bool = False,
    no_record: bool = False,
    allow_skipped: bool = False,
    label: Mapping[str, object] | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    history: PathLike | None = None,
    **others: object,
) -> list[dict[str, Any]]:
    """Validates recorded partitions again, and returns the new runs, whether they pass or fail.

    Partitions are given one by one or as a list. If one cannot run, dqview.Error is raised once the
    others have been recorded.
    """
    request = _range(from_, to, others)
    _refuse_unknown(others)
    lists = (each if isinstance(each, list | tuple) else [each] for each in partitions)
    labels = [partition_label(each) for given in lists for each in given]
    if partitions and not labels:
        raise Error("the list of partitions is empty")
    request |= {
        "asset": asset,
        "partitions": labels,
        "failing": failing,
        "all": all,
        "source": source and path_text(source),
        "schema_path": schema,
        "recorded_schema": recorded_schema,
        "no_record": no_record,
        "allow_skipped": allow_skipped,
        "labels": {key: str(value) for key, value in (label or {}).items()},
        "threads": threads,
        "memory": memory,
        "history": history_path({"history": history}),
    }
    return list(_engine.ask("revalidate", request))
