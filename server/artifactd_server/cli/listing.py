"""`artifactd list` and `artifactd similar`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import click
from click import style

from artifactd.client import ArtifactError
from artifactd.v1.list_pb2 import ListArtifactsResponse
from artifactd.v1.pack_pb2 import ArtifactMetadata

from .. import limits
from ..formats.packs.kinds import pack_name
from ..formats.packs.search import needles_of, spans
from ..text import one_line, shortened
from . import params
from .filters import all_pages, filter_options, limit_option
from .help import Command, option, option_group
from .layout import LEAST_COLUMN, created, dim, highlighted, last_column_at, noted_table
from .output import echo_markdown, warn
from .session import Session, with_session
from .slugs import complete_slug, named_pack, with_pack
from .terminal import Whole, columns

TITLE_LENGTH = 200  # On a terminal.

Spans = Callable[[str], Iterable[tuple[int, int]]]

_slugs_option = option("--slugs", is_flag=True, help="Print only the slugs, one to a line.")
_snippet_option = option("--snippet", is_flag=True, help="Print a few lines of markdown for each.")


@click.command("list", cls=Command)
@params.pack_argument(required=False)
@filter_options(limit_option())
@option_group("Options", _slugs_option, _snippet_option)
@with_session
async def list_(session: Session, slugs: bool, snippet: bool, **filters: Any) -> None:
    """List packs, newest first.

    PACK narrows it to one kind, such as incident.
    """
    _check_one_form(session, slugs, snippet)
    listing = await all_pages(session, **filters)
    marked = partial(spans, needles=needles_of(" ".join(filters["grep"])))
    await _show(session, listing, slugs, snippet, filters["extra_dirs"], partial(_rows, marked=marked))


@click.command(cls=Command)
@click.argument("words", nargs=-1, metavar="[PACK] TEXT | -")
@option_group(
    "Options",
    option(
        "--to", metavar="SLUG", shell_complete=complete_slug, help="Compare with this pack, or JSON_PATH."
    ),
    _slugs_option,
    _snippet_option,
)
@filter_options(limit_option(10))
@with_session
async def similar(
    session: Session, words: Sequence[str], to: str | None, slugs: bool, snippet: bool, **filters: Any
) -> None:
    """List the packs most like an error, best first.

    It answers "have we seen this before?". TEXT is an error or a stretch of log, as it is, or - for standard
    input. PACK narrows it to one kind.
    """
    from ..formats.packs.terms import spans_in_common, terms_of  # Here, so that other commands start sooner.

    _check_one_form(session, slugs, snippet)
    if len(words) == (1 if to else 2) and words[0].lower() in params.PACK_SPELLINGS:
        filters["pack"], words = params.pack_kind(words[0]), words[1:]
    if bool(words) == bool(to):
        raise click.UsageError("Give some text, or - for standard input, or else --to.")
    text = _standard_input() if words == ("-",) else " ".join(words)
    if to:
        named = named_pack(session, [to])
        listing = await with_pack(session, named, filters["extra_dirs"], partial(_like, session, filters))
    else:
        listing = await all_pages(session, similar_to_text=text, **filters)
    marked = partial(spans_in_common, terms=terms_of(text))
    await _show(session, listing, slugs, snippet, filters["extra_dirs"], partial(_rows, marked=marked))


async def _like(session: Session, filters: dict[str, Any], ref: Any, folders: Sequence[str]) -> Any:
    return await all_pages(session, similar_to_pack=ref, **{**filters, "extra_dirs": folders})


def _standard_input() -> str:
    with click.open_file("-", "rb") as file:  # Any more than this is refused anyway.
        content: bytes = file.read(limits.SIMILAR_TEXT_BYTES + 1)
    return content.decode(errors="replace")


def _check_one_form(session: Session, slugs: bool, snippet: bool) -> None:
    if session.as_json + slugs + snippet > 1:
        raise click.UsageError("Give only one of --json, --slugs and --snippet.")


async def _show(
    session: Session,
    listing: ListArtifactsResponse,
    slugs: bool,
    snippet: bool,
    extra_dirs: Sequence[str],
    rows: Callable[[ListArtifactsResponse], Iterable[str]],
) -> None:
    if slugs:
        session.show(listing, lambda _: (Whole(one_line(pack.slug)) for pack in listing.artifacts))
    elif snippet:
        warn(*listing.envelope.warnings)
        reads = session.client.read_many(
            listing.artifacts, extra_artifact_dirs=extra_dirs, include_snippet=True
        )
        snippets, failure = [], None
        async for read in reads:
            if isinstance(read, ArtifactError):
                failure = failure or read
            else:
                snippets.append(read.snippet)
        echo_markdown("\n".join(snippets).encode())
        if failure:
            raise failure
    else:
        session.show(listing, rows)


def _rows(reply: ListArtifactsResponse, marked: Spans) -> Iterator[str]:
    if not reply.artifacts:
        yield "No packs match."
        return
    width, has_scores = columns(), bool(reply.artifacts[0].score)
    header = ("SCORE",) * has_scores + ("CREATED", "PACK", "SLUG", "WEAK", "TITLE")
    rows = [(_cells(pack, width)[not has_scores :], _places(pack, marked)) for pack in reply.artifacts]
    if width is None or last_column_at([header, *(row for row, _ in rows)]) + LEAST_COLUMN <= width:
        yield from noted_table(rows, header=header)
    else:  # Too narrow for a table.
        for (*score, made, kind, slug, weak, title), places in rows:
            yield Whole(style(one_line(slug), bold=True))
            yield f"  {one_line(title)}"
            yield "  " + dim("  ".join(filter(None, [made, kind, weak, *(f"score {one}" for one in score)])))
            yield from (f"    {place}" for place in places)
    if reply.next_page_token:
        yield dim(f"{len(rows)} of {reply.total_size}")


def _cells(pack: ArtifactMetadata, width: int | None) -> tuple[str, ...]:
    title = shortened(pack.title, TITLE_LENGTH) if width else pack.title
    score = f"{pack.score:.0f}" if pack.score >= 100 else f"{pack.score:.3g}"
    return score, created(pack), pack_name(pack.pack), pack.slug, "weak" if pack.weak else "", title


def _places(pack: ArtifactMetadata, marked: Spans) -> list[str]:
    excerpts = ((match.pointer, " ".join(match.excerpt.split())) for match in pack.matches)
    return [f"{dim(pointer + ':')} {highlighted(text, marked(text))}" for pointer, text in excerpts]
