"""`artifactd read`."""

import sys
from collections.abc import Iterator, Sequence

import click
import cloup
from click import style

from artifactd.v1.read_pb2 import ReadArtifactResponse

from ..formats.documents.document import SUFFIXES
from ..formats.packs.kinds import kind_numbered
from ..formats.packs.sections import Item, pack_in, sections
from ..text import one_line
from . import params
from .layout import created, heading, lines, table
from .output import warn
from .session import Session, with_session
from .slugs import complete_source, identify_source

MAX_EVIDENCE = 20


@cloup.command(epilog=params.PACK_HELP)
@cloup.argument("source", nargs=-1, metavar="[PACK] SLUG | JSON_PATH", shell_complete=complete_source)
@cloup.option_group(
    "Options",
    cloup.option("--markdown", is_flag=True, help="Print the pack's markdown in place of its brief."),
    cloup.option("--snippet", is_flag=True, help="Print a few lines of markdown, to paste elsewhere."),
    cloup.option("--page", is_flag=True, help="Print it as markdown that a docs site can publish."),
    params.extra_dirs,
)
@with_session
async def read(
    session: Session,
    source: Sequence[str],
    markdown: bool,
    snippet: bool,
    page: bool,
    extra_dirs: Sequence[str],
) -> None:
    """Show one pack.

    JSON_PATH is a file on the server.
    """
    match source:
        case [path] if "/" in path or path.endswith(SUFFIXES):
            session.grant(params.folders_of(path))
            named = params.by_path(path, extra_dirs)
        case _:
            ref = await identify_source(session, source, extra_dirs)
            named = {"pack": ref.pack, "slug": ref.slug, "extra_artifact_dirs": extra_dirs}
    if markdown + snippet + page > 1 and not session.as_json:
        raise click.UsageError("Give only one of --markdown, --snippet and --page.")
    reply = await session.client.read(
        **named, include_markdown=markdown, include_snippet=snippet, include_page=page
    )
    text = reply.markdown or reply.snippet or reply.page
    if session.as_json or not text:
        session.show(reply, _brief)
    elif sys.stdout.isatty():
        session.show(reply, lambda _: lines(text))
    else:  # A file or a pipe gets the exact bytes. Escaping is for terminals.
        warn(*reply.envelope.warnings)
        click.echo(reply.raw_markdown or text.encode(), nl=False)


def _brief(reply: ReadArtifactResponse) -> Iterator[str]:
    metadata, kind = reply.metadata, kind_numbered(reply.metadata.pack)
    yield style(one_line(metadata.title), bold=True)
    facts = "  ".join([kind.name, one_line(metadata.slug), created(metadata)])
    yield style(facts, dim=True) + (style("  weak", fg="yellow") if metadata.weak else "")
    for section in sections(reply):
        yield from heading(section.heading)
        yield from (f"  {line}" for line in lines(section.text))
        for item in section.items:
            yield from _item(item)
    if evidence := pack_in(reply).brief.evidence:
        yield from heading("Evidence")
        yield from table([(entry.id, entry.kind, entry.ref) for entry in evidence[:MAX_EVIDENCE]], "  ")
        if len(evidence) > MAX_EVIDENCE:
            yield f"  and {len(evidence) - MAX_EVIDENCE} more: see --json"


def _item(item: Item) -> Iterator[str]:
    notes = "; ".join(filter(None, (item.confidence, ", ".join(item.evidence_ids))))
    yield f"  - {one_line(item.text)}" + (style(f" [{one_line(notes)}]", dim=True) if notes else "")
    if item.detail:
        yield style(f"    {one_line(item.detail)}", dim=True)
