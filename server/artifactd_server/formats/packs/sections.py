"""A pack as people read it: headed sections, findings first. Pages, snippets and `read` all show these."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from artifactd.v1.brief_pb2 import Evidence
from artifactd.v1.read_pb2 import ReadArtifactResponse

from .kinds import LEADING_KEYS, kind_numbered

# In the order in which they are shown. A key that is missing here comes last, under its own name.
_HEADINGS = {
    "change_summary": "Summary",
    "why_it_matters": "Why it matters",
    "repo_thesis": "What it is for",
    "architecture_shape": "Architecture",
    "root_cause_hypotheses": "Possible causes",
    "key_surfaces": "Key parts",
    "affected_surfaces": "Affected",
    "likely_breakpoints": "What may break",
    "risk_areas": "Risks",
    "next_checks": "Check next",
    "validation_checks": "How to check it",
    "read_next": "Read first",
    "timeline_clues": "Timeline",
    "release_note_draft": "Release note (a draft)",
    "coverage_notes": "What the brief does not cover",
    "suspected_root_cause": "First guess from the log",
    "errors": "Errors in the log",
    "warnings": "Warnings in the log",
    "package_names": "Packages",
    "entrypoints": "Entry points",
    "scripts": "Scripts",
    "scripts_touched": "Scripts that it alters",
    "config_files": "Configuration files",
    "config_surfaces": "Configuration that it alters",
    "exposed_surfaces": "What it exposes",
    "runtime_hints": "To run it",
    "unverified_paths": "Paths that could not be confirmed",
}
_PLACES = {key: place for place, key in enumerate(_HEADINGS)}


class Item(NamedTuple):
    """One entry of a list, such as a possible cause."""

    text: str
    detail: str = ""
    confidence: str = ""
    evidence_ids: Sequence[str] = ()


class Section(NamedTuple):
    """One key of a brief, its triage or its facts. It has either text or items."""

    key: str
    heading: str
    text: str = ""
    items: Sequence[Item] = ()


def pack_in(read: ReadArtifactResponse) -> Any:
    return getattr(read.artifact, kind_numbered(read.metadata.pack).name)


def sections(read: ReadArtifactResponse) -> list[Section]:
    """The pack's sections that are not empty, in the order to show them. The evidence is left out."""
    pack, found = pack_in(read), []
    for part in ("brief", "triage", "extracted_facts"):
        for field, value in getattr(pack, part).ListFields() if hasattr(pack, part) else ():
            heading = _HEADINGS.get(field.name) or field.name.replace("_", " ").capitalize()
            if isinstance(value, str) and value.strip():
                found.append(Section(field.name, heading, text=value))
            elif field.is_repeated and field.message_type is not Evidence.DESCRIPTOR:
                found.append(Section(field.name, heading, items=list(map(_item, value))))
    return sorted(found, key=lambda section: _PLACES.get(section.key, len(_PLACES)))


def _item(entry: Any) -> Item:
    if isinstance(entry, str):
        return Item(entry)
    values = {field.name: value for field, value in entry.ListFields()}
    return Item(
        values.get(LEADING_KEYS[entry.DESCRIPTOR.name], ""),
        values.get("why") or values.get("purpose") or values.get("command", ""),
        values.get("confidence", ""),
        values.get("evidence_refs", ()),
    )
