import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

os.environ.update(GX_ANALYTICS_ENABLED="false", DAGSTER_DISABLE_TELEMETRY="1")
PROGRAM = Path(sys.executable).with_name("dqview")


@pytest.fixture(autouse=True, scope="session")
def own_secret(tmp_path_factory):
    """No test may read or make the secret of whoever runs it."""
    os.environ["DQVIEW_SECRET_FILE"] = str(tmp_path_factory.mktemp("config") / "secret")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Each test has its own ./history.db."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DQVIEW_HISTORY", raising=False)


@pytest.fixture
def command():
    """Runs the `dqview` that was installed with the package, and parses what it prints."""

    def run(*arguments):
        done = subprocess.run([PROGRAM, *arguments, "--format", "json"], capture_output=True)
        assert done.returncode in (0, 1), done.stderr.decode()
        return json.loads(done.stdout)

    return run


@pytest.fixture
def is_open():
    """Whether `dqview gate` lets a partition through; without one, whether `status` is clean."""

    def run(asset=None, partition=None):
        arguments = ["gate", asset, "--from", partition, "--to", partition] if asset else ["status"]
        done = subprocess.run([PROGRAM, *arguments], capture_output=True)
        assert done.returncode in (0, 1), done.stderr.decode()
        return done.returncode == 0

    return run
