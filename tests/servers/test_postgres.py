"""PostgreSQL's types, secrets and broken connections."""

import random
import select
import signal
import socket
import threading
import time
from contextlib import contextmanager
from decimal import Decimal
from urllib.parse import quote, urlsplit

import pytest
import servers
from databases import Postgres, column_types, failures, files_holding, read_rows, values

UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
MICROS = "Datetime(time_unit='us', time_zone={})"
TYPES = [
    ("true", "Boolean", True),
    ("(-32768)::int2", "Int16", -32768),
    ("(-2147483648)::int4", "Int32", -(2**31)),
    ("9223372036854775807", "Int64", 2**63 - 1),
    ("4294967295::oid", "Int64", 2**32 - 1),
    ("0.1::float4", "Float32", "0.1"),
    ("'-1e300'::float8", "Float64", "-1e+300"),
    ("(-0.05)::numeric(10, 2)", "Decimal(precision=10, scale=2)", "-0.05"),
    ("12345::numeric(3, -2)", "Decimal(precision=5, scale=0)", 12300),
    ("0.00123::numeric(3, 5)", "Decimal(precision=5, scale=5)", "0.00123"),
    ("1.5::numeric(60, 3)", "Decimal(precision=38, scale=3)", "1.500"),
    ("10000.250", "Decimal(precision=38, scale=3)", "10000.250"),
    ("12.34::money", "Decimal(precision=38, scale=2)", "12.34"),
    ("'naïve 😀'::varchar(9)", "String", "naïve 😀"),
    ("'ab'::char(4)", "String", "ab  "),
    ("''::name", "String", ""),
    ("'\\x00ff'::bytea", "Binary", "00ff"),
    ("DATE '1969-12-31'", "Date", "1969-12-31"),
    ("TIME '23:59:59.999999'", "Time", "23:59:59.999999"),
    ("TIMETZ '10:00+02'", "String", "10:00:00+02"),
    ("TIMESTAMP '1999-12-31 23:59:59.5'", MICROS.format(None), "1999-12-31T23:59:59.500"),
    ("TIMESTAMPTZ '2026-12-01 02:00+02'", MICROS.format("'UTC'"), "2026-12-01T00:00:00Z"),
    ("INTERVAL '2 days -12 hours'", "Duration(time_unit='us')", "1d12h"),
    (f"'{UUID}'::uuid", "String", UUID),
    ("""'{"a":1}'::json""", "String", '{"a":1}'),
    ("""'{"a":1}'::jsonb""", "String", '{"a": 1}'),
    ("'10.0.0.1'::inet", "String", "10.0.0.1"),
    ("int4range(1, 3)", "String", "[1,3)"),
    ("ROW(NULL, NULL)::pair", "String", "(,)"),
    ("'ok'::mood", "String", "ok"),
    ("1::cents", "Decimal(precision=6, scale=2)", "1.00"),
    ("ARRAY[1, NULL]", "List(Int32)", [1, None]),
    ("'{}'::text[]", "List(String)", []),
    ("'[0:1][3:3]={{1},{2}}'::int2[]", "List(List(Int16))", [[1], [2]]),
    ("ARRAY['ok', NULL]::mood[]", "List(String)", ["ok", None]),
    ("ARRAY[1]::cents[]", "List(Decimal(precision=6, scale=2))", ["1.00"]),
    ("ARRAY[1.5]::numeric(4, 1)[]", "List(Decimal(precision=4, scale=1))", ["1.5"]),
    ("ARRAY[point(1, 2)]", "List(String)", ["(1,2)"]),
    ("'{1}'::numbers", "List(Int32)", [1]),
]
IDS = {"name": "t", "columns": [{"name": "id", "type": "Int32"}]}
# It sends enough for rows to have come, and then waits.
STALLING = """SELECT i AS id, pg_sleep(CASE i WHEN 50000 THEN 600 ELSE 0 END)
    FROM generate_series(1, 60000) AS i"""


@pytest.fixture
def db(dqview, postgres_server):
    made = Postgres(dqview, postgres_server)
    made.run("CREATE TABLE t AS SELECT 1 AS id")
    dqview.write("t.json", IDS)
    return made


