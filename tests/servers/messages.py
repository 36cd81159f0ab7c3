"""An HTTP request as it arrived, and a reply with the ways in which its sending can go wrong."""

from dataclasses import dataclass, field
from email.message import Message
from itertools import pairwise
from urllib.parse import parse_qsl, unquote


@dataclass
class Reply:
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)  # with names in lower case
    body: bytes = b""
    is_dropped: bool = False  # the connection closes before any of it is sent
    cut_at: int | None = None  # the connection closes after this much of the body
    stalls: bool = False  # in place of closing, the connection falls silent
    rate: int | None = None  # bytes a second
    framing: str = "length"  # or "chunks", or "close": the body ends where the connection does


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes = b""
    host: str = ""  # the one that the client connected to
    reply: Reply | None = None

    @property
    def raw_path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def raw_query(self) -> str:
        return self.target.partition("?")[2]

    @property
    def path(self) -> str:
        return unquote(self.raw_path)

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.raw_query, keep_blank_values=True))

    @property
    def is_listing(self) -> bool:
        return "list-type" in self.query

    @property
    def is_download(self) -> bool:
        return self.method == "GET" and not self.is_listing

    @property
    def span(self) -> range:
        """The bytes of a file that the reply held."""
        if not self.is_download or not self.reply or self.reply.status not in (200, 206):
            return range(0)
        first = int(self.reply.headers.get("content-range", "bytes 0-").split()[1].split("-")[0])
        return range(first, first + len(self.reply.body[: self.reply.cut_at]))

    def __repr__(self) -> str:
        status = self.reply and self.reply.status
        return f"<{self.method} {self.target} {self.headers['range'] or ''} {status}>"


def s3_error(status: int, code: str, message: str = "", **headers: str) -> Reply:
    body = f"<Error><Code>{code}</Code><Message>{message or code}</Message></Error>"
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply(status, named, f'<?xml version="1.0" encoding="UTF-8"?>\n{body}'.encode())


def repeated_bytes(requests: list[Request]) -> list[object]:
    """Pairs of replies that held some of the same bytes of a file."""
    spans = sorted((r.path, r.span.start, r.span.stop) for r in requests if r.span)
    return [(a, b) for a, b in pairwise(spans) if a[0] == b[0] and a[2] > b[1]]
