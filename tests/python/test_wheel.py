"""The installed wheel stands alone. in-root.sh runs this too, with no library but pytest."""

import bz2
import fcntl
import importlib.metadata
import json
import lzma
import os
import pty
import re
import select
import shutil
import signal
import sqlite3
import struct
import subprocess
import sys
import termios
from contextlib import closing, contextmanager
from pathlib import Path

import dqview
import pytest
from dqview import _engine

PARQUET = Path(__file__).parents[1] / "data/parquet"
PACKAGE = Path(dqview.__file__).resolve().parent
LIBRARIES = PACKAGE.with_name("dqview.libs")
SCRIPT = shutil.which("dqview", path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
MANYLINUX = re.compile(r"ld-linux.*|lib(c|m|dl|pthread|gcc_s|stdc\+\+|z)\.so.*")


def run(*arguments):
    return subprocess.run([SCRIPT, *arguments], capture_output=True, encoding="utf-8")


def failures(data, schema_path):
    """By the command and by the library, which must agree."""
    done = run("validate", data, "--schema", schema_path, "--format", "json")
    assert done.returncode == 1, done.stderr
    by_library = _engine.ask("validate", {"data": [data], "schema_path": schema_path})
    command, library = (
        {rule["id"]: rule["failed"] for rule in answer["rules"] if rule["status"] == "failed"}
        for answer in (json.loads(done.stdout), by_library)
    )
    assert command == library
    return command


def write(name, content):
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
    return name


@pytest.fixture
def orders():
    amount = {"name": "amount", "type": "Int64", "checks": ["min=0"]}
    schema = write("orders.json", {"columns": [amount]})
    return ["validate", write("orders.csv", "amount\n5\n-4217\n"), "--schema", schema]


def test_only_the_wheels_libraries_and_those_of_manylinux_are_loaded():
    def loaded(*command):
        traced = os.environ | {"LD_DEBUG": "files"}
        trace = subprocess.run(command, capture_output=True, text=True, env=traced, check=True)
        return {Path(path).resolve() for path in re.findall("calling init: (.+)", trace.stderr)}

    load = f"import ctypes; ctypes.CDLL({str(PACKAGE / 'libdqview.so')!r})"
    ours = loaded(sys.executable, "-c", load) - loaded(sys.executable, "-c", "import ctypes")
    ours |= loaded(PACKAGE / "dqview", "--version")
    others = {path for path in ours if not MANYLINUX.fullmatch(path.name)}
    assert others == {PACKAGE / "libdqview.so", *LIBRARIES.iterdir()}


def test_what_is_bundled_has_its_notice():
    files = importlib.metadata.files("dqview")
    notices = " ".join(file.name for file in files if file.parent.name == "bundled")
    names = [re.match("lib[a-z]{1,6}", library.name)[0] for library in LIBRARIES.iterdir()]
    assert [
        name for name in [*names, "xxhash", "tzdata", "ncurses-base"] if name not in notices
    ] == []


@pytest.mark.parametrize("name", ["snappy", "gzip", "brotli", "lz4", "v2"])  # v2 is in zstd
def test_parquet_in_each_codec(name):
    text = {"name": "text", "type": "String", "nullable": True, "checks": ["regex='^é[0-9]$'"]}
    schema = write("series.json", {"columns": [text]})
    two_digits = sum(row % 7 != 3 for row in range(40, 150))
    assert failures(str(PARQUET / f"series-{name}.parquet"), schema) == {"text|regex": two_digits}


@pytest.mark.parametrize("codec", [bz2, lzma])
def test_compressed_text(codec, orders):
    Path("packed").write_bytes(codec.compress(Path("orders.csv").read_bytes()))
    assert failures("packed", "orders.json") == {"amount|min": 1}


def test_csv_against_a_yaml_schema():
    schema = "schema_type: dataframe\ncolumns:\n  n:\n    dtype: int64\n    unique: true\n"
    assert failures(write("a.csv", "n\n1\n2\n2\n"), write("a.yaml", schema)) == {"n|unique": 2}


@pytest.mark.parametrize("zone", ["America/New_York", "US/Eastern"])
def test_zones_that_the_system_lacks(zone, monkeypatch, tmp_path):
    monkeypatch.setenv("TZDIR", str(tmp_path))
    schema = {
        "columns": [{"name": "at", "type": f"Datetime('us', '{zone}')"}],
        "checks": [{"name": "noon", "expr": "hour(at) = 12"}],
    }
    # Summer time began in April in 2005, and in March since 2007.
    rows = "at\n2005-03-20T17:00Z\n2026-03-20T16:00Z\n2026-01-20T17:00Z\n2026-07-20T17:00Z\n"
    assert failures(write("a.csv", rows), write("a.json", schema)) == {"noon": 1}


def test_a_frame_is_validated_and_pythons_locks_on_a_database_hold():
    write("a.json", {"columns": [{"name": "id", "type": "Int64"}]})
    asset = {"name": "a", "source": write("a.csv", "id\n1\n2\n"), "schema": "a.json"}
    write("dqview.json", {"assets": [asset | {"store": "a.parquet"}]})
    assert run("materialize").returncode == 0
    parent = {"source": "parent.db", "table": "t"}
    known = {"name": "known", "rule": "foreign_key", "columns": ["id"], "references": parent}
    with closing(sqlite3.connect("parent.db")) as connection:
        connection.executescript("CREATE TABLE t (id); INSERT INTO t VALUES (1); BEGIN IMMEDIATE")
        validated = dqview.validate(dqview.load("a"), {"name": "b", "checks": [known]})
        intrude = "import sqlite3; sqlite3.connect('parent.db', 0).execute('BEGIN IMMEDIATE')"
        other = subprocess.run([sys.executable, "-c", intrude], capture_output=True, text=True)
    assert validated.failed == {"known": 1}
    assert "database is locked" in other.stderr


@contextmanager
def browser(term, locale="C.UTF-8"):
    """The process, and a function that presses keys and reads until a text is drawn."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 30, 110, 0, 0))
    environment = os.environ | {"TERM": term, "LANG": locale, "LC_ALL": "", "LC_CTYPE": ""}
    process = subprocess.Popen(
        [SCRIPT, "history.db"], stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    )

    def press(keys, awaited):
        os.write(ours, keys.encode())
        drawn = b""
        while awaited.encode() not in drawn:
            assert select.select([ours], [], [], 30)[0], f"no {awaited!r} in {drawn!r}"
            drawn += os.read(ours, 1 << 16)
        return drawn

    try:
        yield process, press
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize("term", ["xterm-256color", "tmux-256color", "screen", "linux"])
def test_the_browser_finds_the_bad_row_and_sees_it_fixed(orders, term):
    run(*orders)
    with browser(term) as (process, press):
        press("", "✗")
        press("2", "Runs")
        press("\r", "-4217")
        write("orders.csv", "amount\n5\n4217\n")
        press("v", "✓")
        press("Q", "")
        assert process.wait(30) == 0
    assert json.loads(run("show", "2", "--format", "json").stdout)["status"] == "passed"


def test_the_script_passes_on_the_locale_and_a_signal(orders):
    run(*orders)
    with browser("xterm", "C") as (process, press):
        assert press("", "amount|min").isascii()
        process.terminate()
        press("", "\x1b[?1049l")  # it leaves the alternate screen
        assert process.wait(30) == -signal.SIGTERM
