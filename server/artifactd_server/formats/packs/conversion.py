"""Converting JSON to a message, by its descriptor, so that the schema is written once: in proto/.

Message constructors are fast, but they coerce values: given a string for a list, they split it into letters.
So values are checked here first. One that fits no field is a *misfit*, and is set aside.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor

from ..documents.pointer import Where
from ..documents.scalars import as_bool, as_double, as_int32, as_integer, as_text
from ..documents.times import as_nanos, timestamp_fields

# A misfit can take just two bytes in a file, but far more in memory. A list that goes past this limit is set
# aside whole, as one misfit.
MAX_MISFITS = 250_000

Misfits = list[tuple[Where, Any]]
# Returns what the constructor should get, or None if the value is of the wrong type.
Converter = Callable[[Any, Where, Misfits], Any]


_SCALARS: dict[int, Converter] = {
    FieldDescriptor.CPPTYPE_STRING: as_text,
    FieldDescriptor.CPPTYPE_BOOL: as_bool,
    FieldDescriptor.CPPTYPE_DOUBLE: as_double,
    FieldDescriptor.CPPTYPE_INT32: as_int32,
    FieldDescriptor.CPPTYPE_INT64: as_integer(-(2**63), 2**63),
    FieldDescriptor.CPPTYPE_UINT32: as_integer(0, 2**32),
    FieldDescriptor.CPPTYPE_UINT64: as_integer(0, 2**64),
}


@cache
def message_converter(descriptor: Descriptor) -> Converter:
    if descriptor.full_name == "google.protobuf.Timestamp":
        return lambda value, *_: timestamp_fields(as_nanos(value))
    converters = {field.name: _field_converter(field) for field in descriptor.fields}

    def convert_object(value: Any, where: Where, misfits: Misfits) -> dict[str, Any] | None:
        if type(value) is not dict:
            return None
        converted = value  # Copied only if something must change. Most objects hold just plain text.
        for key, member in value.items():
            convert = converters.get(key)
            if convert is as_text and type(member) is str and member.isascii():
                continue
            if converted is value:
                converted = value.copy()
            if convert and (result := convert(member, (where, key), misfits)) is not None:
                converted[key] = result
                continue
            del converted[key]
            if not convert or member is not None:  # A null means unset.
                misfits.append(((where, key), member))
        return converted

    return convert_object


def _field_converter(field: FieldDescriptor) -> Converter:
    if field.message_type:
        convert = message_converter(field.message_type)
    else:
        convert = _enum_converter(field.enum_type) if field.enum_type else _SCALARS[field.cpp_type]

    def convert_list(value: Any, where: Where, misfits: Misfits) -> list[Any] | None:
        if type(value) is not list:
            return None
        converted, earlier = [], len(misfits)
        most = max(earlier, MAX_MISFITS)
        for index, member in enumerate(value):
            if (result := convert(member, (where, index), misfits)) is not None:
                converted.append(result)
            else:
                misfits.append(((where, index), member))
            if len(misfits) > most:
                del misfits[earlier:]
                return None
        return converted

    return convert_list if field.is_repeated else convert


def _enum_converter(enum: EnumDescriptor) -> Converter:
    """A file spells CONFIDENCE_HIGH as "high"."""
    prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
    numbers = {one.name.removeprefix(prefix).lower(): one.number for one in enum.values if one.number}
    return lambda value, *_: numbers.get(value) if type(value) is str else None
