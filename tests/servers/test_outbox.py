"""Runs go to a bucket as files, and `import` takes them, or any result store, from there."""

import json
import threading

from messages import s3_error
from proxy import after, answer, spoil
from sample import SCHEMA, csv, expected, orders, outcome

TWO_TRIES = {"AWS_MAX_ATTEMPTS": 2}


def is_download(request):
    return request.is_download


def post(dqview, bucket, count):
    """So many partitions that pass go to the outbox."""
    for n in range(count):
        dqview.write(f"data/{n}.csv", csv(orders(5, is_clean=True)))
    dqview.validate("data/{partition}.csv", "--outbox", bucket.url("out"), status=0)


def result(day, path):
    """What Great Expectations stores of one run."""
    config = {"type": "expect_column_values_to_not_be_null", "kwargs": {"column": "id"}}
    return {
        "success": True,
        "suite_name": "orders",
        "results": [{"success": True, "expectation_config": config, "result": {}}],
        "meta": {"run_id": {"run_time": f"{day}T04:00:00+00:00"}, "batch_spec": {"path": path}},
    }


def test_a_run_travels_through_a_bucket_and_can_be_run_again(dqview, proxy, bucket):
    source = bucket.put("orders/a.parquet", orders())
    run = dqview.validate(source, "--partition", "a", "--outbox", bucket.url("out/"))
    assert not dqview.history.exists()
    assert [run["outbox"]["file"]] == [bucket.url(key) for key in bucket.keys("out/")]

    [imported] = dqview.json("import", bucket.url("out"))
    assert outcome(imported) == expected()
    assert imported["source"] == run["source"]
    bucket.put("orders/a.parquet", orders(is_clean=True))
    dqview("revalidate", "orders", "a")
    assert dqview.blockers() == []
    dqview.assert_never_shows(dqview.env["AWS_SECRET_ACCESS_KEY"])


def test_a_run_of_a_database_can_be_run_again_and_holds_no_password(dqview, bucket, postgres):
    schema = {"name": "orders", "columns": [{"name": "id", "type": "Int32", "checks": ["min=0"]}]}
    password = postgres.partition("@")[0].rpartition(":")[2]
    arguments = postgres, "--query", "SELECT -1 AS id", "--partition", "a"
    dqview.validate(*arguments, "--outbox", bucket.url("out"), schema=schema)
    dqview("import", bucket.url("out"))
    [again] = dqview.json("revalidate", "orders", "a", status=1, env={"PGPASSWORD": password})
    assert outcome(again) == (1, {"id|min": 1})
    dqview.assert_never_shows(password)


def test_each_file_is_fetched_once_and_a_known_one_never(dqview, aws, proxy, bucket):
    aws.page_size = 7
    post(dqview, bucket, 24)
    together = threading.Barrier(4, timeout=20)
    proxy.inject(after(together.wait), is_download, times=4)
    proxy.take()
    told = dqview("import", bucket.url("out")).stderr
    assert "Imported 24 runs" in told
    assert "note:" not in told
    fetched = [request.path for request in proxy.take() if request.is_download]
    assert len(fetched) == len(set(fetched)) == 24
    assert not together.broken

    assert "Imported 0 runs; 24 already there" in dqview("import", bucket.url("out")).stderr
    assert not any(request.is_download for request in proxy.take())


def test_a_write_that_is_retried_makes_one_run(dqview, proxy, bucket):
    plan = proxy.inject(spoil(is_dropped=True), lambda request: request.method == "PUT", times=1)
    post(dqview, bucket, 1)
    assert (plan.hits, len(bucket.keys())) == (1, 1)


def test_a_refused_write_is_no_pass(dqview, proxy, bucket):
    proxy.inject(answer(s3_error(403, "AccessDenied")), lambda request: request.method == "PUT")
    data = dqview.write("good.csv", csv(orders(5, is_clean=True)))
    schema = dqview.write("schema.json", SCHEMA)
    told = dqview("validate", data, "--schema", schema, "--outbox", bucket.url("out"), status=2)
    assert "not written to the outbox" in told.stderr
    assert "AccessDenied" in told.stderr
    assert bucket.keys() == []


def test_a_file_that_cannot_be_fetched_comes_with_the_next_import(dqview, proxy, bucket):
    post(dqview, bucket, 3)
    key = bucket.keys()[0]
    proxy.inject(answer(s3_error(403, "AccessDenied")), lambda r: r.path.endswith(key), times=1)
    told = dqview("import", bucket.url("out"), status=2).stderr
    assert key in told
    assert "Imported 2 runs; 0 already there; 1 file broken" in told
    assert "Imported 1 run; 2 already there" in dqview("import", bucket.url("out")).stderr


def test_a_store_that_goes_away_ends_the_import(dqview, proxy, bucket):
    post(dqview, bucket, 40)
    proxy.take()
    gone = threading.Event()

    def is_gone(request):
        if request.is_download:
            gone.set()
        return gone.is_set()

    proxy.inject(spoil(is_dropped=True), is_gone)
    dqview("import", bucket.url("out"), status=2, env=TWO_TRIES)
    assert len({request.path for request in proxy.take() if request.is_download}) <= 8
    assert dqview.json("runs") == []


def test_a_store_of_great_expectations_in_a_bucket(dqview, proxy, bucket):
    days = [f"2026-03-{day:02}" for day in range(1, 13)]
    for n, day in enumerate(reversed(days)):
        data = bucket.put(f"data/orders_{day}.parquet", orders(5))
        bucket.put(f"gx/orders/__none__/{n}/b.json", result(day, data.replace("s3:", "s3a:")))
    bucket.put("gx/.ge_store_backend_id", "x")
    bucket.put("gx/orders/local.json", result("2026-04-01", "data/orders_2026-04-01.csv"))

    runs = dqview.json("import", bucket.url("gx/"))
    assert [run["partition"] for run in runs] == [*days, "2026-04-01"]
    requests = proxy.take()
    assert sum(request.is_download for request in requests) == 13
    assert len(requests) <= 13 + 3
    assert dqview.json("revalidate", "orders", days[0])[0]["rows"] == 5
    assert "13 already there" in dqview("import", bucket.url("gx")).stderr


def test_metadata_and_its_report_in_a_bucket(dqview, bucket):
    column = {"name": "id", "type": "Int64", "checks": ["min=0"]}
    bucket.put("m/orders.json", json.dumps({"dataframely/schema": {"columns": [column]}}))
    report = "1 rules failed validation:\n * Column 'id' failed validation for 1 rules:\n"
    bucket.put("m/orders.txt", report + "   - 'min' failed for 3 rows")
    [run] = dqview.json("import", bucket.url("m"))
    assert outcome(run)[1] == {"id|min": 3}


def test_a_prefix_that_holds_nothing_is_named(dqview, bucket):
    assert bucket.url("typo") in dqview("import", bucket.url("typo"), status=2).stderr
