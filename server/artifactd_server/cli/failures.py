"""A failure, with its remedy in the command line's own terms."""

import re
import shlex
import sys
from typing import Any

from artifactd.client import ArtifactError

from ..errors import Failure
from ..text import one_line

# The service's hints name request fields. For these reasons, a person needs flags and commands.
_HINTS = {
    "ARTIFACT_NOT_FOUND": "`artifactd list` shows what there is. --extra-dir adds a folder.",
    "DEADLINE_EXCEEDED": "Raise --timeout.",
    "PATH_NOT_ALLOWED": "A server reads under its --artifact-root and --read-root folders. It writes "
    "under an --export-root and any --allowed-root, and never where it reads or in .git.",
    "TARGET_EXISTS": "Pass --overwrite-unedited to refresh it unless someone has edited it, "
    "or choose another target. --overwrite replaces it, edits and all.",
    "TARGET_NOT_A_FILE": "Remove it, or choose another target.",
    "TOKEN_INVALID": "Set ARTIFACTD_TOKEN, or pass --token, with one from the server's --token-file.",
    "SCOPE_MISSING": "Pass --local to write on this machine, or use a token with the `export` scope.",
    "UNRECOGNIZED_ARTIFACT": "`read` takes a pack's JSON file, and `inspect` a definition too.",
}
_EDITED_HINT = "Keep it, or move it aside and export again. --overwrite would erase what is in it."


class CommandError(ArtifactError):
    """A failure whose hint is already for the command line."""


def explained(error: ArtifactError | Failure) -> CommandError:
    """`error` came from the client or, if it is a `Failure`, from work on this machine's own files."""
    if isinstance(error, CommandError):
        return error
    reason = error.code if isinstance(error, Failure) else error.reason
    hint = _HINTS.get(reason, error.hint)
    if error.details.get("edited"):
        hint = _EDITED_HINT
    elif reason == "UNAVAILABLE":
        hint = _no_server_hint()
    elif isinstance(error, Failure) and reason == "PATH_NOT_ALLOWED":
        hint = error.hint
    return CommandError(reason, error.cause, hint, details=error.details)


def for_a_person(error: CommandError) -> str:
    cause = one_line(f"{error.cause} ({error.reason})")
    return f"{cause}\nHint: {one_line(error.hint)}" if error.hint else cause


def for_a_script(error: CommandError) -> dict[str, Any]:
    return {**error.details, "code": error.reason, "message": error.cause, "hint": error.hint}


def _no_server_hint() -> str:
    hint = "Start one with `artifactd serve`, or check --server and the --tls options."
    kept, words = [], iter(sys.argv[1:])
    for word in words:
        # An address would clash with --no-server, and a token or a URL's query must not be shown.
        if word in ("--server", "--token"):
            next(words, None)
        elif not word.startswith(("--server=", "--token=")):
            kept.append(re.sub(r"(https?://[^?]*)\?.*", r"\1?...", word))
    return f"{hint} Or do without: {shlex.join(['artifactd', *kept, '--no-server'])}"
