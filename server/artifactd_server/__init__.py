"""The artifactd service and its command line. docs/architecture.md follows a request through it."""

__version__ = "0.3.0"
