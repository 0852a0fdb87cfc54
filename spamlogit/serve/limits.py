"""What a client may ask. docs/server.md says what happens past each limit."""

REQUEST_BYTES = 25_000_000  # of a mail, also once it is inflated
JSON_BYTES = 10_000_000
TEXTS = 10_000  # in one request
HEADER_LINES, HEADER_LINE_BYTES = 100, 8_000  # of a request, not of its mail
CONNECTIONS = 400  # for each listener, so that both fit in the usual 1,024 open files
REQUEST_SECONDS = 15.0  # to begin a request, to send it, and to take the answer
