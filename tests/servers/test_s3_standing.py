"""What the history says of a bucket's data holds only while the bucket says the same."""

from messages import s3_error
from proxy import answer
from sample import SCHEMA, orders


def project(dqview, source, store, **more):
    dqview.write("schema.json", SCHEMA)
    asset = {"name": "orders", "source": source, "schema": "schema.json", "store": store}
    dqview.write("dqview.json", {"assets": [asset], "history": "history.db", **more})


def test_the_gate_says_why_it_could_not_ask(dqview, bucket, proxy):
    dqview.validate(bucket.put("a.parquet", orders(is_clean=True)), status=0)
    proxy.inject(answer(s3_error(403, "ExpiredToken")))
    assert "ExpiredToken" in dqview("gate", "orders", status=1).stdout


def test_a_store_that_was_replaced_shuts_the_gate(dqview, bucket):
    project(dqview, bucket.put("in.parquet", orders(is_clean=True)), bucket.url("out.parquet"))
    dqview("materialize")
    assert dqview.blockers() == []
    bucket.put("out.parquet", bucket.get("out.parquet")[::-1])
    assert dqview.blockers() == ["not_stored"]
    dqview("materialize")
    assert dqview.blockers() == []


def test_data_that_comes_into_a_waived_gap_shuts_the_gate(dqview, bucket):
    for day in 1, 2, 3, 4, 6:
        bucket.put(f"t/2020-03-0{day}.parquet", orders(is_clean=True))
    dqview.validate(bucket.url("t/{partition}.parquet"), status=0)
    dqview("waive", "orders", "--rule", "missing", "--reason", "the shop was closed")
    week = "gate", "orders", "--from", "2020-03-01", "--to", "2020-03-06"
    dqview(*week)
    bucket.put("t/2020-03-05.parquet", orders())
    assert "is there now" in dqview(*week, status=1).stdout


def test_a_quarantined_copy_stands_in_only_for_an_object_that_is_gone(dqview, bucket, proxy):
    project(dqview, bucket.put("in.parquet", orders()), "out.parquet", quarantine="rejected")
    dqview("materialize", status=1)
    bucket.delete("in.parquet")
    assert "quarantined copy" in dqview("revalidate", "orders", status=1).stderr
    proxy.inject(answer(s3_error(403, "AccessDenied")))
    assert "out of reach" in dqview("revalidate", "orders", status=2).stderr


def test_a_history_cannot_be_in_a_bucket(dqview, bucket):
    assert "--outbox" in dqview("runs", "--history", bucket.url("h.db"), status=2).stderr
