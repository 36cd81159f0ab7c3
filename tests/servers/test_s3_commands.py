"""An address in a bucket works in every command that takes a path."""

import io
import json
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from messages import Reply, s3_error
from proxy import after, answer, spoil
from sample import SCHEMA, csv, expected, noise, orders, outcome, with_parent

pytestmark = pytest.mark.usefixtures("proxy")


def downloads(proxy):
    return [request for request in proxy.take() if request.is_download]


def customers(count):
    return pa.table({"id": pa.array(range(count), pa.int32())})


def test_profile_and_infer_give_what_they_give_for_a_file(dqview, bucket):
    url, path = bucket.put("orders.parquet", orders()), dqview.write("orders.parquet", orders())
    profile = dqview.json("profile", url)
    assert (profile["rows"], profile["columns"]) == (200, dqview.json("profile", path)["columns"])
    schema = json.loads(dqview("infer", url).stdout)
    assert schema == json.loads(dqview("infer", path).stdout)
    assert dqview.validate(url, schema=schema, status=0)["rows"] == 200


@pytest.mark.parametrize("parent", ["customers/a.parquet", "customers"])
def test_a_foreign_keys_parent(dqview, bucket, proxy, parent):
    bucket.put("customers/a.parquet", customers(9))
    path, schema = dqview.write("a.parquet", orders(is_clean=True)), with_parent(bucket.url(parent))
    assert outcome(dqview.validate(path, schema=schema)) == (200, {"known": 20})
    assert len(downloads(proxy)) == 1
    bucket.put("customers/a.parquet", customers(10))
    dqview.validate(path, schema=schema, status=0)
    proxy.take()
    assert dqview.blockers() == []
    bucket.put("customers/a.parquet", customers(8))
    assert dqview.blockers() == ["changed"]
    assert not downloads(proxy)


@pytest.mark.parametrize("source", ["t/a.csv", "t"])
def test_the_gate_tells_a_change_and_downloads_nothing(dqview, bucket, proxy, source):
    content = csv(orders(is_clean=True))
    bucket.put("t/a.csv", content)
    dqview.validate(bucket.url(source), status=0)
    proxy.take()
    assert dqview.blockers() == []
    bucket.put("t/a.csv", content.replace(b"open", b"OPEN"))
    assert dqview.blockers() == ["changed"]
    bucket.put("t/a.csv", content)
    assert dqview.blockers() == []
    bucket.put("t/b.csv", content)
    assert dqview.blockers() == (["changed"] if source == "t" else [])
    for key in "t/a.csv", "t/b.csv":
        bucket.delete(key)
    assert dqview.blockers() == ["unreachable"]
    assert not downloads(proxy)


def test_the_gate_is_shut_while_the_bucket_cannot_be_asked(dqview, bucket, proxy):
    dqview.validate(bucket.put("a.parquet", orders(is_clean=True)), status=0)
    proxy.inject(answer(s3_error(403, "AccessDenied")))
    assert dqview.blockers() == ["unreachable"]


def test_a_history_does_not_choose_the_endpoint(dqview, bucket, proxy, dead_end):
    dqview.validate(bucket.put("a.parquet", orders(is_clean=True)), status=0)
    proxy.take()
    elsewhere = {"AWS_ENDPOINT_URL": dead_end, "AWS_MAX_ATTEMPTS": 1}
    assert dqview.blockers(env=elsewhere) == ["unreachable"]
    assert not proxy.take()
    assert proxy.host.encode() not in dqview.history.read_bytes()


def test_reading_a_history_contacts_nothing(dqview, bucket, proxy):
    dqview.validate(bucket.put("a.parquet", orders()))
    proxy.take()
    for command in ["status"], ["runs"], ["show", 1], ["rows", 1, "amount|min"], ["report"]:
        assert dqview(*command, status=None).stdout
    assert not proxy.take()


def test_all_failing_rows_are_read_again_unless_the_object_has_changed(dqview, bucket):
    dqview.validate(bucket.put("a.parquet", orders(5000)))
    listed = dqview("rows", 1, "amount|min", "--all", "--format", "csv").stdout.splitlines()
    assert len(listed) - 1 == expected(5000)[1]["amount|min"]
    bucket.put("a.parquet", orders(4000))
    assert "changed" in dqview("rows", 1, "amount|min", "--all", status=2).stderr


def test_revalidate_reads_the_repair(dqview, bucket):
    dqview.validate(bucket.put("a.parquet", orders()), "--partition", "1")
    dqview("revalidate", "orders", "1", status=1)
    bucket.put("a.parquet", orders(is_clean=True))
    dqview("revalidate", "orders", "--failing")
    moved = bucket.put("moved/1.parquet", orders(300))
    dqview("revalidate", "orders", "1", "--source", moved, status=1)
    runs = [(run["status"], run["rows"]) for run in dqview.json("runs")]
    assert runs == [("failed", 300), ("passed", 200), ("failed", 200), ("failed", 200)]


def test_a_backtest_gives_what_it_gives_for_files(dqview, bucket):
    for day in 1, 2:
        bucket.put(f"t/{day}.parquet", orders(100 * day, is_clean=True))
        dqview.write(f"t/{day}.parquet", orders(100 * day, is_clean=True))
    told = []
    for folder, history in (bucket.url("t"), "remote.db"), ("t", "local.db"):
        dqview.validate(folder + "/{partition}.parquet", "--history", history, status=0)
        trial = "backtest", "orders", "--expr", "id < 150", "--history", history
        told.append(dqview(*trial, status=1).stdout)
    assert told[0] == told[1]
    assert "50" in told[0]
    bucket.put("t/2.parquet", orders(100))
    trial = "backtest", "orders", "--expr", "id < 150", "--history", "remote.db"
    assert "changed" in dqview(*trial, status=None).stdout


