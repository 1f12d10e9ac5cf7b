"""Keeping a folder up to date with the packs."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from artifactd.client import ArtifactError, AsyncClient
from artifactd.v1.export_pb2 import HeaderStyle
from artifactd.v1.list_pb2 import ListArtifactsResponse
from artifactd.v1.pack_pb2 import ArtifactMetadata
from artifactd.v1.read_pb2 import ReadArtifactResponse

from ..errors import Failure, Reason
from ..formats.exports import export_header
from ..formats.exports.page_file import index_file, page_file
from ..formats.packs.kinds import Kind, kind_numbered
from ..guard.writing import Target
from ..operations.export_file import Exportable
from ..text import quoted
from .docs_folder import INDEX, DocsFolder, check_page_name, store_of
from .local_export import exportable, warnings_for_a_file

WRITERS = 8  # Enough to overlap the waits for the disk.
OUTCOMES = "written", "unchanged", "kept", "outdated", "stale", "deleted"


@dataclass(frozen=True)
class Options:
    """What a run was asked to do."""

    verbatim: bool
    header_style: HeaderStyle.ValueType
    index: bool
    delete: bool
    extra_dirs: Sequence[str]


class Job(NamedTuple):
    """A pack that must be read to bring its file up to date."""

    kind: Kind
    pack: ArtifactMetadata
    needs_markdown: bool


class Sync:
    """One run of `sync`, and its results. `everything` is the listing without the run's filters."""

    def __init__(
        self,
        client: AsyncClient,
        folder: DocsFolder,
        everything: ListArtifactsResponse,
        options: Options,
        warn: Callable[[str], None],
    ) -> None:
        self._client = client
        self._folder = folder
        self._options = options
        self._warn = warn
        self._in_store = defaultdict[tuple[int, str], list[ArtifactMetadata]](list)
        self._warnings = " ".join(everything.envelope.warnings)
        self._unreadable: list[tuple[Kind, str]] = []  # Pages whose pack is there, but is not listed.
        for pack in everything.artifacts:
            self._in_store[pack.pack, pack.slug].append(pack)
        self.paths: dict[str, list[str]] = {outcome: [] for outcome in OUTCOMES}
        self.failed: list[tuple[str, ArtifactError | Failure]] = []
        self.has_stopped = False

    def plan(self, packs: Sequence[ArtifactMetadata]) -> list[Job]:
        """Decide what can be decided from the listing and the folder. Return the packs that must be read."""
        jobs = []
        for (number, slug), pack in {(one.pack, one.slug): one for one in packs}.items():
            with self._failing_alone(slug):
                kind = kind_numbered(number)
                found = self._folder.found[kind].get(slug)
                if self._options.verbatim:
                    jobs.append(Job(kind, pack, needs_markdown=True))
                elif not found or len(self._in_store.get((number, slug), ())) > 1:
                    check_page_name(slug)
                    jobs.append(Job(kind, pack, needs_markdown=False))
                elif found.is_page_of(pack):
                    self.paths["unchanged"].append(self._folder.path(kind, slug))
                elif found.is_intact or (found.is_intact is None and found.slug):
                    check_page_name(slug)
                    # An export with no digest is known to be unedited only by the pack's own markdown.
                    jobs.append(Job(kind, pack, needs_markdown=not found.is_intact))
                else:
                    self._keep(kind, pack)
        return jobs

    async def run(self, jobs: Sequence[Job], on_progress: Callable[[int], None]) -> None:
        rounds = defaultdict[tuple[bool, bool], list[Job]](list)
        for job in jobs:
            # Slugs that differ only in case may name one file on this disk. That shows only once the first is
            # written, so the others go in a later round.
            rounds[not self._folder.claim(job.kind, job.pack.slug), job.needs_markdown].append(job)
        for _, some in sorted(rounds.items()):
            await self._write_all(some, on_progress)
        if not self.has_stopped:
            await self._judge_stale()
        if self._options.index and self._in_store and not self.has_stopped:
            self._write_indexes()

    async def _write_all(self, jobs: Sequence[Job], on_progress: Callable[[int], None]) -> None:
        reads = self._client.read_many(
            ((job.pack.pack, job.pack.slug) for job in jobs),
            extra_artifact_dirs=self._options.extra_dirs,
            include_markdown=jobs[0].needs_markdown,
            include_raw_json=jobs[0].needs_markdown,
        )
        loop, writes = asyncio.get_running_loop(), deque[asyncio.Future[None]]()
        with ThreadPoolExecutor(WRITERS) as threads:
            for job in jobs:
                if self.has_stopped:
                    break
                with self._failing_alone(job.pack.slug, stops_the_run=True):
                    writes.append(loop.run_in_executor(threads, self._write, job, await anext(reads)))
                if len(writes) > 2 * WRITERS:
                    await writes.popleft()
                on_progress(1)
            await asyncio.gather(*writes)

    def _write(self, job: Job, read: ReadArtifactResponse | ArtifactError) -> None:
        with self._failing_alone(job.pack.slug):
            target = self._folder.target(job.kind, job.pack.slug)
            if isinstance(read, ArtifactError):
                raise read
            for warning in warnings_for_a_file(read):
                self._warn(warning)
            copy = exportable(read) if job.needs_markdown else None
            if copy and self._options.verbatim:
                style, now = self._options.header_style, time.time_ns()
                content = export_header.render(copy.source, copy.markdown, style, now, with_digest=True)
            else:
                content = page_file(read)
            if not self._put(target, content, copy):
                self._keep(job.kind, read.metadata)

    def _put(self, target: Target, content: bytes, copy: Exportable | None = None) -> bool:
        """Return False if the file has been edited."""
        try:
            is_written = self._folder.write(target, content, copy)
        except Failure as failure:
            if not failure.details.get("edited"):
                raise
            return False
        self.paths["written" if is_written else "unchanged"].append(target.path)
        return True

    def _keep(self, kind: Kind, pack: ArtifactMetadata) -> None:
        self.paths["kept"].append(path := self._folder.path(kind, pack.slug))
        if (found := self._folder.found[kind].get(pack.slug)) and found.is_behind(pack):
            self.paths["outdated"].append(path)

    async def _judge_stale(self) -> None:
        """Find the pages whose pack is gone, and delete them if that was asked for.

        A pack that is missing from the listing may only be unreadable or new, so each is asked for by name.
        """
        unlisted = [
            (kind, name)
            for kind, files in self._folder.found.items()
            for name, found in files.items()
            if found.slug and (kind.number, found.slug) not in self._in_store
        ]
        stale, live_stores = [], set[str]()
        with self._failing_alone(unlisted[0][1] if unlisted else "", stops_the_run=True):
            refs = ((kind.number, name) for kind, name in unlisted)
            reads = self._client.read_many(refs, extra_artifact_dirs=self._options.extra_dirs)
            for kind, name in unlisted:
                read = await anext(reads)
                is_missing = isinstance(read, ArtifactError) and read.reason == "ARTIFACT_NOT_FOUND"
                # A file that the listing warned of, such as a link to nothing, is still there.
                if is_missing and f'/{name}.json"' not in self._warnings:
                    stale.append((kind, name))
                else:
                    self._unreadable.append((kind, name))
            if stale and self._options.delete:
                live_stores = await self._live_stores()
        spared = set[str]()
        for kind, name in stale:
            with self._failing_alone(name):
                if (store := self._folder.found[kind][name].source_store) not in live_stores:
                    spared.add(store)
                is_deleted = store in live_stores and self._folder.delete(self._folder.target(kind, name))
                self.paths["deleted" if is_deleted else "stale"].append(self._folder.path(kind, name))
        for store in sorted(spared) if self._options.delete else ():
            self._warn(f"{quoted(store)} has no packs, so no page that came from it was deleted.")

    async def _live_stores(self) -> set[str]:
        """Those that still have a pack. One that has none is more likely unmounted, or a wrong path."""
        pages = self._client.pages(extra_artifact_dirs=self._options.extra_dirs)
        stores = {store_of(pack.json_path) async for page in pages for pack in page.artifacts}
        # A store may have moved since its pages were written.
        for kind, files in self._folder.found.items():
            stores |= {
                one.source_store for one in files.values() if (kind.number, one.slug) in self._in_store
            }
        return stores

    def _write_indexes(self) -> None:
        written = {*self.paths["written"], *self.paths["unchanged"]}
        for kind, files in self._folder.found.items():
            packs = [
                copies[0]
                for (number, slug), copies in self._in_store.items()
                if number == kind.number and (slug in files or self._folder.path(kind, slug) in written)
            ]
            packs += [files[name].as_metadata() for own, name in self._unreadable if own is kind]
            if not packs and INDEX not in files:
                continue
            with self._failing_alone(INDEX):
                target = self._folder.target(kind, INDEX)
                if target.path in written or (INDEX in files and files[INDEX].slug):
                    cause = f"{quoted(target.path)} is the copy of a pack, so it cannot be the index."
                    raise Failure(Reason.TARGET_EXISTS, cause, "Rename the pack, and move that file away.")
                if not self._put(target, index_file(kind, packs)):
                    self.paths["kept"].append(target.path)

    @contextmanager
    def _failing_alone(self, slug: str, stops_the_run: bool = False) -> Iterator[None]:
        """Record a failure and go on, unless the other packs would fail too, as on a full disk."""
        try:
            yield
        except (ArtifactError, Failure) as failure:
            self.failed.append((slug, failure.with_traceback(None)))
            self.has_stopped |= stops_the_run or failure.reason == Reason.STORAGE_FULL
