"""How much of an input is read. docs/data.md says what happens past each limit."""

# These decide scores, so they are part of the model format.
READ_CHARS = 1_000_000  # of a message, before cleaning
SCORED_CHARS = 3_000  # of a message, after cleaning
MAIL_BYTES = 5_000_000
MAIL_LINES = 100_000
MAIL_PARTS = 500
MIME_DEPTH = 30
HEADER_CHARS = 4_000
HEADER_PARAMETERS = 30
HTML_TAGS = 10_000  # the parser is quadratic in their nesting

LINE_CHARS = 10_000_000  # also of a quoted field that spans lines
COLUMNS = 1_000  # in which the text and the label are sought
JSON_DEPTH = 100
