"""Remembering what was worked out from a document's bytes."""

import sys
import threading
from collections.abc import Callable, Hashable
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from cachetools import FIFOCache

from ... import limits
from .document import Document

CAPACITY = 64 * limits.MIB
_OVERHEAD = 800

Result = TypeVar("Result")


class _Results(NamedTuple):
    content: bytes
    size: int
    by_recipe: dict[Hashable, Any]


class Cache:
    """Caches results by document. One is reused only if the bytes are the same, so it cannot be stale."""

    def __init__(self) -> None:
        # First in, first out, so that a hit has no bookkeeping to do.
        self._results: FIFOCache[Hashable, _Results] = FIFOCache(CAPACITY, attrgetter("size"))
        self._lock = threading.Lock()

    def value(self, build: Callable[..., Result], document: Document, *arguments: Hashable) -> Result:
        """The result of `build(document, *arguments)`. Callers share it, so it must be immutable."""
        result: Result | None = self._known(document).by_recipe.get((build, arguments))
        if result is None:
            result = build(document, *arguments)
            self._keep(document, (build, arguments), result)
        return result

    def _keep(self, document: Document, recipe: Hashable, result: Any) -> None:
        content, size, by_recipe = self._known(document)
        size += _OVERHEAD + _size(recipe) + _size(result)
        if size <= CAPACITY:
            with self._lock:
                self._results[_key(document)] = _Results(content, size, {**by_recipe, recipe: result})

    def _known(self, document: Document) -> _Results:
        try:
            with self._lock:
                results = self._results[_key(document)]
            if results.content == document.content:
                return results
        except KeyError:
            pass
        return _Results(document.content, len(document.content) + len(document.origin), {})


def _key(document: Document) -> Hashable:
    """The key leaves out the content, because comparing the bytes is far quicker than hashing them."""
    return document.origin, len(document.content), document.is_yaml


def _size(value: Any) -> int:
    """Roughly the memory that a value takes. In a tuple, only strings and bytes can be large."""
    size, parts = 0, [value]
    for part in parts:
        if isinstance(part, tuple):
            parts += part
        elif type(part) is str or type(part) is bytes:
            size += sys.getsizeof(part)
    return size
