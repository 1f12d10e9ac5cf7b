"""`artifactd sync`."""

import sys
from collections.abc import Sequence
from typing import Any

import click
import cloup

from ..handoff.sync import Sync
from ..text import one_line
from . import params
from .export import front_matter_option
from .failures import explained, for_a_person, for_a_script
from .listing import all_pages, filter_options
from .output import echo, echo_json, warn
from .session import Session, with_session


@cloup.command()
@cloup.argument("folder", type=params.Path(), metavar="DIR")
@params.pack_argument(required=False)
@filter_options
@cloup.option_group("Options", front_matter_option)
@with_session
async def sync(
    session: Session, folder: str, header_style: Any, extra_dirs: Sequence[str], **filters: Any
) -> None:
    """Keep a folder on this machine up to date with the packs.

    Each becomes DIR/<incident|repo|change>/<slug>.md. A file that someone has edited is kept, and
    nothing is deleted.
    """
    listing = await all_pages(session, extra_dirs=extra_dirs, **filters)
    warn(*listing.envelope.warnings)
    run = Sync(folder, session.own_stores, header_style)
    progress: Any
    with click.progressbar(
        length=len(listing.artifacts), file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as progress:
        await run.run(session.client, listing.artifacts, extra_dirs, progress.update)
    _report(run, session.as_json)
    if run.failed:
        raise click.exceptions.Exit(1)


def _report(run: Sync, as_json: bool) -> None:
    if as_json:
        failed = [{"slug": slug, "error": for_a_script(explained(error))} for slug, error in run.failed]
        echo_json({outcome: sorted(paths) for outcome, paths in run.paths.items()} | {"failed": failed})
        return
    for slug, error in run.failed:
        click.echo(f"Failed: {one_line(slug)}: {for_a_person(explained(error))}", err=True)
    counts = [f"{len(paths)} {outcome}" for outcome, paths in run.paths.items()]
    if run.failed:
        counts.append(f"{len(run.failed)} failed")
    kept = (f"Kept, because it was edited: {one_line(path)}" for path in sorted(run.paths["kept"]))
    echo([*kept, ", ".join(counts)])
