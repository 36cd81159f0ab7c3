"""Where keys, region and endpoint come from, and that no key is ever shown."""

import json
import subprocess

import pytest
from aws import client
from messages import s3_error
from proxy import Proxy, answer, make_certificate
from sample import expected, orders, outcome
from servers import SECRET, USER

KEYS = f"aws_access_key_id = {USER}\naws_secret_access_key = {SECRET}\n"
WRONG_KEYS = "aws_access_key_id = nobody\naws_secret_access_key = nothing\n"


@pytest.fixture
def url(bucket, proxy):
    return bucket.put("a.parquet", orders())


@pytest.fixture
def no_keys(dqview, url):
    del dqview.env["AWS_ACCESS_KEY_ID"], dqview.env["AWS_SECRET_ACCESS_KEY"]


@pytest.fixture
def session(minio, aws):
    """Temporary keys, as a credential_process prints them."""
    role = {"RoleArn": "arn:minio:iam:::role/reader", "RoleSessionName": "test"}
    keys = client("sts", minio).assume_role(**role)["Credentials"]
    aws.secrets[keys["AccessKeyId"]] = keys["SecretAccessKey"]
    return keys | {"Version": 1, "Expiration": keys["Expiration"].isoformat()}


def scopes(proxy):
    return {r.headers["authorization"].split("/")[2] for r in proxy.take()}


@pytest.mark.parametrize(
    ("files", "env"),
    [
        ({"home/.aws/credentials": f"[default]\n{KEYS}"}, {}),
        ({"home/.aws/config": f"[default]\n{KEYS}"}, {}),
        (
            {"home/.aws/credentials": f"# keys\n\n[default] ; mine\n{KEYS}".replace("\n", "\r\n")},
            {},
        ),
        ({"home/.aws/credentials": f"[default]\n{WRONG_KEYS}[a]\n{KEYS}"}, {"AWS_PROFILE": "a"}),
        ({"home/.aws/config": f"[a]\n{WRONG_KEYS}[profile a]\n{KEYS}"}, {"AWS_PROFILE": "a"}),
        (
            {
                "home/.aws/config": f"[default]\n{WRONG_KEYS}",
                "home/.aws/credentials": f"[default]\n{KEYS}",
            },
            {},
        ),
        ({"keys": f"[default]\n{KEYS}"}, {"AWS_SHARED_CREDENTIALS_FILE": "keys"}),
        ({"keys": f"[default]\n{KEYS}"}, {"AWS_CONFIG_FILE": "keys"}),
        (
            {"home/.aws/credentials": f"[default]\n{WRONG_KEYS}"},
            {"AWS_ACCESS_KEY_ID": USER, "AWS_SECRET_ACCESS_KEY": SECRET},
        ),
    ],
)
def test_keys_are_found_where_the_aws_tools_find_them(dqview, url, no_keys, files, env):
    for name, text in files.items():
        dqview.write(name, text)
    assert outcome(dqview.validate(url, env=env)) == expected()


@pytest.mark.parametrize(
    "setting", ["endpoint_url = {}/", "services = s\n[services s]\ns3 =\n  endpoint_url = {}"]
)
def test_a_profile_gives_region_and_endpoint(dqview, aws, proxy, url, setting):
    aws.region = "auto"
    dqview.write("home/.aws/config", f"[default]\nregion = auto\n{setting.format(proxy.url)}\n")
    run = dqview.validate(url, env={"AWS_ENDPOINT_URL": None, "AWS_REGION": None})
    assert (outcome(run), scopes(proxy)) == (expected(), {"auto"})


def test_the_variables_for_s3_and_for_a_default_region(dqview, aws, proxy, url, dead_end):
    aws.region = "eu-west-1"
    env = {"AWS_ENDPOINT_URL_S3": proxy.url, "AWS_ENDPOINT_URL": dead_end}
    run = dqview.validate(url, env=env | {"AWS_REGION": None, "AWS_DEFAULT_REGION": aws.region})
    assert (outcome(run), scopes(proxy)) == (expected(), {aws.region})


