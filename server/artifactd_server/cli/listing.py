"""`artifactd list`, and the filters that other commands share with it."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import click
import cloup
from click import style

from artifactd.v1.list_pb2 import ListArtifactsResponse
from artifactd.v1.pack_pb2 import ArtifactMetadata

from ..formats.documents.times import typed_time
from ..formats.packs.kinds import Kind, kind_numbered
from . import params
from .layout import MAX_CELL, NotedRow, created, noted_table
from .session import Session, with_session

filter_options = cloup.option_group(
    "Filters",
    cloup.option("--query", "-q", help="Text in the slug or title, in any case."),
    cloup.option(
        "--grep", metavar="WORDS", help="Words that must all be somewhere in the pack, in any case."
    ),
    cloup.option(
        "--after",
        metavar="TIME",
        type=typed_time,
        help="Made since then: an ISO date or time (UTC unless it says), or an age such as 7d.",
    ),
    cloup.option(
        "--before",
        metavar="TIME",
        type=typed_time,
        help="Made at or before this time. A date alone is its first instant.",
    ),
    cloup.option("--weak/--strong", default=None, help="Only thin briefs, or only the others."),
    cloup.option("--limit", type=click.IntRange(1), help="Stop after this many. [default: all]"),
    params.extra_dirs,
)


@cloup.command("list")
@params.pack_argument(required=False)
@filter_options
@with_session
async def list_(session: Session, **filters: Any) -> None:
    """List packs, newest first.

    PACK narrows it to one kind, such as incident.
    """
    listing = await all_pages(session, **filters)
    session.show(listing, _rows)


async def all_pages(
    session: Session,
    pack: Kind | None = None,
    query: str | None = None,
    grep: str | None = None,
    after: datetime | None = None,
    before: datetime | None = None,
    weak: bool | None = None,
    limit: int | None = None,
    extra_dirs: Sequence[str] = (),
) -> ListArtifactsResponse:
    listing = ListArtifactsResponse()
    async for page in session.client.pages(
        pack.name if pack else None,
        limit=limit,
        query=query or "",
        content_query=grep or "",
        created_after=after,
        created_before=before,
        weak=weak,
        extra_artifact_dirs=extra_dirs,
    ):
        listing.MergeFrom(page)
        listing.envelope.warnings[:] = dict.fromkeys(listing.envelope.warnings)
        listing.next_page_token = page.next_page_token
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
