"""Validate data frames with dqview's engine, and record every run in a history."""

import importlib
from typing import TYPE_CHECKING

from dqview._asset import asset
from dqview._engine import Error, version
from dqview._filter import Failures, Filtered, filter
from dqview._load import StoredAsset, load
from dqview._run import Rule, Run, Runs, ValidationError
from dqview._suite import Suite
from dqview._triage import gate, revalidate, status
from dqview._validate import validate
from dqview.schemas import export_schema

__all__ = [
    "Error",
    "Failures",
    "Filtered",
    "Rule",
    "Run",
    "Runs",
    "StoredAsset",
    "Suite",
    "ValidationError",
    "asset",
    "export_schema",
    "filter",
    "gate",
    "load",
    "revalidate",
    "status",
    "validate",
]
__version__ = version()

if TYPE_CHECKING:
    from dqview import dagster as dagster
    from dqview import rivers as rivers
    from dqview import spark as spark
else:

    def __getattr__(name: str) -> object:
        """An integration imports its library, so it is loaded on first use."""
        if name in ("dagster", "rivers", "spark"):
            return importlib.import_module(f"dqview.{name}")
        raise AttributeError(f"module 'dqview' has no attribute {name!r}")
