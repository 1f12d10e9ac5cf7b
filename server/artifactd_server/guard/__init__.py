"""The path guard: the only code that touches artifact and export files.

It performs each operation itself and never hands back a checked path. Every name below a root is
opened relative to its parent's descriptor with O_NOFOLLOW, so the kernel follows no link for us,
and swapping a folder for a link in mid-request gains nothing.

It trusts the path to a root, and cannot see through hard links or bind mounts. See docs/security.md.
"""
