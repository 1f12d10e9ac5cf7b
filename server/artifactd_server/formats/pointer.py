"""Places in a JSON document."""

from typing import TypeAlias

from ..text import well_formed

# A key or index and the place of its parent: cheap to make, and spelled out only when needed.
Where: TypeAlias = "tuple[Where, str | int] | None"


def pointer(where: Where) -> str:
    """The JSON Pointer (RFC 6901) for a place."""
    if where is None:
        return ""
    parent, key = where
    return f"{pointer(parent)}/{well_formed(str(key)).replace('~', '~0').replace('/', '~1')}"
