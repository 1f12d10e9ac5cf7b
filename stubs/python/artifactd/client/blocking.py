"""The blocking client. It needs no event loop, so it works in threads and in a notebook."""

from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from .asynchronous import AsyncClient
from .requests import Options

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _finish(coroutine: Coroutine[Any, Any, Result]) -> Result:
    """Run a coroutine with no event loop. With a blocking transport, one `send` runs it to its end."""
    try:
        coroutine.send(None)
    except StopIteration as end:
        result: Result = end.value
        return result
    raise RuntimeError("A blocking call tried to suspend.")


def _blocking(
    method: Callable[Concatenate[AsyncClient, Arguments], Coroutine[Any, Any, Result]],
) -> Callable[Concatenate["Client", Arguments], Result]:
    @wraps(method)
    def call(self: "Client", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return _finish(method(self._client, *args, **kwargs))

    return call


def _iterating(
    method: Callable[Concatenate[AsyncClient, Arguments], AsyncGenerator[Result, None]],
) -> Callable[Concatenate["Client", Arguments], Generator[Result, None, None]]:
    @wraps(method)
    def iterate(
        self: "Client", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Generator[Result, None, None]:
        items = method(self._client, *args, **kwargs)
        try:
            while True:
                yield _finish(items.asend(None))
        except StopAsyncIteration:
            return
        finally:
            _finish(items.aclose())

    return iterate


class Client:
    """A client that blocks. It has the arguments and methods of `AsyncClient`. Threads may share it."""

    def __init__(self, server: str | None = None, **options: Unpack[Options]) -> None:
        from .channels import BlockingChannel
        from .connection import Connection

        self._client = AsyncClient(BlockingChannel(Connection(server, **options)), **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    close = _blocking(AsyncClient.close)
    read = _blocking(AsyncClient.read)
    read_many = _iterating(AsyncClient.read_many)
    pages = _iterating(AsyncClient.pages)
    list = _iterating(AsyncClient.list)
    watch = _iterating(AsyncClient.watch)
    export = _blocking(AsyncClient.export)
    inspect = _blocking(AsyncClient.inspect)
    list_registry = _blocking(AsyncClient.list_registry)
    diff = _blocking(AsyncClient.diff)
