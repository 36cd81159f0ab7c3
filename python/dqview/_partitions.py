"""The partitions that an orchestrator's step covers."""

import contextlib
import sys
from collections.abc import Sequence
from typing import Any

from dqview._frames import is_instance


def covering(keys: Sequence[object]) -> dict[str, Any]:
    """The option for one frame that holds all of `keys`."""
    if len(keys) > 1:
        return {"partitions": [str(key) for key in keys]}
    return {"partition": str(keys[0]) if keys else None}


def dagster_keys(context: Any, definition: Any) -> Sequence[object]:
    """`definition` is the asset's own: an unpartitioned asset may be part of a partitioned run."""
    if definition is None:
        return []
    if context.has_partition_key:
        return [context.partition_key]
    if not context.has_partition_key_range:
        return []
    loading = sys.modules["dagster"].partition_loading_context
    with loading(dynamic_partitions_store=context.instance):
        return list(definition.get_partition_keys_in_range(context.partition_key_range))


def _rivers_keys(partition: Any) -> Sequence[object]:
    """rivers sorts them as text, though a static definition has an order of its own."""
    places = {key: place for place, key in enumerate(getattr(partition.definition, "keys", ()))}
    return sorted(partition.keys, key=lambda key: places.get(str(key), 0))


def is_dagsters(context: object) -> bool:
    kinds = ("AssetExecutionContext", "OpExecutionContext")
    return any(is_instance(context, "dagster", kind) for kind in kinds)


def context_keys(context: Any) -> Sequence[object]:
    """Of Dagster's context, of rivers', or of any other with a `partition_key`."""
    if is_instance(context, "rivers", "AssetExecutionContext"):
        return _rivers_keys(context.partition) if context.partition else []
    if is_dagsters(context):
        with contextlib.suppress(sys.modules["dagster"].DagsterError):  # it is not an asset's
            return dagster_keys(context, context.assets_def.partitions_def)
    if getattr(context, "has_partition_key", False):
        return [context.partition_key]
    if getattr(context, "has_partition_key_range", False):
        return ["..".join(context.partition_key_range)]
    return []
