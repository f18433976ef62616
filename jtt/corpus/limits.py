"""Limits on input, all far above real use. Input past one is refused before memory is spent on it."""

MAX_HOURS = 100
MAX_SECONDS = MAX_HOURS * 3600
MAX_FRAMES = 50_000_000
MAX_SEGMENTS = 2_000_000
MAX_ELEMENTS = 2_000_000
MAX_TEXT_BYTES = 256 * 2**20
MAX_PREPARED_BYTES = 4 * 2**30
MAX_NESTING = 32
MAX_NAME_BYTES = 240
SAMPLE_RATES = range(1_000, 384_001)
