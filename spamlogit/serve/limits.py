"""What a client may ask, and the ways of being refused. docs/server.md has each one's codes."""

REQUEST_BYTES = 25_000_000  # of a mail, also once it is inflated
JSON_BYTES = 10_000_000
FORM_BYTES, FORM_FIELDS = 2_000_000, 1_000  # of an Akismet request
TEXTS = 10_000  # in one request, and entries of the journal in one answer
HEADER_LINES, HEADER_LINE_BYTES = 100, 8_000  # of a request, not of its mail
CONNECTIONS = 400  # for each listener
REQUEST_SECONDS = 15.0  # to begin a request, to send it, and to take the answer

# Bodies past the first size share the second, and wait this long for their turn.
SMALL_BODY_BYTES, BYTES_IN_FLIGHT, TURN_SECONDS = 100_000, 75_000_000, 30.0
LOCK_SECONDS = 5.0  # that a lesson waits for the model's lock
LESSONS_SHARE = 0.5  # of the connections, that may be waiting with a lesson


class Refusal(Exception):
    """Its message goes to the client, and is never logged. Each transport has its own codes."""


class BadRequest(Refusal):
    pass


class TooLarge(Refusal):
    pass


class NotAllowed(Refusal):
    pass


class NotFound(Refusal):
    pass


class TooSlow(Refusal):
    pass


class Unavailable(Refusal):
    pass