def project(dqview, source, store, schema=SCHEMA, **more):
    dqview.write("schema.json", schema)
    asset = {"name": "orders", "source": source, "schema": "schema.json", "store": store}
    dqview.write("dqview.json", {"assets": [asset], **more})


def stored(bucket, key):
    return pq.read_table(io.BytesIO(bucket.get(key)))


def test_materialize_stores_what_is_valid_and_only_once(dqview, bucket, proxy):
    good = orders(is_clean=True)
    bucket.put("in/1.csv", csv(good))
    bucket.put("in/2.csv", csv(orders()))
    project(dqview, bucket.url("in/{partition}.csv"), bucket.url("out +é/day={partition}.parquet"))
    dqview("materialize", status=1)
    assert bucket.keys("out") == ["out +é/day=1.parquet"]
    assert stored(bucket, "out +é/day=1.parquet").to_pylist() == good.to_pylist()
    bucket.put("in/2.csv", csv(good))
    dqview("materialize")
    proxy.take()
    dqview("materialize")
    assert dqview.blockers() == []
    assert not [r for r in proxy.take() if r.is_download or r.method == "PUT"]
    bucket.delete("out +é/day=1.parquet")
    bucket.put("out +é/day=2.parquet", bytes(len(bucket.get("out +é/day=2.parquet"))))
    assert dqview.blockers() == ["not_stored", "not_stored"]
    dqview("materialize")
    assert [stored(bucket, key).num_rows for key in bucket.keys("out")] == [200, 200]


def test_a_failed_partition_is_quarantined_and_the_store_stays(dqview, bucket):
    url = bucket.put("in.parquet", orders(is_clean=True))
    project(dqview, url, bucket.url("out.parquet"), quarantine="rejected")
    dqview("materialize")
    before = bucket.get("out.parquet")
    bucket.put("in.parquet", orders(5000))
    dqview("materialize", status=1)
    assert bucket.get("out.parquet") == before
    bucket.delete("in.parquet")
    listed = dqview("rows", 2, "amount|min", "--all", "--format", "csv").stdout.splitlines()
    assert len(listed) - 1 == expected(5000)[1]["amount|min"]


def test_a_store_in_its_own_source_is_refused(dqview, bucket):
    bucket.put("t/a.parquet", orders(is_clean=True))
    project(dqview, bucket.url("t"), bucket.url("t/out.parquet"))
    assert "source" in dqview("materialize", status=2).stderr
    assert bucket.keys() == ["t/a.parquet"]


def test_a_refused_write_stores_nothing_and_shuts_the_gate(dqview, bucket, proxy):
    project(dqview, bucket.put("in.parquet", orders(is_clean=True)), bucket.url("out.parquet"))
    proxy.inject(answer(s3_error(403, "AccessDenied")), lambda r: r.method == "PUT", times=1)
    dqview("materialize", status=2)
    assert "AccessDenied" in dqview.printed
    assert bucket.keys("out") == []
    assert dqview.blockers() != []
    proxy.inject(spoil(is_dropped=True), lambda r: r.method == "PUT", times=1)
    dqview("materialize")
    assert (stored(bucket, "out.parquet").num_rows, dqview.blockers()) == (200, [])


@pytest.fixture
def large(dqview, bucket):
    """A project whose table is stored in parts, over an object that is there already."""
    table = pa.table({"scan": noise(3400, 10_000)})
    schema = {"columns": [{"name": "scan", "type": "Binary"}]}
    project(
        dqview, str(dqview.write("in.parquet", table)), bucket.put("out.parquet", "old"), schema
    )
    return table


def uploads(bucket):
    listed = bucket.client.list_multipart_uploads(Bucket=bucket.name, Prefix="out.parquet")
    return listed.get("Uploads", [])


def is_last_part(request):
    return request.query.get("partNumber") == "2"


def is_completion(request):
    return request.method == "POST" and "uploadId" in request.query


def test_a_large_table_appears_whole_in_spite_of_faults(dqview, bucket, proxy, large):
    seen = []
    proxy.inject(answer(s3_error(503, "SlowDown")), is_last_part, times=1)
    proxy.inject(spoil(is_dropped=True), is_last_part, times=1)
    proxy.inject(after(lambda: seen.append(bucket.get("out.parquet"))), is_completion)
    dqview("materialize")
    assert seen == [b"old"]
    assert stored(bucket, "out.parquet")["scan"].equals(large["scan"])
    assert not uploads(bucket)


@pytest.mark.parametrize(
    ("reply", "when"),
    [
        (s3_error(403, "AccessDenied"), is_last_part),
        (s3_error(200, "InternalError"), is_completion),
    ],
    ids=["a part", "an error in a 200"],
)
def test_a_failed_upload_leaves_the_old_object_and_no_parts(
    dqview, bucket, proxy, large, reply, when
):
    plan = proxy.inject(answer(reply), when)
    dqview("materialize", status=2, env={"AWS_MAX_ATTEMPTS": 2})
    assert plan.hits
    assert (bucket.get("out.parquet"), uploads(bucket)) == (b"old", [])
    assert dqview.blockers() != []


def test_an_interrupted_upload_leaves_the_old_object_and_no_parts(dqview, bucket, proxy, large):
    has_stalled = threading.Event()

    def stall(request, origin):
        has_stalled.set()
        return Reply(is_dropped=True, stalls=True)

    proxy.inject(stall, is_last_part)
    dqview.interrupt("materialize", once=has_stalled)
    assert (bucket.get("out.parquet"), uploads(bucket)) == (b"old", [])
