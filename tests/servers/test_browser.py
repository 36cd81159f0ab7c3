"""The browser on a real terminal, with a history whose data is in a bucket."""

import os
import pty
import select
import subprocess
import time
from contextlib import contextmanager

from sample import orders


@contextmanager
def browser(dqview):
    """Yields a function that types keys, and waits for a text to be drawn after them."""
    ours, theirs = pty.openpty()
    env = {name: str(value) for name, value in dqview.env.items()}
    env |= {"TERM": "vt100", "LINES": "30", "COLUMNS": "120"}
    ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs}

    def press(keys, awaited):
        os.write(ours, keys.encode())
        drawn, deadline = b"", time.monotonic() + 60
        while awaited.encode() not in drawn:
            assert select.select([ours], [], [], max(deadline - time.monotonic(), 0))[0], drawn
            drawn += os.read(ours, 65536)

    with subprocess.Popen([dqview.program, dqview.history], env=env, **ends) as process:
        try:
            yield press
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def test_v_shows_the_host_and_then_validates_the_repair(dqview, bucket, proxy):
    dqview.validate(bucket.put("a.parquet", orders()))
    bucket.put("a.parquet", orders(300, is_clean=True))
    proxy.take()
    with browser(dqview) as press:
        press("", "orders")
        press("2\r", "not asked")
        press("v", proxy.host)
        assert not proxy.take()
        press("y\r", "passed")
    assert [(run["status"], run["rows"]) for run in dqview.json("runs")] == [
        ("passed", 300),
        ("failed", 200),
    ]
