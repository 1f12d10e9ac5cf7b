"""Naming where a value is in a JSON document, and getting values without trusting their types."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from ...text import well_formed

# Where a value is: its parent's `Where`, and its own key or index. None is the top of the document. It is
# cheap to make, and is spelled out as a pointer only when needed.
Where: TypeAlias = "tuple[Where, str | int] | None"


def pointer(where: Where) -> str:
    """The JSON Pointer (RFC 6901) for `where`."""
    if where is None:
        return ""
    parent, key = where
    return f"{pointer(parent)}/{well_formed(escaped(key))}"


def escaped(key: str | int) -> str:
    """A key or an index as one segment of a pointer."""
    return str(key).replace("~", "~0").replace("/", "~1")


def object_at(value: Any, *keys: str) -> Mapping[str, Any]:
    """The object under `keys`, or an empty one if the file has anything else there."""
    for key in keys:
        value = value.get(key) if type(value) is dict else None
    return value if type(value) is dict else {}


def list_at(parent: Mapping[str, Any], key: str) -> list[Any]:
    value = parent.get(key)
    return value if type(value) is list else []
