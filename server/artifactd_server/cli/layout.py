"""Laying out text and free-form values for a terminal."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from click import style

from artifactd.v1.pack_pb2 import ArtifactMetadata

from ..formats.packs.kinds import LEADING_KEYS
from ..text import many_lines, one_line
from .terminal import cells, columns, wrapped

MAX_CELL = 100
LEAST_COLUMN = 24  # Text that wraps in fewer cells is hard to read.

NotedRow = tuple[Sequence[str], list[str]]  # Cells, and lines to go under them that are ready to print.

# A Struct has no order, so these say what to show first.
_LEADING = [*LEADING_KEYS.values(), "title", "label"]


def created(metadata: ArtifactMetadata) -> str:
    if not metadata.HasField("created_at"):
        return "undated"
    return f"{metadata.created_at.ToDatetime():%Y-%m-%d %H:%MZ}"


def dated(text: str, metadata: ArtifactMetadata) -> list[str]:
    """A line that ends in a pack's date, or two lines if one would wrap."""
    line, room = f"{one_line(text)}  {created(metadata)}", columns()
    return [line] if room is None or cells(line) <= room else [one_line(text), f"    {created(metadata)}"]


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


def dim(text: str) -> str:
    return style(one_line(text), dim=True)


def heading(text: str) -> tuple[str, str]:
    return "", style(text, bold=True, fg="cyan")


def lines(text: str) -> list[str]:
    return many_lines(text.replace("\r\n", "\n").removesuffix("\n")).split("\n") if text else []


def highlighted(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """On one line, with these parts of it in colour."""
    pieces, done = list[str](), 0
    for start, end in spans:
        pieces += one_line(text[done:start]), style(one_line(text[start:end]), fg="red", bold=True)
        done = end
    return "".join([*pieces, one_line(text[done:])])


def last_column_at(rows: Sequence[Sequence[str]]) -> int:
    return sum(width + 2 for width in _widths([list(map(one_line, row)) for row in rows]))


def table(rows: Sequence[Sequence[str]], indent: str = "", header: Sequence[str] = ()) -> Iterator[str]:
    return noted_table([(row, []) for row in rows], indent, header)


def noted_table(rows: Sequence[NotedRow], indent: str = "", header: Sequence[str] = ()) -> Iterator[str]:
    """On a terminal the last column wraps under itself, if there is room for that."""
    every = [(list(map(one_line, row)), notes) for row, notes in ([(header, []), *rows] if header else rows)]
    widths, room = _widths([row for row, _ in every]), columns()
    margin = len(indent) + sum(widths) + 2 * len(widths)
    if room and room - margin < LEAST_COLUMN:
        margin = len(indent) + 4
    for number, ((*first, last), notes) in enumerate(every):
        start = indent + "".join(
            f"{one}{' ' * (width - cells(one))}  " for one, width in zip(first, widths, strict=True)
        )
        if header and number == 0:
            yield style((start + last).rstrip(), bold=True)
        else:
            yield from wrapped((start + last).rstrip(), room, margin)
        yield from (f"{indent}    {note}" for note in notes)


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    """Of every column but the last."""
    return [min(max(map(cells, column)), MAX_CELL) for column in list(zip(*rows, strict=True))[:-1]]
