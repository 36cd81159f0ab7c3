"""The program under test, and a fresh bucket or database for each test that asks for one.

A server starts when the first test needs it. If one cannot, its tests fail: nothing is skipped.
"""

import io
import itertools
import json
import os
import signal
import socket
import subprocess
from pathlib import Path

import psycopg
import pyarrow.parquet as pq
import pytest
import sample
import servers
from aws import StrictS3, client
from proxy import Proxy, make_certificate
from website import Website

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / os.environ.get("SERVERS_PROGRAM", "build/dqview")
PREFIX = ROOT / os.environ.get("SERVERS_PREFIX", "build/servers")
SANITIZER_STATUS = 99
numbers = itertools.count()

servers.forget_accounts()


def pytest_configure(config):
    config.addinivalue_line("markers", "idle: mostly waits, so it starts first, beside the others")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.get_closest_marker("idle"))


class Dqview:
    """Runs the program in the test's folder, with the variables in `env` and no others."""

    def __init__(self, folder, dead_end):
        self.program = PROGRAM
        self.folder = folder
        self.home = folder / "home"
        self.history = folder / "history.db"
        self.printed = ""
        self.home.mkdir()
        (folder / "tmp").mkdir()
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "DQVIEW_HISTORY": str(self.history),
            "DQVIEW_DUCKDB_LIBRARY": str(PREFIX / "lib/libduckdb.so"),
            "AWS_EC2_METADATA_DISABLED": "true",
            "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
            # Whatever the program gets wrong, no HTTP request leaves this machine.
            "all_proxy": dead_end,
            "no_proxy": "127.0.0.1,localhost",
        }

    def start(self, *arguments, env=None):
        """The running process. `env` changes its variables, and None there removes one."""
        variables = {**self.env, **(env or {})}
        return subprocess.Popen(
            [self.program, *map(str, arguments)],
            cwd=self.folder,
            env={name: str(value) for name, value in variables.items() if value is not None},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )

    def __call__(self, *arguments, status=0, env=None):
        """The finished process, which must exit with `status`. None allows any but a crash."""
        with self.start(*arguments, env=env) as process:
            try:
                out, err = process.communicate(timeout=120)
            finally:
                process.kill()
        self.printed += out + err
        told = f"{process.args} exited with {process.returncode}:\n{out}{err}"
        assert 0 <= process.returncode != SANITIZER_STATUS, told
        assert status in (None, process.returncode), told
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def interrupt(self, *arguments, once):
        """Sends Ctrl-C once the event is set. The program must end before a silence times out."""
        with self.start(*arguments) as process:
            try:
                assert once.wait(60)
                process.send_signal(signal.SIGINT)
                assert process.wait(15) == 2
            finally:
                process.kill()

    def json(self, *arguments, **options):
        """What a command prints with `--format json`."""
        return json.loads(self(*arguments, "--format", "json", **options).stdout)

    def validate(self, *arguments, schema=sample.SCHEMA, status=1, env=None):
        """The run, or the runs of a pattern. The sample's orders fail, hence the usual status."""
        path = self.write("schema.json", schema)
        return self.json("validate", *arguments, "--schema", path, status=status, env=env)

    def error(self, *arguments, **options):
        """The message of a validation that must be recorded as an error, with no rows."""
        run = self.validate(*arguments, status=2, **options)
        assert (run["status"], run["rows"]) == ("error", None)
        assert self.json("runs", "--limit", 1)[0]["error"] == run["error"]
        return run["error"]

    def blockers(self, env=None):
        """The kinds of what shuts the gate of the asset `orders`."""
        gate = self.json("gate", "orders", status=None, env=env)
        assert gate["open"] == (not gate["blockers"])
        return [blocker["kind"] for blocker in gate["blockers"]]

    def assert_never_shows(self, *secrets):
        """Neither in what it has printed, nor in its history or any report of that."""
        self("status", status=None)
        self("events")
        self("report", "--format", "html", status=None)
        for run in self.json("runs"):
            for form in "json", "markdown":
                self("show", run["run"], "--format", form, status=None)
        for secret in secrets:
            assert secret not in self.printed
            assert secret.encode() not in self.history.read_bytes()

    def write(self, name, content):
        """Makes a file of text, of bytes, or of anything else as JSON, and returns its path."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_bytes(content))
        return path


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    if hasattr(content, "schema"):
        pq.write_table(content, out := io.BytesIO())
        return out.getvalue()
    return (content if isinstance(content, str) else json.dumps(content)).encode()


class Bucket:
    """An empty bucket. `client` is boto3's, and `storage_options` suit deltalake and polars."""

    def __init__(self, client, endpoint):
        self.client = client
        self.endpoint = endpoint
        self.name = f"bucket-{next(numbers)}"
        self.storage_options = {**servers.aws_variables(endpoint), "AWS_ALLOW_HTTP": "true"}
        del self.storage_options["AWS_EC2_METADATA_DISABLED"]
        client.create_bucket(Bucket=self.name)

    def url(self, key=""):
        return f"s3://{self.name}/{key}"

    def put(self, key, content):
        """Stores bytes, text, an Arrow table as Parquet or else JSON, and returns its address."""
        self.client.put_object(Bucket=self.name, Key=key, Body=as_bytes(content))
        return self.url(key)

    def upload(self, folder, prefix):
        """Copies a folder's files, and returns the address of the copy."""
        for path in Path(folder).rglob("*"):
            if path.is_file():
                self.put(f"{prefix}/{path.relative_to(folder)}", path.read_bytes())
        return self.url(prefix)

    def make_public(self, *actions):
        """Lets anyone take these actions; with none, read and list."""
        statement = {
            "Effect": "Allow",
            "Principal": "*",
            "Action": actions or ["s3:GetObject", "s3:ListBucket"],
            "Resource": [f"arn:aws:s3:::{self.name}{keys}" for keys in ("", "/*")],
        }
        policy = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
        self.client.put_bucket_policy(Bucket=self.name, Policy=policy)

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def delete(self, key):
        self.client.delete_object(Bucket=self.name, Key=key)

    def keys(self, prefix=""):
        pages = self.client.get_paginator("list_objects_v2").paginate(
            Bucket=self.name, Prefix=prefix
        )
        return [item["Key"] for page in pages for item in page.get("Contents", [])]


