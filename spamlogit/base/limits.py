"""How much of an input is read. docs/data.md says what happens past each limit."""

# These two decide scores in every model format.
READ_CHARS = 1_000_000  # of a message, before cleaning
MAIL_BYTES = 5_000_000

LINE_CHARS = 10_000_000  # also of a quoted field that spans lines
COLUMNS = 1_000  # in which the text and the label are sought
JSON_DEPTH = 100