def test_a_wrong_region_is_put_right_once(dqview, aws, proxy, url):
    aws.region = "eu-west-1"
    assert outcome(dqview.validate(url)) == expected()
    assert [r.reply.status for r in proxy.take()].count(400) == 1


def test_a_session_token_is_signed_and_never_shown(dqview, proxy, url, session):
    env = {
        "AWS_ACCESS_KEY_ID": session["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": session["SecretAccessKey"],
        "AWS_SESSION_TOKEN": session["SessionToken"],
    }
    assert outcome(dqview.validate(url, env=env)) == expected()
    # AWS repeats the token in such a refusal.
    proxy.inject(answer(s3_error(400, "ExpiredToken", session["SessionToken"])))
    assert "ExpiredToken" in dqview.error(url, env=env)
    dqview.assert_never_shows(session["SecretAccessKey"], session["SessionToken"][:40])


def test_a_credential_process_runs_once(dqview, url, no_keys, session):
    dqview.write("my keys.json", session)
    dqview.write("keys.sh", 'echo >>calls; cat "$1"')
    dqview.write("home/.aws/config", '[default]\ncredential_process = sh keys.sh "my keys.json"\n')
    assert outcome(dqview.validate(url)) == expected()
    assert (dqview.folder / "calls").read_text() == "\n"
    dqview.assert_never_shows(session["SecretAccessKey"], session["SessionToken"][:40])


def test_keys_that_have_expired_are_asked_for_again(dqview, url, no_keys, session):
    dqview.write("keys.json", session | {"Expiration": "2020-01-01T00:00:00Z"})
    dqview.write("later.json", session)
    dqview.write("keys.sh", "echo >>calls; cat keys.json; cp later.json keys.json")
    dqview.write("home/.aws/config", "[default]\ncredential_process = sh keys.sh\n")
    assert outcome(dqview.validate(url)) == expected()
    assert (dqview.folder / "calls").read_text() == "\n\n"


@pytest.mark.parametrize(
    "script",
    [
        f"echo {SECRET}; exit 3",
        f"echo '{{\"SecretAccessKey\": {SECRET}'",
        f"echo '{json.dumps({'Version': 1, 'SecretAccessKey': SECRET})}'",
    ],
    ids=["fails", "no JSON", "no id"],
)
def test_a_bad_credential_process_is_named_and_not_quoted(dqview, proxy, url, no_keys, script):
    dqview.write("keys.sh", script)
    dqview.write("home/.aws/config", "[default]\ncredential_process = sh keys.sh\n")
    assert "credential_process" in dqview.error(url)
    assert not proxy.take()
    dqview.assert_never_shows(SECRET)


def test_a_missing_profile_and_half_a_key_are_named(dqview, proxy, url, no_keys):
    assert "'typo'" in dqview.error(url, env={"AWS_PROFILE": "typo"})
    assert "AWS_SECRET_ACCESS_KEY" in dqview.error(url, env={"AWS_ACCESS_KEY_ID": USER})
    assert not proxy.take()


def test_a_wrong_secret_is_told_and_not_shown(dqview, aws, url):
    aws.secrets[USER] = "wrongsecret"
    message = dqview.error(url, env={"AWS_SECRET_ACCESS_KEY": "wrongsecret"})
    assert "SignatureDoesNotMatch" in message
    dqview.assert_never_shows("wrongsecret")


def test_keys_in_an_address_are_not_shown(dqview, bucket, proxy):
    for secret in "hunter2", "hun/ter2", "hun ter2":
        dqview.error(f"s3://{USER}:{secret}@{bucket.name}/a.parquet")
    dqview.assert_never_shows("ter2")


def test_a_public_bucket_needs_no_keys(dqview, bucket, proxy, url, no_keys):
    assert "no credentials" in dqview.error(url)
    bucket.make_public("s3:GetObject")
    assert outcome(dqview.validate(url)) == expected()
    assert "403" in dqview.error(bucket.url())
    bucket.make_public()
    assert outcome(dqview.validate(bucket.url())) == expected()
    assert not [r for r in proxy.take() if "authorization" in r.headers]


def test_a_user_who_may_list_only_one_prefix_reads_it(dqview, bucket, proxy):
    def is_outside(request):
        return request.is_listing and not request.query["prefix"].startswith("team/t/")

    bucket.put("team/t/day=1/a.parquet", orders())
    proxy.inject(answer(s3_error(403, "AccessDenied")), is_outside)
    proxy.inject(answer(s3_error(403, "AccessDenied")), lambda r: r.path.endswith("/team/t"))
    assert outcome(dqview.validate(bucket.url("team/t"))) == expected()
    assert "AccessDenied" in dqview.error(bucket.url("team"))


def test_the_program_knows_no_address_of_a_metadata_service(dqview):
    program = dqview.program.read_bytes()
    assert b"AWS_ENDPOINT_URL" in program
    for trace in b"169.254.", b"fd00:ec2", b"latest/api/token", b"AWS_CONTAINER_CREDENTIALS":
        assert trace not in program


def test_tls_is_verified(dqview, aws, certificate, url):
    with Proxy(aws, certificate, tls=True) as server:
        env = {"AWS_ENDPOINT_URL": server.url}
        assert "certificate" in dqview.error(url, env=env)
        assert not server.take()
        assert outcome(dqview.validate(url, env=env | {"AWS_CA_BUNDLE": certificate})) == expected()
    other = make_certificate(dqview.folder, "DNS:other.test")
    with Proxy(aws, other, tls=True) as server:
        env = {"AWS_ENDPOINT_URL": server.url, "AWS_CA_BUNDLE": other}
        assert "certificate" in dqview.error(url, env=env)
        assert not server.take()


@pytest.fixture
def stand_in(dqview, proxy, certificate, url, dead_end):
    """The proxy answers for AWS's own hosts, once it is sure that the program will ask it to."""
    dqview.env.update(https_proxy=proxy.url, AWS_CA_BUNDLE=certificate, no_proxy=None)
    dqview.validate(url, env={"AWS_ENDPOINT_URL": dead_end.replace("http:", "https:")})
    assert set(proxy.tunnels) == {dead_end.removeprefix("http://")}
    proxy.tunnels.clear()
    del dqview.env["AWS_ENDPOINT_URL"]


def test_aws_gets_the_bucket_in_the_host(dqview, aws, bucket, proxy, stand_in):
    aws.region = "eu-west-1"
    assert outcome(dqview.validate(bucket.url())) == expected()
    hosts = [f"{bucket.name}.s3.{region}.amazonaws.com:443" for region in ("us-east-1", aws.region)]
    assert list(dict.fromkeys(proxy.tunnels)) == hosts


def test_a_bucket_with_a_dot_stays_in_the_path(dqview, bucket, proxy, stand_in):
    bucket.name += ".example"
    bucket.client.create_bucket(Bucket=bucket.name)
    assert outcome(dqview.validate(bucket.put("a.parquet", orders()))) == expected()
    assert set(proxy.tunnels) == {"s3.us-east-1.amazonaws.com:443"}


def test_only_a_remote_run_loads_a_network_library(dqview, url):
    def loaded(source):
        dqview.validate(source, env={"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": "loaded"})
        log = subprocess.check_output("cat loaded.*; rm loaded.*", shell=True, cwd=dqview.folder)
        names = "libcurl", "libssl", "libgnutls", "libpq", "libduckdb"
        return [name for name in names if name.encode() in log]

    assert loaded(dqview.write("a.parquet", orders())) == []
    assert "libcurl" in loaded(url)
