from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import click
import cloup
from click import style

from artifactd.v1.list_pb2 import ListArtifactsRequest, ListArtifactsResponse
from artifactd.v1.pack_pb2 import ArtifactMetadata

from .. import limits
from ..formats.kinds import Kind, kind_numbered
from . import params
from .client import Client, with_client
from .layout import MAX_CELL, NotedRow, created, noted_table
from .output import warn

filter_options = cloup.option_group(
    "Filters",
    cloup.option("--query", "-q", help="Text in the slug or title, in any case."),
    cloup.option(
        "--grep", metavar="WORDS", help="Words that must all be somewhere in the pack, in any case."
    ),
    cloup.option(
        "--after",
        metavar="TIME",
        type=params.time,
        help="Made since then: an ISO date or time (UTC unless it says), or an age such as 7d.",
    ),
    cloup.option(
        "--before",
        metavar="TIME",
        type=params.time,
        help="Made at or before this time. A date alone is its first instant.",
    ),
    cloup.option("--weak/--strong", default=None, help="Only thin briefs, or only the others."),
    cloup.option("--limit", type=click.IntRange(1), help="Stop after this many. [default: all]"),
    params.extra_dirs,
)


@cloup.command("list")
@params.pack_argument(required=False)
@filter_options
@with_client
async def list_(client: Client, **filters: Any) -> None:
    """List packs, newest first.

    PACK narrows it to one kind, such as incident.
    """
    listing = await all_pages(client, **filters)
    client.show(listing, _rows)
    if not listing.artifacts and client.own_store and any(Path(client.own_store.path).glob("*.json")):
        warn(["Only the incident, repo and change folders of a store are listed. Is it one level up?"])


async def all_pages(
    client: Client,
    pack: Kind | None = None,
    query: str | None = None,
    grep: str | None = None,
    after: datetime | None = None,
    before: datetime | None = None,
    weak: bool | None = None,
    limit: int | None = None,
    extra_dirs: Sequence[str] = (),
) -> ListArtifactsResponse:
    request = ListArtifactsRequest(
        query=query or "", content_query=grep or "", weak=weak, extra_artifact_dirs=extra_dirs
    )
    if pack:
        request.pack = pack.number
    if after:
        request.created_after.FromDatetime(after)
    if before:
        request.created_before.FromDatetime(before)
    listing = ListArtifactsResponse()
    while True:
        request.page_size = min(limit - len(listing.artifacts), limits.MAX_PAGE) if limit else limits.MAX_PAGE
        page = await client.call("ListArtifacts", request)
        listing.MergeFrom(page)
        listing.envelope.warnings[:] = dict.fromkeys(listing.envelope.warnings)
        listing.next_page_token = request.page_token = page.next_page_token
        if not page.next_page_token or len(listing.artifacts) == limit:
            return listing


def _rows(reply: ListArtifactsResponse) -> Iterator[str]:
    rows = list(map(_row, reply.artifacts))
    header = "CREATED", "PACK", "SLUG", "WEAK", "TITLE"
    yield from noted_table(rows, header=header) if rows else ["No packs match."]
    if reply.next_page_token:
        yield style(f"{len(rows)} of {reply.total_size}", dim=True)


def _row(pack: ArtifactMetadata) -> NotedRow:
    weak = "weak" if pack.weak else ""
    cells = created(pack), kind_numbered(pack.pack).name, pack.slug, weak, pack.title[:MAX_CELL]
    return cells, [f"{match.pointer}: {' '.join(match.excerpt.split())}" for match in pack.matches]
