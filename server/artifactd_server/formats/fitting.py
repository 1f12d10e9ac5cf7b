"""Fitting JSON to a message, by its descriptor, so that the schema is written once: in proto/.

Message constructors are fast but bend what they are given: they split a string that stands for a
list into letters. Values are therefore checked here first, and what does not fit is set aside.
"""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cache
from math import isfinite
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor

from ..text import well_formed
from .pointer import Where

# Each stray costs far more than the two bytes that it can take in a file.
MAX_STRAYS = 250_000

Strays = list[tuple[Where, Any]]
# Returns what the constructor should get, or None if the value is of the wrong type.
Fit = Callable[[Any, Where, Strays], Any]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.(\d{1,9}))?(?:Z|[+-]\d\d:\d\d)", re.ASCII)


def as_text(value: Any, *_: object) -> str | None:
    return well_formed(value) if type(value) is str else None


def as_bool(value: Any, *_: object) -> bool | None:
    return value if type(value) is bool else None


def as_int32(value: Any, *_: object) -> int | None:
    whole = type(value) is int or (type(value) is float and value.is_integer())
    return int(value) if whole and -(2**31) <= value < 2**31 else None


def as_double(value: Any, *_: object) -> float | None:
    if type(value) is float:
        return value if isfinite(value) else None
    return (
        float(value) if type(value) is int and value.bit_length() < 1024 and float(value) == value else None
    )


def as_nanos(value: Any) -> int | None:
    """An RFC 3339 time, as nanoseconds since 1970."""
    if type(value) is not str or not (match := _RFC_3339.fullmatch(value)):
        return None
    try:
        seconds = (datetime.fromisoformat(value).astimezone(UTC) - EPOCH) // _SECOND
    except (ValueError, OverflowError):
        return None
    return seconds * 10**9 + int((match[1] or "").ljust(9, "0"))


def timestamp_fields(nanos: int | None) -> dict[str, int] | None:
    return None if nanos is None else {"seconds": nanos // 10**9, "nanos": nanos % 10**9}


@cache
def message_fit(descriptor: Descriptor) -> Fit:
    if descriptor.full_name == "google.protobuf.Timestamp":
        return lambda value, *_: timestamp_fields(as_nanos(value))
    fits = {field.name: _field_fit(field) for field in descriptor.fields}

    def fit_object(value: Any, where: Where, strays: Strays) -> dict[str, Any] | None:
        if type(value) is not dict:
            return None
        fitted = value  # Copied only if something must change. Most objects hold just plain text.
        for key, member in value.items():
            fit = fits.get(key)
            if fit is as_text and type(member) is str and member.isascii():
                continue
            if fitted is value:
                fitted = value.copy()
            if fit and (result := fit(member, (where, key), strays)) is not None:
                fitted[key] = result
                continue
            del fitted[key]
            if not fit or member is not None:  # A null means unset.
                strays.append(((where, key), member))
        return fitted

    return fit_object


_SCALAR_FITS: dict[int, Fit] = {
    FieldDescriptor.TYPE_STRING: as_text,
    FieldDescriptor.TYPE_BOOL: as_bool,
    FieldDescriptor.TYPE_INT32: as_int32,
    FieldDescriptor.TYPE_DOUBLE: as_double,
}


def _field_fit(field: FieldDescriptor) -> Fit:
    fit = message_fit(field.message_type) if field.message_type else _SCALAR_FITS[field.type]

    def fit_list(value: Any, where: Where, strays: Strays) -> list[Any] | None:
        if type(value) is not list:
            return None
        fitted, earlier = [], len(strays)
        most = max(earlier, MAX_STRAYS)
        for index, member in enumerate(value):
            if (result := fit(member, (where, index), strays)) is not None:
                fitted.append(result)
            else:
                strays.append(((where, index), member))
            if len(strays) > most:
                del strays[earlier:]
                return None
        return fitted

    return fit_list if field.is_repeated else fit
