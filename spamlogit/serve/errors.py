"""Why a request gets no answer. Each transport has its own code for each kind."""


class Refusal(Exception):
    """Its message goes to the client, and is never logged."""


class BadRequest(Refusal):
    pass


class TooLarge(Refusal):
    pass


class NotAllowed(Refusal):
    pass


class TooSlow(Refusal):
    pass


class Unavailable(Refusal):
    pass
