"""Coverage-guided fuzzing: `fuzz.py CHECK ARGUMENTS...`, with one of accounting.py's checks."""

import sys

import atheris

with atheris.instrument_imports(include=["artifactd_server"]):
    import accounting
    import artifactd_server.formats.documents.yaml_text  # noqa: F401

check = getattr(accounting, sys.argv.pop(1))
atheris.Setup(sys.argv, check)
atheris.Fuzz()
