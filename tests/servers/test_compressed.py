"""Compressed text in a bucket. tests/engine/sources/unpack_test.c has the codecs' own faults."""

import bz2
import io
import lzma
import random
import zipfile

import pyarrow as pa
import pytest

ROWS = 20_000


def zipped(text):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/cities.csv", text)
    return out.getvalue()


CODECS = {
    "zst": lambda text: pa.compress(text, "zstd", asbytes=True),
    "bz2": bz2.compress,
    "xz": lambda text: lzma.compress(text, preset=0),
    "zip": zipped,
}


@pytest.mark.parametrize("extension", CODECS)
def test_a_compressed_object_is_read_whole_or_not_at_all(extension, bucket, proxy, dqview):
    draw = random.Random(1)
    rows = "".join(f"Köln,{draw.getrandbits(128):x}\n" for _ in range(ROWS))
    packed = CODECS[extension](f"city,token\n{rows}".encode("latin1"))
    schema = dqview.write("cities.json", {"checks": [{"name": "city", "expr": "city = 'Köln'"}]})
    options = ("--schema", schema, "--encoding", "latin1")
    whole = bucket.put(f"whole.csv.{extension}", packed)
    assert dqview.json("validate", whole, *options)["rows"] == ROWS
    cut = bucket.put(f"cut.csv.{extension}", packed[:-3])
    assert "truncated" in dqview("validate", cut, *options, status=2).stderr
