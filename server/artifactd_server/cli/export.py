"""`artifactd export`."""

import os
from collections.abc import Iterator, Sequence

import click

from artifactd.client import ArtifactError
from artifactd.v1.common_pb2 import ArtifactRef
from artifactd.v1.export_pb2 import (
    HEADER_STYLE_FRONT_MATTER,
    HEADER_STYLE_UNSPECIFIED,
    ExportToPathRequest,
    ExportToPathResponse,
    HeaderStyle,
)

from ..errors import Failure
from ..text import one_line
from . import params
from .help import Command, option, option_group
from .session import Session, with_session
from .slugs import complete_source, named_pack, with_pack

front_matter_option = option(
    "--front-matter",
    "header_style",
    is_flag=True,
    callback=lambda _context, _option, given: (
        HEADER_STYLE_FRONT_MATTER if given else HEADER_STYLE_UNSPECIFIED
    ),
    help="Write a copy's header as YAML front matter, and not as a comment.",
)


@click.command(cls=Command, epilog=params.PACK_HELP)
@click.argument(
    "words", nargs=-1, metavar="[PACK] SLUG TARGET | JSON_PATH TARGET", shell_complete=complete_source
)
@option_group(
    "Options",
    option("--local", is_flag=True, help="Write on this machine, not on the server."),
    option("--overwrite-unedited", is_flag=True, help="Refresh TARGET, unless someone has edited it."),
    option("--overwrite", is_flag=True, help="Replace TARGET, edits and all."),
    front_matter_option,
    option(
        "--skip-identical", is_flag=True, help="Succeed, printing nothing, if TARGET already is this export."
    ),
    option(
        "--allowed-root",
        "allowed_roots",
        metavar="DIR",
        type=params.Path(),
        multiple=True,
        help="Write only under DIR. Repeatable. [default: TARGET's folder]",
    ),
    params.extra_dirs,
)
@with_session
async def export(
    session: Session,
    words: Sequence[str],
    local: bool,
    overwrite_unedited: bool,
    overwrite: bool,
    header_style: HeaderStyle.ValueType,
    skip_identical: bool,
    allowed_roots: Sequence[str],
    extra_dirs: Sequence[str],
) -> None:
    """Write a pack's markdown to a file.

    TARGET is a .md file on the server, under one of its --export-root folders. With --local or no server, it
    is any .md file on this machine.
    """

    async def write(ref: ArtifactRef, folders: Sequence[str]) -> ExportToPathResponse:
        request = ExportToPathRequest(
            pack=ref.pack,
            slug=ref.slug,
            json_path=ref.json_path,
            target_path=target,
            allowed_roots=allowed_roots or [os.path.dirname(target)],
            overwrite=overwrite,
            overwrite_unedited=overwrite_unedited,
            header_style=header_style,
            extra_artifact_dirs=folders,
        )
        if local or session.own_grants:
            from ..handoff.local_export import export_locally  # Here, so that other commands start sooner.

            return await export_locally(session.client, request, session.own_stores)
        return await session.client.export(**{field.name: value for field, value in request.ListFields()})

    if overwrite and overwrite_unedited:
        raise click.UsageError("Give --overwrite or --overwrite-unedited, not both.")
    if len(words) < 2 or not words[-1]:
        raise click.UsageError("Give a pack, and then the .md file to write.")
    target = params.absolute(words[-1])
    try:
        session.show(await with_pack(session, named_pack(session, words[:-1]), extra_dirs, write), _written)
    except (ArtifactError, Failure) as error:
        if not (skip_identical and error.details.get("same_content")):
            raise


def _written(reply: ExportToPathResponse) -> Iterator[str]:
    path, verb = one_line(reply.target_path), "Replaced" if reply.overwrote else "Wrote"
    yield f"Unchanged: {path}" if reply.unchanged else f"{verb} {path} ({reply.bytes_written} bytes)"
