"""Stands between a function and its caller, whether it returns or yields, async or not."""

import functools
import inspect
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from typing import Any


class Relay:
    """Passes on what one call produces. A subclass changes it on the way."""

    def returned(self, result: Any) -> Any:
        return result

    def yielded(self, item: Any) -> Iterable[Any]:
        return [item]

    def exhausted(self) -> Iterable[Any]:
        return []

    def relay(self, result: Any) -> Any:
        if inspect.iscoroutine(result):
            return self._awaited(result)
        if inspect.isasyncgen(result):
            return self._async_items(result)
        return self.items(result) if inspect.isgenerator(result) else self.returned(result)

    def idle(self, function: Callable[..., Any]) -> Any:
        """In place of a call of `function`: what one of its kind gives that yields nothing."""

        async def no_items() -> Any:
            for each in self.exhausted():
                yield each

        async def later() -> Any:
            return self.items([])

        if inspect.isasyncgenfunction(function):
            return no_items()
        return later() if inspect.iscoroutinefunction(function) else self.items([])

    def items(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            yield from self.yielded(item)
        yield from self.exhausted()

    async def _async_items(self, items: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for item in items:
            for each in self.yielded(item):
                yield each
        for each in self.exhausted():
            yield each

    async def _awaited(self, coroutine: Any) -> Any:
        return self.relay(await coroutine)


def wrapper(function: Callable[..., Any], call: Callable[..., Any]) -> Any:
    """`call`, with the name and kind of `function`, since orchestrators look at both."""

    def plain(*args: Any, **kwargs: Any) -> Any:
        return call(*args, **kwargs)

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        return await call(*args, **kwargs)

    def generator(*args: Any, **kwargs: Any) -> Any:
        yield from call(*args, **kwargs)

    async def async_generator(*args: Any, **kwargs: Any) -> Any:
        async for item in call(*args, **kwargs):
            yield item

    kinds: list[tuple[Callable[[Any], bool], Callable[..., Any]]] = [
        (inspect.isasyncgenfunction, async_generator),
        (inspect.isgeneratorfunction, generator),
        (inspect.iscoroutinefunction, coroutine),
    ]
    return functools.wraps(function)(next((each for is_a, each in kinds if is_a(function)), plain))
