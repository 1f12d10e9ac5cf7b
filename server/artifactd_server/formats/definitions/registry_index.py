"""Asterdoc's `registry.json`, before and since 0.8: finding a release, and checking the file it names."""

import hashlib
import re
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from ...errors import Failure, Reason
from ...text import quoted, some, well_formed
from ..documents.document import SUFFIXES, Document
from ..documents.pointer import Where, object_at, pointer

_SHA256 = re.compile(r"[0-9a-fA-F]{64}")


class Wanted(NamedTuple):
    """The name, edition and version of a definition. An empty edition or version means the default."""

    name: str
    edition: str = ""
    version: str = ""


class Release(NamedTuple):
    """One file that a registry's index lists, and what the index promises about it."""

    path: str  # Percent-encoded, under the index's folder.
    # An index from before 0.8 promises neither of these.
    sha256: str = ""
    identity: Wanted | None = None


def find_release(index: Document, wanted: Wanted) -> Release:
    """The publisher names the default edition and version. Dates and numbers are never compared."""
    name = wanted.name
    edition = "" if wanted.edition == "current" else wanted.edition
    version = "" if wanted.version == "latest" else wanted.version
    item = _item(index, name)
    if "editions" in item.keys or "currentEdition" in item.keys:
        edition, item = item.chosen("editions", edition, "currentEdition", name)
    elif edition:
        cause = f"{quoted(name)} has no editions. Its versions: {some(object_at(item.keys, 'versions'))}."
        raise Failure(Reason.ARTIFACT_NOT_FOUND, cause, "Leave the edition out.")
    elif "versions" not in item.keys and "latestVersion" not in item.keys:
        return _only_release(item, name, version)
    version, release = item.chosen("versions", version, "latestVersion", name)
    if not _SHA256.fullmatch(sha256 := release.text("sha256")):
        raise release.broken("sha256", "is not 64 hex digits")
    if (path := release.text("path")).startswith("/") or not path.endswith(SUFFIXES):
        raise release.broken("path", f"is not a relative path that ends in {' or '.join(SUFFIXES)}")
    return Release("/".join(release.segments("path")), sha256.lower(), Wanted(name, edition, version))


def items_of(index: Document) -> list[Any]:
    top = _Part(index, index.value, None)
    if type(items := top.keys.get("items")) is not list:
        raise top.broken("items", "is missing, or is not a list")
    return items


def verified(document: Document, release: Release) -> bool:
    """True, or a failure if the file is not the one that the index lists."""
    document.refuse_web_page()
    hint = "Have the registry's publisher build it again. A cache on the way may also be stale."
    if release.sha256 and hashlib.sha256(document.content).hexdigest() != release.sha256:
        cause = f"{quoted(document.origin)} does not have the SHA-256 that the index lists."
        raise Failure(Reason.INTEGRITY_MISMATCH, cause, hint)
    if release.identity:
        own = object_at(document.value)
        stated = own.get("name"), object_at(own, "edition").get("key"), own.get("version")
        for what, listed, actual in zip(Wanted._fields, release.identity, stated, strict=True):
            if listed and actual != listed:
                shown = quoted(actual) if type(actual) is str else "none, or not as text"
                cause = (
                    f"The index lists the {what} {quoted(listed)}, but {quoted(document.origin)} has {shown}."
                )
                raise Failure(Reason.INTEGRITY_MISMATCH, cause, hint)
    return True


class _Part:
    """An object in the index, which knows where it is."""

    def __init__(self, index: Document, value: Any, where: Where) -> None:
        self.index = index
        self.keys = object_at(value)
        self._where = where

    def text(self, key: str) -> str:
        if type(value := self.keys.get(key)) is not str:
            raise self.broken(key, "is missing, or is not a string")
        return value

    def chosen(self, among: str, asked: str, default: str, name: str) -> tuple[str, "_Part"]:
        if not (choices := object_at(self.keys, among)):
            raise self.broken(among, "is missing or empty, or is not an object")
        if asked and asked not in choices:
            cause = f"{quoted(asked)} is none of the {among} of {quoted(name)}: {some(choices)}."
            raise Failure(Reason.ARTIFACT_NOT_FOUND, cause, "Use one of those, or none for the default.")
        if (key := asked or self.text(default)) not in choices:
            raise self.broken(default, f"is none of the {among}")
        return key, _Part(self.index, choices[key], ((self._where, among), key))

    def segments(self, key: str) -> list[str]:
        path = well_formed(self.text(key))
        if path.startswith("//") or ":" in path.partition("/")[0] or _climbs(path):
            raise self.broken(key, "leaves the registry's folder")
        parts = map(unquote, path.split("/"))
        return [quote(part, safe="@:+,=") for part in parts if part not in ("", ".")]

    def broken(self, key: str, problem: str) -> Failure:
        place = quoted(pointer((self._where, key)))
        cause = f"The registry index {quoted(self.index.origin)} cannot be used: {place} {problem}."
        return Failure(
            Reason.MALFORMED_ARTIFACT, cause, "Check the registry's URL, or have its index corrected."
        )


def _item(index: Document, name: str) -> _Part:
    items = items_of(index)
    names = [object_at(item).get("name") for item in items]
    if name in names:
        number = names.index(name)
        return _Part(index, items[number], ((None, "items"), number))
    # Near misses first: "w-9" for "W9".
    gist = _gist(name)
    listed = sorted((one for one in names if type(one) is str), key=lambda one: gist not in _gist(one))
    cause = f"The registry {quoted(index.origin)} has no item named {quoted(name)}. It has {some(listed)}."
    raise Failure(Reason.ARTIFACT_NOT_FOUND, cause, "Use a name from its index, spelled exactly.")


def _only_release(item: _Part, name: str, version: str) -> Release:
    """Before 0.8, an item was one file."""
    if version and version != (listed := item.keys.get("version")):
        shown = quoted(listed) if type(listed) is str else "one that it does not name"
        cause = f"{quoted(name)} has no version {quoted(version)}. The registry has only {shown}."
        raise Failure(Reason.ARTIFACT_NOT_FOUND, cause, "Leave the version out.")
    top = _Part(item.index, item.index.value, None)
    folder = top.segments("artifactsPath") if top.keys.get("artifactsPath") else []
    file = item.segments("path") if item.keys.get("path") else [f"{quote(name, safe='')}.json"]
    if not file or _climbs(file[-1]):
        raise item.broken("path", "names no file in the registry's folder")
    return Release("/".join(folder + file))


def _climbs(path: str) -> bool:
    # Origins differ in what they decode, so a `..` counts however it is spelled.
    return ".." in unquote(unquote(path)).replace("\\", "/").replace(";", "/").split("/")


def _gist(name: str) -> str:
    return name[:100].lower().replace("-", "")
