"""A loopback HTTP server that logs each request, and spoils the replies that a test chooses.

It connects to nothing itself: `origin`, such as an aws.StrictS3, makes the replies. As a client's
https_proxy it stands in for whatever host is asked for.
"""

import contextlib
import socket
import ssl
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from messages import Reply, Request

Origin = Callable[[Request], Reply]
Fault = Callable[[Request, Origin], Reply]
ALWAYS = 1 << 30


def answer(reply: Reply) -> Fault:
    """The origin never sees the request."""
    return lambda request, origin: reply


def spoil(**how: object) -> Fault:
    """The origin acts on the request, and these members of its reply are changed."""
    return lambda request, origin: replace(origin(request), **how)


def cut(**how: object) -> Fault:
    """Half of the body is sent."""

    def fault(request: Request, origin: Origin) -> Reply:
        reply = origin(request)
        return replace(reply, cut_at=len(reply.body) // 2, **how)

    return fault


def after(action: Callable[[], object]) -> Fault:
    """Something happens, such as a delay or an overwrite, before the origin sees the request."""

    def fault(request: Request, origin: Origin) -> Reply:
        action()
        return origin(request)

    return fault


def make_certificate(folder: Path, *names: str) -> Path:
    """A file with a key and its self-signed certificate, for names such as DNS:localhost."""
    key, path = folder / "key.pem", folder / "certificate.pem"
    subprocess.run(
        [
            *["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"],
            *["-nodes", "-days", "1", "-subj", "/CN=dqview test", "-keyout", key, "-out", path],
            *["-addext", f"subjectAltName={','.join(names)}"],
        ],
        check=True,
        capture_output=True,
    )
    path.write_text(path.read_text() + key.read_text())
    return path


@dataclass
class Plan:
    fault: Fault
    when: Callable[[Request], bool]
    skip: int
    left: int
    hits: int = 0


class Proxy(ThreadingHTTPServer):
    """Serves within a `with` block. `certificate` serves for tunnels, and with `tls` for all."""

    request_queue_size = 128

    def __init__(self, origin: Origin, certificate: Path | None = None, tls: bool = False) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.origin = origin
        self.tls = tls
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        self.requests: list[Request] = []
        self.tunnels: list[str] = []
        self.connections = 0
        self.plans: list[Plan] = []
        self.lock = threading.Lock()
        self.is_closing = threading.Event()
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if certificate:
            self.context.load_cert_chain(certificate)

    def __enter__(self) -> "Proxy":
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.is_closing.set()
        self.shutdown()
        self.server_close()

    def inject(
        self,
        fault: Fault,
        when: Callable[[Request], bool] = lambda _: True,
        times: int = ALWAYS,
        skip: int = 0,
    ) -> Plan:
        """The fault meets `times` of the requests that fit, after the first `skip`."""
        self.plans.append(Plan(fault, when, skip, times))
        return self.plans[-1]

    def take(self) -> list[Request]:
        """The requests since the last call."""
        with self.lock:
            taken, self.requests = self.requests, []
        return taken

    def fault_for(self, request: Request) -> Fault | None:
        with self.lock:
            self.requests.append(request)
            for plan in self.plans:
                if plan.left and plan.when(request):
                    plan.skip -= 1
                    if plan.skip < 0:
                        plan.left -= 1
                        plan.hits += 1
                        return plan.fault
        return None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Proxy

    def handle(self) -> None:
        self.host = self.server.host
        with self.server.lock:
            self.server.connections += 1
        with contextlib.suppress(OSError):  # a client may hang up, or distrust the certificate
            if self.server.tls:
                self.start_tls()
            super().handle()

    def finish(self) -> None:
        super().finish()
        self.request.close()

    def start_tls(self) -> None:
        super().finish()
        self.request = self.server.context.wrap_socket(self.request, server_side=True)
        self.setup()

    def do_CONNECT(self) -> None:
        self.server.tunnels.append(self.path)
        self.host = self.path.removesuffix(":443")
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.start_tls()
        self.close_connection = False

    def serve(self) -> None:
        size = int(self.headers.get("content-length", 0))
        target = self.requestline.split()[1]  # self.path has lost any second slash at its start
        request = Request(self.command, target, self.headers, self.rfile.read(size), self.host)
        if len(request.body) < size:
            raise ConnectionError
        self.close_connection |= "transfer-encoding" in self.headers  # its body is not read
        fault, origin = self.server.fault_for(request), self.server.origin
        request.reply = reply = fault(request, origin) if fault else origin(request)
        if not reply.is_dropped:
            self.send_head(reply)
            if self.command != "HEAD":
                self.send_body(reply)
        if reply.stalls:
            self.server.is_closing.wait()
        if reply.is_dropped or reply.cut_at is not None or reply.framing == "close":
            self.close_connection = True
            self.request.shutdown(socket.SHUT_WR)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve

    def send_head(self, reply: Reply) -> None:
        framing = ("connection", "content-length", "transfer-encoding")
        headers = {name: value for name, value in reply.headers.items() if name not in framing}
        if reply.framing == "length":
            told = reply.headers.get("content-length") if self.command == "HEAD" else None
            headers["content-length"] = told or str(len(reply.body))
        elif reply.framing == "chunks":
            headers["transfer-encoding"] = "chunked"
        else:
            headers["connection"] = "close"
        self.send_response_only(reply.status)
        for name, value in headers.items():
            self.send_header(name.title(), value)
        self.end_headers()

    def send_body(self, reply: Reply) -> None:
        body = reply.body[: reply.cut_at]
        step = max(reply.rate // 50 if reply.rate else len(body), 1)
        for start in range(0, len(body), step):
            piece = body[start : start + step]
            if reply.rate:
                time.sleep(len(piece) / reply.rate)
            is_chunk = reply.framing == "chunks"
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece) if is_chunk else piece)
        if reply.framing == "chunks" and reply.cut_at is None:
            self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_: object) -> None:
        pass
