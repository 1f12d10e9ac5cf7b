"""A JSON value as one type, or None if it is of another. No value is coerced."""

from collections.abc import Callable
from math import isfinite
from typing import Any

from ...text import well_formed


def as_text(value: Any, *_: object) -> str | None:
    return well_formed(value) if type(value) is str else None


def as_bool(value: Any, *_: object) -> bool | None:
    return value if type(value) is bool else None


def as_double(value: Any, *_: object) -> float | None:
    if type(value) is float:
        return value if isfinite(value) else None
    is_exact = type(value) is int and value.bit_length() < 1024 and float(value) == value
    return float(value) if is_exact else None


def as_integer(low: int, high: int) -> Callable[..., int | None]:
    def convert(value: Any, *_: object) -> int | None:
        whole = type(value) is int or (type(value) is float and value.is_integer())
        return int(value) if whole and low <= value < high else None

    return convert


as_int32 = as_integer(-(2**31), 2**31)
