"""Finding a pack by its *identity* (its kind and slug) or by its path.

There is no index, so the answer is never stale and needs no scan.
"""

import unicodedata
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import NamedTuple

from artifactd.v1.common_pb2 import ArtifactRef
from artifactd.v1.export_pb2 import ExportToPathRequest
from artifactd.v1.read_pb2 import ReadArtifactRequest

from ..call import Call
from ..errors import Failure, Reason, invalid
from ..formats.documents.cache import Cache
from ..formats.documents.document import Document
from ..formats.packs import summaries
from ..formats.packs.kinds import KINDS, Kind, kind_numbered
from ..guard import paths
from ..guard.reading import File, Reader, Status, file_id
from ..guard.roots import Root
from ..text import quoted

Naming = ArtifactRef | ReadArtifactRequest | ExportToPathRequest


class Location(NamedTuple):
    """Where a pack is to be looked for."""

    roots: Collection[Root]
    name: str  # Its file's name or, with no `kind`, its path.
    kind: Kind | None = None
    extra_dirs: Sequence[str] = ()


class StoredPack(NamedTuple):
    """A pack's JSON, as it was just read."""

    document: Document
    summary: summaries.Summary
    status: Status
    warnings: tuple[str, ...] = ()

    @property
    def path(self) -> str:
        return self.document.origin


class Resolver:
    """Finds and reads packs for every RPC. Extra dirs must first be approved by `reader.extra_dirs`."""

    def __init__(self, artifact_roots: Sequence[Root], read_roots: Sequence[Root], cache: Cache) -> None:
        self.reader = Reader(artifact_roots, read_roots)
        self._linkless_reader = Reader(artifact_roots, read_roots, follow_links=False)
        self._cache = cache
        self.pack_folders = {
            paths.join(root.path, kind.folder): kind for root in artifact_roots for kind in KINDS.values()
        }

    def roots(self, extra_dirs: Sequence[str]) -> set[Root]:
        """The roots that a search by identity, or a listing, reads."""
        return {*self.reader.artifact_roots, *map(self.reader.root_of, extra_dirs)}

    def locate(self, ref: Naming, extra_dirs: Sequence[str]) -> Location:
        """Check how a request names a pack, and say where to look for it. It opens nothing."""
        if bool(path := ref.json_path) == bool(ref.pack or ref.slug):
            raise invalid("A pack must be named, and in one way.", "Set pack and slug, or else json_path.")
        if path:
            path = self.reader.json_path(path, extra_dirs, ".json")
            return Location((self.reader.root_of(path),), path)
        kind = kind_numbered(ref.pack)
        return Location(self.roots(extra_dirs), paths.json_name(ref.slug), kind, extra_dirs)

    def load(self, location: Location, call: Call, beside: Document | None = None) -> StoredPack:
        _, name, kind, extra_dirs = location
        if kind is None:
            return self._stored(self.file(name, call), name, beside)
        passed_over: list[str] = []
        for spelling in _spellings(name):
            if stored := self._search(kind, spelling, extra_dirs, call, beside, passed_over):
                call.path = stored.path
                return stored
        cause = " ".join([f"No {kind.name} has the slug {quoted(summaries.slug_of(name))}.", *passed_over])
        hint = "Find its slug in a listing, or add its folder to extra_artifact_dirs."
        raise Failure(Reason.ARTIFACT_NOT_FOUND, cause, hint)

    def file(self, path: str, call: Call) -> File:
        call.path = path
        if (file := self.reader_for(call).read(path, call.hold)) is None:
            hint = "Check the path. It names a file on the server."
            raise Failure(Reason.ARTIFACT_NOT_FOUND, f"{quoted(path)} does not exist.", hint)
        return file

    def distinct(self, routes: Iterable[tuple[str, Hashable]], call: Call) -> list[str]:
        """Given pairs of a path and a file ID, return the first path to each distinct file."""
        by_id: dict[Hashable, str] = {}
        for path, identifier in routes:
            by_id.setdefault(identifier, path)
        if len(by_id) == 1:
            return list(by_id.values())
        # A file that is replaced between two reads has two IDs, but still one real path.
        by_real_path: dict[str, str] = {}
        for path in by_id.values():
            by_real_path.setdefault(self.reader_for(call).real_path(path), path)
        return list(by_real_path.values())

    def _search(
        self,
        kind: Kind,
        name: str,
        extra_dirs: Sequence[str],
        call: Call,
        beside: Document | None,
        passed_over: list[str],
    ) -> StoredPack | None:
        reader, first, routes, broken = self.reader_for(call), None, [], []
        # In the pack's own folder or an extra dir, a file that cannot be loaded may be the one that was
        # meant, so it fails the call. In another kind's folder it is only a warning.
        own = [folder for folder, holds in self.pack_folders.items() if holds is kind]
        expected = dict.fromkeys([*own, *extra_dirs])
        elsewhere = [
            folder for folder in self.pack_folders if folder not in expected and reader.holds(folder, name)
        ]
        for folder in (*expected, *elsewhere):
            path = paths.join(folder, name)
            try:
                if (file := reader.read(path, call.hold)) is None:
                    continue
                candidate = self._stored(file, path, beside)
            except Failure as failure:
                if folder in expected or failure.is_io_error:
                    raise
                broken.append(f"Passed over a file in another pack's folder: {failure.cause}")
                continue
            if candidate.summary.kind is kind:
                first = first or candidate
                routes.append((path, file_id(file.status)))
            else:
                passed_over.append(f"{quoted(path)} is a {candidate.summary.kind.name}.")
        if len(routes) > 1 and len(distinct := self.distinct(routes, call)) > 1:
            raise ambiguous(kind, distinct)
        passed_over += broken
        return first._replace(warnings=tuple(broken)) if first and broken else first

    def _stored(self, file: File, path: str, beside: Document | None = None) -> StoredPack:
        document = Document(file.content, path, beside=beside)
        return StoredPack(document, self._cache.value(summaries.summarize, document), file.status)

    def reader_for(self, call: Call) -> Reader:
        return self.reader if call.follows_links else self._linkless_reader


def ambiguous(kind: Kind, json_paths: Sequence[str]) -> Failure:
    named = ", ".join(map(quoted, json_paths))
    cause = f"{len(json_paths)} different files are the same {kind.name}: {named}."
    hint = "Remove or rename all but one, or leave out the extra dir that holds it."
    return Failure(Reason.AMBIGUOUS_IDENTITY, cause, hint)


def _spellings(name: str) -> Iterable[str]:
    """The name in each Unicode normal form, since a Mac may store `é` as `e` and an accent."""
    if name.isascii():
        return (name,)
    others = (unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name))
    return dict.fromkeys([name, *(other for other in others if paths.is_slug(summaries.slug_of(other)))])
