"""Bounds on input, each above anything real. docs/reference.md lists them for users."""

PICTURE_PIXELS = 160_000_000  # 17K cinema cameras record 141 million.
DURATION_SECONDS = 7 * 24 * 3600
EXPORTED_VIDEO_SECONDS = 3600  # in one export over HTTP or MCP
QUERY_CHARACTERS = 2_000
CONDITIONS = 32  # in one query
SHEET_PICTURES = 300  # on one contact sheet
TOPICS, TOPIC_EXAMPLES = 50, 12
HITS = 10_000  # offset + k
ASSET_ID_CHARACTERS = 1_000
METADATA_BYTES = 1_000_000
METADATA_DEPTH = 32
FEATURE_FILE_BYTES = 8 * 2**30
SUBTITLE_FILE_BYTES = 100 * 2**20
PICTURE_FILE_BYTES = 200 * 2**20
WHERE_KEYS = 100
FACET_FOLDERS, FACET_NAMES, FACET_VALUES = 10_000, 50, 100  # Beyond these, the commonest are given.
COLLECTIONS = 10_000
SELECTS = 10_000  # in one collection
COLLECTION_NAME_CHARACTERS = 200
NOTE_CHARACTERS = 10_000
WEIGHTS_BYTES = 500 * 2**20
REMEMBERED_DAYS = 30  # for a deleted file, in case it comes back; and for the log of edits
