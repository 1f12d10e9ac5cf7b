"""JSON documents, and remembering what was worked out from their bytes."""

import gc
import json
import sys
import threading
from collections.abc import Callable, Hashable
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from cachetools import LRUCache

from .. import limits
from ..errors import Failure, Reason
from ..text import quoted

CACHE_BYTES = 64 * limits.MIB

Result = TypeVar("Result", bound=tuple[Any, ...])


class Serialized(NamedTuple):
    """Part of a response. Protobuf messages merge by concatenation, so it is never encoded again."""

    wire: bytes
    warnings: tuple[str, ...]


class _Results(NamedTuple):
    content: bytes
    size: int
    by_recipe: dict[Hashable, Any]


# An entry counts only if its bytes are the same, so it cannot be stale whatever the file system claims.
# The key is the origin and the length, because comparing bytes is far quicker than hashing them.
_cache: LRUCache[tuple[str, int], _Results] = LRUCache(CACHE_BYTES, getsizeof=attrgetter("size"))
_cache_lock = threading.Lock()
_UNPARSED = object()


class Document:
    """Bytes that should be JSON, and the path or URL that messages call them by. It lasts one call."""

    def __init__(self, content: bytes, origin: str) -> None:
        self.content = content
        self.origin = origin
        self._value: Any = _UNPARSED
        self._results: _Results | None = None

    @property
    def value(self) -> Any:
        if self._value is _UNPARSED:
            self._value = _parse(self.content, self.origin)
        return self._value

    def derive(self, build: Callable[..., Result], *arguments: Hashable) -> Result:
        """`build(self, *arguments)`, reused for as long as the bytes are the same."""
        key, recipe = (self.origin, len(self.content)), (build, arguments)
        if self._results is None:
            with _cache_lock:
                self._results = _cache.get(key)
            if self._results is None or self._results.content != self.content:
                self._results = _Results(self.content, len(self.content) + len(self.origin), {})
        content, size, by_recipe = self._results
        if recipe in by_recipe:
            known: Result = by_recipe[recipe]
            return known
        result = build(self, *arguments)
        self._results = _Results(content, size + _weigh(result), {**by_recipe, recipe: result})
        if self._results.size <= CACHE_BYTES:
            with _cache_lock:
                _cache[key] = self._results
        return result


def _weigh(result: tuple[Any, ...]) -> int:
    """About how many bytes a result and its place in the cache take. Its tuples hold no others."""
    inner = [member for part in result if type(part) is tuple for member in part]
    return 800 + sum(map(sys.getsizeof, (*result, *inner)))


def _parse(content: bytes, origin: str) -> Any:
    try:
        value = json.loads(content)
    except RecursionError:
        raise _too_deep(origin) from None
    except ValueError as error:
        raise _malformed(error, origin) from None
    # get_referents lists the members of every list and dict of one level in a single call.
    level = [value]
    for _ in range(limits.JSON_DEPTH):
        if not (level := gc.get_referents(*level)):
            return value
    if any(isinstance(member, list | dict) for member in level):
        raise _too_deep(origin)
    return value


def _too_deep(origin: str) -> Failure:
    cause = f"{quoted(origin)} nests deeper than {limits.JSON_DEPTH} levels."
    return Failure(Reason.TOO_LARGE, cause, "Flatten it.")


def _malformed(error: ValueError, origin: str) -> Failure:
    if _ends_early(error):
        cause = f"{quoted(origin)} ends before its JSON does: it may be half-written."
        hint = "Retry once it is complete. If it stays so, write it again."
        return Failure(Reason.MALFORMED_ARTIFACT, cause, hint, retryable=True)
    if isinstance(error, json.JSONDecodeError):
        problem = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
    elif isinstance(error, UnicodeDecodeError):
        problem = f"byte {error.start} is not valid {error.encoding.upper()}"
    else:
        problem = "a number has too many digits"
    cause = f"{quoted(origin)} is not JSON: {problem}."
    return Failure(Reason.MALFORMED_ARTIFACT, cause, "Correct it, and save it as UTF-8.")


def _ends_early(error: ValueError) -> bool:
    if isinstance(error, UnicodeDecodeError):
        return error.reason in ("unexpected end of data", "truncated data")
    if not isinstance(error, json.JSONDecodeError) or error.msg == "Extra data":
        return False
    began_well = error.doc.lstrip()[:1] in ("", "{")
    return began_well and (error.msg.startswith("Unterminated") or error.doc.find("}", error.pos) < 0)
