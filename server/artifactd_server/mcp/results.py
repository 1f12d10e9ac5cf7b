"""Replies with the keys and spellings of the original tools."""

from collections.abc import Mapping
from typing import Any

from artifactd.v1.diff_pb2 import DiffArtifactsResponse
from artifactd.v1.export_pb2 import ExportToPathResponse
from artifactd.v1.inspect_pb2 import Field, InspectArtifactResponse
from artifactd.v1.pack_pb2 import ArtifactMetadata

from ..formats.definitions.fields import CONDITIONS, LENGTHS
from ..formats.definitions.inspection import EDITION
from ..formats.definitions.replies import in_file_order, kind_name, plain
from ..formats.documents.times import iso_millis
from ..formats.packs.kinds import KINDS, kind_numbered, pack_name

# From our fields' names back to the file's keys.
_FILE_KEYS = {name: key for key, name in (CONDITIONS | LENGTHS | EDITION).items()}


def enveloped(reply: Any, result: dict[str, Any]) -> dict[str, Any]:
    envelope = reply.envelope
    names = "tier_used", "model", "tokens_in", "tokens_out", "elapsed_ms", "run_id"
    return {"result": result, **{name: getattr(envelope, name) for name in names}, **warnings(reply)}


def metadata(pack: ArtifactMetadata) -> dict[str, Any]:
    name, counts = pack_name(pack.pack), pack.section_counts
    corpus = {"name": pack.corpus_used.name, "chunks_used": pack.corpus_used.chunks_used}
    result = {
        "pack": name,
        "slug": pack.slug,
        "title": pack.title,
        "created_at": _time(pack, "created_at"),
        "weak": pack.weak,
        "corpus_used": corpus if pack.HasField("corpus_used") else None,
        "evidence_count": pack.evidence_count,
        "section_counts": {key: counts[key] for key in (KINDS[name].findings if name in KINDS else counts)},
        "md_path": pack.md_path,
        "json_path": pack.json_path,
    }
    found = {"score": pack.score, "matches": list(map(_keys, pack.matches))}
    return result | {key: value for key, value in found.items() if value}


def export(reply: ExportToPathResponse) -> dict[str, Any]:
    source = reply.provenance
    result = {
        "target_path": reply.target_path,
        "bytes_written": reply.bytes_written,
        "overwrote": reply.overwrote,
        "provenance": {
            "pack": kind_numbered(source.pack).name,
            "slug": source.slug,
            "created_at": _time(source, "created_at"),
            "source_json_path": source.source_json_path,
        },
        "exported_at": _time(reply, "exported_at"),
    }
    return result | {"unchanged": True} if reply.unchanged else result


def diff(reply: DiffArtifactsResponse) -> dict[str, Any]:
    a, b = reply.before, reply.after
    weak: dict[str, Any] = {"a": a.weak, "b": b.weak, "flipped": a.weak != b.weak}
    if a.weak != b.weak:
        weak["direction"] = "weakened" if b.weak else "strengthened"
    sections = {
        section.name: {
            "added": list(map(plain, section.added)),
            "removed": list(map(plain, section.removed)),
            "changed": [{"before": plain(one.before), "after": plain(one.after)} for one in section.changed],
        }
        for section in reply.sections
    }
    sides = {
        name: {"slug": side.slug, "created_at": _time(side, "created_at"), "title": side.title}
        for name, side in (("a", a), ("b", b))
    }
    return {"pack": kind_numbered(a.pack).name, **sides, "weak": weak, "diff": sections}


def outline(reply: InspectArtifactResponse) -> dict[str, Any]:
    served = reply.sections
    sections: dict[str, Any] = {"metadata": _keys(served.metadata)} if served.HasField("metadata") else {}
    for name in sorted(served.totals):
        entries = getattr(served, name)
        if name == "fields":
            sections[name] = _fields(entries)
        else:
            sections[name] = list(map(_keys if name == "layers" else plain, entries))
    names = "name", "version", "title", "description", "source_url", "source_sha256"
    headline = {key: text for key in names if (text := getattr(reply, key))}
    totals = {"totals": dict(sorted(served.totals.items()))} if reply.truncated else {}
    result = {
        "artifact_kind": kind_name(reply),
        **headline,
        "sections": sections,
        "truncated": reply.truncated,
    }
    return result | totals | warnings(reply)


def _fields(fields: Mapping[str, Field]) -> dict[str, Any]:
    return {key: _keys(field) for key, field in in_file_order(fields)}


def _keys(message: Any) -> dict[str, Any]:
    """What is set in a message, under the keys that the file had."""
    result: dict[str, Any] = {}
    for described, value in message.ListFields():
        match name := described.name:
            case "extra":
                result |= plain(value)
            case "fields":
                result[name] = _fields(value)
            case "enum":
                result[name] = list(map(plain, value))
            case "item" | "edition":
                result[name] = _keys(value)
            case "position":
                pass
            case "items" if message.HasField("item"):
                pass
            case _:
                result[_FILE_KEYS.get(name, name)] = plain(value) if described.message_type else value
    return result


def _time(message: Any, field: str) -> str | None:
    return iso_millis(getattr(message, field).ToNanoseconds()) if message.HasField(field) else None


def warnings(reply: Any) -> dict[str, list[str]]:
    return {"warnings": list(reply.envelope.warnings)} if reply.envelope.warnings else {}
