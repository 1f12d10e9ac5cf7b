"""The limits that callers can meet. docs/deploying.md lists them."""

KIB = 1 << 10
MIB = 1 << 20

FILE_BYTES = 32 * MIB
REQUEST_BYTES = 8 * MIB
DEPTH = 100
VALUES = 2_000_000
FOLDERS_PER_REQUEST = 64
WARNINGS = 100
WARNING_BYTES = 1000

# What a default client accepts, less room for an envelope full of warnings and a page token.
REPLY_BYTES = 4 * MIB - 128 * KIB
# A document or a reply up to this size does not wait for a thread or for memory.
SMALL_BYTES = 64 * KIB

DEFAULT_ITEMS = 100
MAX_ITEMS = 500
DEFAULT_PAGE = 50
MAX_PAGE = 500
MAX_BATCH = 500
QUERY_WORDS = 32
CITED_PATHS = 64
SIMILAR_TEXT_BYTES = 64 * KIB

# A file that has not changed for this long is taken to be finished. A container's CPU limit can pause a
# writer for half as long.
WRITER_PAUSE_SECONDS = 0.2

FETCH_SECONDS = 10
REDIRECTS = 3
FETCHES = 64

WATCHES = 2000
WATCHED_FOLDER_SETS = 64

# How many calls may wait in any one queue. The next one fails as OVERLOADED.
BACKLOG = 256
