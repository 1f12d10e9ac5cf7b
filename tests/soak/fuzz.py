"""Coverage-guided fuzzing of the conversions. Its arguments are libFuzzer's."""

import sys

import atheris

with atheris.instrument_imports(include=["artifactd_server"]):
    import accounting

atheris.Setup(sys.argv, accounting.check)
atheris.Fuzz()
