"""`artifactd sync`."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from ..formats.packs.kinds import KINDS, Kind
from ..text import one_line
from . import params
from .export import front_matter_option
from .failures import explained, for_a_person, for_a_script
from .filters import all_pages, filter_options, has_any, limit_option
from .help import Command, option, option_group
from .output import echo, echo_json, note, warn
from .session import Session, with_session

if TYPE_CHECKING:
    from ..handoff.sync import Sync

_REMARKS = {
    "outdated": "Outdated, because it was edited and its pack has changed since",
    "stale": "Stale, because its pack is gone",
    "deleted": "Deleted, because its pack is gone",
}


@click.command(cls=Command)
@click.argument("folder", type=params.Path(), metavar="DIR")
@params.pack_argument(required=False)
@filter_options(limit_option())
@option_group(
    "Options",
    option("--index", is_flag=True, help="Keep a README.md in each folder that links to its pages."),
    option("--delete", is_flag=True, help="Delete pages whose pack is gone, unless they were edited."),
    option("--dry-run", is_flag=True, help="Report what would happen, and change nothing."),
    option("--quiet", is_flag=True, help="Print only outdated, stale and deleted pages, and failures."),
    option("--verbatim", is_flag=True, help="Copy each pack's own markdown, which is not safe to publish."),
    front_matter_option,
)
@with_session
async def sync(
    session: Session,
    folder: str,
    pack: Kind | None,
    index: bool,
    delete: bool,
    dry_run: bool,
    quiet: bool,
    verbatim: bool,
    header_style: Any,
    extra_dirs: Sequence[str],
    **filters: Any,
) -> None:
    """Keep a folder of pages for a docs site up to date with the packs.

    Each becomes DIR/<incident|repo|change>/<slug>.md, on this machine. A file that someone has edited is
    kept.
    """
    from ..handoff.docs_folder import DocsFolder  # Here, so that other commands start sooner.
    from ..handoff.sync import Options, Sync

    def show_warning(warning: str) -> None:
        if not quiet:
            warn(warning)

    listing = everything = await all_pages(session, pack, extra_dirs=extra_dirs, **filters)
    for warning in listing.envelope.warnings:
        show_warning(warning)
    if has_any(filters):
        everything = await all_pages(session, pack, extra_dirs=extra_dirs)
    docs = DocsFolder(folder, [pack] if pack else list(KINDS.values()), session.own_stores, dry_run)
    options = Options(verbatim, header_style, index, delete, extra_dirs)
    run = Sync(session.client, docs, everything, options, show_warning)
    jobs = run.plan(listing.artifacts)
    progress: Any
    with click.progressbar(
        length=len(jobs),
        file=sys.stderr,
        show_pos=True,
        show_percent=True,
        hidden=quiet or not (jobs and sys.stderr.isatty()),
    ) as progress:
        await run.run(jobs, progress.update)
    _report(run, session.as_json, quiet, dry_run)
    if run.failed:
        raise click.exceptions.Exit(1)


def _report(run: "Sync", as_json: bool, quiet: bool, dry_run: bool) -> None:
    if as_json:
        failed = [{"slug": slug, "error": for_a_script(explained(error))} for slug, error in run.failed]
        echo_json({outcome: sorted(paths) for outcome, paths in run.paths.items()} | {"failed": failed})
        return
    for slug, error in run.failed:
        note(f"Failed: {one_line(slug)}: {for_a_person(explained(error))}")
    remarks = {} if quiet else dict.fromkeys(run.paths["kept"], "Kept, because it was edited")
    for outcome, remark in (_REMARKS | ({"deleted": "Would be deleted"} if dry_run else {})).items():
        remarks |= dict.fromkeys(run.paths[outcome], remark)
    echo((f"{remark}: {one_line(path)}" for path, remark in sorted(remarks.items())), may_page=False)
    if not quiet:
        counts = [
            f"{len(paths)} {name}" for name, paths in run.paths.items() if paths or name not in _REMARKS
        ]
        counts += [f"{len(run.failed)} failed"] if run.failed else []
        counts += ["stopped early"] if run.has_stopped else []
        echo([", ".join(counts) + (" (a dry run: nothing was changed)" if dry_run else "")])
