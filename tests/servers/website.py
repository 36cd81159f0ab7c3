"""A web server's files, as an origin for the proxy, with the features that a test leaves it."""

import hashlib
import re
from dataclasses import dataclass, field
from email.utils import formatdate

from messages import Reply, Request


@dataclass
class Website:
    has_ranges: bool = True
    has_head: bool = True
    etag: str | None = '"{}"'  # a form for the content's hash
    has_dates: bool = True
    honours_conditions: bool = True
    framing: str = "length"
    files: dict[str, tuple[bytes, str]] = field(default_factory=dict)
    clock: int = 1_700_000_000

    def put(self, path: str, content: bytes) -> None:
        self.clock += 60
        self.files[path] = content, formatdate(self.clock, usegmt=True)

    def __call__(self, request: Request) -> Reply:
        if request.method == "HEAD" and not self.has_head:
            return Reply(405)
        if request.path not in self.files:
            return Reply(404, body=b"<html>Not here</html>")
        content, date = self.files[request.path]
        headers = {"content-length": str(len(content))}
        if self.etag:
            headers["etag"] = self.etag.format(hashlib.md5(content).hexdigest())
        if self.has_dates:
            headers["last-modified"] = date
        if self.honours_conditions and not holds(request, headers.get("etag"), date):
            return Reply(412)
        if self.has_ranges:
            headers["accept-ranges"] = "bytes"
            if asked := re.fullmatch(r"bytes=(\d*)-(\d*)", request.headers.get("range", "")):
                return part(content, headers, *asked.groups())
        return Reply(200, headers, content, framing=self.framing)


def holds(request: Request, etag: str | None, date: str) -> bool:
    """If-Match never holds for a weak ETag."""
    if "if-match" in request.headers:
        return request.headers["if-match"] == etag and not str(etag).startswith("W/")
    return request.headers.get("if-unmodified-since", date) == date


def part(content: bytes, headers: dict[str, str], first: str, last: str) -> Reply:
    size = len(content)
    start = int(first) if first else max(size - int(last), 0)
    stop = min(int(last) + 1, size) if first and last else size
    if start >= size:
        return Reply(416, {"content-range": f"bytes */{size}"})
    placed = {
        "content-range": f"bytes {start}-{stop - 1}/{size}",
        "content-length": str(stop - start),
    }
    return Reply(206, headers | placed, content[start:stop])
