"""Giving a replacement the owner, mode, ACL and extended attributes of the file that it replaces.

If our rights or the file system do not let us keep all of that, the new file is made stricter, so that nobody
gains access.
"""

import errno
import os
import struct
from contextlib import suppress

from .reading import Status

_ACL = "system.posix_acl_access"
# From acl(5) and linux/posix_acl_xattr.h: a version, then entries of a tag, rights and an ID.
_ACL_HEADER_BYTES, _ACL_ENTRY = 4, struct.Struct("<HHI")
_ACL_OWNING_GROUP, _ACL_MASK, _ACL_OTHERS = 0x04, 0x10, 0x20
_DECIDE_ACCESS = ("system.", "security.")
_OF_THE_OLD_CONTENT = {"security.capability", "security.evm", "security.ima"}
_REFUSALS = {errno.EPERM, errno.EACCES, errno.ENOTSUP, errno.EINVAL, errno.ENODATA}


def inherit(descriptor: int, folder: int, name: str, old: Status) -> None:
    """`descriptor` is the new file, which only we can open so far. The old one is `name` in `folder`."""
    keeps_group = _keep_owner(descriptor, old)
    mode = old.st_mode & 0o777
    # A change of group moves people between "group" and "others", so each gets only the rights that both had.
    if not keeps_group:
        both = mode >> 3 & mode & 0o7
        mode = mode & 0o700 | both << 3 | both
    if hasattr(os, "listxattr"):
        names = _names(old_path := f"/proc/self/fd/{folder}/{name}")
        if _ACL in _names(descriptor):  # It came from the folder's default ACL.
            os.removexattr(descriptor, _ACL)
        lost = [one for one in names if not _copy(one, old_path, descriptor, keeps_group)]
        if any(one.startswith(_DECIDE_ACCESS) for one in lost):
            mode &= 0o700
        elif _ACL in names:
            return  # An ACL sets the mode too.
    if os.fstat(descriptor).st_mode & 0o777 != mode:
        os.fchmod(descriptor, mode)


def _keep_owner(descriptor: int, old: Status) -> bool:
    """Keep the group if we belong to it, and the owner if we are root. Return whether the group is kept."""
    new = os.fstat(descriptor)
    with suppress(OSError):
        if new.st_gid != old.st_gid:
            os.fchown(descriptor, -1, old.st_gid)
        if new.st_uid != old.st_uid:
            os.fchown(descriptor, old.st_uid, -1)
    return os.fstat(descriptor).st_gid == old.st_gid


def _names(file: int | str) -> list[str]:
    """The names of a file's attributes. The ACL is last, since it may remove our right to set the rest."""
    try:
        names = os.listxattr(file, follow_symlinks=isinstance(file, int))
    except OSError as error:
        if error.errno not in (errno.ENOTSUP, errno.ENOENT):
            raise
        return []
    return sorted(set(names) - _OF_THE_OLD_CONTENT, key=lambda name: name.startswith("system."))


def _copy(name: str, old_path: str, descriptor: int, keeps_group: bool) -> bool:
    try:
        value = os.getxattr(old_path, name, follow_symlinks=False)
        os.setxattr(descriptor, name, value if keeps_group or name != _ACL else _for_another_group(value))
    except OSError as error:
        if error.errno not in _REFUSALS:
            raise
        return False
    return True


def _for_another_group(acl: bytes) -> bytes:
    """Adapt an ACL to a file whose owning group has changed, so that nobody gains access.

    The new group gets no rights. The old group's members become "others", so others get no more than that
    group had.
    """
    entries = list(_ACL_ENTRY.iter_unpack(acl[_ACL_HEADER_BYTES:]))
    most = {_ACL_OWNING_GROUP: 0, _ACL_OTHERS: 0o7}
    for tag, rights, _ in entries:
        if tag in (_ACL_OWNING_GROUP, _ACL_MASK):
            most[_ACL_OTHERS] &= rights
    limited = (_ACL_ENTRY.pack(tag, rights & most.get(tag, 0o7), who) for tag, rights, who in entries)
    return acl[:_ACL_HEADER_BYTES] + b"".join(limited)
