"""A fault that passes costs a retry. One that lasts is an error, and never a shorter table."""

import re
import threading
import time
from dataclasses import replace
from itertools import pairwise

import pytest
from messages import Reply, repeated_bytes, s3_error
from proxy import answer, cut, spoil
from sample import SCHEMA, csv, expected, orders, outcome

FAULTS = {
    "SlowDown": answer(s3_error(503, "SlowDown")),
    "InternalError": answer(s3_error(500, "InternalError")),
    "too many requests": answer(Reply(429)),
    "dropped": spoil(is_dropped=True),
    "cut": cut(),
    "cut in chunks": cut(framing="chunks"),
}
TWO_TRIES = {"AWS_MAX_ATTEMPTS": 2}


def is_download(request):
    return request.is_download


def is_later_page(request):
    return "continuation-token" in request.query


@pytest.fixture
def prefix(aws, bucket, proxy):
    """300 orders, on three pages of a listing."""
    aws.page_size = 1
    bucket.put("t/a.parquet", orders(100))
    for i, key in enumerate(["t/b.csv", "t/c.csv"], 1):
        bucket.put(key, csv(orders(100, 100 * i)))
    return bucket.url("t")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_retried(dqview, proxy, prefix, fault):
    kinds = (lambda r: r.method == "HEAD"), is_later_page, is_download
    plans = [proxy.inject(FAULTS[fault], kind, times=1) for kind in kinds]
    assert outcome(dqview.validate(prefix)) == expected(300)
    assert [plan.hits for plan in plans] == [1, 1, 1]


@pytest.mark.parametrize("when", [is_later_page, lambda r: r.path.endswith("c.csv")])
@pytest.mark.parametrize("fault", ["SlowDown", "dropped", "no body", "closed"])
def test_a_lasting_fault_is_an_error(dqview, proxy, prefix, fault, when):
    faults = FAULTS | {"no body": spoil(cut_at=0), "closed": spoil(cut_at=0, framing="close")}
    proxy.inject(faults[fault], when)
    assert prefix in dqview.error(prefix, env=TWO_TRIES)


def test_a_broken_download_goes_on_where_it_stopped(dqview, bucket, proxy):
    plan = proxy.inject(cut(), is_download, times=3)
    run = dqview.validate(bucket.put("a.csv", csv(orders(2000))))
    assert (outcome(run), plan.hits) == (expected(2000), 3)
    assert not repeated_bytes(proxy.take())


def test_a_range_that_ends_early_at_a_line_is_no_shorter_table(dqview, bucket, proxy):
    half = len(csv(orders(100, is_clean=True)))
    url = bucket.put("a.csv", csv(orders(100, is_clean=True)) + csv(orders()).split(b"\n", 1)[1])

    def short(request, origin):
        reply = origin(request)
        return replace(reply, body=reply.body[: max(half - int(first_byte(reply)), 0)])

    def first_byte(reply):
        return re.search(r"\d+", reply.headers["content-range"])[0]

    proxy.inject(short, is_download)
    assert url in dqview.error(url, env=TWO_TRIES)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (rb"<NextContinuationToken>.*</NextContinuationToken>", b""),
        (rb"(?s)</Contents>.*", b"</Contents>"),
        (rb"(?s)\A.*", b"<html><body>Please sign in</body></html>"),
    ],
    ids=["no token", "no end", "no listing"],
)
def test_a_damaged_listing_is_an_error(dqview, proxy, prefix, old, new):
    def damage(request, origin):
        reply = origin(request)
        return replace(reply, body=re.sub(old, new, reply.body))

    proxy.inject(damage, is_later_page)
    assert prefix in dqview.error(prefix, env=TWO_TRIES)


def test_an_empty_page_does_not_end_a_listing(dqview, bucket, proxy, prefix):
    bucket.put("t/b.hidden", "")

    def hide(request, origin):
        reply = origin(request)
        body = re.sub(rb"<Contents><Key>[^<]*hidden<.*</Contents>", b"", reply.body)
        return replace(reply, body=body)

    proxy.inject(hide, lambda request: request.is_listing)
    assert outcome(dqview.validate(prefix)) == expected(300)


def test_a_lost_listing_does_not_shorten_a_patterns_matches(dqview, bucket, proxy, prefix):
    proxy.inject(FAULTS["dropped"], is_later_page)
    schema, pattern = dqview.write("schema.json", SCHEMA), bucket.url("t/{partition}.csv")
    assert prefix in dqview("validate", pattern, "--schema", schema, status=2, env=TWO_TRIES).stderr


def test_pauses_grow(dqview, bucket, proxy):
    times = []

    def throttle(request, origin):
        times.append(time.monotonic())
        return s3_error(503, "SlowDown")

    proxy.inject(throttle, is_download, times=4)
    assert outcome(dqview.validate(bucket.put("a.parquet", orders()))) == expected()
    pauses = [later - earlier for earlier, later in pairwise(times)]
    assert all(pause >= least for pause, least in zip(pauses, [0.05, 0.1, 0.2], strict=True))


def test_a_refusal_is_not_retried(dqview, bucket, proxy):
    plan = proxy.inject(answer(s3_error(403, "InvalidObjectState")), is_download)
    assert "InvalidObjectState" in dqview.error(bucket.put("a.parquet", orders()))
    assert plan.hits == 1


def test_an_endpoint_that_is_down_is_an_error(dqview, bucket, dead_end):
    assert "connect" in dqview.error(bucket.url("a.parquet"), env={"AWS_ENDPOINT_URL": dead_end})


def test_a_slow_server_is_waited_for(dqview, bucket, proxy):
    content = csv(orders())
    proxy.inject(spoil(rate=3 * len(content)), is_download)
    assert outcome(dqview.validate(bucket.put("a.csv", content))) == expected()


@pytest.mark.idle
def test_a_silent_connection_is_given_up_and_made_again(dqview, bucket, proxy):
    plan = proxy.inject(cut(stalls=True), is_download, times=1)
    run = dqview.validate(bucket.put("a.csv", csv(orders())))
    assert (outcome(run), plan.hits) == (expected(), 1)


def test_an_interrupt_ends_the_wait_for_a_silent_server(dqview, bucket, proxy):
    has_stalled = threading.Event()

    def stall(request, origin):
        has_stalled.set()
        return cut(stalls=True)(request, origin)

    proxy.inject(stall, is_download)
    url, schema = bucket.put("a.csv", csv(orders())), dqview.write("schema.json", SCHEMA)
    dqview.interrupt("validate", url, "--schema", schema, once=has_stalled)
    assert not dqview.history.exists() or dqview.json("runs") == []
