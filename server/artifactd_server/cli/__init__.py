"""The `artifactd` command."""

import gc
import os

# gRPC's core writes plain text to stderr, between our JSON lines and over our error messages.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")


def run() -> None:
    """Run the command. Pausing garbage collection during the imports saves a fifth of a short one's time."""
    gc.disable()
    from .main import main

    gc.freeze()
    gc.enable()
    main(prog_name="artifactd")
