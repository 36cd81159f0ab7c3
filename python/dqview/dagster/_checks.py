"""An output's rules as asset checks."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import dagster as dg

from dqview import _collection, _engine
from dqview._hints import Hint
from dqview._outputs import Checked, member_rule
from dqview._run import Rule, Runs
from dqview.schemas import is_collection, translate

WHOLE = "dqview"
"""The check of the run as a whole. It also covers structure, and rules that depend on the data."""

_PREFIX = "dqview__"


def is_ours(output_name: str) -> bool:
    """Every check has an output of the op. Dagster may rename the check, but never that."""
    return output_name.startswith(_PREFIX)


def _rules(schema: Any) -> Iterator[tuple[str, str | None]]:
    """Each rule's id, and what it expects."""
    is_several = is_collection(schema)
    members = _collection.member_translations(schema) if is_several else {"": translate(schema)}
    for member, translation in members.items():
        for check in _engine.ask("checks", translation.request()):
            yield member_rule(member, check["id"]), check["description"] or check["expects"]


def _rule_result(rule: Rule) -> dict[str, Any]:
    facts = {
        "failed": rule.failed,
        "tested": rule.tested,
        "observed": rule.observed,
        "cause": rule.cause or None,
    }
    return {
        "passed": rule.status == "passed",
        "severity": dg.AssetCheckSeverity["ERROR" if rule.status == "failed" else "WARN"],
        "description": ": ".join(filter(None, (rule.status, rule.reason))),
        "metadata": {key: value for key, value in facts.items() if value is not None},
    }


def run_facts(checked: Checked, key: str) -> dict[str, Any]:
    """The number of the run, else its file in an outbox; a collection has one for each member."""
    ids = {run.asset: run.id or run.outbox_file for run in checked.runs}
    return {key: next(iter(ids.values()))} if len(ids) == 1 else {f"{key}s": ids} if ids else {}


def _whole_result(checked: Checked | None) -> dict[str, Any]:
    if checked is None:
        warning = dg.AssetCheckSeverity.WARN
        return {"passed": False, "severity": warning, "description": "not run: it gave no value"}
    if not checked.runs:
        return {"passed": True, "description": "no frame to validate"}
    together = Runs({str(position): run for position, run in enumerate(checked.runs)})
    counts = [run.failed_rows for run in checked.runs if run.failed_rows is not None]
    facts = {"status": together.status, "failed_rows": sum(counts) if counts else None}
    return {
        "passed": together.success,
        "description": "\n".join(run.report for run in checked.runs if run.report)
        or together.status,
        "metadata": run_facts(checked, "run") | facts,
    }


class Checks:
    """Those of one asset, which has the user's own checks `taken` already."""

    def __init__(self, output_name: str, key: Any, hint: Hint, taken: Collection[str]) -> None:
        self.specs: dict[str, Any] = {}
        """By the name of their output."""
        self._outputs: dict[str | None, str] = {}
        """The output of each rule's check, and of the whole's under None."""
        names = {WHOLE, *taken}
        for rule_id, expects in (rule for schema in hint.schemas for rule in _rules(schema)):
            if rule_id in self._outputs:
                continue
            name = re.sub(r"[^A-Za-z0-9_]", "_", rule_id.replace("|", "__"))
            while name in names:
                name += "_"
            names.add(name)
            description = f"{rule_id}: {expects}" if expects else rule_id
            self._add(
                output_name, rule_id, dg.AssetCheckSpec(name, asset=key, description=description)
            )
        self._add(output_name, None, dg.AssetCheckSpec(WHOLE, asset=key, blocking=True))

    def _add(self, output_name: str, rule_id: str | None, spec: Any) -> None:
        name = self._outputs[rule_id] = f"{_PREFIX}{output_name}__{len(self.specs)}"
        self.specs[name] = spec

    def results(self, checked: Checked | None, definition: Any) -> Iterator[Any]:
        """Of those that `definition` selects. A rule of a schema that did not apply has none."""
        rules = checked.rules if checked else {}
        selected = definition.check_specs_by_output_name
        for rule_id, output_name in self._outputs.items():
            if (spec := selected.get(output_name)) and (rule_id is None or rule_id in rules):
                result = _whole_result(checked) if rule_id is None else _rule_result(rules[rule_id])
                yield dg.AssetCheckResult(asset_key=spec.asset_key, check_name=spec.name, **result)
