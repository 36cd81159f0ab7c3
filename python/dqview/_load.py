"""Reading a stored asset back."""

import ctypes
from typing import Any

from dqview import _engine
from dqview._errors import boundary
from dqview._options import partition_label
from dqview._paths import PathLike, absolute
from dqview._streams import Stream


class StoredAsset:
    """An Arrow stream, for `pl.DataFrame`, `pa.table` or DuckDB. Each reads the store anew."""

    __module__ = "dqview"

    def __init__(self, request: _engine.Json) -> None:
        self._request = request
        self._open().close()  # so that a mistake is raised where it was made

    def _open(self) -> Stream:
        stream = Stream()
        _engine.call("load", self._request, None, ctypes.byref(stream))
        return stream

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object:
        return self._open().__arrow_c_stream__()


@boundary()
def load(asset: str, partition: object = None, *, project: PathLike = "dqview.json") -> StoredAsset:
    """What `dqview materialize` has stored, with its schema's types; by default every partition."""
    return StoredAsset(
        {
            "project": absolute(project),
            "asset": asset,
            "partition": partition_label(partition),
        }
    )
