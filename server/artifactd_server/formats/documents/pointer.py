"""Places in a JSON document: naming them, and looking at them whatever the file has there."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from ...text import well_formed

# A key or index and the place of its parent: cheap to make, and spelled out only when needed.
Where: TypeAlias = "tuple[Where, str | int] | None"


def pointer(where: Where) -> str:
    """The JSON Pointer (RFC 6901) for a place."""
    if where is None:
        return ""
    parent, key = where
    return f"{pointer(parent)}/{well_formed(escaped(key))}"


def escaped(key: str | int) -> str:
    """A key or an index as one step of a pointer."""
    return str(key).replace("~", "~0").replace("/", "~1")


def object_at(value: Any, *keys: str) -> Mapping[str, Any]:
    """The object under `keys`, or an empty one if the file has anything else there."""
    for key in keys:
        value = value.get(key) if type(value) is dict else None
    return value if type(value) is dict else {}


def list_at(parent: Mapping[str, Any], key: str) -> list[Any]:
    value = parent.get(key)
    return value if type(value) is list else []
