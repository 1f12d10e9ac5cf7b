"""The comment at the top of an export. Users' scripts match on its lines."""

import re
from datetime import timedelta

from ..text import one_line
from .fitting import EPOCH
from .packs import Summary, slug_of

_CLOSES_COMMENT = re.compile(r"(--!?)>")
_LAST_LINES = re.compile(rb"  exported_at:  \d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z\n-->\n")


def header(summary: Summary, json_path: str, exported_nanos: int) -> str:
    created = _inert(summary.created_text) if summary.created_nanos is None else _iso(summary.created_nanos)
    return (
        "<!--\n"
        "Exported from ollama-intern artifact\n"
        f"  pack:         {summary.kind.name}\n"
        f"  slug:         {_inert(slug_of(json_path))}\n"
        f"  title:        {_inert(summary.title)}\n"
        f"  generated_at: {created}\n"
        f"  source_json:  {_inert(json_path)}\n"
        f"  exported_at:  {_iso(exported_nanos)}\n"
        "-->\n"
    )


def is_same_export(existing: bytes, header: bytes, markdown: bytes) -> bool:
    """Whether `existing` is `header` and `markdown`, whenever it was exported."""
    stamp = header.rindex(b"  exported_at:")
    return (
        existing.startswith(header[:stamp])
        and _LAST_LINES.fullmatch(existing, stamp, len(header)) is not None
        and existing[len(header) :] == markdown
    )


def _inert(value: str) -> str:
    return _CLOSES_COMMENT.sub(r"\1&gt;", one_line(value))


def _iso(nanos: int) -> str:
    moment = EPOCH + timedelta(microseconds=nanos // 1000)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
