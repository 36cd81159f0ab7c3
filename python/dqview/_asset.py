"""@dqview.asset."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast, overload

from dqview import _hints
from dqview._calls import Relay, wrapper
from dqview._errors import Error
from dqview._options import Options, make_request
from dqview._outputs import (
    Checked,
    check_output,
    output_hints,
    raise_failures,
    require_schema,
    values_by_name,
)
from dqview._partitions import context_keys, covering

if TYPE_CHECKING:
    from typing_extensions import Unpack

Function = TypeVar("Function", bound=Callable[..., Any])


def _watched(lazy: Any, checked: Checked) -> Any:
    """A copy that tells `checked` when it is computed, as do the frames that its methods make.

    Only the object changes, not its class or its plan, so it streams and pickles as before.
    """
    copy = lazy.clone()
    for name in dir(type(lazy)):
        if name == "collect" or name.startswith("sink_"):
            setattr(copy, name, checked.computing()(getattr(lazy, name)))
    copy._from_pyldf = lambda plan: _watched(type(lazy)._from_pyldf(plan), checked)
    return copy


def _returned(checked: Checked) -> Any:
    return _watched(checked.shaped(), checked) if checked.check_rows else checked.shaped()


class _Asset:
    """A function's outputs, and how to validate what it returns."""

    def __init__(
        self,
        function: Callable[..., Any],
        outputs: Mapping[str, Any] | Sequence[str] | None,
        options: Mapping[str, Any],
    ) -> None:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise Error(f"{function.__name__} must return its frames, not yield them")
        self.function = function
        self.outputs = outputs
        self.options = options
        with contextlib.suppress(_hints.UnresolvedHintError):  # the schema may be defined below
            _ = self.hints

    @functools.cached_property
    def hints(self) -> _hints.Hint | Mapping[str, _hints.Hint]:
        """That of the only output, or each one's by name."""
        several = output_hints(self.function, self.outputs)
        hints = several or _hints.parse(_hints.return_hint(self.function))
        require_schema(self.function, hints.values() if isinstance(hints, dict) else [hints])
        return hints

    def partitions(self, args: Any, kwargs: Any) -> dict[str, Any]:
        given = {
            key: value(*args, **kwargs) if callable(value) else value
            for key in ("partition", "partitions")
            if (value := self.options.get(key)) is not None
        }
        if given:
            return given
        call = inspect.signature(self.function).bind(*args, **kwargs)
        call.apply_defaults()
        keys = context_keys(call.arguments.get("context"))
        return covering(keys) if keys else {"partition": call.arguments.get("partition")}

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        _ = self.hints
        result = self.function(*args, **kwargs)
        return _Call(self, {**self.options, **self.partitions(args, kwargs)}).relay(result)


class _Call(Relay):
    def __init__(self, asset: _Asset, options: dict[str, Any]) -> None:
        self.hints = asset.hints
        self.options = options | {"asset": options.get("asset") or asset.function.__name__}

    def items(self, items: Any) -> Any:
        """A generator is a value like any other, and no frame."""
        return self.returned(items)

    def returned(self, result: Any) -> Any:
        if isinstance(self.hints, _hints.Hint):
            only = check_output(result, self.hints, self.options)
            raise_failures([only])
            return _returned(only)
        values = values_by_name(result, self.hints)
        checked = {
            name: check_output(values.get(name), hint, self.options | {"asset": name})
            for name, hint in self.hints.items()
        }
        raise_failures(checked.values())
        shaped = {name: _returned(checked[name]) for name in checked if name in values}
        if isinstance(result, tuple):
            return getattr(result, "_make", tuple)(shaped.values())
        return {**result, **shaped}


@overload
def asset(function: Function, /) -> Function: ...
@overload
def asset(
    *, outputs: Mapping[str, Any] | Sequence[str] | None = None, **options: "Unpack[Options]"
) -> Callable[[Function], Function]: ...
def asset(
    function: Any = None,
    /,
    *,
    outputs: Mapping[str, Any] | Sequence[str] | None = None,
    **options: Any,
) -> Any:
    """Validates what a function returns against its return hint, and records the run.

    The function then returns the frame that the schema's library would, or raises ValidationError.
    `outputs` maps the keys of a returned dict to their hints, or names the members of a returned
    tuple. The other options are those of `validate`. `partition` and `partitions` may be functions
    of the same arguments; by default they are the keys of an argument `context`, or the argument
    `partition`.
    """
    make_request(options | {"partitions": None})  # a misspelt option is refused now

    def decorate(function: Function) -> Function:
        return cast(Function, wrapper(function, _Asset(function, outputs, options)))

    return decorate(function) if function else decorate
