"""`artifactd read`."""

from collections.abc import Iterator, Sequence
from functools import partial

import click
from click import style

from artifactd.v1.common_pb2 import ArtifactRef
from artifactd.v1.read_pb2 import ReadArtifactResponse

from ..formats.packs.kinds import pack_name
from ..formats.packs.sections import Item, pack_in, sections
from ..text import one_line
from . import params
from .help import Command, option, option_group
from .layout import dated, dim, heading, lines, noted_table
from .output import echo_markdown, warn
from .session import Session, with_session
from .slugs import complete_source, named_pack, with_pack

MAX_EVIDENCE = 20


@click.command(cls=Command, epilog=params.PACK_HELP)
@click.argument("source", nargs=-1, metavar="[PACK] SLUG | JSON_PATH", shell_complete=complete_source)
@option_group(
    "Options",
    option("--evidence", is_flag=True, help="Also print each excerpt that the findings cite."),
    option("--markdown", is_flag=True, help="Print the pack's markdown in place of its brief."),
    option("--snippet", is_flag=True, help="Print a few lines of markdown, to paste elsewhere."),
    option("--page", is_flag=True, help="Print it as markdown that a docs site can publish."),
    params.extra_dirs,
)
@with_session
async def read(
    session: Session,
    source: Sequence[str],
    evidence: bool,
    markdown: bool,
    snippet: bool,
    page: bool,
    extra_dirs: Sequence[str],
) -> None:
    """Show one pack.

    JSON_PATH is a file on the server. On a terminal, part of a slug will do, if only one pack has it.
    """

    async def fetch(ref: ArtifactRef, folders: Sequence[str]) -> ReadArtifactResponse:
        return await session.client.read(
            ref.pack,
            ref.slug,
            json_path=ref.json_path,
            extra_artifact_dirs=folders,
            include_markdown=markdown,
            include_snippet=snippet,
            include_page=page,
        )

    if evidence + markdown + snippet + page > 1 and not session.as_json:
        raise click.UsageError("Give only one of --evidence, --markdown, --snippet and --page.")
    reply = await with_pack(session, named_pack(session, source), extra_dirs, fetch, may_guess=True)
    if (text := reply.markdown or reply.snippet or reply.page) and not session.as_json:
        warn(*reply.envelope.warnings)
        echo_markdown(reply.raw_markdown or text.encode())
    else:
        session.show(reply, partial(_brief, with_excerpts=evidence))


def _brief(reply: ReadArtifactResponse, with_excerpts: bool) -> Iterator[str]:
    metadata = reply.metadata
    yield style(one_line(metadata.title), bold=True)
    facts = f"{pack_name(metadata.pack)}  {metadata.slug}"
    yield from map(dim, dated(facts, metadata))
    if metadata.weak:
        yield style("This brief is weak: it rests on little evidence.", fg="yellow")
    if not reply.artifact.WhichOneof("pack"):
        yield from ("", "This kind of pack is newer than this command. Upgrade it, or pass --markdown.")
        return
    for section in sections(reply):
        yield from heading(section.heading)
        yield from (f"  {line}" for line in lines(section.text))
        for item in section.items:
            yield from _item(item)
    if evidence := pack_in(reply).brief.evidence:
        yield from heading("Evidence")
        shown = evidence if with_excerpts else evidence[:MAX_EVIDENCE]
        rows = [((one.id, one.kind, one.ref), lines(one.excerpt) * with_excerpts) for one in shown]
        yield from noted_table(rows, "  ")
        if len(evidence) > len(shown):
            yield f"  and {len(evidence) - len(shown)} more: see --evidence"


def _item(item: Item) -> Iterator[str]:
    notes = "; ".join(filter(None, (item.confidence, ", ".join(item.evidence_ids))))
    yield f"  - {one_line(item.text)}" + (f" {dim(f'[{notes}]')}" if notes else "")
    if item.detail:
        yield f"    {dim(item.detail)}"
