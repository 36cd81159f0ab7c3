"""Assets that know nothing of dqview. A worker process imports only this module."""

from typing import Annotated

import dataframely as dy
import obstore.store
import pandera.typing.polars
import polars as pl
import rivers as rs
from shop import BAD, GOOD, Orders, OrdersModel

STORED = {
    "io_handler": rs.PickleIOHandler(store=obstore.store.LocalStore("store", mkdir=True)),
    "partitions_def": rs.PartitionsDefinition.static_(["good", "bad"]),
}


def frame(context):
    return GOOD if context.partition_key == "good" else BAD


@rs.Asset(**STORED)
def orders(context: rs.AssetExecutionContext) -> dy.DataFrame[Orders]:
    return frame(context)


@rs.Asset(**STORED)
async def modelled(context) -> pandera.typing.polars.DataFrame[OrdersModel]:
    return frame(context)


@rs.Asset(**STORED)
def downstream(orders: pl.DataFrame) -> Annotated[pl.DataFrame, Orders]:
    mine = rs.MetadataValue.json('{"name": "Mine"}')
    return rs.Output(orders, metadata={"dataframely/schema": mine})


def outputs(prefix):
    return [
        rs.AssetDef(f"{prefix}_steady", type_hint=dy.DataFrame[Orders], **STORED),
        rs.AssetDef(f"{prefix}_varying", type_hint=Annotated[pl.DataFrame, OrdersModel], **STORED),
    ]


@rs.Asset.from_multi(output_defs=outputs("returned"))
def returned(context):
    return {"returned_steady": GOOD, "returned_varying": frame(context)}


@rs.Asset.from_multi(output_defs=outputs("yielded"))
def yielded(context):
    yield rs.Output(GOOD, output_name="yielded_steady")
    yield rs.Output(frame(context), output_name="yielded_varying")


class ClassForm(rs.Asset):
    io_handler = STORED["io_handler"]
    partitions_def = STORED["partitions_def"]

    @classmethod
    def materialize(cls) -> dy.DataFrame[Orders]:
        return GOOD


class Collecting(rs.BaseIOHandler):
    def handle_output(self, context, obj):
        pl.collect_all([obj])

    def load_input(self, context):
        raise NotImplementedError


@rs.Asset(**STORED | {"io_handler": Collecting()})
def lazy(context) -> "dy.LazyFrame[DefinedBelow]":
    return frame(context).lazy()


class DefinedBelow(Orders):
    pass


ASSETS = [orders, modelled, downstream, returned, yielded, ClassForm, lazy]
