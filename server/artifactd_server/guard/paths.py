"""The rules that a path must meet as text, before anything is opened."""

import os
from collections.abc import Sequence
from functools import lru_cache

from .. import limits
from ..errors import Failure, invalid
from ..text import quoted, well_formed

NAME_BYTES = 255
PATH_BYTES = 4095


@lru_cache(1024)
def clean(path: str, field: str, *suffixes: str) -> str:
    """Return `path` without `.` names or spare slashes. If it is refused, the error names `field`."""
    if not path.startswith("/"):
        raise _bad(field, path, "is not absolute", "Give a path on the server that starts with /.")
    if _size(path) > PATH_BYTES:
        raise _bad(field, path, "is too long", f"Keep a path to {PATH_BYTES} bytes.")
    names = [name for name in path.split("/") if name and name != "."]
    if ".." in names or "\0" in path:
        raise _bad(field, path, "has a .. or a NUL", "Spell the path without it.")
    if _size(path) > NAME_BYTES and max(map(_size, names), default=0) > NAME_BYTES:
        raise _bad(field, path, "has a name that is too long", f"Keep each name to {NAME_BYTES} bytes.")
    if suffixes and (not path.endswith(suffixes) or names[-1] in suffixes):
        endings = " or ".join(suffixes)
        raise _bad(field, path, f"is not a {endings} file", f"Name a file that ends in {endings}.")
    return "/" + "/".join(names)


def clean_all(folders: Sequence[str], field: str) -> list[str]:
    if len(folders) > limits.FOLDERS_PER_REQUEST:
        raise invalid(f"{field} has {len(folders)} entries.", f"Send {limits.FOLDERS_PER_REQUEST} at most.")
    return [clean(folder, field) for folder in folders]


def is_slug(text: str) -> bool:
    """Whether `text` plus `.json` is a file name that a request may ask for."""
    if text in ("", ".", "..") or "/" in text or "\0" in text or well_formed(text) != text:
        return False
    return _size(text) + len(".json") <= NAME_BYTES


def json_name(slug: str) -> str:
    if not is_slug(slug):
        hint = "Give the file's name less .json: no / or NUL, and 250 bytes at most."
        raise _bad("slug", slug, "is not a file name", hint)
    return f"{slug}.json"


def within(path: str, folder: str) -> bool:
    """Whether clean `path` is `folder` or lies under it, by whole names."""
    return path.startswith(folder) and (folder == "/" or path[len(folder) : len(folder) + 1] in ("", "/"))


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder != "/" else f"/{name}"


def split(path: str) -> tuple[str, str]:
    folder, _, name = path.rpartition("/")
    return folder or "/", name


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(os.fsencode(text))


def _bad(field: str, value: str, problem: str, hint: str) -> Failure:
    return invalid(f"{field} {quoted(value)} {problem}.", hint)
