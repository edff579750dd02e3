"""What no real input comes near. Past a limit, reading stops at once, so memory and time stay bounded."""

RECORD_BYTES = 128 << 20
# Tags and attributes in one XML record. Each takes some 200 bytes in a parsed tree.
RECORD_MARKUP = 5_000_000
LINE_CHARACTERS = 32_000_000
DOCUMENT_CHARACTERS = 10_000_000
# Unpacked over packed size, once more than RECORD_BYTES have been unpacked. Real files stay under 30.
EXPANSION = 300
ARCHIVE_DEPTH = 2
REJECTED_PER_FILE = 100_000
