"""MinIO and PostgreSQL on free loopback ports, each for the length of a `with` block."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

USER = "dqtest"
SECRET = "dqtestsecret"
REGION = "us-east-1"


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def serving(
    command: Callable[[int], list[str]],
    is_ready: Callable[[int], bool],
    folder: Path,
    environment: dict[str, str],
    stop: signal.Signals,
) -> Iterator[int]:
    """Yields the port of a server that is ready. It is stopped even if this process is killed.

    Another process can take a free port before the server does, so there are a few tries.
    """
    log = folder / "log"
    for _ in range(3):
        port = free_port()
        with log.open("wb") as output:
            server = subprocess.Popen(
                command(port),
                cwd=folder,
                env={"PATH": os.environ["PATH"], "HOME": str(folder), **environment},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        try:
            deadline = time.monotonic() + 120
            while server.poll() is None and time.monotonic() < deadline:
                if is_ready(port):
                    yield port
                    return
                time.sleep(0.05)
        finally:
            server.send_signal(stop)
            try:
                server.wait(10)
            except subprocess.TimeoutExpired:
                server.kill()
                server.wait()
    raise RuntimeError(f"{command(0)} did not start:\n{log.read_text()}")


def dying_with_us(*options: str) -> list[str]:
    return ["setpriv", *options, "--pdeathsig", "QUIT"]


@contextmanager
def minio(prefix: Path, parent: Path | None = None) -> Iterator[str]:
    """Yields the endpoint of the MinIO in a conda prefix. Its data is temporary, in `parent`."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def command(port: int) -> list[str]:
        return [
            *dying_with_us(),
            *[str(prefix / "bin/minio"), "server", "--quiet", "--certs-dir", "certs"],
            *["--address", f"127.0.0.1:{port}", "data"],
        ]

    def is_ready(port: int) -> bool:
        try:
            direct.open(f"http://127.0.0.1:{port}/minio/health/cluster", timeout=5).close()
        except OSError:
            return False
        return True

    environment = {
        "MINIO_ROOT_USER": USER,
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "DO_NOT_TRACK": "1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with (
        tempfile.TemporaryDirectory(
            prefix="dqview-minio-", dir=parent and parent.resolve()
        ) as folder,
        serving(command, is_ready, Path(folder), environment, signal.SIGKILL) as port,
    ):
        yield f"http://127.0.0.1:{port}"


def forget_accounts() -> None:
    """Keeps this process and its children from the developer's own accounts and proxies."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "PG")) or name.lower().endswith("_proxy"):
            del os.environ[name]
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    )


def aws_variables(endpoint: str) -> dict[str, str]:
    return {
        "AWS_ACCESS_KEY_ID": USER,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": REGION,
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def postgres_programs() -> Path:
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    initdb = max(debian, key=lambda path: float(path.parts[-3]), default=shutil.which("initdb"))
    if not initdb:
        raise RuntimeError("PostgreSQL's initdb is not installed")
    return Path(initdb).resolve().parent


@contextmanager
def postgres() -> Iterator[str]:
    """Yields the address of a new PostgreSQL, with its superuser's password and no database."""
    programs = postgres_programs()
    # PostgreSQL refuses to run as root, and another user may not reach root's $TMPDIR.
    is_root = os.geteuid() == 0
    user = ["--reuid", "postgres", "--regid", "postgres", "--clear-groups"] if is_root else []

    def command(port: int) -> list[str]:
        return [
            *dying_with_us(*user),
            *[str(programs / "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port)],
            *["-c", "unix_socket_directories=", "-c", "fsync=off"],
        ]

    with tempfile.TemporaryDirectory(prefix="dqview-pg-", dir="/tmp" if is_root else None) as name:
        folder = Path(name)

        def is_ready(_: int) -> bool:
            status = folder / "data/postmaster.pid"
            return status.exists() and "ready" in status.read_text().split()

        (folder / "password").write_text(SECRET)
        if is_root:
            for path in folder, folder / "password":
                shutil.chown(path, "postgres")
        subprocess.run(
            [
                *dying_with_us(*user),
                *[str(programs / "initdb"), "-D", "data", "-U", USER, "--pwfile", "password"],
                *["-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync"],
            ],
            cwd=folder,
            env={"PATH": os.environ["PATH"], "TZ": "UTC"},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        # SIGKILL would leave its shared memory behind.
        with serving(command, is_ready, folder, {}, signal.SIGQUIT) as port:
            yield f"postgresql://{USER}:{SECRET}@127.0.0.1:{port}"
