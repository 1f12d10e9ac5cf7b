"""Writing a registry's index as a ListRegistryResponse that fits a default client."""

from collections.abc import Mapping
from typing import Any

from artifactd.v1.registry_pb2 import ListRegistryResponse, RegistryEdition, RegistryItem

from ... import limits
from ...encoded import Encoded, as_field, encode
from ...text import well_formed
from ..documents.document import Document
from ..documents.pointer import Where, object_at
from ..documents.values import UNBOUNDED, ValueWriter
from .registry_index import items_of

# Each maps the index's keys to the names of text fields.
_REGISTRY = {"name": "name", "description": "description"}
_ITEM = _REGISTRY | {"kind": "kind", "title": "title"}
_EDITION = {"label": "label", "date": "date", "effectiveFrom": "effective_from"}


def list_index(index: Document) -> Encoded:
    entries, reply = items_of(index), ListRegistryResponse()
    out = ValueWriter(max_level=1, max_text=limits.SMALL_BYTES)
    out.texts(reply, index.value, _REGISTRY, None)
    out.max_text, room, items = UNBOUNDED, limits.REPLY_BYTES - reply.ByteSize(), list[bytes]()
    for number, entry in enumerate(entries):
        where = ((None, "items"), number)
        if not (type(name := object_at(entry).get("name")) is str and name):
            out.warn(where, "was left out: it has no name")
            continue
        wire = as_field(ListRegistryResponse.ITEMS_FIELD_NUMBER, _item(out, entry, where).SerializeToString())
        if (room := room - len(wire)) < 0:
            out.truncated = True
            out.warnings.insert(0, f"The items were cut after {len(items)} of {len(entries)}, for size.")
            break
        items.append(wire)
    reply.truncated = out.truncated
    wire, warnings = encode(reply, *out.warnings)
    return Encoded(b"".join([wire, *items]), warnings)


def _item(out: ValueWriter, entry: Mapping[str, Any], where: Where) -> RegistryItem:
    item = RegistryItem()
    out.texts(item, entry, _ITEM, where)
    for number, tag in enumerate(_member(out, entry, "tags", list, where)):
        if type(tag) is str:
            item.tags.append(well_formed(tag))
        else:
            out.left_out(((where, "tags"), number))
    if "editions" in entry or "currentEdition" in entry:
        out.texts(item, entry, {"currentEdition": "current_edition"}, where)
        editions = _member(out, entry, "editions", dict, where)
        for key in sorted(editions, key=lambda key: key != item.current_edition):
            edition, at = item.editions.add(key=well_formed(key)), ((where, "editions"), key)
            keys = _member(out, editions, key, dict, (where, "editions"))
            out.texts(edition, keys, _EDITION, at)
            _versions(out, edition, keys, at)
    elif "versions" in entry or "latestVersion" in entry:
        _versions(out, item, entry, where)
    else:  # Before 0.8, an item was one file.
        out.texts(item, entry, {"version": "latest_version"}, where)
        item.versions.extend(filter(None, [item.latest_version]))
    return item


def _versions(
    out: ValueWriter, message: RegistryItem | RegistryEdition, entry: Mapping[str, Any], where: Where
) -> None:
    out.texts(message, entry, {"latestVersion": "latest_version"}, where)
    versions = map(well_formed, _member(out, entry, "versions", dict, where))
    message.versions.extend(sorted(versions, key=message.latest_version.__ne__))


def _member(out: ValueWriter, parent: Mapping[str, Any], key: str, kind: type, where: Where) -> Any:
    """The list or object under `key`, or an empty one."""
    if type(value := parent.get(key)) is kind:
        return value
    if value is not None:
        out.left_out((where, key))
    return kind()
