"""The `artifactd` command, and the commands under it."""

import click
import cloup

from .. import __version__
from .diff import diff
from .export import export
from .inspect import inspect
from .listing import list_
from .mcp import mcp
from .read import read
from .serve import serve
from .sync import sync
from .watch import watch


@cloup.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, message="artifactd %(version)s")
def main() -> None:
    """Find, read, export and inspect the artifacts that AI tools leave on disk.

    For completion in bash: eval "$(_ARTIFACTD_COMPLETE=bash_source artifactd)"
    """


main.section("Run the service", serve, mcp)
main.section("Call it", list_, watch, read, inspect, diff, export, sync)
