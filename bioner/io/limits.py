"""What no real input comes near. Past a limit, reading stops at once, so memory and time stay bounded."""

RECORD_BYTES = 128 << 20
# Tags and attributes in one XML record. Each takes some 200 bytes in a parsed tree.
RECORD_MARKUP = 5_000_000
LINE_CHARACTERS = 32_000_000
# All the lines of one record of a text format, its annotations included.
RECORD_CHARACTERS = 32_000_000
RECORD_LINES = 500_000
DOCUMENT_CHARACTERS = 5_000_000
# These two formats are read whole.
BIOC_JSON_CHARACTERS = 64_000_000
CONLL_LINES = 5_000_000
CONLL_CHARACTERS = 256_000_000
# Unpacked over packed size, so far and summed over all levels of an archive. Real files stay under 30.
EXPANSION = 400
EXPANSION_GRACE_BYTES = 16 << 20
# Parquet and Excel store a repeated text once, so honest tables expand more than archives do.
TABLE_GRACE_BYTES = 128 << 20
ARCHIVE_DEPTH = 2
REJECTED_PER_FILE = 100_000
