"""Writing an outline as an InspectArtifactResponse that fits a default client."""

from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from artifactd.v1.inspect_pb2 import ARTIFACT_KIND_FORM, InspectArtifactResponse, MetadataSection

from ... import limits
from ...encoded import Encoded, encode
from ...text import quoted
from ..documents.document import Document
from ..documents.pointer import pointer
from ..documents.values import UNBOUNDED, Full, ValueWriter
from .fields import ENTRY_BYTES, MAX_LEVEL, add_field
from .outline import LIST_SECTIONS, Group, Member, Outline, outline

# If a reply is too large, texts are cut to this length before any entry is dropped.
SHORT_TEXT = 4096

# Each maps the file's keys to the names of text fields.
_HEADLINE = {key: key for key in ("name", "version", "title", "description")}
_METADATA = _HEADLINE | {key: key for key in ("code", "language", "issuer")}
EDITION = {"key": "key", "label": "label", "date": "date", "effectiveFrom": "effective_from"}
_LAYER = {"mimeType": "mime_type"} | {
    key: key for key in ("kind", "path", "title", "description", "checksum")
}


class View(NamedTuple):
    """What a request wants to see of a document. It is part of the cache key for the reply."""

    sections: frozenset[str]
    max_items: int
    stored: bool
    bundle_item: str = ""


def describe(document: Document, view: View) -> Encoded:
    sorted_out = outline(document, view.stored, view.bundle_item)
    sorted_out = sorted_out._replace(warnings=document.warnings + sorted_out.warnings)
    with suppress(Full):
        whole = _Reply(view, cut_to_fit=False).write(sorted_out)
        if len(whole.wire) <= limits.REPLY_BYTES:
            return whole
    return _Reply(view, cut_to_fit=True).write(sorted_out)


class _Reply:
    def __init__(self, view: View, cut_to_fit: bool) -> None:
        self._view = view
        self._cut_to_fit = cut_to_fit
        # The writer may overestimate the size fourfold. So an uncut reply gets four times the room, and
        # `describe` checks its true size afterwards.
        room = limits.REPLY_BYTES if cut_to_fit else 4 * limits.REPLY_BYTES
        max_text = SHORT_TEXT if cut_to_fit else UNBOUNDED
        self._out = ValueWriter(MAX_LEVEL, limits.MAX_ITEMS, max_text, room)

    def write(self, source: Outline) -> Encoded:
        response = InspectArtifactResponse(artifact_kind=source.kind)
        self._out.texts(response, source.metadata, _HEADLINE, source.where)
        if "metadata" in self._view.sections:
            self._metadata(response.sections.metadata, source)
        for name in LIST_SECTIONS:
            if name in self._view.sections:
                groups = source.sections.get(name, [])
                response.sections.totals[name] = total = sum(map(len, groups))
                self._out.truncated |= total > self._view.max_items
                self._section(name, getattr(response.sections, name), groups)
        if "metadata" in self._view.sections:
            self._extra(response.sections.metadata, source)  # Last, so that it crowds out no section.
        response.truncated = self._out.truncated
        if omitted := self._out.omitted:
            first = quoted(pointer(omitted[0]))
            self._out.warnings.insert(0, f"{len(omitted)} value(s) were omitted for depth, from {first} on.")
        return encode(response, *dict.fromkeys([*source.warnings, *self._out.warnings]))

    def _metadata(self, metadata: MetadataSection, source: Outline) -> None:
        metadata.SetInParent()
        self._out.texts(metadata, source.metadata, _METADATA, source.where)
        edition, where = source.metadata.get("edition"), (source.where, "edition")
        if type(edition) is dict:
            metadata.edition.SetInParent()
            self._out.texts(metadata.edition, edition, EDITION, where)
            for key in edition:
                if key not in EDITION:
                    self._out.warn((where, key), "was left out: an edition has no such field")
        elif edition is not None:
            self._out.left_out(where)

    def _extra(self, metadata: MetadataSection, source: Outline) -> None:
        extra = {
            key: value for key, value in source.metadata.items() if key not in _METADATA and key != "edition"
        }
        has_tests = source.kind == ARTIFACT_KIND_FORM and type(extra.get("tests")) in (list, dict)
        if has_tests and (tests := extra.pop("tests")):  # Sample answers, which would crowd the outline.
            self._out.warnings.insert(0, f"The form's {len(tests)} tests were left out.")
        try:
            self._out.fill(metadata.extra, extra, source.where, 1)
        except Full:
            if not self._cut_to_fit:
                raise
            metadata.ClearField("extra")
            self._out.truncated = True
            self._out.warnings.insert(0, "The metadata's extra was left out, for size.")

    def _section(self, name: str, slots: Any, groups: list[Group]) -> None:
        for group in groups:
            if not group.is_valid:
                self._out.left_out(group.where)
        typed: dict[str, Any] = {"fields": partial(add_field, self._out), "layers": self._add_layer}
        add = typed.get(name, self._add_struct)
        for position, entry in enumerate(islice(chain(*groups), self._view.max_items), 1):
            room, count = self._out.room, len(slots)
            try:
                add(slots, entry, position)
            except Full:
                if not self._cut_to_fit:
                    raise
                if len(slots) > count:
                    del slots[max(slots, key=lambda key: slots[key].position) if name == "fields" else -1]
                self._out.room, self._out.truncated = room, True
                # This warning goes first, so that a hundred warnings of shortened texts cannot crowd it out.
                self._out.warnings.insert(0, f"{name} was cut after {count} entries, for size.")
                return

    def _add_struct(self, slots: Any, entry: Member, _position: int) -> None:
        self._out.spend(ENTRY_BYTES)
        struct = slots.add()
        members = entry.value if type(entry.value) is dict else {"value": entry.value}
        self._out.fill(struct, members, entry.where, 1)
        if struct.fields["id"].WhichOneof("kind") in (None, "null_value"):
            struct.fields["id"].string_value = self._out.text(entry.own_id, entry.where)

    def _add_layer(self, slots: Any, entry: Member, _position: int) -> None:
        self._out.spend(ENTRY_BYTES)
        layer = slots.add(id=self._out.text(entry.own_id, entry.where))
        if type(entry.value) is dict:
            self._out.texts(layer, entry.value, _LAYER, entry.where)
        else:
            self._out.left_out(entry.where)