def test_types_are_exact(dqview, db):
    selected = ", ".join(f"{sql} AS c{i}" for i, (sql, _, _) in enumerate(TYPES))
    db.run(
        f"""CREATE TYPE mood AS ENUM ('ok'); CREATE TYPE pair AS (a int, b int);
        CREATE DOMAIN price AS numeric(6, 2); CREATE DOMAIN cents AS price;
        CREATE DOMAIN numbers AS int[]; DROP TABLE t; CREATE TABLE t AS SELECT {selected};
        INSERT INTO t DEFAULT VALUES"""
    )
    types, (row, nulls) = column_types(dqview, db.source), read_rows(dqview, db.source)
    for i, (sql, spelled, value) in enumerate(TYPES):
        assert (types[f"c{i}"], row[f"c{i}"], nulls[f"c{i}"]) == (spelled, value, None), sql


def test_random_numerics_are_what_the_server_has(dqview, db):
    draw = random.Random(1)
    numbers = [
        f"{draw.choice('+-')}{draw.randrange(10 ** draw.randrange(1, 20))}e{draw.randrange(-18, 2)}"
        for _ in range(3000)
    ]
    query = f"SELECT unnest('{{{','.join(numbers)}}}'::numeric[]) AS n"
    rows = read_rows(dqview, db.source, "--query", query)
    assert [Decimal(row["n"]) for row in rows] == [Decimal(it) for it in numbers]


@pytest.mark.parametrize(
    ("spelled", "given", "unreadable"),
    [
        ("Decimal(9, 2)", "'{1,NaN}'::numeric(9, 2)[]", ["NaN"]),
        ("Decimal", "'{1,-Infinity,1e38,1e400}'::numeric[]", ["-Infinity", str(10**38), "1e400"]),
        ("Decimal(4, 2)", "'{1.500,1.005,100}'::numeric[]", ["1.005", "100"]),
        ("Duration", "'{1 day,1 year}'::interval[]", ["12 months 0 days 0.000000 seconds"]),
        ("Datetime", "'{2026-12-01,294276-01-01}'::timestamp[]", ["a time after the year 294246"]),
    ],
)
def test_nothing_is_rounded_or_wrapped(dqview, db, spelled, given, unreadable):
    schema = dqview.write("x.json", {"columns": [{"name": "x", "type": spelled}]})
    query = f"SELECT unnest({given}) AS x"
    run = dqview.json("validate", db.source, "--query", query, "--schema", schema, status=1)
    assert failures(run) == {"x|dtype": len(unreadable)}
    assert [row["x"]["unreadable"] for row in values(dqview, run, "x|dtype")] == unreadable


