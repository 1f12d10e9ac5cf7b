import asyncio
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from unicodedata import normalize

import click
import cloup

from artifactd.v1.common_pb2 import Pack
from artifactd.v1.export_pb2 import ExportToPathRequest

from ..errors import Failure
from ..formats.kinds import KINDS, kind_numbered
from ..guard import paths
from ..text import folded, one_line, quoted
from . import params
from .client import Client, with_client
from .export import front_matter_option
from .failures import CallFailed
from .listing import all_pages, filter_options
from .local_export import LocalExporter
from .output import echo, echo_json, warn

# Enough to overlap round trips and waits for the disk.
AT_ONCE = 8
# After one of these, no other pack would fare better.
_FATAL = {"UNAVAILABLE", "TOKEN_INVALID", "STORAGE_FULL"}


@cloup.command()
@cloup.argument("folder", type=params.Path(), metavar="DIR")
@params.pack_argument(required=False)
@filter_options
@cloup.option_group("Options", front_matter_option)
@with_client
async def sync(
    client: Client, folder: str, header_style: Any, extra_dirs: Sequence[str], **filters: Any
) -> None:
    """Keep a folder on this machine up to date with the packs.

    Each becomes DIR/<incident|repo|change>/<slug>.md. A file that someone has edited is kept, and
    nothing is deleted.
    """
    listing = await all_pages(client, extra_dirs=extra_dirs, **filters)
    warn(listing.envelope.warnings)
    identities = dict.fromkeys((one.pack, one.slug) for one in listing.artifacts)
    template = ExportToPathRequest(
        allowed_roots=[folder],
        overwrite_unedited=True,
        header_style=header_style,
        extra_artifact_dirs=extra_dirs,
    )
    # On a disk that ignores case, two slugs can name one file. So those go one after the other.
    alike: dict[tuple[Pack.ValueType, str], list[str]] = {}
    for pack, slug in identities:
        alike.setdefault((pack, folded(slug)), []).append(slug)
    run, remaining = _Run(LocalExporter(client, [folder]), template), iter(alike.items())

    async def work() -> None:
        for (pack, _), slugs in remaining:
            for slug in slugs:
                await run.export(pack, slug)
            progress.update(len(slugs))
            if run.has_stopped:
                return

    progress: Any
    with click.progressbar(
        length=len(identities), file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as progress:
        await asyncio.gather(*(work() for _ in range(AT_ONCE)))
    run.report(client.as_json)
    if run.failed:
        raise click.exceptions.Exit(1)


class _Run:
    def __init__(self, exporter: LocalExporter, template: ExportToPathRequest) -> None:
        self._exporter = exporter
        self._template = template
        self._paths: dict[str, list[str]] = {"written": [], "unchanged": [], "kept": []}
        # A file that is already there stays its own pack's, whether or not this run lists that pack.
        folders = (Path(template.allowed_roots[0], kind.folder) for kind in KINDS.values())
        existing = sorted((str(path) for folder in folders for path in folder.glob("*.md")), reverse=True)
        self._first_spellings = {folded(path): path for path in existing}
        self.failed: list[tuple[str, CallFailed]] = []
        self.has_stopped = False

    async def export(self, pack: Pack.ValueType, slug: str) -> None:
        request = ExportToPathRequest(pack=pack, slug=slug)
        request.MergeFrom(self._template)
        try:
            request.target_path = _target(request.allowed_roots[0], pack, slug)
            self._refuse_second_spelling(request.target_path)
            reply = await self._exporter.export(request)
            warn(reply.envelope.warnings)
            outcome = "unchanged" if reply.unchanged else "written"
        except CallFailed as failure:
            if not failure.details.get("edited"):
                self.failed.append((slug, failure))
                self.has_stopped |= failure.code in _FATAL
                return
            outcome = "kept"
        self._paths[outcome].append(request.target_path)

    def _refuse_second_spelling(self, path: str) -> None:
        first = self._first_spellings.setdefault(folded(path), path)
        with suppress(OSError):
            if normalize("NFC", first) != normalize("NFC", path) and os.path.samefile(first, path):
                cause = f"On this disk, {quoted(path)} and {quoted(first)} are one file."
                raise CallFailed("AMBIGUOUS_IDENTITY", cause, "Rename the pack, or move that file away.")

    def report(self, as_json: bool) -> None:
        if as_json:
            failed = [{"slug": slug, "error": failure.as_dict()} for slug, failure in self.failed]
            echo_json({outcome: sorted(paths) for outcome, paths in self._paths.items()} | {"failed": failed})
            return
        for slug, failure in self.failed:
            click.echo(f"Failed: {one_line(slug)}: {failure.for_a_person()}", err=True)
        counts = [f"{len(paths)} {outcome}" for outcome, paths in self._paths.items()]
        if self.failed:
            counts.append(f"{len(self.failed)} failed")
        if self.has_stopped:
            counts.append("stopped early")
        kept = (f"Kept, because it was edited: {one_line(path)}" for path in sorted(self._paths["kept"]))
        echo([*kept, ", ".join(counts)])


def _target(folder: str, pack: Pack.ValueType, slug: str) -> str:
    """The server chose these names, so they are checked as a request's would be."""
    try:
        name = paths.json_name(slug).removesuffix(".json")
        return f"{folder}/{kind_numbered(pack).folder}/{name}.md"
    except Failure as failure:
        raise CallFailed.of(failure) from None
