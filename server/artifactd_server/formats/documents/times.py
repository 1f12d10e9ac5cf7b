"""Times as files spell them, held as nanoseconds since 1970."""

import re
from datetime import UTC, datetime, time, timedelta
from typing import Any

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)
_DAYS = "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
# RFC 3339, and also the offsets that `date +%z` and PostgreSQL print.
_TIME = re.compile(
    r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(?:\.(\d{1,9}))?(?:[Zz]|[+-]\d\d(?::?\d\d)?)", re.ASCII
)


def as_nanos(value: Any) -> int | None:
    if type(value) is not str or not (match := _TIME.fullmatch(value)):
        return None
    try:
        seconds = (datetime.fromisoformat(value.upper()).astimezone(UTC) - _EPOCH) // _SECOND
    except (ValueError, OverflowError):
        return None
    return seconds * 10**9 + int((match[1] or "").ljust(9, "0"))


def timestamp_fields(nanos: int | None) -> dict[str, int] | None:
    return None if nanos is None else {"seconds": nanos // 10**9, "nanos": nanos % 10**9}


def iso_millis(nanos: int) -> str:
    """As the producer writes a time."""
    moment = _EPOCH + timedelta(microseconds=nanos // 1000)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def typed_time(text: str) -> datetime:
    """A time as a person or an agent types it."""
    try:
        today = datetime.now().date()
        days_ago = {"today": 0, "yesterday": 1} | {
            day: (today.weekday() - n) % 7 for n, day in enumerate(_DAYS)
        }
        if (days := days_ago.get(text.lower())) is not None:  # Its last midnight, in local time.
            return datetime.combine(today - timedelta(days), time.min).astimezone(UTC)
        if ago := re.fullmatch(r"(\d+)([mhdw])", text):
            return datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
        moment = datetime.fromisoformat(text.upper())
        return moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        raise ValueError(
            f"{text!r} is not like 2026-11-03, 2026-11-03T09:15+01:00, 90m, 12h, 7d, 2w, today or monday."
        ) from None
