"""Page tokens. A token holds a position in a listing, and works only with that listing's filters.

Its *seal* ties it to those filters. Replicas share no secret, so the seal is a checksum, not a signature.
Someone who recomputes it can only choose where their own listing starts.
"""

import base64
import hashlib
import json
from contextlib import suppress
from typing import NamedTuple

from artifactd.v1.list_pb2 import ListArtifactsRequest

from ..errors import invalid
from ..store.entries import Position

_SEAL_BYTES = 12
_MAX_LENGTH = 40_000


class Cursor(NamedTuple):
    """What a page token holds: which listing it belongs to, and the last pack that was sent."""

    listing_id: str
    after: Position


def fingerprint(request: ListArtifactsRequest) -> bytes:
    """A digest of everything that decides which packs are listed."""
    filters = ListArtifactsRequest()
    filters.CopyFrom(request)
    filters.page_size, filters.page_token = 0, ""
    return hashlib.sha256(filters.SerializeToString(deterministic=True)).digest()


def encode(cursor: Cursor, filters: bytes) -> str:
    values = [cursor.listing_id, *cursor.after]
    payload = json.dumps(values, ensure_ascii=False, separators=(",", ":")).encode()
    seal = hashlib.sha256(filters + payload).digest()[:_SEAL_BYTES]
    return base64.urlsafe_b64encode(seal + payload).decode().rstrip("=")


def decode(token: str, filters: bytes) -> Cursor:
    with suppress(ValueError, TypeError, RecursionError):
        values = list(json.loads(base64.urlsafe_b64decode(token[:_MAX_LENGTH] + "==")[_SEAL_BYTES:]))
        after = Position(*values[1:])
        cursor = Cursor(values[0], after)
        if list(map(type, values)) == [str, int, str, str, str] and encode(cursor, filters) == token:
            return cursor
    raise invalid(
        "page_token was altered, or came from a request with other filters.",
        "Send next_page_token as it came, with the same filters and extra dirs, or start again without it.",
    )
