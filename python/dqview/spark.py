"""Validates a Spark DataFrame where its rows are, and records one run on the driver.

For each key that a rule needs, the engine gives every row a route, Spark brings equal routes
together, and the engine's verdicts join the rows as Boolean columns. Then each Spark partition is
judged as one share, and only the shares' tallies reach the driver.

Spark reads dots, backticks and case in a name, so it is given columns that are named by position.
The executors put the real names back for the engine.
"""

import inspect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
from py4j.protocol import Py4JError
from pyspark import TaskContext
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, types
from pyspark.sql.pandas.types import to_arrow_schema

from dqview import _engine
from dqview._engine import Json
from dqview._errors import Error, boundary
from dqview._options import Options
from dqview._recording import prepare
from dqview._run import Run, run_from_json
from dqview.schemas import translate

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["validate"]

_ROUTE = "route"
_PASSES, _NOT_TESTED = 1, 2


@dataclass(frozen=True)
class _Stage:
    """What an executor needs to know of a frame."""

    request: Json
    columns: Any

    def table(self, batches: Iterable[Any]) -> Any:
        """With the real names and the driver's types: Spark gives timestamps the session's zone."""
        named = (batch.rename_columns(self.columns.names) for batch in batches)
        return pa.Table.from_batches((batch.cast(self.columns) for batch in named), self.columns)

    def add_routes(self, batches: Iterable[Any]) -> Iterator[Any]:
        for batch in batches:
            routes = _engine.call("route", self.request, self.table([batch]))
            yield batch.append_column(_ROUTE, _array(pa.int64(), routes, batch.num_rows))

    def add_verdicts(self, batches: Iterable[Any]) -> Iterator[Any]:
        held = list(batches)
        if not held:
            return
        table = pa.Table.from_batches(held)
        answer = _engine.call("verdicts", self.request, self.table(held))
        cells = _array(pa.uint8(), answer, len(answer))
        for position in range(len(self.request["rules"])):
            own = cells.slice(position * table.num_rows, table.num_rows)
            verdicts = pc.if_else(pc.equal(own, _NOT_TESTED), None, pc.equal(own, _PASSES))
            table = table.append_column(_by_position(table.num_columns), verdicts)
        yield from table.to_batches()

    def tally(self, batches: Iterable[Any], watched: Json) -> Iterator[Any]:
        share = {"share": TaskContext.get().partitionId(), "watched": watched}
        tally = _engine.call("share", self.request | share, self.table(batches))
        yield pa.record_batch({"tally": pa.array([tally], pa.binary())})


def _arrow_schema(frame: Any) -> Any:
    """Timestamps are in UTC, which newer releases of Spark must be told."""
    takes_zone = "timezone" in inspect.signature(to_arrow_schema).parameters
    return to_arrow_schema(frame.schema, **({"timezone": "UTC"} if takes_zone else {}))


def _array(kind: Any, values: bytes, length: int) -> Any:
    return pa.Array.from_buffers(kind, length, [None, pa.py_buffer(values)])


def _by_position(position: int) -> str:
    return f"c{position}"


def _with_fields(frame: Any, names: Iterable[str], kind: Any) -> Any:
    return types.StructType([*frame.schema, *(types.StructField(name, kind) for name in names)])


def _shuffle(frame: Any, stage: _Stage, rules: list[str]) -> tuple[Any, _Stage]:
    """The frame with the verdicts of `rules`, which have one key."""
    judging = replace(stage, request=stage.request | {"rules": rules})
    positions = range(len(stage.columns), len(stage.columns) + len(rules))
    with_verdicts = _with_fields(frame, map(_by_position, positions), types.BooleanType())
    routed = frame.mapInArrow(judging.add_routes, _with_fields(frame, [_ROUTE], types.LongType()))
    judged = routed.repartition(_ROUTE).drop(_ROUTE).mapInArrow(judging.add_verdicts, with_verdicts)
    columns, supplied = stage.columns, dict(stage.request["supplied"])
    for rule in rules:
        name = f"dqview verdict {rule}"
        columns = columns.append(pa.field(name, pa.bool_()))
        supplied[rule] = {"column": name}
    return judged, _Stage(stage.request | {"supplied": supplied}, columns)


def _tallies(frame: Any, stage: _Stage, watched: Json) -> list[bytes]:
    shared = frame.sparkSession.sparkContext.broadcast(watched)
    try:
        tallied = frame.mapInArrow(
            lambda batches: stage.tally(batches, shared.value), "tally binary"
        )
        return [bytes(row.tally) for row in tallied.collect()]
    except (Py4JError, PySparkException) as error:
        raise Error(f"the Spark job failed: {error}") from error
    finally:
        shared.destroy()


@boundary()
def validate(frame: Any, schema: Any, **options: "Unpack[Options]") -> Run:
    """As dqview.validate, for a pyspark.sql.DataFrame. dqview must be installed on the executors.

    A rule that needs all rows in one place, or whose code is in Python, cannot run here. If
    nothing failed that raises dqview.Error, unless `allow_skipped`.
    """
    if not isinstance(frame, DataFrame):
        raise Error(f"a {type(frame).__name__} is not a Spark frame; dqview.validate takes others")
    if not frame.columns:
        raise Error("the Spark frame has no columns, so its rows cannot reach the engine")
    if options.get("quarantine"):
        raise Error("a Spark frame cannot be quarantined: its rows never reach the driver")
    translation = translate(schema, cast=options.get("cast", False))
    columns = _arrow_schema(frame)
    request, _ = prepare(columns.empty_table(), replace(translation, judge=None), options)
    request |= {"schema": translation.native, "dialect": "native", "supplied": {}}
    on_executors = {"history": None, "outbox": None, "threads": options.get("threads") or 1}
    stage = _Stage(request | on_executors, columns)
    plan = _engine.ask("distribute", request, columns.empty_table())
    frame = frame.toDF(*map(_by_position, range(len(columns))))
    for shuffle in plan["shuffles"]:
        frame, stage = _shuffle(frame, stage, shuffle["rules"])
    tallies = [] if options.get("depth") == "schema" else _tallies(frame, stage, plan["watched"])
    request |= {"supplied": stage.request["supplied"], "watched": plan["watched"]}
    return run_from_json(_engine.merge(request, stage.columns.empty_table(), tallies))
