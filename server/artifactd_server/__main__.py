"""`python -m artifactd_server`."""

from .cli import run

run()
