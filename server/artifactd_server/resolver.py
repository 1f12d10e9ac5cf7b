"""From an identity or a path to a file. It keeps no index, so it is never stale and never scans."""

import codecs
from collections.abc import Sequence
from typing import NamedTuple

from artifactd.v1.common_pb2 import Pack

from .call import Call
from .errors import Failure, Reason
from .formats import packs
from .formats.document import Document
from .guard import paths
from .guard.reading import Reader
from .text import quoted


class StoredPack(NamedTuple):
    document: Document
    summary: packs.Summary

    @property
    def path(self) -> str:
        return self.document.origin


class Resolver:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        root = reader.artifact_root.path
        self.pack_folders = {kind: paths.join(root, kind.folder) for kind in packs.KINDS.values()}

    def by_identity(
        self, pack: Pack.ValueType, slug: str, extra_dirs: Sequence[str], call: Call
    ) -> StoredPack:
        kind, name = packs.requested_kind(pack), paths.json_name(slug)
        # Where the pack belongs, a file that cannot be loaded may be the one that was meant.
        expected = dict.fromkeys([self.pack_folders[kind], *self.reader.extra_dirs(extra_dirs)])
        elsewhere = [
            folder
            for folder in self.pack_folders.values()
            if folder not in expected and self.reader.holds(folder, name)
        ]
        found: dict[tuple[int, int], StoredPack] = {}
        broken, others = [], []
        for folder in (*expected, *elsewhere):
            path = paths.join(folder, name)
            try:
                if (file := self.reader.read(path, call)) is None:
                    continue
                candidate = _stored(Document(file.content, path))
            except Failure as failure:
                if folder in expected or failure.reason is Reason.OVERLOADED:
                    raise
                broken.append(f"Passed over a file in another pack's folder: {failure.cause}")
                continue
            if candidate.summary.kind is kind:
                found.setdefault((file.status.st_dev, file.status.st_ino), candidate)
            else:
                others.append(f"{quoted(path)} is a {candidate.summary.kind.name}.")
        if not found:
            cause = " ".join([f"No {kind.name} has the slug {quoted(slug)}.", *broken, *others])
            hint = "Find its slug with ListArtifacts, or add its folder to extra_artifact_dirs."
            raise Failure(Reason.ARTIFACT_NOT_FOUND, cause, hint)
        stored, *rivals = found.values()
        if rivals and len(distinct := self.distinct([one.path for one in found.values()])) > 1:
            raise ambiguous(kind, distinct)
        call.warnings += broken
        call.path = stored.path
        return stored

    def distinct(self, json_paths: Sequence[str]) -> list[str]:
        """The first of the paths that lead to each file."""
        by_file: dict[str, str] = {}
        for path in json_paths:
            by_file.setdefault(self.reader.real_path(path), path)
        return list(by_file.values())

    def by_path(self, json_path: str, extra_dirs: Sequence[str], call: Call) -> StoredPack:
        return _stored(self.document(json_path, extra_dirs, call))

    def document(self, json_path: str, extra_dirs: Sequence[str], call: Call) -> Document:
        call.path = path = self.reader.json_path(json_path, self.reader.extra_dirs(extra_dirs))
        if (file := self.reader.read(path, call)) is None:
            hint = "Check the path. It names a file on the server."
            raise Failure(Reason.ARTIFACT_NOT_FOUND, f"{quoted(path)} does not exist.", hint)
        return Document(file.content, path)

    def markdown(self, stored: StoredPack, call: Call) -> bytes:
        """The `.md` beside the JSON, less a leading BOM."""
        path = packs.markdown_path(stored.path)
        try:
            if file := self.reader.read(path, call):
                return file.content.removeprefix(codecs.BOM_UTF8)
        except Failure as failure:
            if failure.reason is not Reason.MALFORMED_ARTIFACT:
                raise
        hint = "Restore it beside the JSON, or run the pack again."
        raise Failure(Reason.MARKDOWN_NOT_FOUND, f"There is no markdown file at {quoted(path)}.", hint)


def ambiguous(kind: packs.Kind, json_paths: Sequence[str]) -> Failure:
    named = ", ".join(map(quoted, json_paths))
    cause = f"{len(json_paths)} different files are the same {kind.name}: {named}."
    hint = "Remove or rename all but one, or leave out the extra dir that holds it."
    return Failure(Reason.AMBIGUOUS_IDENTITY, cause, hint)


def _stored(document: Document) -> StoredPack:
    return StoredPack(document, document.derive(packs.summarize))
