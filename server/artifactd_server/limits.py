"""The limits that callers can meet. docs/deploying.md lists them."""

MIB = 1 << 20

FILE_BYTES = 32 * MIB
REQUEST_BYTES = 8 * MIB
JSON_DEPTH = 100
FOLDERS_PER_REQUEST = 64
WARNINGS = 100
WARNING_BYTES = 1000

# What a default client accepts, less room for an envelope full of warnings and a page token.
REPLY_BYTES = 4 * MIB - 128 * 1024

FETCH_SECONDS = 10
REDIRECTS = 3

THREADS = 256
# Past either of these, a call gets OVERLOADED. Fetches, large files and listings may each keep
# WAITERS threads waiting, so that together they cannot take the threads that small reads need.
BACKLOG = 256
WAITERS = 64

LARGE_BYTES = 2 * MIB
