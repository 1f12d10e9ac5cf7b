"""Replies as bytes. Encoded fields can be cached and joined end to end, so none is encoded twice."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from . import limits
from .text import clip, one_line


class Encoded(NamedTuple):
    """A reply without its envelope, and the warnings that belong in that envelope."""

    wire: bytes
    warnings: tuple[str, ...] = ()


def encode(reply: Any, *warnings: str) -> Encoded:
    """Encode a reply without its envelope.

    The service adds the envelope later, and not every protobuf library merges a field that comes twice.
    """
    own = tuple(reply.envelope.warnings)
    reply.ClearField("envelope")
    return Encoded(reply.SerializeToString(), (*warnings, *own))


def as_field(number: int, message: bytes) -> bytes:
    """An encoded message as field `number` (1 to 15) of another, after a tag and a varint length."""
    head, length = [number << 3 | 2], len(message)
    while length > 0x7F:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + message


def bounded(warnings: Sequence[str]) -> list[str]:
    """Cut warnings down to fit an envelope: few, short, and each on one line."""
    if len(warnings) > limits.WARNINGS:
        warnings = [*warnings[: limits.WARNINGS - 1], "There are more warnings than fit here."]
    return [clip(one_line(warning), limits.WARNING_BYTES) for warning in warnings]
