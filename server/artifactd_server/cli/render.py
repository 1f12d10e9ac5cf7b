"""Replies as lines for a person. All text from a file passes through `one_line` on its way out."""

from collections.abc import Iterator, Mapping
from typing import Any

from click import style
from google.protobuf.struct_pb2 import Value

from artifactd.v1.common_pb2 import Pack
from artifactd.v1.diff_pb2 import DiffArtifactsResponse
from artifactd.v1.export_pb2 import ExportToPathResponse
from artifactd.v1.inspect_pb2 import ArtifactKind, Field, InspectArtifactResponse
from artifactd.v1.list_pb2 import ListArtifactsResponse
from artifactd.v1.pack_pb2 import ArtifactMetadata
from artifactd.v1.read_pb2 import ReadArtifactResponse

from ..text import one_line
from .layout import MAX_CELL, heading, inline, leading_key, lines, plain, shortened, table

PACK_NAMES = {number: f"{name.removeprefix('PACK_').lower()}_pack" for name, number in Pack.items() if number}

MAX_EVIDENCE = 20


def brief(reply: ReadArtifactResponse) -> Iterator[str]:
    metadata = reply.metadata
    yield style(one_line(metadata.title), bold=True)
    facts = [PACK_NAMES[metadata.pack], one_line(metadata.slug), _created(metadata)]
    yield style("  ".join(facts), dim=True) + (style("  weak", fg="yellow") if metadata.weak else "")
    for field, value in getattr(reply.artifact, PACK_NAMES[metadata.pack]).brief.ListFields():
        if field.name in ("weak", "corpus_used"):
            continue
        yield from heading(field.name.replace("_", " ").capitalize())
        if field.name == "evidence":
            yield from table([(entry.id, entry.kind, entry.ref) for entry in value[:MAX_EVIDENCE]], "  ")
            if len(value) > MAX_EVIDENCE:
                yield f"  and {len(value) - MAX_EVIDENCE} more: see --json"
        elif field.is_repeated:
            for entry in value:
                yield from _finding(entry)
        else:
            yield from (f"  {line}" for line in lines(value))


def markdown(reply: ReadArtifactResponse) -> Iterator[str]:
    return lines(reply.markdown)


def export(reply: ExportToPathResponse) -> Iterator[str]:
    verb = "Replaced" if reply.overwrote else "Wrote"
    yield f"{verb} {one_line(reply.target_path)} ({reply.bytes_written} bytes)"


def listing(reply: ListArtifactsResponse) -> Iterator[str]:
    rows = [
        (_created(one), PACK_NAMES[one.pack], one.slug, "weak" if one.weak else "", one.title[:MAX_CELL])
        for one in reply.artifacts
    ]
    yield from (
        table(rows, header=("CREATED", "PACK", "SLUG", "WEAK", "TITLE")) if rows else ["No packs match."]
    )
    if reply.next_page_token:
        yield style(f"{len(rows)} of {reply.total_size}", dim=True)


def outline(reply: InspectArtifactResponse) -> Iterator[str]:
    if reply.HasField("error"):
        return
    kind = ArtifactKind.Name(reply.artifact_kind).removeprefix("ARTIFACT_KIND_").lower()
    yield style(one_line(reply.title or reply.name), bold=True)
    yield style(one_line("  ".join(filter(None, (kind, reply.name, reply.version)))), dim=True)
    yield from lines(reply.description)
    for described, entries in reply.sections.ListFields():
        if (name := described.name) in ("metadata", "totals"):
            continue
        total = reply.sections.totals[name]
        yield from heading(
            f"{name.capitalize()} ({total if total == len(entries) else f'{len(entries)} of {total}'})"
        )
        if name == "fields":
            yield from table(list(_field_rows(entries)), "  ", header=("ID", "TYPE", "REQUIRED", "LABEL"))
        elif name == "layers":
            yield from table([(layer.id, layer.kind, layer.mime_type, layer.path) for layer in entries], "  ")
        else:
            shown = [plain(Value(struct_value=entry)) for entry in entries]
            yield from table(
                [(inline(entry.pop("id", "")), shortened(inline(entry))) for entry in shown], "  "
            )
    if reply.truncated:
        yield from ("", style("Some of it was cut. --max-items goes up to 500.", fg="yellow"))


def diff(reply: DiffArtifactsResponse) -> Iterator[str]:
    yield style(f"--- {one_line(reply.before.slug)}  {_created(reply.before)}", fg="red")
    yield style(f"+++ {one_line(reply.after.slug)}  {_created(reply.after)}", fg="green")
    for section in reply.sections:
        yield from heading(one_line(section.name))
        yield from (style(f"  - {_brief_value(value)}", fg="red") for value in section.removed)
        yield from (style(f"  + {_brief_value(value)}", fg="green") for value in section.added)
        for change in section.changed:
            yield from _change(plain(change.before), plain(change.after))
    if not reply.sections:
        yield "No differences."


def _change(before: Any, after: Any) -> Iterator[str]:
    if not (isinstance(before, dict) and isinstance(after, dict)):
        yield f"  {style('~', fg='yellow')} {_arrow(before, after)}"
        return
    lead = leading_key(after)
    yield style(f"  ~ {one_line(inline(after[lead])) if lead else ''}", fg="yellow")
    for key in sorted(before.keys() | after.keys()):
        if before.get(key) != after.get(key):
            yield f"      {one_line(key)}: {_arrow(before.get(key), after.get(key))}"


def _arrow(before: Any, after: Any) -> str:
    old, new = one_line(inline(before)), one_line(inline(after))
    gap = " " if len(old) + len(new) < MAX_CELL else "\n      "
    return f"{style(old, fg='red')}{gap}-> {style(new, fg='green')}"


def _brief_value(value: Value) -> str:
    shown = plain(value)
    if isinstance(shown, dict) and "ref" in shown:  # Evidence: its excerpt would bury the rest.
        shown = shown["ref"]
    return one_line(inline(shown))


def _finding(entry: Any) -> Iterator[str]:
    if isinstance(entry, str):
        yield f"  - {one_line(entry)}"
        return
    notes = "; ".join(
        filter(None, (getattr(entry, "confidence", ""), ", ".join(getattr(entry, "evidence_refs", ()))))
    )
    text = one_line(getattr(entry, entry.DESCRIPTOR.fields[0].name))
    yield f"  - {text}" + (style(f" [{one_line(notes)}]", dim=True) if notes else "")
    if why := getattr(entry, "why", ""):
        yield style(f"    {one_line(why)}", dim=True)


def _field_rows(fields: Mapping[str, Field], indent: str = "") -> Iterator[tuple[str, ...]]:
    for key, field in sorted(fields.items(), key=lambda item: item[1].position):
        required = (
            f"if {shortened(field.required_when, 40)}" if field.required_when else "yes" * field.required
        )
        yield indent + key, field.type, required, shortened(field.label)
        yield from _field_rows(field.fields, indent + "  ")


def _created(metadata: ArtifactMetadata) -> str:
    return (
        f"{metadata.created_at.ToDatetime():%Y-%m-%d %H:%MZ}"
        if metadata.HasField("created_at")
        else "undated"
    )
