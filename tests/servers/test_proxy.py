"""The proxy passes what botocore signs, refuses each fault by name, and spoils chosen replies."""

import hashlib
import http.client
import re
import ssl
import time
from datetime import datetime, timezone
from unittest import mock

import pytest
from aws import SMALLEST_PART, sign
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from messages import s3_error
from proxy import Proxy, answer, cut, spoil
from servers import REGION, SECRET, USER

EMPTY = hashlib.sha256().hexdigest()


def send(connection, method, target, headers, body=b""):
    """Sends these headers and no others."""
    connection.putrequest(method, target, skip_host="Host" in headers, skip_accept_encoding=True)
    for name, value in headers.items():
        connection.putheader(name, value)
    try:
        connection.endheaders(body)
        reply = connection.getresponse()
        return reply.status, reply.read(), reply.headers
    finally:
        connection.close()


def ask(proxy, target, method="GET", body=b"", change=lambda headers: headers, timeout=30):
    sized = {"Content-Length": str(len(body))} if method != "GET" else {}
    headers = change(sign(method, proxy.url + target, {}, body) | sized)
    connection = http.client.HTTPConnection(proxy.host, timeout=timeout)
    return send(connection, method, target, headers, body)


def complaints(aws):
    taken, aws.complaints = aws.complaints, []
    return [complaint.split(": ")[-1] for complaint in taken]


def without(name):
    return lambda headers: {key: value for key, value in headers.items() if key != name}


def replacing(old, new):
    return lambda headers: {key: re.sub(old, new, value) for key, value in headers.items()}


def test_a_correct_request_reaches_the_bucket_and_is_logged(proxy, bucket):
    target = f"/{bucket.name}/a%20b%2B%3D/%C3%A9~"
    assert ask(proxy, target, "PUT", b"0123456789")[0] == 200
    assert bucket.keys() == ["a b+=/é~"]
    assert ask(proxy, target, change=lambda h: h | {"Range": "bytes=2-4"})[:2] == (206, b"234")
    assert [(r.method, r.span) for r in proxy.take()] == [("PUT", range(0)), ("GET", range(2, 5))]


@pytest.mark.parametrize(
    ("target", "change", "complaint"),
    [
        ("/a=b", dict, "the path is not canonical"),
        ("/a%3db", dict, "the path is not canonical"),
        ("?prefix=a&list-type=2", dict, "the query is not canonical"),
        ("?list-type=2&prefix=a/", dict, "the query is not canonical"),
        ("?uploads", dict, "the query is not canonical"),
        ("/a", lambda h: h | {"Host": "localhost"}, "Host is not the host"),
        ("/a", lambda h: h | {"x-amz-security-token": "t"}, "x-amz-security-token is not signed"),
        ("/a", replacing("host;", ""), "host is not signed"),
        ("/a", replacing(";x-amz-content-sha256", ""), "x-amz-content-sha256 is not signed"),
        ("/a", replacing("=host;([^,]*)", r"=\1;host"), "SignedHeaders is not in order"),
        ("/a", replacing(EMPTY, "0" * 64), "x-amz-content-sha256 is wrong"),
        ("/a", without("X-Amz-Date"), "x-amz-date is missing or malformed"),
        ("/a", replacing("/s3/", "/ec2/"), "Authorization is malformed"),
        ("/a", replacing("Signature=.*", f"Signature={EMPTY}"), "the signature does not match"),
    ],
)
def test_each_fault_is_refused(proxy, aws, bucket, target, change, complaint):
    assert ask(proxy, f"/{bucket.name}{target}", change=change)[0] == 400
    assert complaint in complaints(aws)


def test_a_missing_content_hash_is_refused_though_minio_forgives_it(proxy, aws, bucket):
    bucket.put("a", "text")
    statuses = []
    for host in aws.address, proxy.host:
        request = AWSRequest("GET", f"http://{host}/{bucket.name}/a")
        SigV4Auth(Credentials(USER, SECRET), "s3", REGION).add_auth(request)
        connection = http.client.HTTPConnection(host)
        statuses.append(send(connection, "GET", f"/{bucket.name}/a", dict(request.headers))[0])
    assert statuses == [200, 400]
    assert "x-amz-content-sha256 is missing" in complaints(aws)


