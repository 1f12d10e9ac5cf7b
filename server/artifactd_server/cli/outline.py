"""An inspected artifact, with all that a person needs to fill it in."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any

from click import style
from google.protobuf.struct_pb2 import Value

from artifactd.v1.inspect_pb2 import Field, InspectArtifactResponse
from artifactd.v1.registry_pb2 import ListRegistryResponse

from ..formats.definitions.replies import in_file_order, kind_name, plain
from ..text import one_line, shortened
from .layout import MAX_CELL, NotedRow, dim, heading, inline, lines, noted_table, table


def outline(reply: InspectArtifactResponse) -> Iterator[str]:
    about, kind = reply.sections.metadata, kind_name(reply)
    edition = about.edition.label or about.edition.key
    facts = kind, reply.name, reply.version, about.code, about.issuer, edition
    yield style(one_line(reply.title or reply.name), bold=True)
    yield style(one_line("  ".join(filter(None, facts))), dim=True)
    yield from lines(reply.description)
    if instructions := plain(about.extra).get("instructions"):
        yield from heading("Instructions")
        text = instructions.get("text") if isinstance(instructions, dict) else None
        yield from (f"  {line}" for line in lines(inline(text or instructions)))
    for described, entries in reply.sections.ListFields():
        if (name := described.name) not in ("metadata", "totals"):
            total = reply.sections.totals[name]
            count = total if total == len(entries) else f"{len(entries)} of {total}"
            yield from heading(f"{name.capitalize()} ({count})")
            yield from _section(name, entries)
    if reply.truncated:
        yield from ("", style("Some of it was cut, by --max-items or for size.", fg="yellow"))


def _section(name: str, entries: Any) -> Iterator[str]:
    match name:
        case "fields":
            return noted_table(list(_field_rows(entries)), "  ", header=("ID", "TYPE", "REQUIRED", "LABEL"))
        case "layers":
            return table([(layer.id, layer.kind, layer.mime_type, layer.path) for layer in entries], "  ")
        case "rules":
            return noted_table([_rule_row(plain(entry)) for entry in entries], "  ")
    # A pack's excerpts and a bundle's members can each fill a screen.
    length = MAX_CELL if sys.stdout.isatty() and name in ("annexes", "items") else sys.maxsize
    return table(
        [(inline(one.pop("id", "")), shortened(inline(one), length)) for one in map(plain, entries)], "  "
    )


def _rule_row(rule: dict[str, Any]) -> NotedRow:
    cells = [inline(rule.pop(key, "")) for key in ("id", "severity", "message")]
    expression = inline(rule.pop("expr", ""))
    return cells, [dim(note) for note in (expression, *_pairs(rule)) if note]


def _field_rows(fields: Mapping[str, Field], indent: str = "") -> Iterator[NotedRow]:
    for key, field in in_file_order(fields):
        yield from _rows_of(key, field, indent)


def _rows_of(key: str, field: Field, indent: str) -> Iterator[NotedRow]:
    required = "if" if field.required_when else "yes" if field.required else ""
    yield (indent + key, field.type, required, field.label), [indent + dim(note) for note in _notes(field)]
    yield from _field_rows(field.fields, indent + "  ")
    if field.HasField("item"):
        yield from _rows_of("(each)", field.item, indent + "  ")


def _notes(field: Field) -> Iterator[str]:
    if field.description:
        yield field.description
    if field.required_when:
        yield f"required if {field.required_when}"
    if field.visible_when:
        yield f"shown if {field.visible_when}"
    elif field.HasField("visible") and not field.visible:
        yield "hidden"
    if field.enum:
        yield "choices: " + ", ".join(_choice(plain(choice)) for choice in field.enum)
    names = ("default", "min", "max", "min_length", "max_length", "format", "pattern")
    constraints = {
        described.name: plain(value) if isinstance(value, Value) else value
        for described, value in field.ListFields()
        if described.name in names
    }
    if pairs := _pairs(constraints | plain(field.extra)):
        yield "; ".join(pairs)


def _choice(choice: Any) -> str:
    if not (isinstance(choice, dict) and "value" in choice):
        return inline(choice)
    value, label = inline(choice.pop("value")), inline(choice.pop("label", ""))
    notes = _pairs(choice) if label in ("", value) else [label, *_pairs(choice)]
    return f"{value} ({'; '.join(notes)})" if notes else value


def _pairs(values: Mapping[str, Any]) -> list[str]:
    return [f"{key}: {inline(value)}" for key, value in values.items()]


def registry_rows(reply: ListRegistryResponse) -> Iterator[str]:
    yield style(one_line(reply.name), bold=True)
    yield from lines(reply.description)
    rows: list[NotedRow] = []
    for item in reply.items:
        editions = [f"edition {one.key}: {', '.join(one.versions)}" for one in item.editions]
        versions = [f"versions: {', '.join(item.versions)}"] if len(item.versions) > 1 else []
        default = item.current_edition or item.latest_version
        rows.append(((item.name, item.kind, default, item.title), list(map(dim, editions + versions))))
    yield ""
    yield from (
        noted_table(rows, header=("NAME", "KIND", "DEFAULT", "TITLE")) if rows else ["It has no items."]
    )
