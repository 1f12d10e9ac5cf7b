"""The names of the packs and of inspect's sections, as proto/ has them."""

from dataclasses import dataclass
from typing import Any

from google.protobuf.descriptor import Descriptor

from artifactd.v1.common_pb2 import Pack
from artifactd.v1.inspect_pb2 import Section
from artifactd.v1.pack_pb2 import Artifact

from ...errors import invalid

# For each kind of entry in a brief or its facts: the key that says which one it is.
LEADING_KEYS = {
    "AffectedSurface": "surface",
    "Breakpoint": "breakpoint",
    "Check": "check",
    "Entrypoint": "file",
    "Evidence": "ref",
    "Hypothesis": "hypothesis",
    "KeySurface": "surface",
    "Reading": "file",
    "RiskArea": "risk",
    "Script": "name",
    "TimelineClue": "clue",
}

SECTIONS = {name.removeprefix("SECTION_").lower(): number for name, number in Section.items() if number}


@dataclass(frozen=True, eq=False)
class Kind:
    """One kind of pack (incident, repo or change), with its names and its schema."""

    name: str  # As files spell it: `incident_pack`.
    folder: str
    number: Pack.ValueType
    descriptor: Descriptor
    findings: tuple[str, ...]  # The brief's own lists.


def _kind(name: str, descriptor: Any) -> Kind:
    folder = name.removesuffix("_pack")
    brief = descriptor.fields_by_name["brief"].message_type
    lists = [field.name for field in brief.fields if field.is_repeated and field.message_type]
    findings = tuple(key for key in lists if key != "evidence")
    return Kind(name, folder, Pack.Value(f"PACK_{folder.upper()}"), descriptor, findings)


KINDS = {f.name: _kind(f.name, f.message_type) for f in Artifact.DESCRIPTOR.oneofs_by_name["pack"].fields}
PACK_FOLDERS = frozenset(kind.folder for kind in KINDS.values())
_BY_NUMBER = {kind.number: kind for kind in KINDS.values()}


def kind_numbered(number: Pack.ValueType) -> Kind:
    if number not in _BY_NUMBER:
        names = ", ".join(map(Pack.Name, _BY_NUMBER))
        raise invalid("pack is unset or unknown.", f"Use one of {names}.")
    return _BY_NUMBER[number]


def pack_name(number: Pack.ValueType) -> str:
    """For showing what a server sent, which may be newer than we are."""
    return _BY_NUMBER[number].name if number in _BY_NUMBER else "unknown_pack"
