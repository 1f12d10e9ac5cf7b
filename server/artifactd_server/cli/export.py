"""`artifactd export`."""

import os
from collections.abc import Iterator, Sequence

import click
import cloup

from artifactd.client import ArtifactError
from artifactd.v1.export_pb2 import (
    HEADER_STYLE_FRONT_MATTER,
    HEADER_STYLE_UNSPECIFIED,
    ExportToPathRequest,
    ExportToPathResponse,
    HeaderStyle,
)

from ..errors import Failure
from ..formats.packs.kinds import Kind
from ..handoff.local_export import export_locally
from ..text import one_line
from . import params
from .session import Session, with_session
from .slugs import complete_slug, identify

front_matter_option = cloup.option(
    "--front-matter",
    "header_style",
    is_flag=True,
    callback=lambda _context, _option, given: (
        HEADER_STYLE_FRONT_MATTER if given else HEADER_STYLE_UNSPECIFIED
    ),
    help="Write a copy's header as YAML front matter, and not as a comment.",
)


@cloup.command(epilog=params.PACK_HELP)
@params.pack_argument()
@cloup.argument("slug", shell_complete=complete_slug)
@cloup.argument("target", type=params.Path())
@cloup.option_group(
    "Options",
    cloup.option("--local", is_flag=True, help="Write on this machine, not on the server."),
    cloup.option("--overwrite-unedited", is_flag=True, help="Refresh TARGET, unless someone has edited it."),
    cloup.option("--overwrite", is_flag=True, help="Replace TARGET, edits and all."),
    front_matter_option,
    cloup.option(
        "--skip-identical", is_flag=True, help="Succeed, printing nothing, if TARGET already is this export."
    ),
    cloup.option(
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
    pack: Kind,
    slug: str,
    target: str,
    local: bool,
    overwrite_unedited: bool,
    overwrite: bool,
    header_style: HeaderStyle.ValueType,
    skip_identical: bool,
    allowed_roots: Sequence[str],
    extra_dirs: Sequence[str],
) -> None:
    """Write a pack's markdown to a file.

    TARGET is a .md file on the server, under one
    of its --export-root folders, or with --local or no server any .md file on this machine.
    """
    if overwrite and overwrite_unedited:
        raise click.UsageError("Give --overwrite or --overwrite-unedited, not both.")
    request = ExportToPathRequest(
        pack=pack.number,
        slug=(await identify(session, pack, slug, extra_dirs)).slug,
        target_path=target,
        allowed_roots=allowed_roots or [os.path.dirname(target)],
        overwrite=overwrite,
        overwrite_unedited=overwrite_unedited,
        header_style=header_style,
        extra_artifact_dirs=extra_dirs,
    )
    try:
        if local or session.own_grants:
            reply = await export_locally(session.client, request, session.own_stores)
        else:
            reply = await session.client.export(
                **{field.name: value for field, value in request.ListFields()}
            )
        session.show(reply, _written)
    except (ArtifactError, Failure) as error:
        if not (skip_identical and error.details.get("same_content")):
            raise


def _written(reply: ExportToPathResponse) -> Iterator[str]:
    path, verb = one_line(reply.target_path), "Replaced" if reply.overwrote else "Wrote"
    yield f"Unchanged: {path}" if reply.unchanged else f"{verb} {path} ({reply.bytes_written} bytes)"
