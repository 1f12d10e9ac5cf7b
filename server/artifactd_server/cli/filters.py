"""The filters that several commands share, and listing the packs that pass them."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import click

from artifactd.v1.list_pb2 import ListArtifactsResponse

from ..formats.documents.times import typed_time
from ..formats.packs.kinds import Kind
from . import params
from .help import Function, Option, option, option_group
from .session import Session


def filter_options(*more: Option) -> Callable[[Function], Function]:
    return option_group(
        "Filters",
        option("--query", "-q", help="Text in the slug or title, in any case."),
        option(
            "--grep",
            metavar="WORDS",
            multiple=True,
            help='Words, or "quoted phrases", that must all be in the pack, in any case. Repeatable.',
        ),
        option(
            "--cites",
            metavar="PATH",
            type=params.Text(),
            multiple=True,
            help="A file that the pack cites, by the end of its path. Repeat it for any of several.",
        ),
        option(
            "--after",
            metavar="TIME",
            type=typed_time,
            help="Made since then: an ISO date or time (UTC unless it says), an age such as 7d, "
            "today, yesterday or a weekday.",
        ),
        option(
            "--before",
            metavar="TIME",
            type=typed_time,
            help="Made at or before this time. A day alone is its first instant.",
        ),
        option("--weak/--strong", default=None, help="Only thin briefs, or only the others."),
        *more,
        params.extra_dirs,
    )


def limit_option(default: int | None = None) -> Option:
    shown = default or "all"
    return option(
        "--limit",
        type=click.IntRange(1),
        default=default,
        show_default=str(shown),
        help="Stop after this many.",
    )


def has_any(filters: dict[str, Any]) -> bool:
    return any(value not in (None, ()) for value in filters.values())


async def all_pages(
    session: Session,
    pack: Kind | None = None,
    query: str | None = None,
    grep: Sequence[str] = (),
    cites: Sequence[str] = (),
    after: datetime | None = None,
    before: datetime | None = None,
    weak: bool | None = None,
    limit: int | None = None,
    extra_dirs: Sequence[str] = (),
    **similar: Any,
) -> ListArtifactsResponse:
    listing = ListArtifactsResponse()
    async for page in session.client.pages(
        pack.name if pack else None,
        limit=limit,
        query=query or "",
        content_query=" ".join(grep),
        cited_paths=cites,
        created_after=after,
        created_before=before,
        weak=weak,
        extra_artifact_dirs=extra_dirs,
        **similar,
    ):
        listing.MergeFrom(page)
        listing.envelope.warnings[:] = dict.fromkeys(listing.envelope.warnings)
        listing.next_page_token = page.next_page_token
    return listing
