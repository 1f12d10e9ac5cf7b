"""The `artifactd` command."""

import os

# gRPC's core writes plain text to stderr, between our JSON lines and over our error messages.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
