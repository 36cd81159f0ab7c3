"""MinIO made as strict as AWS: it refuses requests that MinIO alone would forgive."""

import hashlib
import http.client
import re
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from typing import Any
from urllib.parse import quote, unquote_to_bytes, urlencode, urlsplit

import boto3
import servers
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.credentials import Credentials
from messages import Reply, Request, s3_error

SMALLEST_PART = 5 << 20
AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(?P<key>[^/]+)/(?P<day>\d{8})/(?P<region>[^/]+)/s3/aws4_request,"
    r" ?SignedHeaders=(?P<names>[^,]+), ?Signature=(?P<signature>[0-9a-f]{64})"
)
BUCKET_IN_HOST = re.compile(r"(.+)\.s3(\.[a-z0-9-]+)?\.amazonaws\.com")


def canonical(text: str, safe: str = "") -> str:
    return quote(unquote_to_bytes(text), safe=safe)


def canonical_query(query: str) -> str:
    pairs = (pair.replace("+", " ").partition("=") for pair in query.split("&") if pair)
    return "&".join(map("=".join, sorted((canonical(k), canonical(v)) for k, _, v in pairs)))


def signature(request: Request, names: list[str], secret: str, region: str) -> str:
    """As AWS works it out: from what the address means, not from how it was spelled."""
    values = (",".join(" ".join(v.split()) for v in request.headers.get_all(n, [])) for n in names)
    text = [
        request.method,
        canonical(request.raw_path, "/"),
        canonical_query(request.raw_query),
        "".join(f"{name}:{value}\n" for name, value in zip(names, values, strict=True)),
        ";".join(names),
        request.headers.get("x-amz-content-sha256", ""),
    ]
    signer, dated = S3SigV4Auth(Credentials("", secret), "s3", region), AWSRequest()
    dated.context["timestamp"] = request.headers["x-amz-date"]
    return str(signer.signature(signer.string_to_sign(dated, "\n".join(text)), dated))


def faults_of_form(request: Request) -> Iterator[str]:
    """Some versions of libcurl sign the address as it is given, so it must be canonical."""
    if request.raw_path != canonical(request.raw_path, "/"):
        yield "the path is not canonical"
    if request.raw_query != canonical_query(request.raw_query):
        yield "the query is not canonical"
    if request.headers.get_all("host") != [request.host]:
        yield "Host is not the host"
    if request.method in ("PUT", "POST") and "content-length" not in request.headers:
        yield "Content-Length is missing"


def faults_of_signing(request: Request, secrets: dict[str, str]) -> Iterator[str]:
    signed = AUTHORIZATION.fullmatch(request.headers["authorization"])
    if not signed:
        yield "Authorization is malformed"
        return
    names = signed["names"].split(";")
    if names != sorted(set(names)):
        yield "SignedHeaders is not in order"
    for name in map(str.lower, request.headers):
        if (name == "host" or name.startswith("x-amz-")) and name not in names:
            yield f"{name} is not signed"
    hashes = request.headers.get_all("x-amz-content-sha256")
    if not hashes:
        yield "x-amz-content-sha256 is missing"
    elif hashes not in ([hashlib.sha256(request.body).hexdigest()], ["UNSIGNED-PAYLOAD"]):
        yield "x-amz-content-sha256 is wrong"
    dates = request.headers.get_all("x-amz-date", [])
    if len(dates) != 1 or not re.fullmatch(signed["day"] + r"T\d{6}Z", dates[0]):
        yield "x-amz-date is missing or malformed"
        return
    age = datetime.now(timezone.utc) - datetime.strptime(dates[0], "%Y%m%dT%H%M%S%z")
    if abs(age) > timedelta(minutes=15):
        yield "x-amz-date is not now"
    secret = secrets.get(signed["key"], "")
    if signed["signature"] != signature(request, names, secret, signed["region"]):
        yield "the signature does not match"