def test_another_encoding_arrives_as_utf8(dqview, db):
    db.run("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    latin = db.source.rsplit("/", 1)[0] + "/latin?client_encoding=LATIN1"
    assert read_rows(dqview, latin, "--query", 'SELECT chr(233) AS "é"') == [{"é": "é"}]


def test_a_partition_uses_indexes_and_pruning(dqview, db):
    """Any row of another day that is looked at divides by zero."""
    db.run(
        """CREATE FUNCTION probe(n int) RETURNS bool COST 0.0001 LANGUAGE plpgsql
            AS 'BEGIN RAISE NOTICE ''chatter''; RETURN 1 / n = 1; END';
        CREATE TABLE indexed AS SELECT DATE '2026-12-01' + i AS day, (i = 0)::int AS n
            FROM generate_series(0, 9999) AS i;
        CREATE TABLE pruned (LIKE indexed) PARTITION BY RANGE (day);
        CREATE TABLE first PARTITION OF pruned FOR VALUES FROM (MINVALUE) TO ('2026-12-02');
        CREATE TABLE rest PARTITION OF pruned DEFAULT;
        INSERT INTO pruned SELECT * FROM indexed; ANALYZE"""
    )

    def profile(table, status):
        query = f"SELECT * FROM {table} WHERE probe(n) AND day = {{partition}}"
        asked = ["--query", query, "--query-partition", "2026-12-01"]
        return dqview("profile", db.source, *asked, status=status)

    assert "division by zero" in profile("indexed", 2).stderr
    db.run("CREATE INDEX ON indexed (day)")
    for table in "indexed", "pruned":
        done = profile(table, 0)
        assert (done.stdout.split("\n")[0], done.stderr) == ("1 row", "")


def test_the_transaction_is_one_read_only_snapshot(dqview, db):
    query = """SELECT current_setting('transaction_isolation') AS level,
        current_setting('transaction_read_only') AS reads"""
    (row,) = read_rows(dqview, db.source, "--query", query)
    assert (row["level"], row["reads"]) == ("repeatable read", "on")
    query = "SELECT strpos(current_query(), {partition}) AS place"
    assert read_rows(dqview, db.source, "--query", query, "--partition", "zebra") == [{"place": 0}]


def test_a_password_is_used_and_never_kept(dqview, db):
    del dqview.env["PGPASSWORD"]
    place = db.source.split("@")[1]
    user, password = "reader", "Qx7@Zk:Wv/Jh #%é&Yt"
    db.run(f"CREATE ROLE {user} LOGIN PASSWORD '{password}'; GRANT SELECT ON t TO {user}")
    escaped = quote(password, safe="")
    told = ""
    for status, address in [
        (0, f"postgresql://{user}:{escaped}@{place}"),
        (0, f"postgres://{user}:{password}@{place}?sslmode=disable"),
        (0, f"postgresql+psycopg2://{place}?password={escaped}&user={user}&keepalives=1"),
        (2, f"postgresql://{user}:{password}x@{place}"),
        (2, f"postgresql://{user}:{password}?Qx7@{place}"),
        (2, f"postgresql://{user}@{place}?password={password}"),
        (2, f"postgresql://{user}:{escaped}@{place}?sslmode=never"),
        (0, f"postgresql://{user}:{escaped}@{place}"),
    ]:
        asked = ["validate", address, "--schema", "t.json", "--report", "report.json"]
        done = dqview(*asked, status=status)
        told += done.stdout + done.stderr + (dqview.folder / "report.json").read_text()
    told += dqview("show", 8, "--format", "markdown").stdout
    for part in "Qx7", "Zk:", "Wv", "Jh", "Yt":
        assert part not in told
    assert not files_holding(dqview.folder, "Qx7@") + files_holding(dqview.folder, "Qx7%")

    assert "PGPASSWORD" in dqview("revalidate", "t", status=2).stderr
    dqview("revalidate", "t", env={"PGPASSWORD": password})
    dqview.write("home/.pgpass", f"*:*:*:{user}:" + password.replace(":", "\\:")).chmod(0o600)
    dqview("gate", "t")


def test_a_history_cannot_send_the_password_to_a_host_of_its_choice(dqview, db):
    # 127.1 leads to the server, and is not known to be this machine.
    dqview("validate", db.source.replace("127.0.0.1", "127.1"), "--schema", "t.json")
    assert "only if $PGHOST is 127.1" in dqview("revalidate", "t", status=2).stderr
    assert "only if $PGHOST is 127.1" in dqview("gate", "t", status=1).stdout
    dqview("gate", "t", env={"PGHOST": "127.1"})
    dqview.write("home/.pgpass", f"127.1:*:*:*:{servers.SECRET}").chmod(0o600)
    dqview("gate", "t", env={"PGPASSWORD": None})


def test_a_service_file_serves_a_replay(dqview, db):
    del dqview.env["PGPASSWORD"]
    url = urlsplit(db.address)
    settings = f"host={url.hostname} port={url.port} dbname={url.path[1:]} user={url.username}"
    lines = ["[shop]", *settings.split(), f"password={url.password}", ""]
    dqview.write("home/.pg_service.conf", "\n".join(lines))
    dqview("validate", "postgresql://?service=shop", "--schema", "t.json")
    dqview("gate", "t")
    assert '"other" not found' in dqview("profile", "postgres://?service=other", status=2).stderr


def test_a_record_names_no_file_to_libpq(dqview, db):
    del dqview.env["PGPASSWORD"]
    passwords = dqview.write("passwords", f"*:*:*:*:{servers.SECRET}")
    passwords.chmod(0o600)
    dqview("validate", f"{db.source}?passfile={passwords}", "--schema", "t.json")
    assert "no password supplied" in dqview("revalidate", "t", status=2).stderr
    dqview("validate", f"{db.address}?sslkey={passwords}", "--schema", "t.json")
    assert "$PGSSLKEY" in dqview("revalidate", "t", status=2).stderr
    dqview("revalidate", "t", env={"PGSSLKEY": passwords, "PGPASSFILE": passwords})


def test_a_parent_has_no_secret_and_must_answer(dqview, db, dead_end):
    def validate(parent):
        key = {"rule": "foreign_key", "columns": ["id"], "references": {"source": parent}}
        schema = dqview.write("child.json", {**IDS, "checks": [key]})
        asked = [dqview.write("a.csv", "id\n1\n"), "--schema", schema, "--asset", "child"]
        return dqview.json("validate", *asked, status=2)

    assert "cannot hold a password" in validate(db.address)["error"]
    run = validate(dead_end.replace("http", "postgresql"))
    assert run["status"] == "error"
    assert "cannot connect" in run["error"]
    assert not files_holding(dqview.folder, servers.SECRET)


def test_a_project_records_no_trace_of_a_password(dqview, db):
    def materialize(source):
        asset = {"name": "t", "source": source, "schema": "t.json", "store": "t.parquet"}
        dqview.write("dqview.json", {"assets": [asset]})
        dqview("materialize")

    materialize(db.address)
    materialize(db.source)
    assert len(dqview.json("runs")) == 1
    assert not files_holding(dqview.folder, servers.SECRET)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def sessions(db, condition="true"):
    where = f"datname = current_database() AND application_name = 'dqview' AND {condition}"
    return [pid for (pid,) in db.run(f"SELECT pid FROM pg_stat_activity WHERE {where}")]


@contextmanager
def running(dqview, *arguments):
    with dqview.start(*arguments) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_terminated_backend_is_an_error_run(dqview, db):
    with running(dqview, "validate", db.source, "--query", STALLING, "--schema", "t.json") as run:
        wait_for(lambda: sessions(db, "wait_event = 'PgSleep'"))
        db.run(f"SELECT pg_terminate_backend({sessions(db)[0]})")
        assert run.wait(60) == 2
    assert [(it["status"], it["rows"]) for it in dqview.json("runs")] == [("error", None)]


def test_an_interrupt_ends_the_query_on_the_server_too(dqview, db):
    with running(dqview, "profile", db.source, "--query", STALLING) as run:
        wait_for(lambda: sessions(db, "wait_event = 'PgSleep'"))
        run.send_signal(signal.SIGINT)
        assert "cancelled" in run.communicate(timeout=60)[1]
    wait_for(lambda: not sessions(db))


@contextmanager
def relay(db, limit, hangs=False):
    """Yields an address that passes on `limit` bytes from the server, and then closes or hangs."""
    url, done, accepted = urlsplit(db.source), threading.Event(), threading.Event()

    def serve():
        client = listener.accept()[0]
        accepted.set()
        with client, socket.create_connection((url.hostname, url.port)) as server:
            left = limit
            while left > 0 and not done.is_set():
                for ready in select.select([client, server], [], [], 0.1)[0]:
                    data = ready.recv(min(left, 65536) if ready is server else 65536)
                    left -= len(data) * (ready is server)
                    (client if ready is server else server).sendall(data)
            done.wait(None if hangs else 0)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        try:
            port = listener.getsockname()[1]
            yield db.source.replace(f":{url.port}/", f":{port}/") + "?sslmode=disable", accepted
        finally:
            done.set()


@pytest.mark.parametrize(
    ("limit", "hangs", "words"),
    [
        (200_000, False, "the connection was lost"),
        (200_000, True, "did not answer within 1 s"),
        (0, True, "did not answer within 1 s"),
    ],
)
def test_a_dropped_or_silent_socket_is_an_error_run(dqview, db, limit, hangs, words):
    db.run("INSERT INTO t SELECT generate_series(2, 50000)")
    with relay(db, limit, hangs) as (address, _):
        env = {"DQVIEW_DATABASE_TIMEOUT": 1 if hangs else None}
        run = dqview.json("validate", address, "--schema", "t.json", env=env, status=2)
    assert (run["status"], run["rows"], run["source"].get("hash")) == ("error", None, None)
    assert words in run["error"]


def test_an_interrupt_ends_the_wait_to_connect(dqview, db):
    with (
        relay(db, 0, hangs=True) as (address, accepted),
        running(dqview, "profile", address) as run,
    ):
        assert accepted.wait(60)
        run.send_signal(signal.SIGINT)
        assert "cancelled" in run.communicate(timeout=20)[1]


def test_the_next_host_is_tried(dqview, db, dead_end):
    both = db.source.replace("@", f"@{urlsplit(dead_end).netloc},")
    assert dqview.json("profile", both)["rows"] == 1
