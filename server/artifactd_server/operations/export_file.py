"""Deciding on an export and writing it: the same on the server and on a caller's own disk."""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from artifactd.v1.export_pb2 import ExportToPathRequest, ExportToPathResponse, HeaderStyle

from .. import limits
from ..errors import Failure, Reason, invalid
from ..formats.exports import export_header
from ..formats.exports.export_header import EXPORTED_AT, SHA256, SOURCE_JSON, Source, as_written, without
from ..formats.packs.kinds import KINDS
from ..guard.atomic import Slot
from ..guard.reading import OnSize, Status, version
from ..guard.writing import Target
from ..text import quoted

# No export is larger, even with its text grown from UTF-16 and its line endings doubled.
_LARGEST = 4 * limits.FILE_BYTES
_DIGEST_LINE_BYTES = 100


class Exportable(NamedTuple):
    """What an export needs of a pack."""

    source: Source
    created_nanos: int | None
    markdown: bytes


class Existing(NamedTuple):
    """A file that is where an export would go."""

    path: str
    status: Status
    content: bytes  # Empty if we may not read it, or it is too large to be an export.
    text: bytes  # The content, with the changes that git and prettier make undone.


def check_options(request: ExportToPathRequest) -> None:
    if request.overwrite and request.overwrite_unedited:
        raise invalid("overwrite and overwrite_unedited are both set.", "Set one at most.")
    if request.header_style not in HeaderStyle.values():
        raise invalid("header_style is unknown.", "Use HEADER_STYLE_FRONT_MATTER, or leave it unset.")


def write_export(
    pack: Exportable,
    target: Target,
    request: ExportToPathRequest,
    on_size: OnSize = lambda _: None,
    check: Callable[[], None] = lambda: None,
) -> ExportToPathResponse:
    """`check` runs just before the file becomes visible, and may raise to call the export off."""
    now = time.time_ns() // 10**6 * 10**6
    content = export_header.render(
        pack.source, pack.markdown, request.header_style, now, request.overwrite_unedited
    )

    with target.open() as slot:
        if request.overwrite_unedited:
            old, is_written = refresh(slot, content, pack, on_size, check)
            if old and not is_written:
                return _response(pack, target, export_header.exported_nanos(old.text) or now, unchanged=True)
            return _response(pack, target, now, len(content), overwrote=old is not None)
        while True:  # Again if someone else took the name meanwhile.
            if (status := slot.status()) and not request.overwrite:
                raise _exists(slot, content)
            if slot.write(content, status, partial(_last_look, slot, None, check)):
                return _response(pack, target, now, len(content), overwrote=status is not None)


def refresh(
    slot: Slot,
    content: bytes,
    pack: Exportable | None,
    on_size: OnSize = lambda _: None,
    check: Callable[[], None] = lambda: None,
) -> tuple[Existing | None, bool]:
    """Write over a file unless someone has edited it. Return what was there, and whether it was written."""
    while True:  # Again if someone else wrote there meanwhile.
        old = read_existing(slot, on_size)
        if old and is_up_to_date(old, content, pack):
            slot.sync()  # An earlier export may have written the file and died before it synced.
            return old, False
        if slot.write(content, old.status if old else None, partial(_last_look, slot, old, check)):
            return old, True


def read_existing(slot: Slot, on_size: OnSize = lambda _: None) -> Existing | None:
    while status := slot.status():
        content = None
        if status.st_size <= _LARGEST:
            on_size(status.st_size)
            content = slot.read(status.st_size)
        if content is not None or _has_version(slot, status):  # If not, it was replaced as we read it.
            return Existing(slot.path, status, content or b"", as_written(content or b""))
    return None


def is_up_to_date(old: Existing, content: bytes, pack: Exportable | None) -> bool:
    """Whether `content` would change nothing. It fails if the file may hold someone's edits."""
    is_intact = export_header.matches_digest(old.text)
    if not (pack and _is_plain_export(old.text, pack) if is_intact is None else is_intact):
        raise _edited(old.path)
    return bool(is_intact) and _gist(old.text) == _gist(as_written(content))


def is_still_there(slot: Slot, old: Existing) -> bool:
    return slot.read(len(old.content)) == old.content and _has_version(slot, old.status)


def _has_version(slot: Slot, status: Status) -> bool:
    return (now := slot.status()) is not None and version(now) == version(status)


def _last_look(slot: Slot, old: Existing | None, check: Callable[[], None]) -> bool:
    check()
    return old is None or is_still_there(slot, old)


def _is_plain_export(text: bytes, pack: Exportable) -> bool:
    """Whether `text` is a plain export of this pack. Without a digest, only that proves it unedited."""
    plain = (export_header.render(pack.source, pack.markdown, style, 0) for style in HeaderStyle.values())
    return _gist(text) in (_gist(as_written(one)) for one in plain)


def _gist(text: bytes) -> bytes:
    """An export without the header lines that vary between exports of the same pack."""
    return without(text, EXPORTED_AT, SOURCE_JSON, SHA256)


def _edited(path: str) -> Failure:
    return Failure(
        Reason.TARGET_EXISTS,
        f"{quoted(path)} has been edited, or is not known to be an untouched export.",
        "Keep it, or move it aside and export again. overwrite would erase what is in it.",
        edited=True,
        same_content=False,
    )


def _exists(slot: Slot, content: bytes) -> Failure:
    existing = slot.read(len(content) + _DIGEST_LINE_BYTES) or b""
    if same_content := without(existing, EXPORTED_AT, SHA256) == without(content, EXPORTED_AT):
        slot.sync()  # The caller will take this for success.
    return Failure(
        Reason.TARGET_EXISTS,
        f"{quoted(slot.path)} already exists.",
        "Set overwrite_unedited to refresh it unless someone has edited it, or choose another target_path. "
        "overwrite replaces it, edits and all.",
        same_content=same_content,
    )


def _response(
    pack: Exportable,
    target: Target,
    exported_nanos: int,
    size: int = 0,
    overwrote: bool = False,
    unchanged: bool = False,
) -> ExportToPathResponse:
    response = ExportToPathResponse(
        target_path=target.path, bytes_written=size, overwrote=overwrote, unchanged=unchanged
    )
    response.exported_at.FromNanoseconds(exported_nanos)
    provenance = response.provenance
    provenance.pack = KINDS[pack.source.pack].number
    provenance.slug = pack.source.slug
    provenance.source_json_path = pack.source.source_json
    if pack.created_nanos is not None:
        provenance.created_at.FromNanoseconds(pack.created_nanos)
    return response