def sign(method: str, url: str, headers: dict[str, str], body: bytes) -> dict[str, str]:
    """The headers, with botocore's signature by the server's own keys."""
    request = AWSRequest(method, url, headers, body)
    S3SigV4Auth(Credentials(servers.USER, servers.SECRET), "s3", servers.REGION).add_auth(request)
    return dict(request.headers)


def client(service: str, endpoint: str) -> Any:
    """A boto3 client with the server's own keys."""
    return boto3.client(
        service,
        endpoint_url=endpoint,
        aws_access_key_id=servers.USER,
        aws_secret_access_key=servers.SECRET,
        region_name=servers.REGION,
        config=Config(signature_version="s3v4" if service == "s3" else "v4", proxies={}),
    )


class StrictS3:
    """Answers a request from MinIO, which is all that it ever connects to."""

    def __init__(self, endpoint: str) -> None:
        self.address = urlsplit(endpoint).netloc
        self.secrets = {servers.USER: servers.SECRET}
        self.region = servers.REGION  # of every bucket
        self.page_size: int | None = None
        self.complaints: list[str] = []
        self.part_sizes: dict[tuple[str, int], int] = {}

    def __call__(self, request: Request) -> Reply:
        faults = [*faults_of_form(request), *self.faults_of_parts(request)]
        if "authorization" in request.headers:
            faults += faults_of_signing(request, self.secrets)
        if faults:
            self.complaints += [f"{request}: {fault}" for fault in faults]
            return s3_error(400, "InvalidRequest", "; ".join(faults))
        return self.refuse_region(request) or self.forward(request)

    def faults_of_parts(self, request: Request) -> Iterator[str]:
        upload = request.query.get("uploadId")
        if upload and request.method == "PUT":
            self.part_sizes[upload, int(request.query["partNumber"])] = len(request.body)
        if upload and request.method == "POST":
            parts = [int(number) for number in re.findall(rb"<PartNumber>(\d+)<", request.body)]
            if parts != sorted(set(parts)):
                yield "the parts are not in order"
            if any(self.part_sizes.get((upload, n), 0) < SMALLEST_PART for n in parts[:-1]):
                yield "a part is too small"

    def refuse_region(self, request: Request) -> Reply | None:
        """AWS names the right region in a header, and gives no Location."""
        in_host = re.search(r"s3\.([a-z0-9-]+)\.amazonaws\.com$", request.host)
        signed = AUTHORIZATION.fullmatch(request.headers.get("authorization", ""))
        if in_host and in_host[1] != self.region:
            return s3_error(301, "PermanentRedirect", x_amz_bucket_region=self.region)
        if signed and signed["region"] != self.region:
            return s3_error(400, "AuthorizationHeaderMalformed", x_amz_bucket_region=self.region)
        return None

    def rewritten(self, request: Request) -> str:
        target = request.target
        if self.page_size and request.is_listing:
            size = min(self.page_size, int(request.query.get("max-keys", 1000)))
            query = urlencode({**request.query, "max-keys": size}, quote_via=quote)
            target = f"{request.raw_path}?{query}"
        bucket = BUCKET_IN_HOST.fullmatch(request.host)
        return f"/{bucket[1]}{target}" if bucket else target

    def forward(self, request: Request) -> Reply:
        target = self.rewritten(request)
        headers = {name.lower(): value for name, value in request.headers.items()}
        if target != request.target and headers.pop("authorization", None):
            headers = {n: v for n, v in headers.items() if n != "host" and "x-amz-" not in n}
            headers = sign(request.method, f"http://{self.address}{target}", headers, request.body)
        connection = http.client.HTTPConnection(self.address, timeout=60)
        try:
            connection.request(request.method, target, request.body or None, headers)
            answer = connection.getresponse()
            received = {name.lower(): value for name, value in answer.getheaders()}
            return Reply(answer.status, received, answer.read())
        finally:
            connection.close()
