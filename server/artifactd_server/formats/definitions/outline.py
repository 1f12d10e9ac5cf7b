"""Sorting a definition or a pack into the sections that InspectArtifact shows."""

from collections.abc import Iterator, Mapping, Sized
from dataclasses import dataclass
from typing import Any, NamedTuple

from artifactd.v1.inspect_pb2 import ArtifactKind

from ...errors import Failure, Reason
from ...text import quoted, some
from ..documents.document import Document
from ..documents.pointer import Where, list_at, object_at
from ..documents.scalars import as_int32
from ..packs import summaries
from ..packs.kinds import KINDS, SECTIONS, Kind

DEFINITION_KINDS = ("form", "document", "bundle", "checklist")
LIST_SECTIONS = tuple(name for name in SECTIONS if name != "metadata")


class Member(NamedTuple):
    """One entry of a section, and where it is in the file."""

    id: str  # Its ID, unless its value has an `id` key.
    value: Any
    where: Where

    @property
    def own_id(self) -> str:
        own = self.value.get("id") if type(self.value) is dict else None
        return own if type(own) is str else self.id


@dataclass(frozen=True)
class Group:
    """A list or object of the file that holds entries. One section can be made of several."""

    members: Any
    where: Where
    id_prefix: str = ""
    id_key: str | None = None

    @property
    def is_valid(self) -> bool:
        return self.members is None or type(self.members) in (list, dict)

    def __len__(self) -> int:
        members: Sized = self.members if self.members and self.is_valid else ()
        return len(members)

    def __iter__(self) -> Iterator[Member]:
        if not len(self):
            return
        for key, value in self.members.items() if type(self.members) is dict else enumerate(self.members):
            named = object_at(value).get(self.id_key) if self.id_key else None
            yield Member(named if type(named) is str else f"{self.id_prefix}{key}", value, (self.where, key))


class Outline(NamedTuple):
    """A definition or a pack, sorted into sections but not yet cut to fit a reply."""

    kind: ArtifactKind.ValueType
    metadata: Mapping[str, Any]
    sections: Mapping[str, list[Group]]
    warnings: tuple[str, ...]
    where: Where = None


def outline(document: Document, stored: bool, bundle_item: str = "") -> Outline:
    """`stored` says that the document's origin is its path on the server."""
    value, where, named = object_at(document.value), None, quoted(document.origin)
    kind = summaries.kind_of(value)
    if kind and document.is_yaml:
        raise Failure(
            Reason.UNRECOGNIZED_ARTIFACT, f"{named} is a pack in YAML.", "Give the pack's JSON file."
        )
    if bundle_item and (kind or value.get("kind") in DEFINITION_KINDS):
        value, where = _inline_member(value, bundle_item)
        named = f"The member {quoted(bundle_item)} of {named}"
    elif kind:
        return _pack(document, kind, stored)
    if value.get("kind") in DEFINITION_KINDS:
        return _definition(value, where)
    raise Failure(
        Reason.UNRECOGNIZED_ARTIFACT,
        f"{named} is neither a pack nor a definition.",
        f"Give an object whose `kind` is one of {', '.join(DEFINITION_KINDS)}, "
        f"or whose `pack` is one of {', '.join(KINDS)}.",
    )


def _contents(definition: Mapping[str, Any], where: Where) -> Group:
    members = definition.get("contents") if definition.get("kind") == "bundle" else None
    return Group(members, (where, "contents"), id_key="key")


def _inline_member(
    bundle: Mapping[str, Any], path: str, where: Where = None
) -> tuple[Mapping[str, Any], Where]:
    inline: dict[str, Member] = {}
    for member in _contents(bundle, where):
        if object_at(member.value, "artifact"):
            inline.setdefault(member.id, member)
    key, slash, rest = (path, "", "") if path in inline else path.partition("/")
    if key not in inline:
        cause = f"There is no inline bundle member {quoted(key)}. Those there are: {some(inline)}."
        hint = "Use one of those keys. A member with a path or a slug is an artifact of its own."
        raise Failure(Reason.ARTIFACT_NOT_FOUND, cause, hint)
    found = inline[key].value["artifact"], (inline[key].where, "artifact")
    return _inline_member(found[0], rest, found[1]) if slash else found


def _definition(definition: Mapping[str, Any], where: Where) -> Outline:
    sections = {name: [Group(definition.get(name), (where, name))] for name in LIST_SECTIONS}
    sections["items"].append(_contents(definition, where))
    elsewhere = {"kind", "$schema", *LIST_SECTIONS}
    if definition["kind"] == "bundle":
        elsewhere.add("contents")
    metadata = {key: value for key, value in definition.items() if key not in elsewhere}
    warnings = () if definition.get("name") else ("The definition has no name.",)
    return Outline(_artifact_kind(definition["kind"]), metadata, sections, warnings, where)


def _pack(document: Document, kind: Kind, stored: bool) -> Outline:
    pack, brief, in_brief = document.value, object_at(document.value, "brief"), (None, "brief")
    if stored:
        slug, json_path = summaries.slug_of(document.origin), document.origin
        markdown_path: Any = summaries.markdown_path(json_path)
    else:
        recorded: Any = object_at(pack, "artifact")
        slug = pack.get("slug")
        json_path = recorded.get("json_path")
        markdown_path = recorded.get("markdown_path")
    version = as_int32(pack.get("schema_version"))
    hypothesis = object_at(next(iter(list_at(brief, "root_cause_hypotheses")), None)).get("hypothesis")
    metadata = {
        "name": slug,
        "version": pack.get("schema_version") if version is None else str(version),
        "title": pack.get("title"),
        "description": brief.get("repo_thesis") or brief.get("change_summary") or hypothesis,
    }
    layers = {
        "markdown": {"kind": "file", "mimeType": "text/markdown", "path": markdown_path},
        "json": {"kind": "file", "mimeType": "application/json", "path": json_path},
    }
    sections = {
        "items": [Group(brief.get(key), (in_brief, key), id_prefix=f"{key}/") for key in kind.findings],
        "annexes": [Group(brief.get("evidence"), (in_brief, "evidence"))],
        "layers": [Group(layers, (None, "artifact"))],
    }
    return Outline(_artifact_kind(kind.folder), metadata, sections, summaries.version_warnings(document))


def _artifact_kind(name: str) -> ArtifactKind.ValueType:
    return ArtifactKind.Value(f"ARTIFACT_KIND_{name.upper()}")
