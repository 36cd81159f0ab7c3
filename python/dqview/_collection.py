"""A dataframely Collection: a run for each member, with the collection's filters among its rules.

A filter is any query over the members, so dataframely runs it. As there, it sees the rows that
their own schemas leave.
"""

import functools
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from dqview import _frames
from dqview._errors import Error, boundary
from dqview._recording import record_error, validate_translated
from dqview._run import Run, Runs, run_from_json
from dqview.schemas import Translation, is_collection, translate
from dqview.schemas.translation import Verdict, Verdicts, attempt

Outcome = TypeVar("Outcome")

_ACROSS = "it reads the collection's other members"
_VERDICT = "dqview verdict"


def _filter_rules(collection: Any, member: str) -> list[str]:
    if collection.members()[member].ignored_in_filters:
        return []
    spreading = sorted(collection._failure_propagating_members())
    return [*collection._filters(), *(f"{each}|failure_propagation" for each in spreading)]


def _casts(collection: Any, options: Mapping[str, Any]) -> bool:
    from dqview.schemas.dataframely import casts

    return casts(collection, options.get("cast", False))


@boundary()
def member_translations(collection: Any, *, cast: bool = False) -> dict[str, Translation]:
    """The filters are in each, as checks that the engine skips."""
    translations = {}
    for member, schema in collection.member_schemas().items():
        translation = translations[member] = translate(schema, cast=cast)
        rules = _filter_rules(collection, member)
        translation.native["checks"] += [{"name": rule, "skip": _ACROSS} for rule in rules]
    return translations


@boundary()
def members_of(value: Any, collection: Any, *, collect: bool = True) -> dict[str, Any]:
    """From a collection or a dict of frames. Each lazy one is collected once."""
    if not isinstance(value, Mapping) and not is_collection(type(value)):
        raise Error(f"a {type(value).__name__} is not a {collection.__name__} or a dict of frames")
    given = value if isinstance(value, Mapping) else value.to_dict()
    frames = {name: given[name] for name in collection.members() if given.get(name) is not None}
    if not collect:
        return frames
    return {
        name: _frames.to_polars(_frames.eager(each, rows=True)) for name, each in frames.items()
    }


class _Filters:
    """dataframely's verdicts on the rows of each member."""

    def __init__(self, collection: Any, frames: Mapping[str, Any], cast: bool) -> None:
        self.collection = collection
        self.frames = frames
        self.cast = cast

    @functools.cached_property
    def outcome(self) -> Any:
        """None if a member is missing, or its columns are."""
        import dataframely as dy

        if self.collection.required_members() - self.frames.keys():
            return None
        try:
            return self.collection.filter(self.frames, cast=self.cast)
        except dy.exc.SchemaError:
            return None

    def verdict(self, member: str, rule: str) -> Verdict:
        """A row that reached the filters is known by its key, which is then unique."""
        import polars as pl

        if self.outcome is None:
            return {"status": "skipped", "reason": "a member is missing, or has the wrong columns"}
        kept = self.outcome.result.to_dict()[member].lazy().collect()
        names = self.collection.member_schemas()[member].primary_key()
        key = [pl.col(name).cast(kept.schema[name], strict=False) for name in names]
        judged = self.outcome.failure[member].details().filter(pl.col(rule) != "unknown")
        verdicts = pl.concat(
            [
                kept.select(*key, pl.lit(True).alias(_VERDICT)),
                judged.select(*key, (pl.col(rule) == "valid").alias(_VERDICT)),
            ]
        )
        once = verdicts.group_by(names).agg(pl.col(_VERDICT).all())
        keys = self.frames[member].select(key)
        return keys.join(once, on=names, how="left", maintain_order="left")[_VERDICT]

    def added_to(self, member: str, translation: Translation) -> Translation:
        def judge(frame: Any) -> tuple[Any, Verdicts]:
            frame, verdicts = translation.judge(frame) if translation.judge else (frame, {})
            for rule in _filter_rules(self.collection, member):
                run = functools.partial(self.verdict, member, rule)
                verdicts[rule] = attempt(run, {"columns": self.sensitive})
            return frame, verdicts

        return replace(translation, judge=judge)

    @property
    def sensitive(self) -> list[Any]:
        """A filter's error may quote any member."""
        schemas = self.collection.member_schemas().values()
        return [column.metadata or {} for each in schemas for column in each.columns().values()]


@boundary()
def for_each_member(
    value: Any,
    collection: Any,
    options: Mapping[str, Any],
    work: Callable[[Any, Translation, Mapping[str, Any]], Outcome],
) -> tuple[dict[str, Outcome], dict[str, Run]]:
    """What `work` gives for each member, and the runs of those that it could not be done for."""
    cast = _casts(collection, options)
    frames = members_of(value, collection, collect=options.get("depth") != "schema")
    filters = _Filters(collection, frames, cast)
    done: dict[str, Outcome] = {}
    undone: dict[str, Run] = {}
    for member, translation in member_translations(collection, cast=cast).items():
        own = {**options, "asset": f"{options.get('asset') or collection.__name__}.{member}"}
        if member in frames:
            try:
                done[member] = work(frames[member], filters.added_to(member, translation), own)
            except Error as error:
                if not error._answer:
                    raise
                undone[member] = run_from_json(json.loads(error._answer))
        elif member in collection.required_members():
            undone[member] = record_error("the member is missing", own)
    return done, undone


def validate_collection(value: Any, collection: Any, options: Mapping[str, Any]) -> Runs:
    """A member that cannot be checked raises Error, unless another's failure explains it."""
    done, undone = for_each_member(value, collection, options, validate_translated)
    made = done | undone
    runs = Runs({member: made[member] for member in collection.members() if member in made})
    is_explained = any(run.status == "failed" or run.rows is None for run in runs.values())
    if undone and not is_explained:
        member, run = next(iter(undone.items()))
        raise Error(f"member '{member}': {run.report}")
    return runs


@boundary()
def shape_collection(value: Any, collection: Any, options: Mapping[str, Any]) -> Any:
    """The valid collection as dataframely returns it."""
    frames = members_of(value, collection, collect=False)
    if options.get("depth") == "schema":
        return collection.validate(frames, cast=_casts(collection, options), lazy=True)
    return collection.cast(frames)
