"""Writing a form's fields as Field messages."""

from typing import Any

from artifactd.v1.inspect_pb2 import Field

from ..documents.pointer import Where
from ..documents.scalars import as_int32
from ..documents.values import ValueWriter
from .outline import Group, Member

MAX_LEVEL = 4
# The most bytes that an entry's tag, length, numbers and flags take on the wire.
ENTRY_BYTES = 64

# The file's keys, grouped by the type of their values. A dict also gives each key's name in `Field`.
TEXTS = frozenset(("type", "label", "description", "format", "pattern"))
CONDITIONS = {"required": "required_when", "visible": "visible_when"}
LENGTHS = {"minLength": "min_length", "maxLength": "max_length"}
VALUES = frozenset(("default", "min", "max", "items"))
_KNOWN = frozenset((*TEXTS, *CONDITIONS, *LENGTHS, *VALUES, "enum", "fields", "item"))


def add_field(out: ValueWriter, slots: Any, member: Member, position: int, level: int = 1) -> None:
    out.spend(ENTRY_BYTES)
    if (key := out.key(member.own_id, slots, member.where)) is not None:
        field = slots[key]
        field.position = position
        _write(out, field, member.value, member.where, level, key)


def _write(
    out: ValueWriter, field: Field, definition: Any, where: Where, level: int, own_id: str | None
) -> None:
    if level > MAX_LEVEL:
        field.type = out.omit(where)
        return
    if type(definition) is not dict:
        out.left_out(where)
        return
    extra = {}
    for key, value in definition.items():
        if key in TEXTS and type(value) is str:
            setattr(field, key, out.text(value, (where, key)))
        elif key == "item" and value is not None:
            _write_item(out, field, definition, (where, key), level)
        elif key in _KNOWN:
            if value is not None or key == "default":
                _write_property(out, field, key, value, (where, key), level)
        elif key != "id" or value != own_id:
            extra[key] = value
    if extra:
        out.fill(field.extra, extra, where, 1)


def _write_item(out: ValueWriter, field: Field, definition: dict[str, Any], where: Where, level: int) -> None:
    item, omitted = definition["item"], len(out.omitted)
    if definition.get("items") is None:
        _write_property(out, field, "items", item, where, level)
    if type(item) is dict:
        del out.omitted[omitted:]  # What is too deep for `items` is not lost, since `item` has it.
        out.spend(ENTRY_BYTES)
        field.item.SetInParent()
        _write(out, field.item, item, where, level + 1, None)
    elif definition.get("items") is not None:
        out.left_out(where)


def _write_property(out: ValueWriter, field: Field, key: str, value: Any, where: Where, level: int) -> None:
    kind = type(value)
    if key in CONDITIONS and kind is bool:
        setattr(field, key, value)
    elif key in CONDITIONS and kind is str:
        setattr(field, CONDITIONS[key], out.text(value, where))
    elif key in LENGTHS and (length := as_int32(value)) is not None:
        setattr(field, LENGTHS[key], length)
    elif key in VALUES:
        if out.can_hold(value, where, 1):
            out.put(getattr(field, key), value, where, 1)
    elif key == "enum" and kind is list:
        out.extend(field.enum, value, where, 2)
    elif key == "fields" and kind in (dict, list):
        members: Any = Group(value, where)
        for position, member in enumerate(out.first(members, where), 1):
            add_field(out, field.fields, member, position, level + 1)
    else:
        out.left_out(where)
