"""The folder that `sync` keeps: what is in it, and writing and deleting its files without losing an edit."""

import os
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from artifactd.v1.pack_pb2 import ArtifactMetadata

from ..errors import Failure, Reason, invalid
from ..formats.documents.times import as_nanos, timestamp_fields
from ..formats.exports import export_header
from ..formats.packs.kinds import PACK_FOLDERS, Kind
from ..formats.packs.summaries import slug_of
from ..formats.pages.page import PAGE_FORMAT
from ..guard import paths
from ..guard.roots import Root
from ..guard.writing import Target
from ..operations.export_file import (
    Existing,
    Exportable,
    is_still_there,
    is_up_to_date,
    read_existing,
    refresh,
)
from ..text import folded, quoted
from .local_writer import LocalWriter

INDEX = "README"

_nfc = partial(unicodedata.normalize, "NFC")


class Found(NamedTuple):
    """What a file in the folder says of itself."""

    is_intact: bool | None  # None if it has no digest.
    slug: str  # The slug in its header. Empty unless that pack matches the file's folder and name.
    json_sha256: str  # Only a page has these two.
    page_format: str
    source_store: str
    generated_at: str
    title: str | None  # Only from a comment header, since front matter may not have the pack's own title.

    def is_page_of(self, pack: ArtifactMetadata) -> bool:
        """Whether it is what would be written now."""
        is_current = self.json_sha256 == pack.json_sha256 and self.page_format == str(PAGE_FORMAT)
        return bool(self.is_intact and self.slug and is_current)

    def as_metadata(self) -> ArtifactMetadata:
        """What is known of a pack that cannot be read now."""
        made: Any = timestamp_fields(as_nanos(self.generated_at))
        return ArtifactMetadata(slug=self.slug, created_at=made)

    def is_behind(self, pack: ArtifactMetadata) -> bool:
        """Whether the pack has changed since. A copy of its markdown has only a time and a title to go by."""
        if not self.slug:
            return False
        if self.json_sha256:
            return self.json_sha256 != pack.json_sha256
        made = as_nanos(self.generated_at)
        if made is not None and made // 10**6 != pack.created_at.ToNanoseconds() // 10**6:
            return True
        return self.title is not None and self.title != export_header.comment_value(pack.title).strip()


class DocsFolder:
    """The folder of pages. In a dry run, its methods answer as they otherwise would but change nothing."""

    def __init__(self, path: str, kinds: Sequence[Kind], own_stores: Sequence[Root], dry_run: bool) -> None:
        self._path = path
        self._writer = LocalWriter([path], own_stores)
        self._dry_run = dry_run
        self.found = {kind: self._survey(kind) for kind in kinds}  # By file name, less `.md`.
        # For each name with its case folded, the slug that owns the file. An existing file keeps its owner,
        # even if this run does not list that pack.
        self._first_spellings = {
            (kind, folded(name)): name for kind in kinds for name in sorted(self.found[kind], reverse=True)
        }

    def path(self, kind: Kind, slug: str) -> str:
        return f"{self._path}/{kind.folder}/{slug}.md"

    def claim(self, kind: Kind, slug: str) -> bool:
        """Claim a file name for `slug`. Return False if a slug that differs only in case already has it."""
        return self._first_spellings.setdefault((kind, folded(slug)), slug) == slug

    def target(self, kind: Kind, slug: str) -> Target:
        """The server chose the slug, so it is checked as a request's would be."""
        path = self.path(kind, slug_of(paths.json_name(slug)))
        first = self.path(kind, self._first_spellings.get((kind, folded(slug)), slug))
        with suppress(OSError):
            if _nfc(first) != _nfc(path) and os.path.samefile(first, path):
                cause = f"On this disk, {quoted(path)} and {quoted(first)} are one file."
                raise Failure(Reason.AMBIGUOUS_IDENTITY, cause, "Rename the pack, or move that file away.")
        return self._writer.target(path)

    def write(self, target: Target, content: bytes, pack: Exportable | None = None) -> bool:
        """Return whether that changed the file. It fails if someone has edited it."""
        if not self._dry_run:
            with target.open() as slot:
                return refresh(slot, content, pack)[1]
        if os.path.lexists(target.path):
            with target.open() as slot:
                if (old := read_existing(slot)) and is_up_to_date(old, content, pack):
                    return False
        _check_writable(target)
        return True

    def delete(self, target: Target) -> bool:
        """Return whether it is gone. It stays if someone has edited it."""
        with target.open() as slot:
            if not (old := read_existing(slot)):
                return True
            if not (export_header.matches_digest(old.text) and is_still_there(slot, old)):
                return False
            if self._dry_run:
                _check_writable(target)
            else:
                slot.remove()
            return True

    def _survey(self, kind: Kind) -> dict[str, Found]:
        """Describe one kind's `.md` files. An unusable one is left out, and fails when a pack needs it."""
        found = {}
        with suppress(Failure):
            target = self._writer.target(self.path(kind, INDEX))
            if os.path.isdir(target.folder.path):
                with target.open() as index:
                    for slot in index.neighbours():
                        name = slot.path.rpartition("/")[2].removesuffix(".md")
                        with suppress(Failure):
                            if file := read_existing(slot):
                                found[name] = _described(file, kind, name)
        return found


def store_of(json_path: str) -> str:
    """The store or the extra dir that holds a pack."""
    folder = paths.split(json_path)[0]
    return paths.split(folder)[0] if paths.split(folder)[1] in PACK_FOLDERS else folder


def check_page_name(slug: str) -> None:
    """Refuse a slug that would break a docs site.

    Site generators skip some file names, use others for a folder's own page, and put every name into HTML.
    """
    others = (mark for mark in slug if not (mark.isalnum() or mark in " ._-"))
    is_plain = slug[:1].isalnum() and all(unicodedata.category(mark)[0] == "M" for mark in others)
    if not is_plain or slug.lower() in ("index", "readme"):
        raise invalid(
            f"A page that is named {quoted(slug)} would break a docs site.",
            "Rename the pack's two files: start with a letter or digit, use only those, spaces and ._- "
            "and avoid index and README. Or pass --verbatim.",
        )


def _check_writable(target: Target) -> None:
    """For a dry run, fail as a write or a delete would."""
    nearest = next(folder for folder in Path(target.path).parents if os.path.lexists(folder))
    if not nearest.is_dir():
        raise Failure(Reason.TARGET_NOT_A_FILE, f"{quoted(str(nearest))} is no folder.", "Choose another.")
    if not os.access(nearest, os.W_OK):
        cause = f"{quoted(str(nearest))} may not be written to."
        raise Failure(Reason.STORAGE_FAILED, cause, "Check its volume and its permissions.")


def _described(file: Existing, kind: Kind, name: str) -> Found:
    header = export_header.stated(file.text)
    slug = _nfc(header.get("slug", ""))
    is_in_place = header.get("pack") == kind.name and slug in (
        _nfc(name),
        _nfc(export_header.comment_value(name)).strip(),
    )
    return Found(
        export_header.matches_digest(file.text),
        name if is_in_place else "",
        header.get("json_sha256", ""),
        header.get("page_format", ""),
        store_of(header.get("source_json", "")),
        header.get("generated_at", ""),
        header.get("title"),
    )
