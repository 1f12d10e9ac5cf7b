"""Writing free-form JSON into google.protobuf.Value, within bounds."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

from google.protobuf.struct_pb2 import NULL_VALUE, Struct, Value

from ... import limits
from ...text import quoted, well_formed
from .pointer import Where, pointer
from .scalars import as_double

OMITTED = "[nested value omitted]"
UNBOUNDED = 2**62

# The most that tags and lengths add on the wire. Counting high is what makes the reply fit.
_TEXT_BYTES = 10
_VALUE_BYTES = 14

Member = TypeVar("Member")


class Full(Exception):
    """There is no room for more."""


@dataclass(slots=True)
class ValueWriter:
    """Writes values into messages, and keeps track of the room that is left and of what it left out."""

    max_level: int
    max_members: int = UNBOUNDED
    max_text: int = UNBOUNDED
    room: int = UNBOUNDED
    truncated: bool = False
    warnings: list[str] = field(default_factory=list)
    omitted: list[Where] = field(default_factory=list)

    def spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise Full

    def warn(self, where: Where, problem: str) -> None:
        if len(self.warnings) <= limits.WARNINGS:
            self.warnings.append(f"{quoted(pointer(where))} {problem}.")

    def cut(self, where: Where, how: str) -> None:
        self.truncated = True
        self.warn(where, f"was cut {how}")

    def left_out(self, where: Where) -> None:
        self.warn(where, "was left out: its slot cannot hold that value")

    def text(self, text: str, where: Where) -> str:
        if len(text) > self.max_text:
            text = text[: self.max_text] + "…"
            self.cut(where, f"to {self.max_text} characters, for size")
        if text.isascii():
            size = len(text)
        else:
            text = well_formed(text)
            size = len(text.encode())
        self.room -= _TEXT_BYTES + size  # `spend`, inlined because this runs for every text and key.
        if self.room < 0:
            raise Full
        return text

    def texts(self, message: Any, source: Mapping[str, Any], names: Mapping[str, str], where: Where) -> None:
        """Set a message's text fields. `names` maps the keys of `source` to them."""
        for key, name in names.items():
            if type(value := source.get(key)) is str:
                setattr(message, name, self.text(value, (where, key)))
            elif value is not None:
                self.left_out((where, key))

    def omit(self, where: Where) -> str:
        """What stands in for a value that lies too deep."""
        self.omitted.append(where)
        return self.text(OMITTED, where)

    def first(self, members: Collection[Member], where: Where) -> Iterable[Member]:
        if len(members) <= self.max_members:
            return members
        self.cut(where, f"from {len(members)} members to {self.max_members}")
        return islice(members, self.max_members)

    def can_hold(self, value: Any, where: Where, level: int) -> bool:
        if type(value) in (int, float) and level <= self.max_level and as_double(value) is None:
            self.left_out(where)
            return False
        return True

    def put(self, slot: Value, value: Any, where: Where, level: int) -> None:
        """Write a value that `can_hold` has passed."""
        self.spend(_VALUE_BYTES)
        kind = type(value)
        if level > self.max_level:
            slot.string_value = self.omit(where)
        elif kind is str:
            slot.string_value = self.text(value, where)
        elif kind is dict:
            slot.struct_value.SetInParent()
            self.fill(slot.struct_value, value, where, level + 1)
        elif kind is list:
            slot.list_value.SetInParent()
            self.extend(slot.list_value.values, value, where, level + 1)
        elif kind is bool:
            slot.bool_value = value
        elif value is None:
            slot.null_value = NULL_VALUE
        else:
            slot.number_value = value

    def fill(self, struct: Struct, members: Mapping[str, Any], where: Where, level: int) -> None:
        slots = struct.fields
        for key, member in self.first(members.items(), where):
            at = (where, key)
            if self.can_hold(member, at, level) and (name := self.key(key, slots, at)) is not None:
                self.put(slots[name], member, at, level)

    def extend(self, slots: Any, members: list[Any], where: Where, level: int) -> None:
        for index, member in enumerate(self.first(members, where)):
            if self.can_hold(member, (where, index), level):
                self.put(slots.add(), member, (where, index), level)

    def key(self, key: str, taken: Collection[str], where: Where) -> str | None:
        """The key as it will be sent, or None if an earlier member has it."""
        name = self.text(key, where)
        if name in taken:
            self.warn(where, "was left out: an earlier member has the same ID")
            return None
        return name
