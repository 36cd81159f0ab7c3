"""The schemas and frames that the tests share."""

from pathlib import Path

import dataframely as dy
import pandera.polars as pa
import polars as pl

ROOT = Path(__file__).parents[2]


class Orders(dy.Schema):
    """Orders placed in the shop."""

    id = dy.Int64(primary_key=True, min=0, description="Order id")
    amount = dy.Float64(nullable=True, min_exclusive=0)
    status = dy.String(regex="^(open|closed)$")

    @dy.rule()
    def open_orders_have_amount(cls):
        return (pl.col("status") != "open") | pl.col("amount").is_not_null()


class OrdersModel(pa.DataFrameModel):
    id: int = pa.Field(unique=True, ge=0)
    amount: float = pa.Field(nullable=True, gt=0)
    status: str = pa.Field(isin=["open", "closed"])

    @pa.dataframe_check
    def open_orders_have_amount(cls, data):
        return data.lazyframe.select((pl.col("status") != "open") | pl.col("amount").is_not_null())


class Payments(dy.Schema):
    id = dy.Int64(primary_key=True)


class Sales(dy.Collection):
    orders: dy.LazyFrame[Orders]
    payments: dy.LazyFrame[Payments]
    refunds: dy.LazyFrame[Payments] | None

    @dy.filter()
    def paid(self):
        return self.orders.join(self.payments, on="id")


def sales(paid):
    return Sales.cast({"orders": GOOD, "payments": pl.DataFrame({"id": paid})})


GOOD = pl.DataFrame(
    {"id": [1, 2, 3], "amount": [5.0, None, 2.5], "status": ["open", "closed", "closed"]}
)
BAD = pl.DataFrame(
    {"id": [1, 1, 3], "amount": [-5.0, None, 2.5], "status": ["open", "open", "lost"]}
)
BAD_COUNTS = {
    "open_orders_have_amount": 1,
    "primary_key": 2,
    "amount|min_exclusive": 1,
    "status|regex": 1,
}


def verdicts(run):
    """Of a run's JSON."""
    return [(rule["id"], rule["status"], rule["failed"], rule["tested"]) for rule in run["rules"]]


def failed_rules(run):
    """Of a run's JSON."""
    return {rule["id"]: rule["failed"] for rule in run["rules"] if rule["status"] == "failed"}
