"""Files on web servers, which may lack ranges, ETags or HEAD."""

import pytest
from messages import Reply, repeated_bytes
from proxy import Proxy, after, answer, cut, make_certificate, spoil
from sample import bulky, csv, expected, orders, outcome, parquet, with_parent

SERVERS = {
    "complete": {},
    "no ranges": {"has_ranges": False},
    "no HEAD": {"has_head": False},
    "no ETag": {"etag": None},
    "a weak ETag": {"etag": 'W/"{}"'},
    "an ETag without quotes": {"etag": "{}"},
    "deaf to If-Match": {"honours_conditions": False},
    "a script": {
        "has_ranges": False,
        "has_head": False,
        "etag": None,
        "has_dates": False,
        "framing": "chunks",
    },
}
TWO_TRIES = {"AWS_MAX_ATTEMPTS": 2}


def redirect(location, status=302):
    return answer(Reply(status, {"location": location}))


@pytest.mark.parametrize("server", SERVERS)
def test_a_file_is_read_once_and_its_change_is_seen(dqview, site, web, server):
    vars(site).update(SERVERS[server])
    content = csv(orders(is_clean=True))
    site.put("/a.csv", content)
    site.put("/a.parquet", bulky())
    assert outcome(dqview.validate(f"{web.url}/a.parquet", "--no-record")) == expected(2000)
    assert not repeated_bytes([r for r in web.take() if r.headers["range"] != "bytes=0-0"])
    assert dqview.validate(f"{web.url}/a.csv", status=0)["rows"] == 200
    assert dqview.blockers() == []
    site.put("/a.csv", content.replace(b"open", b"OPEN"))
    assert dqview.blockers() == ["changed"]


def test_ranges_spare_columns_and_an_etag_spares_the_gate_a_download(dqview, site, web):
    site.put("/a.parquet", content := bulky())
    dqview.validate(f"{web.url}/a.parquet")
    assert sum(len(r.span) for r in web.take()) < len(content) / 4
    assert "changed" not in dqview.blockers()
    assert {r.method for r in web.take()} == {"HEAD"}


@pytest.mark.parametrize("server", ["complete", "deaf to If-Match"])
def test_an_overwrite_between_two_ranges_is_an_error(dqview, site, web, server):
    vars(site).update(SERVERS[server])
    site.put("/a.parquet", bulky())
    other = bulky(seed=1)
    web.inject(after(lambda: site.put("/a.parquet", other)), lambda r: r.is_download, skip=1)
    assert "changed" in dqview.error(f"{web.url}/a.parquet")


@pytest.mark.parametrize("server", ["complete", "no ranges", "no ETag", "a script"])
def test_a_lost_connection_is_retried_or_an_error(dqview, site, web, server):
    vars(site).update(SERVERS[server])
    site.put("/a.csv", csv(orders()))
    url = f"{web.url}/a.csv"

    def is_for_data(request):
        return request.is_download and request.headers["range"] != "bytes=0-0"

    plan = web.inject(cut(), is_for_data, times=1)
    assert (outcome(dqview.validate(url)), plan.hits) == (expected(), 1)
    web.inject(spoil(cut_at=len(csv(orders(100)))), is_for_data, times=1)
    web.inject(spoil(cut_at=0), is_for_data)
    assert url in dqview.error(url, env=TWO_TRIES)


def test_a_body_that_only_the_connections_end_ends_is_not_trusted(dqview, site, web):
    vars(site).update(SERVERS["a script"], framing="close")
    site.put("/a.csv", csv(orders(is_clean=True)))
    web.inject(spoil(cut_at=len(csv(orders(100, is_clean=True)))))
    assert "connection" in dqview.error(f"{web.url}/a.csv", env=TWO_TRIES)


def test_a_server_that_announces_ranges_and_ignores_them(dqview, site, web):
    site.put("/a.parquet", bulky())

    def ignore(request, origin):
        del request.headers["range"]
        return origin(request)

    web.inject(ignore)
    assert outcome(dqview.validate(f"{web.url}/a.parquet")) == expected(2000)


def test_a_missing_or_empty_file_is_an_error_that_names_it(dqview, site, web):
    site.put("/empty.csv", b"")
    assert "404" in dqview.error(f"{web.url}/missing.csv")
    assert "empty.csv" in dqview.error(f"{web.url}/empty.csv")


def test_a_pattern_takes_a_named_partition_and_cannot_list(dqview, site, web):
    site.put("/t/2026-12-01.csv", csv(orders()))
    pattern = web.url + "/t/{partition}.csv"
    run = dqview.validate(pattern, "--partition", "2026-12-01")
    assert outcome(run[0] if isinstance(run, list) else run) == expected()
    assert "list" in dqview("validate", pattern, "--schema", "schema.json", status=2).stderr


def test_a_foreign_keys_parent(dqview, site, web):
    site.put("/customers.csv", b"id\n" + b"".join(b"%d\n" % n for n in range(9)))
    path, parent = dqview.write("a.parquet", orders(is_clean=True)), f"{web.url}/customers.csv"
    assert outcome(dqview.validate(path, schema=with_parent(parent))) == (200, {"known": 20})


