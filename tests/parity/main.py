"""Draw random schemas and tables, and demand the same verdicts of dqview as of each library."""

import argparse
import importlib
import json
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from random import Random

from verdict import NoVerdictError, Verdict, differences

# A draw writes data.parquet and a schema into the folder, and asks the library for its verdict.
Draw = Callable[[Random, Path], Verdict]

# name: (distribution, module, its Draw)
LIBRARIES = {
    "dataframely": ("dataframely", "against_dataframely", "draw"),
    "pandera-pandas": ("pandera", "against_pandera", "draw_pandas"),
    "pandera-polars": ("pandera", "against_pandera", "draw_polars"),
    "dataframe-expectations": ("dataframe-expectations", "against_expectations", "draw"),
    "great-expectations": ("great_expectations", "against_gx", "draw"),
}
ATTEMPTS = 10  # at a draw that the library can judge


def dqview(program: Path, *words: str | Path) -> str:
    done = subprocess.run([program, *words], capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise ChildProcessError(f"exit {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def compare(program: Path, folder: Path, verdict: Verdict) -> list[str]:
    """The differences, with the schema as it is and then as `dqview schema` prints it."""
    native = folder / "native.json"
    options = ("--no-record", "--allow-skipped", "--format", "json")
    validate = ("validate", folder / "data.parquet", *options, "--schema")
    try:
        found = list(differences(verdict, json.loads(dqview(program, *validate, verdict.schema))))
        if found:
            return found
        native.write_text(dqview(program, "schema", verdict.schema))
        run = json.loads(dqview(program, *validate, native))
    except ChildProcessError as error:
        return [str(error)]
    return [f"from native.json: {line}" for line in differences(verdict, run)]


def judged_draw(draw: Draw, rng: Random, folder: Path) -> tuple[Verdict, int]:
    """A verdict, and how many draws before it made the library raise."""
    attempt = 0
    while True:
        try:
            return draw(rng, folder), attempt
        except NoVerdictError:
            attempt += 1
            if attempt == ATTEMPTS:
                raise


def check_library(name: str, options: argparse.Namespace) -> bool:
    distribution, module, function = LIBRARIES[name]
    draw: Draw = getattr(importlib.import_module(module), function)
    differing = failing_rules = excused_rules = redrawn = 0
    for number in range(options.draws):
        label = f"{name}-{options.seed}-{number}"
        with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
            verdict, attempts = judged_draw(draw, Random(label), Path(scratch))
            found = compare(options.dqview.resolve(), Path(scratch), verdict)
            if found:
                shutil.copytree(scratch, options.keep / label, dirs_exist_ok=True)
        for line in found:
            print(f"{label}: {line}")
        differing += bool(found)
        failing_rules += len(verdict.failed.keys() - verdict.excused)
        excused_rules += len(verdict.excused)
        redrawn += attempts
    print(
        f"{name} {version(distribution)}: {differing} of {options.draws} draws differ "
        f"({failing_rules} failing rules compared, {excused_rules} rules excused, "
        f"{redrawn} redrawn because the library raised)",
        flush=True,
    )
    return differing == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/parity/run", description=__doc__)
    parser.add_argument("--keep", type=Path, required=True, help="for the draws that differ")
    parser.add_argument("dqview", type=Path)
    parser.add_argument("draws", type=int, nargs="?", default=500)
    parser.add_argument("seed", type=int, nargs="?", default=1)
    parser.add_argument("libraries", nargs="*", help=f"of {', '.join(LIBRARIES)}")
    options = parser.parse_args()
    if unknown := set(options.libraries) - LIBRARIES.keys():
        parser.error(f"unknown library {min(unknown)}; choose from {', '.join(LIBRARIES)}")
    results = [check_library(name, options) for name in options.libraries or LIBRARIES]
    if not all(results):
        print(f"The draws that differ are in {options.keep.resolve()}")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