@pytest.fixture(scope="session")
def dead_end():
    """A loopback address of ours that refuses every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def dqview(tmp_path, dead_end):
    return Dqview(tmp_path, dead_end)


@pytest.fixture(scope="session")
def minio():
    """MinIO's endpoint."""
    with servers.minio(PREFIX) as endpoint:
        yield endpoint


@pytest.fixture(scope="session")
def s3_client(minio):
    return client("s3", minio)


@pytest.fixture
def bucket(minio, s3_client, dqview):
    """A new bucket. `dqview` is given its endpoint and keys."""
    dqview.env.update(servers.aws_variables(minio))
    return Bucket(s3_client, minio)


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """For the proxy, also where it stands in for AWS's hosts."""
    hosts = [f"s3{region}.amazonaws.com" for region in ("", ".us-east-1", ".eu-west-1")]
    names = [f"DNS:{bucket}{host}" for host in hosts for bucket in ("", "*.")]
    return make_certificate(tmp_path_factory.mktemp("certificate"), "IP:127.0.0.1", *names)


@pytest.fixture
def aws(minio):
    """What the proxy serves. A request that AWS would refuse fails the test."""
    strict = StrictS3(minio)
    yield strict
    assert not strict.complaints


@pytest.fixture
def proxy(aws, certificate, bucket, dqview):
    """Stands between `dqview` and the bucket. The bucket's own client goes around it."""
    with Proxy(aws, certificate) as server:
        dqview.env["AWS_ENDPOINT_URL"] = server.url
        yield server


@pytest.fixture
def site():
    return Website()


@pytest.fixture
def web(site, certificate, dqview):
    """Serves `site` over TLS, with a certificate that `dqview` trusts."""
    dqview.env["CURL_CA_BUNDLE"] = certificate
    with Proxy(site, certificate, tls=True) as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server():
    with servers.postgres() as address:
        yield address


@pytest.fixture
def postgres(postgres_server):
    """The address of a new database, with its password, for dqview and for psycopg."""
    name = f"test{next(numbers)}"
    with psycopg.connect(f"{postgres_server}/postgres", autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    return f"{postgres_server}/{name}"
