"""A database of each kind behind one interface, and ways to see what dqview read from it."""

import json
from contextlib import closing
from pathlib import Path

import duckdb
import psycopg
import servers


class Postgres:
    """`source` has no password, so `dqview` is given it as a replay would be.

    One database is emptied for each test, since a new one is hundreds of files.
    """

    def __init__(self, dqview, server):
        self.address = f"{server}/postgres"
        self.source = self.address.replace(f":{servers.SECRET}", "")
        dqview.env["PGPASSWORD"] = servers.SECRET
        self.run("DROP SCHEMA IF EXISTS public, sales CASCADE; CREATE SCHEMA public")
        self.run("GRANT USAGE ON SCHEMA public TO PUBLIC")

    def connect(self):
        return psycopg.connect(self.address, autocommit=True)

    def run(self, sql):
        with self.connect() as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None


class Duckdb:
    """In a format that conda's libduckdb reads, which may be older than Python's package."""

    def __init__(self, path):
        self.source = str(path)

    def connect(self):
        return duckdb.connect(self.source, config={"storage_compatibility_version": "v1.4.0"})

    def run(self, sql):
        with closing(self.connect()) as connection:
            return connection.execute(sql).fetchall()


def column_types(dqview, source, *options):
    return {it["name"]: it["type"] for it in dqview.json("profile", source, *options)["columns"]}


def values(dqview, run, rule):
    """The rows that fail a rule. Numbers with a point are their text."""
    text = dqview("rows", run["run"], rule, "--all", "--format", "json").stdout
    return [row["values"] for row in json.loads(text, parse_float=str)]


def read_rows(dqview, source, *options, columns=(), env=None):
    """Every row, by way of a rule that all fail."""
    schema = {
        "columns": list(columns),
        "extra_columns": "keep",
        "checks": [{"name": "none", "expr": "1 = 0"}],
    }
    path = dqview.write("rows.json", schema)
    run = dqview.json("validate", source, "--schema", path, *options, status=None, env=env)
    assert run["error"] is None
    return values(dqview, run, "none") if run["rows"] else []


def failures(run):
    return {rule["id"]: rule["failed"] for rule in run["rules"] if rule["status"] == "failed"}


def files_holding(folder, secret):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return [path.name for path in files if secret.encode() in path.read_bytes()]
