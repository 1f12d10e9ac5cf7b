"""Keeping a folder up to date with the packs."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

from artifactd.client import ArtifactError, AsyncClient
from artifactd.v1.export_pb2 import ExportToPathRequest, HeaderStyle
from artifactd.v1.pack_pb2 import ArtifactMetadata

from ..errors import Failure, Reason
from ..formats.packs.kinds import KINDS, kind_numbered
from ..guard import paths
from ..guard.roots import Root
from ..operations.export_file import write_export
from ..text import folded, quoted
from .local_export import exportable
from .local_writer import LocalWriter


class Sync:
    """One run, and what came of it."""

    def __init__(self, folder: str, own_stores: Sequence[Root], header_style: HeaderStyle.ValueType) -> None:
        self._folder = folder
        self._writer = LocalWriter([folder], own_stores)
        self._options = ExportToPathRequest(overwrite_unedited=True, header_style=header_style)
        # A file that is already there stays its own pack's, whether or not this run lists that pack.
        existing = (str(path) for kind in KINDS.values() for path in Path(folder, kind.folder).glob("*.md"))
        self._first_spellings = {folded(path): path for path in sorted(existing, reverse=True)}
        self.paths: dict[str, list[str]] = {"written": [], "unchanged": [], "kept": []}
        self.failed: list[tuple[str, ArtifactError | Failure]] = []

    async def run(
        self,
        client: AsyncClient,
        packs: Sequence[ArtifactMetadata],
        extra_dirs: Sequence[str],
        on_progress: Callable[[int], None],
    ) -> None:
        identities = list(dict.fromkeys((one.pack, one.slug) for one in packs))
        reads = client.read_many(
            identities, extra_artifact_dirs=extra_dirs, include_markdown=True, include_raw_json=True
        )
        for pack, slug in identities:
            read = await anext(reads)
            try:
                if isinstance(read, ArtifactError):
                    raise read
                name = paths.json_name(slug).removesuffix(".json")
                path = f"{self._folder}/{kind_numbered(pack).folder}/{name}.md"
                self._refuse_second_spelling(path)
                reply = write_export(exportable(read), self._writer.target(path), self._options)
                self.paths["unchanged" if reply.unchanged else "written"].append(path)
            except (ArtifactError, Failure) as failure:
                if failure.details.get("edited"):
                    self.paths["kept"].append(path)
                else:
                    self.failed.append((slug, failure))
            on_progress(1)

    def _refuse_second_spelling(self, path: str) -> None:
        first = self._first_spellings.setdefault(folded(path), path)
        with suppress(OSError):
            if normalize("NFC", first) != normalize("NFC", path) and os.path.samefile(first, path):
                cause = f"On this disk, {quoted(path)} and {quoted(first)} are one file."
                raise Failure(Reason.AMBIGUOUS_IDENTITY, cause, "Rename the pack, or move that file away.")
