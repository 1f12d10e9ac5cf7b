"""Deciding on an export and writing it: the same on the server and on a caller's own disk."""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from artifactd.v1.export_pb2 import ExportToPathRequest, ExportToPathResponse, HeaderStyle

from .. import limits
from ..errors import Failure, Reason, invalid
from ..formats.exports import export_header
from ..formats.exports.export_header import EXPORTED_AT, SHA256, SOURCE_JSON, Source, with_lf, without
from ..formats.packs.kinds import KINDS
from ..guard.atomic import Slot
from ..guard.reading import OnSize, Status, version
from ..guard.writing import Target
from ..text import quoted

# No export is larger, even with its text grown from UTF-16 and its line endings doubled.
_LARGEST = 4 * limits.FILE_BYTES
_DIGEST_LINE_BYTES = 100


class Exportable(NamedTuple):
    source: Source
    created_nanos: int | None
    markdown: bytes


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

    def last_look(slot: Slot, old: Status | None, existing: bytes | None) -> bool:
        check()
        if old is None or existing is None:
            return True
        return (
            slot.read(len(existing)) == existing
            and (new := slot.status()) is not None
            and version(new) == version(old)
        )

    with target.open() as slot:
        while True:  # Again if someone else wrote there meanwhile.
            old, existing = slot.status(), None
            if old and request.overwrite_unedited:
                existing = _read_existing(slot, old, on_size)
                text = with_lf(existing)
                is_intact = export_header.matches_digest(text)
                if not (_is_plain_export(text, pack) if is_intact is None else is_intact):
                    raise _edited(slot)
                if is_intact and _gist(text) == _gist(with_lf(content)):
                    slot.sync()  # The write that this repeats may have died before that step.
                    exported = export_header.exported_nanos(text) or now
                    return _response(pack, target, exported, unchanged=True)
            elif old and not request.overwrite:
                raise _exists(slot, content)
            if slot.write(content, old, partial(last_look, slot, old, existing)):
                return _response(pack, target, now, len(content), overwrote=old is not None)


def _read_existing(slot: Slot, old: Status, on_size: OnSize) -> bytes:
    if old.st_size <= _LARGEST:
        on_size(old.st_size)
        if existing := slot.read(old.st_size):
            return existing
    raise _edited(slot)


def _is_plain_export(text: bytes, pack: Exportable) -> bool:
    """With no digest, all that can be known untouched is a plain export of this very pack."""
    plain = (export_header.render(pack.source, pack.markdown, style, 0) for style in HeaderStyle.values())
    return _gist(text) in (_gist(with_lf(one)) for one in plain)


def _gist(text: bytes) -> bytes:
    """What two exports of one pack share, whenever and from wherever they were made."""
    return without(text, EXPORTED_AT, SOURCE_JSON, SHA256)


def _edited(slot: Slot) -> Failure:
    return Failure(
        Reason.TARGET_EXISTS,
        f"{quoted(slot.path)} has been edited, or is not known to be an untouched export.",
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
