"""Objects and prefixes are read as files and folders are."""

import gzip
import io
import threading
from collections import Counter

import pyarrow.parquet as pq
import pytest
from messages import Reply, repeated_bytes
from proxy import after, answer
from sample import SCHEMA, bulky, csv, expected, noise, orders, outcome, parquet

pytestmark = pytest.mark.usefixtures("proxy")


def with_columns(*columns):
    return SCHEMA | {"columns": [*SCHEMA["columns"], *columns]}


@pytest.mark.parametrize(
    ("key", "encode"),
    [
        ("a.parquet", parquet),
        ("a.csv", csv),
        ("a.csv.gz", lambda table: gzip.compress(csv(table))),
        ("no-suffix", parquet),
    ],
)
def test_an_object_is_read_and_no_byte_twice(dqview, bucket, proxy, key, encode):
    content = encode(orders(2000))
    run = dqview.validate(bucket.put(key, content))
    assert outcome(run) == expected(2000)
    assert (run["source"]["paths"], run["source"]["size"]) == ([bucket.url(key)], len(content))
    assert not repeated_bytes(proxy.take())


@pytest.mark.parametrize("prefix", ["t", "t/", ""])
def test_a_prefix_is_one_partition(dqview, bucket, proxy, prefix):
    bucket.put("t/", "")
    bucket.put("t/a.parquet", orders(100))
    bucket.put("t/deeper/", "")
    bucket.put("t/deeper/b.csv", csv(orders(100, 100)))
    for ignored in "t/_SUCCESS", "t/.a.parquet.crc", "t/deeper_$folder$", "t/_logs/x.csv":
        bucket.put(ignored, "")
    assert outcome(dqview.validate(bucket.url(prefix))) == expected(200)
    assert not repeated_bytes(proxy.take())


def test_a_prefix_ends_at_a_slash(dqview, bucket):
    for key in "day=1/a.parquet", "day=10/a.parquet", "day=1.parquet", "day=1-old/a.parquet":
        bucket.put(key, orders())
    assert outcome(dqview.validate(bucket.url("day=1"))) == expected()


def test_objects_and_files_form_one_partition(dqview, bucket):
    paths = bucket.put("a.parquet", orders(100)), dqview.write("b.parquet", orders(100, 100))
    assert outcome(dqview.validate(*paths)) == expected(200)


def test_hive_folders_give_columns(dqview, bucket):
    for i, shop in enumerate(["north", "a%2Fb%20c", "__HIVE_DEFAULT_PARTITION__"]):
        bucket.put(f"t/year=2026/shop={shop}/part-0.parquet", orders(100, 100 * i))
    schema = with_columns(
        {"name": "year", "type": "Int64", "checks": ["min=2026"]},
        {"name": "shop", "type": "String", "checks": ["regex='^a/b c$'"]},
    )
    failures = expected(300)[1] | {"shop|regex": 100, "shop|nullability": 100}
    for prefix in "t", "t/year=2026/":
        assert outcome(dqview.validate(bucket.url(prefix), schema=schema)) == (300, failures)


def test_odd_keys_are_listed_and_named(dqview, aws, bucket):
    names = ["a b", "a+b", "a%20b", "100%", "a=b&c", "what?#", "é€😀", ":*()!$,;@[]", "<\"'>", "~"]
    names += ["back\\slash", "tab\t"]
    urls = [
        bucket.put(f"odd +%é/{name}.parquet", orders(100, 100 * i)) for i, name in enumerate(names)
    ]
    aws.page_size = 1
    assert outcome(dqview.validate(bucket.url("odd +%é"))) == expected(100 * len(names))
    run = dqview.validate(*urls)
    assert (outcome(run), run["source"]["paths"]) == (expected(100 * len(names)), urls)


def test_a_listing_is_paged(dqview, aws, bucket, proxy):
    for i in range(7):
        bucket.put(f"t/{'' if i % 2 else f'd{i}/'}{i}.parquet", orders(100, 100 * i))
    aws.page_size = 2
    assert outcome(dqview.validate(bucket.url("t"))) == expected(700)
    assert len({r.query.get("continuation-token") for r in proxy.take()} - {None}) >= 3


