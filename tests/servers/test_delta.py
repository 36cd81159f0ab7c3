"""Delta tables that PyPI's deltalake writes, on this machine and in a bucket."""

import json
import random
import struct
import uuid
import zlib
from collections import Counter
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pyarrow as pa
import pytest
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from messages import repeated_bytes
from sample import expected, orders, outcome

EVERY_ROW = {"name": "orders", "checks": [{"name": "none", "expr": "false"}]}
SHOPS = ["a b", "é/=%41", "_x", None]
COLUMNS = {
    "id": (pa.int64(), None),
    "day": (pa.date32(), lambda n: date(2026, 12, 1 + n % 3)),
    "shop": (pa.string(), lambda n: SHOPS[n % 4]),
    "hour": (pa.timestamp("us", "UTC"), lambda n: at(n % 2 * 3600)),
    "is_gift": (pa.bool_(), lambda n: n % 2 == 0),
    "price": (pa.decimal128(10, 2), lambda n: Decimal(n) / 100),
    "tags": (pa.list_(pa.int16()), lambda n: [n % 7] * (n % 3)),
    "place": (pa.struct({"x": pa.float64()}), lambda n: {"x": n / 4}),
}
KEYS = [[], ["day"], ["shop", "is_gift"], ["hour", "day"]]


def at(seconds):
    return datetime(2026, 12, 1, tzinfo=timezone.utc) + timedelta(seconds=seconds)


def as_shown(value):
    """A value as dqview's JSON has it."""
    if isinstance(value, date):
        return value.isoformat().replace("+00:00", "Z")
    return float(value)


def tally(rows):
    return Counter(json.dumps(row, default=as_shown, sort_keys=True) for row in rows)


class Table:
    """Takes random steps, and keeps the rows that deltalake reads after each."""

    def __init__(self, uri, options, seed, mapping):
        self.uri, self.options = str(uri), options
        self.random = random.Random(seed)
        self.keys = KEYS[seed % len(KEYS)]
        self.columns = dict(COLUMNS)
        self.last_id = 0
        self.versions = {}
        self.is_mapped = mapping != "none"
        self.take(lambda: self.write(configuration={"delta.columnMapping.mode": mapping}))

    def open(self):
        return DeltaTable(self.uri, storage_options=self.options)

    def rows(self, ids=None):
        if ids is None:
            ids = range(self.last_id + 1, self.last_id + self.random.randint(2, 12))
            self.last_id = ids[-1]

        def value(make):
            return None if self.random.random() < 0.1 else make(self.random.randrange(1000))

        rows = [
            {name: value(make) if make else n for name, (_, make) in self.columns.items()}
            for n in ids
        ]
        schema = pa.schema({name: kind for name, (kind, _) in self.columns.items()})
        return pa.Table.from_pylist(rows, schema)

    def write(self, **how):
        write_deltalake(
            self.uri, self.rows(), partition_by=self.keys, storage_options=self.options, **how
        )

    def append(self):
        self.write(mode="append")

    def overwrite(self):
        self.write(mode="overwrite")

    def delete(self):
        self.open().delete(f"id % 3 = {self.random.randrange(3)}")

    def update(self):
        self.open().update({"is_gift": "NOT is_gift"}, predicate="id % 2 = 0")

    def merge(self):
        self.last_id += 2
        source = self.rows(range(max(self.last_id - 6, 1), self.last_id + 1))
        merger = self.open().merge(source, "s.id = t.id", source_alias="s", target_alias="t")
        merger.when_matched_update_all().when_not_matched_insert_all().execute()

    def add_columns(self):
        name = f"c{len(self.columns)}"
        self.columns[name] = (pa.string(), str)
        place = pa.struct([*self.columns["place"][0], pa.field(name, pa.int32())])
        self.columns["place"] = (place, lambda n: {"x": n / 4, name: n})
        self.write(mode="append", schema_mode="merge")

    def checkpoint(self):
        self.open().create_checkpoint()

    def compact(self):
        self.open().optimize.compact()

    def restore(self):
        table = self.open()
        table.restore(max(table.version() - 1, 0))

    def take(self, step):
        step()
        table = self.open()
        read = QueryBuilder().register("t", table).execute("SELECT * FROM t").read_all()
        self.versions[table.version()] = pa.table(read).to_pylist()

    def wander(self):
        steps = [self.append] * 3 + [self.overwrite, self.delete, self.update, self.merge]
        steps += [self.checkpoint]
        if not self.is_mapped:  # deltalake cannot do these then
            steps += [self.add_columns, self.compact]
        for step in self.random.sample(steps, len(steps)):
            self.take(step)
        self.take(self.restore)


def rows_of(dqview, run):
    return [row["values"] for row in dqview.json("rows", run["run"], "none", "--all")]


CASES = [(seed, "none", False) for seed in range(4)]
CASES += [(5, "name", False), (6, "id", False), (10, "none", True), (11, "name", True)]