def test_an_old_date_and_a_missing_length_are_refused(proxy, aws, bucket):
    then = datetime(2020, 1, 1, tzinfo=timezone.utc)
    with mock.patch("botocore.auth.get_current_datetime", return_value=then):
        ask(proxy, f"/{bucket.name}/a")
    ask(proxy, f"/{bucket.name}/a", "PUT", change=without("Content-Length"))
    assert complaints(aws) == ["x-amz-date is not now", "Content-Length is missing"]


@pytest.mark.parametrize(
    ("size", "order", "expected"),
    [
        (SMALLEST_PART, [1, 2], []),
        (SMALLEST_PART - 1, [1, 2], ["a part is too small"]),
        (SMALLEST_PART, [1, 1], ["the parts are not in order"]),
    ],
)
def test_parts(proxy, aws, bucket, size, order, expected):
    upload = bucket.client.create_multipart_upload(Bucket=bucket.name, Key="a")["UploadId"]
    path, query = f"/{bucket.name}/a", f"uploadId={upload}"
    etags = {
        number: ask(proxy, f"{path}?partNumber={number}&{query}", "PUT", body)[2]["etag"]
        for number, body in [(1, bytes(size)), (2, b"x")]
    }
    parts = "".join(
        f"<Part><PartNumber>{n}</PartNumber><ETag>{etags[n]}</ETag></Part>" for n in order
    )
    body = f"<CompleteMultipartUpload>{parts}</CompleteMultipartUpload>"
    ask(proxy, f"{path}?{query}", "POST", body.encode())
    assert (complaints(aws), bucket.keys()) == (expected, [] if expected else ["a"])


def test_pages_shrink_and_another_region_is_named(proxy, aws, bucket):
    for key in "abc":
        bucket.put(key, "")
    aws.page_size = 2
    assert ask(proxy, f"/{bucket.name}?list-type=2")[1].count(b"<Key>") == 2
    aws.region = "eu-west-1"
    status, _, headers = ask(proxy, f"/{bucket.name}/a")
    assert (status, headers["x-amz-bucket-region"]) == (400, "eu-west-1")


def test_faults_meet_the_chosen_requests(proxy, bucket):
    bucket.put("a", "0123456789")
    target = f"/{bucket.name}/a"
    plan = proxy.inject(answer(s3_error(503, "SlowDown")), times=2, skip=1)
    assert ([ask(proxy, target)[0] for _ in range(4)], plan.hits) == ([200, 503, 503, 200], 2)
    for fault, error in [
        (cut(), http.client.IncompleteRead),
        (cut(framing="chunks"), http.client.IncompleteRead),
        (spoil(is_dropped=True), http.client.RemoteDisconnected),
        (cut(stalls=True), TimeoutError),
    ]:
        proxy.inject(fault, times=1)
        with pytest.raises(error):
            ask(proxy, target, timeout=0.2 if error is TimeoutError else 30)
    proxy.inject(spoil(rate=100))
    start = time.monotonic()
    assert ask(proxy, target)[1] == b"0123456789"
    assert time.monotonic() - start >= 0.1


def test_tls_has_a_certificate_that_nobody_trusts_unasked(aws, certificate, bucket):
    bucket.put("a", "text")
    with Proxy(aws, certificate, tls=True) as proxy:
        headers = sign("GET", f"{proxy.url}/{bucket.name}/a", {}, b"")

        def get(**trust):
            context = ssl.create_default_context(**trust)
            connection = http.client.HTTPSConnection(proxy.host, context=context)
            return send(connection, "GET", f"/{bucket.name}/a", headers)[1]

        assert get(cafile=certificate) == b"text"
        with pytest.raises(ssl.SSLCertVerificationError):
            get()
