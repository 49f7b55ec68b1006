"""The most that a file may hold, so that a small one cannot cost minutes or gigabytes."""

# With its line end. A row whose quoted cells hold line ends may not run on for more either.
LINE_CHARACTERS = 16_000_000
CELL_CHARACTERS = 8_000_000
COLUMNS = 100_000
# The keys of JSON Lines beyond those of its fullest line. Each is a cell in every other line too.
EXTRA_KEYS = 5_000
GZIP_LAYERS = 8
# A sheet is held as a rectangle. One of more cells must be filled to this share.
SHEET_AREA, SHEET_FILLED_SHARE = 5_000_000, 0.05
WORKBOOK_BYTES = 300_000_000
# A workbook that unpacks to more bytes may not grow by more than this factor.
UNPACKED_BYTES, UNPACKED_FACTOR = 100_000_000, 100

LONG_CELL = f"a cell that is longer than the limit of {CELL_CHARACTERS:,} characters"
MANY_COLUMNS = f"more than the limit of {COLUMNS:,} columns"