def test_a_folder_in_a_prefix_costs_no_listing_of_its_own(dqview, bucket, proxy):
    for day in range(20):
        bucket.put(f"t/day={day}/a.parquet", orders(100, 100 * day))
    assert outcome(dqview.validate(bucket.url("t"))) == expected(2000)
    assert sum(request.is_listing for request in proxy.take()) < 20


@pytest.mark.parametrize("page_size", [1, None])
@pytest.mark.parametrize(
    ("marker", "cause"),
    [
        ("_temporary/0/part-1.parquet", "unfinished"),
        ("metadata/v1.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
    ],
)
def test_a_marker_refuses_its_prefix_and_those_in_it(dqview, aws, bucket, marker, cause, page_size):
    for key in "t/day=1/a.parquet", "t/-sorts=first/a.parquet":
        bucket.put(key, orders(is_clean=True))
    bucket.put(f"t/{marker}", "{}")
    aws.page_size = page_size
    for prefix in "t", "t/day=1", "":
        assert cause in dqview.error(bucket.url(prefix))
    pattern = bucket.url("t/day={partition}")
    refusal = dqview("validate", pattern, "--schema", "schema.json", status=2)
    assert cause in refusal.stdout + refusal.stderr


def test_a_manifest_and_a_jobs_mark_count_as_in_a_folder(dqview, bucket):
    parts = [bucket.url(f"unload/000{n}_part_00") for n in (0, 1)]
    bucket.put("unload/manifest", {"entries": [{"url": part} for part in parts]})
    bucket.put("unload/0000_part_00", csv(orders()))
    assert parts[1] in dqview.error(bucket.url("unload"))
    bucket.put("job/part-00000", csv(orders()))
    bucket.put("job/part-00001", "")
    assert "empty" in dqview.error(bucket.url("job"))
    bucket.put("job/_SUCCESS", "")
    assert outcome(dqview.validate(bucket.url("job"))) == expected()


def test_what_is_not_there_is_an_error_that_names_it(dqview, bucket):
    bucket.put("empty/", "")
    bucket.put("zero.csv", "")
    bucket.put("cut.parquet", parquet(orders())[:-20])
    for key in "missing.parquet", "missing/", "empty", "zero.csv", "cut.parquet":
        assert bucket.url(key).rstrip("/") in dqview.error(bucket.url(key))
    assert "NoSuchBucket" in dqview.error("s3://no-such-bucket/a.parquet")
    assert "bucket" in dqview.error("s3://")


def test_an_empty_object_does_not_hide_a_prefix_of_its_name(dqview, bucket, proxy):
    """AWS can hold both, and MinIO cannot."""
    bucket.put("t/a.parquet", orders())
    proxy.inject(answer(Reply(headers={"etag": '"0"'})), lambda r: r.path.endswith("/t"))
    assert outcome(dqview.validate(bucket.url("t"))) == expected()


@pytest.mark.parametrize(
    ("pattern", "key", "label"),
    [
        ("t/{partition}.parquet", "t/2026-12-0{}.parquet", "2026-12-0{}"),
        ("t/day={partition}", "t/day=2026-12-0{}/hour=3/a.parquet", "2026-12-0{}"),
        ("t/{partition}/a.parquet", "t/day={}/hour=3/a.parquet", "day={}/hour=3"),
        ("{partition}", "2026-12-0{}/a.parquet", "2026-12-0{}"),
    ],
)
def test_a_pattern_runs_what_is_new_or_changed(dqview, aws, bucket, proxy, pattern, key, label):
    def runs():
        return [(r["partition"], r["rows"]) for r in dqview.validate(bucket.url(pattern))]

    aws.page_size = 2
    for day in 1, 2, 3:
        bucket.put(key.format(day), orders(100 * day))
    assert runs() == [(label.format(day), 100 * day) for day in (1, 2, 3)]
    proxy.take()
    assert runs() == []
    assert not [r for r in proxy.take() if r.is_download]
    for day in 2, 4:
        bucket.put(key.format(day), orders(500))
    assert runs() == [(label.format(day), 500) for day in (2, 4)]


def test_only_the_needed_columns_are_fetched(dqview, bucket, proxy):
    content = bulky()
    assert outcome(dqview.validate(bucket.put("a.parquet", content))) == expected(2000)
    requests = proxy.take()
    assert not repeated_bytes(requests)
    groups = pq.read_metadata(io.BytesIO(content)).to_dict()["row_groups"]
    unneeded = sum(group["columns"][4]["total_compressed_size"] for group in groups)
    assert sum(len(r.span) for r in requests) < len(content) - unneeded * 0.9


def test_a_check_of_the_schema_alone_fetches_no_column(dqview, bucket, proxy):
    content = bulky()
    schema = with_columns({"name": "scan", "type": "Binary"})
    dqview.validate(bucket.put("a.parquet", content), "--depth", "schema", schema=schema, status=0)
    assert sum(len(r.span) for r in proxy.take()) < len(content) / 10


@pytest.mark.parametrize("layout", ["row groups", "objects"])
def test_ranges_are_fetched_in_parallel(dqview, bucket, proxy, layout):
    """Each download waits for another to be under way, until two have met."""
    if layout == "objects":
        for i in range(20):
            bucket.put(f"t/{i}.parquet", orders(100, 100 * i))
    else:
        bucket.put("t/a.parquet", bulky())
    have_met, room = threading.Event(), threading.Lock()

    def meet():
        if room.acquire(blocking=False):
            have_met.wait(0.25)
            room.release()
        else:
            have_met.set()

    proxy.inject(after(meet), lambda request: request.is_download)
    assert outcome(dqview.validate(bucket.url("t"), "--threads", 1)) == expected(2000)
    assert have_met.is_set()


def test_every_range_is_pinned_and_connections_are_used_again(dqview, bucket, proxy):
    for i in range(40):
        bucket.put(f"t/{i}.parquet", orders(100, 100 * i))
    dqview.validate(bucket.url("t"), "--threads", 2)
    downloads = [r for r in proxy.take() if r.is_download]
    assert {r.headers["if-match"] == r.reply.headers["etag"] for r in downloads} == {True}
    assert max(Counter(r.path for r in downloads).values()) <= 2
    assert proxy.connections < 20


def test_an_object_that_was_uploaded_in_parts_is_read(dqview, bucket, proxy):
    content = parquet(orders(1000).append_column("scan", noise(1000, 10_000)))
    bucket.client.upload_fileobj(io.BytesIO(content), bucket.name, "a.parquet")
    schema = with_columns({"name": "scan", "type": "Binary"})
    assert outcome(dqview.validate(bucket.url("a.parquet"), schema=schema)) == expected(1000)
    requests = proxy.take()
    assert {r.headers["if-match"][-3:] for r in requests if r.is_download} == {'-2"'}
    assert not repeated_bytes(requests)


@pytest.mark.parametrize("change", ["overwrite", "delete"])
def test_a_change_between_two_ranges_is_an_error(dqview, bucket, proxy, change):
    url, other = bucket.put("a.parquet", bulky()), bulky(seed=1)
    act = {
        "overwrite": lambda: bucket.put("a.parquet", other),
        "delete": lambda: bucket.delete("a.parquet"),
    }[change]
    proxy.inject(after(act), lambda request: request.is_download, times=1, skip=1)
    assert url in dqview.error(url)


def test_an_overwrite_is_an_error_where_the_server_ignores_if_match(dqview, bucket, proxy):
    """It is undone before the run ends, so only the ETags of the ranges show it."""
    url = bucket.put("a.csv", csv(orders()))
    bucket.put("other.csv", csv(orders()).replace(b"OPEN", b"open"))

    def heedless(request, origin):
        request.target = request.target.replace("a.csv", "other.csv")
        del request.headers["if-match"], request.headers["authorization"]
        return origin(request)

    bucket.make_public()
    proxy.inject(heedless, lambda request: request.is_download)
    assert "changed" in dqview.error(url)


def test_an_object_that_joins_a_prefix_during_the_run_is_an_error(dqview, bucket, proxy):
    bucket.put("t/a.parquet", orders(is_clean=True))
    proxy.inject(after(lambda: bucket.put("t/b.parquet", orders())), lambda r: r.is_download, 1)
    assert "changed" in dqview.error(bucket.url("t"))


def test_nothing_is_left_in_the_temporary_folder(dqview, bucket):
    dqview.validate(bucket.put("a.parquet", bulky()))
    assert not list((dqview.folder / "tmp").iterdir())
