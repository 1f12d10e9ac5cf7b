"""Laying out text and free-form values for a terminal."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from click import style

from artifactd.v1.pack_pb2 import ArtifactMetadata

from ..formats.packs.kinds import LEADING_KEYS
from ..text import one_line

MAX_CELL = 100

NotedRow = tuple[Sequence[str], list[str]]  # Cells, and lines to go under them.

# A Struct has no order, so these say what to show first.
_LEADING = [*LEADING_KEYS.values(), "title", "label"]


def created(metadata: ArtifactMetadata) -> str:
    if not metadata.HasField("created_at"):
        return "undated"
    return f"{metadata.created_at.ToDatetime():%Y-%m-%d %H:%MZ}"


def leading_key(entry: Mapping[str, Any]) -> str | None:
    return next((key for key in _LEADING if key in entry), None)


def inline(value: Any) -> str:
    if isinstance(value, str):
        return value
    if not (isinstance(value, dict) and value):
        return json.dumps(value, ensure_ascii=False)
    lead = leading_key(value)
    rest = ", ".join(f"{key}: {inline(member)}" for key, member in value.items() if key != lead)
    return " ".join(filter(None, (lead and inline(value[lead]), rest and f"({rest})")))


def heading(text: str) -> tuple[str, str]:
    return "", style(text, bold=True, fg="cyan")


def lines(text: str) -> Iterator[str]:
    for line in text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else ():
        yield "\t".join(map(one_line, line.split("\t")))


def table(rows: Sequence[Sequence[str]], indent: str = "", header: Sequence[str] = ()) -> Iterator[str]:
    cells = [[one_line(cell) for cell in row] for row in ([header, *rows] if header else rows)]
    widths = [min(max(map(len, column)), MAX_CELL) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        line = indent + "  ".join(map(str.ljust, row, widths)).rstrip()
        yield style(line, bold=True) if header and number == 0 else line


def noted_table(rows: Sequence[NotedRow], indent: str = "", header: Sequence[str] = ()) -> Iterator[str]:
    laid_out = table([cells for cells, _ in rows], indent, header)
    if header:
        yield next(laid_out)
    for line, (_, notes) in zip(laid_out, rows, strict=True):
        yield line
        yield from (style(f"{indent}    {one_line(note)}", dim=True) for note in notes)
