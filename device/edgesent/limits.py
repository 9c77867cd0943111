"""The sizes past which edgesent refuses, whichever interface is asked."""

MAX_TEXT_CHARACTERS = 50_000
MAX_REQUEST_TEXTS = 1_000
MAX_REQUEST_BYTES = 1 << 20
MAX_JSON_DEPTH = 32
MAX_LABELS = 100
