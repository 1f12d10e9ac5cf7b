import click
import cloup

from .. import __version__
from . import commands
from .serve import serve


@cloup.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, message="artifactd %(version)s")
def main() -> None:
    """Read, export and inspect the JSON artifacts that AI tools leave on disk."""


main.section("Run the service", serve)
main.section("Call it", commands.list_, commands.read, commands.inspect, commands.diff, commands.export)
