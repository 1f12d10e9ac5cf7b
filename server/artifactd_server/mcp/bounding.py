"""Cutting a tool's result to a number of bytes, so that it stays JSON and all of it can still be reached.

A list or an object keeps all its members if cutting its few largest makes it fit. Otherwise it keeps its
first members. Each cut is named by a JSON Pointer and an offset, with which the same call returns the rest.
"""

import re
from bisect import bisect_right
from itertools import islice
from typing import Any, NamedTuple

from artifactd.client import ArtifactError

from ..formats.documents import json_text
from ..formats.documents.pointer import escaped
from ..text import quoted
from .arguments import invalid

# Fetching the rest of each cut takes a call, so at most this many members of a list or an object are cut.
FEW = 6
HINT = "To go on, repeat this call with one cut's pointer and offset. Or raise max_bytes."

_INDEX = re.compile(r"0|[1-9][0-9]{0,9}")


class _Fitted(NamedTuple):
    value: Any
    cuts: list[dict[str, Any]]
    size: int  # Of the value and its cuts together.


def as_json(value: Any) -> str:
    return json_text.dump(value, separators=(",", ":"))


def size_of(value: Any) -> int:
    return len(as_json(value).encode())


def whole_or_cut(result: dict[str, Any], max_bytes: int) -> str:
    text = as_json(result)
    if len(text) <= max_bytes and len(text.encode()) <= max_bytes:
        return text
    fitted = _fit(result, "", 0, max_bytes - size_of({"cut": [], "hint": HINT}))
    assert fitted, "There is always room for an empty object and its cut."
    return as_json({**fitted.value, "cut": fitted.cuts, "hint": HINT})


def part(result: dict[str, Any], pointer: str, offset: int, max_bytes: int, beside: dict[str, Any]) -> str:
    """`{value}` for what is at `pointer`, from `offset` on, with the keys of `beside`."""
    value = _at(result, pointer)
    if offset and offset > (total := len(value) if isinstance(value, str | list | dict) else 0):
        raise _invalid(f"offset is past the end of {quoted(pointer)}, whose length is {total}.")
    if offset:
        value = dict(islice(value.items(), offset, None)) if isinstance(value, dict) else value[offset:]
    room = max_bytes - size_of({"value": 0, **beside}) + 1
    if _size(value, room) <= room:
        return as_json({"value": value, **beside})
    fitted = _fit(value, pointer, offset, room - size_of({"cut": [], "hint": HINT}))
    if not (fitted and fitted.value):
        raise ArtifactError("TOO_LARGE", "Not even the start of that value fits.", "Raise max_bytes.")
    return as_json({"value": fitted.value, **beside, "cut": fitted.cuts, "hint": HINT})


def _at(value: Any, pointer: str) -> Any:
    first, *steps = pointer.split("/")
    if first:
        raise _invalid("pointer does not start with a slash.")
    for step in steps:
        key = step.replace("~1", "/").replace("~0", "~")
        if isinstance(value, dict) and key in value:
            value = value[key]
        elif isinstance(value, list) and _INDEX.fullmatch(key) and int(key) < len(value):
            value = value[int(key)]
        else:
            raise _invalid(f"There is nothing at {quoted(pointer)}.")
    return value


def _invalid(cause: str) -> ArtifactError:
    return invalid(cause, "Use a pointer and an offset from a result's `cut`.")


def _fit(value: Any, pointer: str, offset: int, room: int) -> _Fitted | None:
    """Cut a value that is too large. It is what lies at `pointer`, from `offset` on. None if nothing fits."""
    if not isinstance(value, str | list | dict):
        return None
    total = offset + len(value)
    cut_size = size_of({"pointer": pointer, "offset": total, "total": total}) + 1
    if room < cut_size + 2:
        return None
    if isinstance(value, str):
        lengths = range(min(len(value), room))
        count = bisect_right(lengths, room - cut_size, key=lambda length: size_of(value[:length])) - 1
        start = _Fitted(value[:count], [], size_of(value[:count]))
    else:
        members = _Members(value, pointer, offset)
        if everything := members.with_the_largest_cut(room):
            return everything
        start = members.first(room - cut_size)
    if len(start.value) == len(value):
        return start
    cut = {"pointer": pointer, "offset": offset + len(start.value), "total": total}
    return _Fitted(start.value, [*start.cuts, cut], start.size + cut_size)


class _Members:
    """The two ways to make a list or an object fit."""

    def __init__(self, container: Any, pointer: str, offset: int) -> None:
        self._container = container
        self._pointer = pointer
        self._offset = offset
        self._keys = list(container) if isinstance(container, dict) else range(len(container))

    def with_the_largest_cut(self, room: int) -> _Fitted | None:
        if 2 * len(self._keys) > room:
            return None
        left = room - 2 - sum(map(_overhead, self._keys))
        by_size = sorted(((_size(self._container[key], room), key) for key in self._keys), reverse=True)
        # The smallest take what they need, until the next would get more than an equal share.
        while by_size and by_size[-1][0] <= left // min(len(by_size), 1 + FEW):
            left -= by_size.pop()[0]
        if left < 0 or len(by_size) > FEW:
            return None
        kept, cuts = self._container.copy(), []
        while by_size:
            size, key = by_size.pop()
            share = left // (len(by_size) + 1)
            if not (fitted := self._member(key, share) if size > share else _Fitted(kept[key], [], size)):
                return None
            kept[key], left = fitted.value, left - fitted.size
            cuts += fitted.cuts
        return _Fitted(kept, cuts, room - left)

    def first(self, room: int) -> _Fitted:
        """Whole members, or else the start of the first one."""
        left, kept, cuts = room - 2, {}, []
        for key in self._keys:
            share = left - _overhead(key)
            if (size := _size(self._container[key], share)) <= share:
                kept[key], left = self._container[key], share - size
                continue
            if not kept and (fitted := self._member(key, share)):
                kept[key], cuts, left = fitted.value, fitted.cuts, share - fitted.size
            break
        return _Fitted(kept if isinstance(self._container, dict) else list(kept.values()), cuts, room - left)

    def _member(self, key: Any, room: int) -> _Fitted | None:
        step = escaped(key if isinstance(key, str) else self._offset + key)
        return _fit(self._container[key], f"{self._pointer}/{step}", 0, room)


def _overhead(key: Any) -> int:
    """A member's comma, and its key if it has one."""
    return size_of(key) + 2 if isinstance(key, str) else 1


def _size(value: Any, enough: int) -> int:
    """A value's size as JSON. Counting stops once it passes `enough`, which keeps cutting linear."""
    if isinstance(value, str) and len(value) > enough:
        return len(value)
    if not isinstance(value, list | dict):
        return size_of(value)
    size = 1 if value else 2
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        size += _overhead(key) + _size(member, enough - size)
        if size > enough:
            break
    return size
