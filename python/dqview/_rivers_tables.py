"""Where rivers' Delta and DuckDB handlers have put a frame, as the engine's `kept_in`.

A place selects the rows that the handler would load for a downstream asset. It holds none of the
handler's options, which is where credentials are.
"""

import logging
import os
import re
import urllib.parse
from typing import Any

from dqview._engine import Json
from dqview._frames import is_instance
from dqview._paths import absolute, is_address
from dqview._run import Run
from dqview._values import quote_name

_HELD_AS_IS = re.compile(
    r"Int\d\d?|Float(32|64)|String|Binary|Boolean|Date|Datetime\('us'(, 'UTC')?\)"
)
"""The types that either kind of table gives back unchanged."""


def _escaped(text: str) -> str:
    return urllib.parse.quote(text, safe=":")


def _delta_partitions(handler: Any, uri: str, metadata: Any, partition: Any) -> list[str]:
    """As COLUMN=VALUE/... One key may be many of the table's partitions, as a month is of days."""
    import deltalake

    table = deltalake.DeltaTable(uri, storage_options=handler.storage_options)
    filters = handler.partition_filters(metadata, partition)[0]
    columns = list(dict.fromkeys(column for column, _, _ in filters))
    if not set(columns) <= set(table.metadata().partition_columns):
        return []
    values = ", ".join(f"CAST({quote_name(column)} AS VARCHAR)" for column in columns)
    predicate = handler.partition_predicate(metadata, partition)
    query = f"SELECT DISTINCT {values} FROM t WHERE {predicate}"
    found = deltalake.QueryBuilder().register("t", table).execute(query).read_all()
    rows = zip(*(column.to_pylist() for column in found.columns), strict=True)
    return sorted(
        "/".join(f"{_escaped(name)}={_escaped(row[at])}" for at, name in enumerate(columns))
        for row in rows
    )


def _delta_place(handler: Any, context: Any, partition: Any) -> Json | None:
    uri, mode = (
        context.output_metadata[f"delta/{key}"].raw_value() for key in ("table_uri", "mode")
    )
    path = urllib.parse.unquote(uri.removeprefix("file://")) if uri.startswith("file://") else uri
    if mode == "ignore" or (is_address(path) and not re.match("s3a?://", path)):
        return None
    table = absolute(os.path.expanduser(path))
    if partition is None:
        return {"paths": [table]}
    parts = _delta_partitions(handler, uri, context.asset_metadata, partition)
    return {"paths": [f"{table}/{part}" for part in parts]} if parts else None


def _duckdb_place(handler: Any, context: Any, partition: Any) -> Json | None:
    database = handler.resource.database
    if not isinstance(database, str) or not os.path.isfile(path := os.path.expanduser(database)):
        return None  # DuckLake, MotherDuck or memory
    names = handler.table_name(context.asset_name, context.asset_metadata)
    table = ".".join(map(quote_name, names))
    if partition is None:
        return {"paths": [absolute(path)], "table": table}
    predicate = handler.partition_predicate(context.asset_metadata, partition)
    return {"paths": [absolute(path)], "query": f"SELECT * FROM {table} WHERE {predicate}"}


def _needs_cast(run: Run) -> bool:
    """An Enum comes back as text, for one. A cast must not hide a type that was wrong already."""
    if any(rule.endswith("|dtype") for rule in run.failed):
        return False
    return not all(_HELD_AS_IS.fullmatch(column["type"] or "") for column in run.json["columns"])


def place_of(handler: Any, context: Any, partition: Any, run: Run) -> Json | None:
    """After `handle_output`, whose metadata shows that rivers' own code wrote. None if the engine
    cannot read the frame's rows from there. `partition` has the keys that `run` counts for."""
    written = context.output_metadata or {}
    place = None
    try:
        if "delta/table_uri" in written and is_instance(
            handler, "rivers.io_handlers.delta", "DeltaIOHandler"
        ):
            place = _delta_place(handler, context, partition)
        elif "duckdb/table" in written and is_instance(
            handler, "rivers.integrations.duckdb.io_handler", "DuckDBIOHandler"
        ):
            place = _duckdb_place(handler, context, partition)
    except Exception as error:  # as without a `partition_expr`. The step has done its work
        logging.getLogger("dqview").warning(
            "'%s' cannot be validated again from its table: its rows there are not known (%s)",
            run.asset,
            type(error).__name__,
        )
        return None
    return place | {"cast": True} if place and _needs_cast(run) else place
