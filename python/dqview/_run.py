"""A run as Python sees it. docs/json.md describes the fields."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from dqview._engine import Json


@dataclass(frozen=True)
class Rule:
    """One rule's verdict. A count is None where the rule counts no rows."""

    id: str
    status: Literal["passed", "warned", "failed", "skipped"]
    failed: int | None
    tested: int | None
    expects: str | None
    observed: Any
    reason: str | None
    cause: list[Json]


@dataclass(frozen=True)
class Run:
    """One validation of one partition."""

    id: int | None
    """Its number in the history; None if it was not recorded."""
    asset: str
    partition: str | None
    status: Literal["passed", "warned", "incomplete", "failed", "error"]
    partial: bool
    """Some rule did not run."""
    rows: int | None
    failed_rows: int | None
    report: str | None = field(repr=False)
    """What failed, in the words of the schema's library; or why the run is an error."""
    notes: list[str] = field(repr=False)
    metadata: Json = field(repr=False)
    rules: dict[str, Rule] = field(repr=False)
    json: Json = field(repr=False)
    """All that `dqview show --format json` prints."""

    @property
    def success(self) -> bool:
        return self.status in ("passed", "warned")

    @property
    def failed(self) -> dict[str, int | None]:
        """The failing rows of each failed rule."""
        return {rule.id: rule.failed for rule in self.rules.values() if rule.status == "failed"}

    @property
    def anomalies(self) -> list[Json]:
        """What is unusual for the asset. It has no bearing on `success`."""
        return list(self.json.get("anomalies", ()))

    @property
    def outbox_file(self) -> str | None:
        """The file that holds it, if it went to an outbox."""
        file: str | None = self.json.get("outbox", {}).get("file")
        return file

    def raise_for_status(self) -> "Run":
        """Raises ValidationError, with the library's report, unless the run is a success."""
        if not self.success:
            raise ValidationError(self.report or self.status, (self,))
        return self


class Runs(Mapping[str, Run]):
    """The run of each member of a collection, by the member's name."""

    __module__ = "dqview"

    def __init__(self, runs: Mapping[str, Run]) -> None:
        self._runs = dict(runs)

    def __getitem__(self, member: str) -> Run:
        return self._runs[member]

    def __iter__(self) -> Iterator[str]:
        return iter(self._runs)

    def __len__(self) -> int:
        return len(self._runs)

    def __repr__(self) -> str:
        return f"Runs({self._runs!r})"

    @property
    def success(self) -> bool:
        return all(run.success for run in self.values())

    @property
    def status(self) -> str:
        """The worst of them."""
        order = ["passed", "warned", "incomplete", "error", "failed"]
        return max((run.status for run in self.values()), key=order.index, default="passed")

    @property
    def failed(self) -> dict[str, dict[str, int | None]]:
        """`Run.failed`, of the members that have any."""
        return {member: run.failed for member, run in self.items() if run.failed}

    @property
    def report(self) -> str | None:
        """In dataframely's words."""
        failed = {member: run for member, run in self.items() if run.status in ("failed", "error")}
        details = [
            f" > Member '{member}' failed validation:\n" + textwrap.indent(run.report or "", "   ")
            for member, run in failed.items()
        ]
        return (
            "\n".join([f"{len(failed)} members failed validation:", *details]) if failed else None
        )

    def raise_for_status(self) -> "Runs":
        if not self.success:
            failures = tuple(run for run in self.values() if run.status in ("failed", "error"))
            raise ValidationError(self.report or self.status, failures)
        return self


class ValidationError(Exception):
    """Data broke its schema. `runs` has the run of each output that failed."""

    __module__ = "dqview"

    def __init__(self, message: str, runs: tuple[Run, ...] = ()) -> None:
        super().__init__(message)
        self.runs = runs

    @property
    def run(self) -> Run:
        return self.runs[0]


def run_from_json(answer: Json) -> Run:
    rules = [
        Rule(**{each.name: rule[each.name] for each in fields(Rule)}) for rule in answer["rules"]
    ]
    return Run(
        id=answer["run"],
        asset=answer["asset"],
        partition=answer["partition"],
        status=answer["status"],
        partial=answer["partial"],
        rows=answer["rows"],
        failed_rows=answer["failed_rows"],
        report=answer.get("report") or answer.get("error"),
        notes=answer["notes"],
        metadata=answer["metadata"] or {},
        rules={rule.id: rule for rule in rules},
        json=answer,
    )