@pytest.mark.parametrize("name", ["a%20b%2B%C3%A9.csv", "a b+é.csv"], ids=["escaped", "as typed"])
def test_odd_names(dqview, site, web, name):
    site.put("/a b+é.csv", csv(orders()))
    assert outcome(dqview.validate(f"{web.url}/{name}")) == expected()


def test_tls_is_verified(dqview, site, web):
    site.put("/a.csv", csv(orders()))
    assert "certificate" in dqview.error(f"{web.url}/a.csv", env={"CURL_CA_BUNDLE": None})
    other = make_certificate(dqview.folder, "DNS:other.test")
    with Proxy(site, other, tls=True) as server:
        assert "certificate" in dqview.error(f"{server.url}/a.csv", env={"CURL_CA_BUNDLE": other})
        assert not web.take() + server.take()


def test_a_redirect_is_followed_without_the_password(dqview, site, web, certificate):
    site.put("/b.parquet", parquet(orders()))
    with Proxy(site, certificate, tls=True) as other:
        web.inject(redirect("/moved", 301), lambda r: r.path == "/a.parquet")
        web.inject(redirect(f"{other.url}/b.parquet?sig=hunter3", 307))
        url = f"https://me:hunter2@{web.host}/a.parquet"
        assert outcome(dqview.validate(url)) == expected()
        assert web.take()[0].headers["authorization"]
        assert {r.headers["authorization"] for r in other.take()} == {None}
        other.inject(answer(Reply(403)))
        assert "403" in dqview.error(url)
    dqview.assert_never_shows("hunter")


def test_a_redirect_may_not_leave_tls_or_go_round(dqview, site, web):
    site.put("/a.csv", csv(orders()))
    local = dqview.write("a.csv", csv(orders()))
    with Proxy(site) as plain:
        for location in f"{plain.url}/a.csv", local.as_uri(), f"{web.url}/a.csv":
            web.plans.clear()
            web.inject(redirect(location))
            assert web.host in dqview.error(f"{web.url}/a.csv")
        assert not plain.take()


def test_a_web_server_is_not_sent_the_keys_of_aws(dqview, bucket, site, web):
    site.put("/a.csv", csv(orders()))
    dqview.validate(f"{web.url}/a.csv", env={"AWS_SESSION_TOKEN": "token"})
    sent = {name.lower() for request in web.take() for name in request.headers}
    assert sent <= {"host", "user-agent", "accept", "range", "if-match"}


def test_a_presigned_address_is_read_and_not_kept(dqview, bucket):
    bucket.put("a.parquet", orders(is_clean=True))
    url = bucket.client.generate_presigned_url(
        "get_object", {"Bucket": bucket.name, "Key": "a.parquet"}
    )
    assert dqview.validate(url, "--report", "report.json", status=0)["rows"] == 200
    assert dqview.blockers() == ["unreachable"]
    dqview("revalidate", "orders", "--all", status=2)
    assert "403" in dqview.error(url.replace("a.parquet", "b.parquet"))
    signature = url.split("X-Amz-Signature=")[1][:16]
    dqview.assert_never_shows(signature, "X-Amz-Credential")
    assert signature not in (dqview.folder / "report.json").read_text()


@pytest.mark.parametrize(
    "tail",
    ["a.csv?token=hunter2", "a b.csv?sig=hunter2", "a.csv?n=a b&sig=hunter2", "a.csv#key=hunter2"],
)
def test_a_token_is_shown_by_no_outcome(dqview, site, web, tail):
    url = f"{web.url}/{tail}"
    dqview.error(url)
    for content in b'id\n"1', csv(orders()):
        for path in "/a.csv", "/a b.csv":
            site.put(path, content)
        dqview.validate(url, status=None)
    for command in ["profile", url], ["infer", url], ["rows", 3, "amount|min"]:
        dqview(*command, status=None)
    dqview.assert_never_shows("hunter2")


def test_a_token_in_a_schemas_parent_is_refused_since_a_schema_is_kept(dqview, site, web):
    site.put("/customers.csv", b"id\n1\n")
    path, parent = dqview.write("a.parquet", orders()), f"{web.url}/customers.csv"
    dqview.validate(path, schema=with_parent(parent))
    schema = dqview.write("signed.json", with_parent(f"{parent}?token=hunter2"))
    assert "token" in dqview("validate", path, "--schema", schema, status=2).stderr
    dqview.assert_never_shows("hunter2")


def test_a_token_in_a_project_is_not_kept(dqview, site, web):
    site.put("/a.csv", csv(orders()))
    dqview.validate(f"{web.url}/a.csv", "--no-record")
    source = f"{web.url}/a.csv?token=hunter2"
    asset = {"name": "orders", "source": source, "schema": "schema.json", "store": "out.parquet"}
    dqview.write("dqview.json", {"assets": [asset], "quarantine": "rejected"})
    dqview("materialize", status=1)
    (copy,) = dqview.folder.glob("rejected/orders/*.parquet")
    assert b"hunter2" not in copy.read_bytes()
    site.put("/a.csv", csv(orders(is_clean=True)))
    dqview("materialize")
    dqview.assert_never_shows("hunter2")
