"""The DAGs of docs/scheduling.md on the real Airflow, which has an environment of its own."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import dqview
import pyarrow as pa
import pyarrow.parquet as pq

ROOT = Path(__file__).parents[2]

# Runs each DAG as its timetable would at a time, and prints the states of the runs.
DRIVER = """
import json, sys, pendulum
from airflow.dag_processing.dagbag import DagBag
from airflow.utils.db import initdb

initdb()
dags = DagBag().dags
states = []
for name, due, has_date in json.loads(sys.argv[1]):
    due = pendulum.parse(due)
    dags[name].get_task(dags[name].task_ids[0]).retries = 0
    states.append(dags[name].test(run_after=due, logical_date=due if has_date else None).state)
open("states.json", "w").write(json.dumps(states))
"""


def write_dags(folder):
    """As the manual has them, and once more under the timetable of Airflow 2."""
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/scheduling.md").read_text(), re.S)
    code = code.replace("/srv/dq", str(folder)).replace("/data/orders", str(folder))
    intervals = re.sub(
        r'", schedule=(".*")\)',
        r'_intervals", schedule=CronDataIntervalTimetable(\1, "UTC"))',
        code,
    )
    (folder / "dags").mkdir()
    (folder / "dags/triggers.py").write_text(code)
    (folder / "dags/intervals.py").write_text(
        "from airflow.sdk import CronDataIntervalTimetable\n" + intervals
    )


def run_airflow(folder, runs):
    subprocess.run([ROOT / "tests/venv.sh", "airflow", "apache-airflow>=3"], check=True)
    (folder / "packages").mkdir()
    (folder / "packages/dqview").symlink_to(Path(dqview.__file__).parent)
    environment = os.environ | {
        "AIRFLOW_HOME": str(folder),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "DO_NOT_TRACK": "1",
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(folder / "packages"),
    }
    python = ROOT / "build/venv/airflow/bin/python"
    subprocess.run([python, "-c", DRIVER, json.dumps(runs)], env=environment, check=True)
    return json.loads((folder / "states.json").read_text())


def test_the_dags_take_the_period_that_has_just_ended(tmp_path, command):
    write_dags(tmp_path)
    Path("orders.json").write_text('{"columns": [{"name": "n", "type": "Int64"}]}')
    for hour in range(24):
        pq.write_table(pa.table({"n": [1]}), f"2024-12-01T{hour:02}.parquet")
    for hour in range(21):
        dqview.validate(pa.table({"n": [1]}), "orders.json", partition=f"2024-12-01T{hour:02}",
                        asset="orders")  # fmt: skip
    expected = [
        ("orders_hourly", "2024-12-01T22:10", True, "success"),
        ("orders_hourly_intervals", "2024-12-01T23:10", True, "success"),
        ("orders_daily", "2024-12-02T00:05", False, "failed"),
        ("orders_hourly", "2024-12-02T00:10", False, "success"),
        ("orders_daily", "2024-12-02T00:30", True, "success"),
        ("orders_daily_intervals", "2024-12-02T00:30", True, "success"),
    ]
    assert run_airflow(tmp_path, [each[:3] for each in expected]) == [each[3] for each in expected]
    newest = command("runs", "--limit", "3")
    assert [run["partition"] for run in newest] == [f"2024-12-01T{hour}" for hour in (23, 22, 21)]
    assert all(run["labels"]["run_id"] for run in newest)
