"""A pandera schema or model, for pandas or polars.

`native` writes what the engine can run, from `parts`, `dtypes` and `checks`. For one frame, `typed`
and `judging` decide what pandera must judge in the engine's place, and `library` has it do so.
"""

from typing import Any

from dqview._errors import Error
from dqview.schemas.pandera.judging import judge
from dqview.schemas.pandera.library import Library, altered
from dqview.schemas.pandera.native import Outline
from dqview.schemas.translation import Translation, redefines


def translate(schema: Any, frame: Any, cast: bool) -> Translation:
    model: Any = schema if isinstance(schema, type) else None
    schema = model.to_schema() if model else schema
    backend = next(
        base.__module__.split(".")[2]
        for base in type(schema).__mro__
        if base.__module__.startswith("pandera.api.")
    )
    if backend not in ("pandas", "polars"):
        raise Error(f"dqview reads pandera's pandas and polars schemas, not its {backend} ones")
    schema = altered(schema, coerce=True) if cast else schema
    has_own_validate = model and redefines(model, "pandera", ["validate"])
    library = Library(schema, backend == "polars", model if has_own_validate else None)
    outline = Outline(library, frame if library.is_own(frame) else None)

    def shape(frame: Any) -> Any:
        is_foreign = outline.is_foreign or any(part.is_foreign for part in outline.parts)
        return library.shape(frame, whole=is_foreign)

    return Translation(
        outline.native,
        judge=lambda frame: judge(outline, frame),
        in_python=outline.in_python,
        parses=library.has_parsers and not outline.is_foreign,
        shape=shape,
    )