@pytest.mark.parametrize(("seed", "mapping", "is_remote"), CASES)
def test_random_changes_give_deltalakes_rows(dqview, bucket, seed, mapping, is_remote):
    if is_remote:
        table = Table(bucket.url("lake/t"), bucket.storage_options, seed, mapping)
    else:
        table = Table(dqview.folder / "a table", None, seed, mapping)
    table.wander()
    for version, rows in table.versions.items():
        run = dqview.validate(table.uri, "--at-version", version, schema=EVERY_ROW, status=None)
        assert (run["rows"], run["source"]["table_version"]) == (len(rows), version)
        assert tally(rows_of(dqview, run)) == tally(rows)
    if table.keys:
        key = table.keys[0]
        runs = dqview.validate(f"{table.uri}/{key}={{partition}}", schema=EVERY_ROW)
        parts = [rows_of(dqview, run) for run in runs]
        assert tally(row for part in parts for row in part) == tally(rows)
        assert len(parts) == len({row[key] for row in rows})
        assert all(len({row[key] for row in part}) == 1 for part in parts)


def write_days(bucket, days, **how):
    for day in days:
        rows = orders(10, first=10 * day, is_clean=True)
        rows = rows.set_column(6, "due", pa.array([date(2026, 12, day)] * 10))
        options = {"storage_options": bucket.storage_options, "mode": "append"} | how
        write_deltalake(bucket.url("t"), rows, partition_by=["due"], **options)


def downloads(proxy):
    return [request.path for request in proxy.take() if request.is_download]


def test_a_table_gives_the_counts_of_a_file_and_no_byte_is_fetched_twice(dqview, bucket, proxy):
    write_deltalake(bucket.url("t"), orders(), storage_options=bucket.storage_options)
    assert outcome(dqview.validate(bucket.url("t"))) == expected()
    assert not repeated_bytes(proxy.take())


def test_a_backlog_and_the_gate_read_the_log_once(dqview, bucket, proxy):
    write_days(bucket, range(1, 5))
    pattern = bucket.url("t/due={partition}")
    assert len(dqview.validate(pattern, status=0)) == 4
    assert len([path for path in downloads(proxy) if path.endswith(".json")]) == 4
    assert dqview.blockers() == []
    fetched = downloads(proxy)
    assert len(fetched) == len(set(fetched))
    assert all("/_delta_log/" in path for path in fetched)
    write_days(bucket, [2], mode="overwrite", predicate="due = '2026-12-02'")
    assert dqview.blockers() == ["changed"]
    assert [run["partition"] for run in dqview.validate(pattern, status=0)] == ["2026-12-02"]


def test_only_what_follows_the_checkpoint_is_listed_and_read(dqview, bucket, proxy):
    write_days(bucket, [1, 2, 3])
    DeltaTable(bucket.url("t"), storage_options=bucket.storage_options).create_checkpoint()
    write_days(bucket, [4])
    assert dqview.validate(bucket.url("t"), status=0)["rows"] == 40
    commits = [path[-6:] for path in downloads(proxy) if path.endswith(".json")]
    assert commits == ["3.json"]


def test_a_vacuumed_version_says_so(dqview, bucket):
    write_days(bucket, [1, 2], mode="overwrite")
    table = DeltaTable(bucket.url("t"), storage_options=bucket.storage_options)
    table.vacuum(0, dry_run=False, enforce_retention_duration=False)
    assert "version 0 needs this file" in dqview.error(bucket.url("t"), "--at-version", 0)
    assert dqview.validate(bucket.url("t"), status=0)["rows"] == 10


def commit(bucket, version, *actions):
    bucket.put(f"t/_delta_log/{version:020}.json", "\n".join(map(json.dumps, actions)))


def first_add(bucket):
    actions = map(json.loads, bucket.get(f"t/_delta_log/{0:020}.json").splitlines())
    return next(action["add"] for action in actions if "add" in action)


def test_a_deletion_vector_in_a_bucket(dqview, bucket, proxy):
    write_days(bucket, [1])
    # One array container, of the rows 0 and 7.
    bitmap = struct.pack("<IQIIIHHIHH", 1681511377, 1, 0, 12346, 1, 0, 1, 16, 0, 7)
    stored = b"\1" + struct.pack(">I", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    bucket.put(f"t/deletion_vector_{uuid.UUID(int=0)}.bin", stored)
    vector = {"storageType": "u", "pathOrInlineDv": "0" * 20, "offset": 1, "cardinality": 2}
    add = first_add(bucket)
    marked = add | {"deletionVector": vector | {"sizeInBytes": len(bitmap)}}
    protocol = {"minReaderVersion": 3, "readerFeatures": ["deletionVectors"]}
    commit(bucket, 1, {"protocol": protocol}, {"remove": add}, {"add": marked})
    run = dqview.validate(bucket.url("t"), schema=EVERY_ROW)
    assert [row["id"] for row in rows_of(dqview, run)] == [11, 12, 13, 14, 15, 16, 18, 19]


def test_a_log_cannot_lead_out_of_its_bucket(dqview, bucket, proxy):
    write_days(bucket, [1])
    add, local = first_add(bucket), dqview.write("local.parquet", orders(10))
    for path in f"file://{local}", f"{proxy.url}/other/a", "s3://other/a", "../../other/a":
        commit(bucket, 1, {"add": add | {"path": path, "size": local.stat().st_size}})
        assert "not in the table's bucket" in dqview.error(bucket.url("t"))
    assert not [request for request in proxy.take() if "other" in request.target]
    commit(bucket, 1, {"remove": add}, {"add": add | {"path": bucket.url(f"t/{add['path']}")}})
    assert dqview.validate(bucket.url("t"), status=0)["rows"] == 10
