"""The `artifactd` command."""

import gc
import os

# gRPC's core writes plain text to stderr, between our JSON lines and over our error messages.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")


def run() -> None:
    """The collector is paused while the commands are imported, which saves a fifth of a short command."""
    gc.disable()
    from .main import main

    gc.freeze()
    gc.enable()
    main(prog_name="artifactd")
