"""Writes TPC-H's lineitem and orders at scale 1 as Parquet: tpch.py FOLDER."""

import subprocess
import sys
from pathlib import Path

generator = Path(sys.executable).with_name("tpchgen-cli")
tables = ["-s", "1", "--tables", "lineitem,orders"]
subprocess.run([generator, "parquet", *tables, "--output-dir", sys.argv[1]], check=True)
