"""What the filter decides, also on SpamAssassin's scale, which mail software expects."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from spamlogit.base.arrays import Flags, Floats, Indices
from spamlogit.base.errors import SpamlogitError
from spamlogit.base.messages import NOBODY, Comment, Message, Sender
from spamlogit.base.times import iso
from spamlogit.mail.sections import CommentText, Readable, Text
from spamlogit.model.cutoffs import LABELS, distance_from_threshold
from spamlogit.model.explanation import Explanation
from spamlogit.model.score import Reason
from spamlogit.rules.headers import Headers
from spamlogit.sources.decoding import repaired

REQUIRED_POINTS = 5.0
# In their order of precedence. WARMING_UP comes last, and only holds a verdict down.
RULE_POINTS = {
    "GTUBE": 1000.0,
    **dict.fromkeys(("ALLOW_SENDER", "ALLOW_AUTHOR"), -100.0),
    **dict.fromkeys(("BLOCK_SENDER", "BLOCK_AUTHOR", "BLOCK_LINK", "BLOCK_PHRASE"), 100.0),
    **dict.fromkeys(("HONEYPOT", "FLOOD"), 100.0),
    **dict.fromkeys(("KNOWN_CORRESPONDENT", "TRUSTED_AUTHOR"), -100.0),
}
GTUBE = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
MOST_STARS = 50
NAME_CHARS = 2_000


def least_distance_for(points: float) -> float:
    """Returns how far past the threshold a verdict has those points, which are rounded."""
    return points - REQUIRED_POINTS - 0.05


def holds_gtube(message: Readable, text: Text) -> bool:
    """The standard test string, which lets an administrator see that a mail filter is in place."""
    return isinstance(message, bytes) and (GTUBE.encode() in message or GTUBE in str(text))


class Origin(NamedTuple):
    """What the caller knows of a message."""

    user: str | None = None  # whom it is for: a mailbox, or a community
    author: str | None = None
    ref: str | None = None  # the caller's own id for it
    trap: bool = False  # a form's hidden field was filled in
    verdict: int | None = None  # its id, if it is in the journal and is being judged again

    @classmethod
    def checked(
        cls, *, user: object = None, author: object = None, ref: object = None, trap: object = None
    ) -> "Origin":
        if trap is not None and not isinstance(trap, bool):
            raise SpamlogitError("the trap must be true or false")
        names = checked_name(user, "user"), checked_name(author, "author"), checked_name(ref, "ref")
        return cls(*names, trap=bool(trap))


NO_ORIGIN = Origin()
UNRECORDED = Origin(ref="")  # for a row that could not be read, and only holds its place


def checked_name(value: object, name: str) -> str | None:
    """Returns None for a blank name. It takes a number too, as a chat's ids often are."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    if not isinstance(value, str | int) or isinstance(value, bool) or len(str(value)) > NAME_CHARS:
        raise SpamlogitError(f"the {name} must be a text of at most {NAME_CHARS:,} characters")
    return repaired(str(value))


def with_sender(message: Message, **fields: object) -> Message:
    """Returns a comment if any field of a `Sender` is given, or else the message as it is."""
    sender = Sender(**{name: checked_name(value, name) for name, value in fields.items()})
    if sender == NOBODY:
        return message
    if not isinstance(message, str):
        raise SpamlogitError("only a text takes a name, email, url or ip; a mail has its header")
    return Comment(message, sender)


class EmptyUser(SpamlogitError):
    pass


def checked_user(value: object) -> str | None:
    """For a lesson. An empty user is most likely an unset variable, and does not mean everyone."""
    if (user := checked_name(value, "user")) is None and value is not None:
        raise EmptyUser("the user is empty; name one, or leave it out to teach everyone")
    return user


class Verdict(NamedTuple):
    label: str
    probability: float
    log_odds: float
    threshold: float
    model: str | None = None  # its id
    reading: Text = ""  # the message as the model read it
    is_unfamiliar: bool = False
    rule: str | None = None  # that overruled the model
    explanation: Explanation | None = None
    message: Readable = ""
    id: int | None = None  # in the journal
    moment: int = 0
    user: str | None = None
    author: str | None = None
    given_ref: str | None = None
    taught: str | None = None  # as the journal has it later; a new verdict has no lesson yet
    entry: str | None = None  # of the rules, that matched
    note: str | None = None  # why an entry that allows did not apply

    def __repr__(self) -> str:
        return f"Verdict({self.label!r}, {self.probability:.6f}, id={self.id}, rule={self.rule!r})"

    @property
    def time(self) -> str:
        return iso(self.moment)

    @property
    def ref(self) -> str | None:
        if self.given_ref is None and isinstance(self.message, bytes):
            return Headers(self.message).message_id
        return self.given_ref

    @property
    def text(self) -> str:
        return str(self.message if isinstance(self.reading, CommentText) else self.reading)

    @property
    def is_spam(self) -> bool:
        return self.label == "spam"

    @property
    def points(self) -> float:
        """Exim goes by the points alone, so rounding must not carry a mail across the line."""
        if self.rule in RULE_POINTS:
            return RULE_POINTS[self.rule]
        distance = distance_from_threshold(self.log_odds, self.threshold)
        points = round(REQUIRED_POINTS + distance, 1) + 0.0  # never -0.0
        return max(points, REQUIRED_POINTS) if self.is_spam else min(points, REQUIRED_POINTS - 0.1)

    @property
    def symbol(self) -> str:
        """In the place of SpamAssassin's rule names."""
        return self.rule or f"SPAMLOGIT_{self.label.upper()}"

    def headers(self, *, spam_headers: bool) -> list[str]:
        headers = [f"X-Spamlogit: {self.label}; probability={self.probability:.6f}"]
        if self.rule:
            headers[0] += f"; rule={self.rule}"
        if not spam_headers:
            return headers
        if self.is_spam:  # spamass-milter can reject even a NO
            headers.append("X-Spam-Flag: YES")
        scores = f"score={self.points:.1f} required={REQUIRED_POINTS:.1f} tests={self.symbol}"
        return [
            *headers,
            f"X-Spam-Level: {'*' * min(int(self.points), MOST_STARS)}",
            f"X-Spam-Status: {'Yes' if self.is_spam else 'No'}, {scores}",
        ]


@dataclass(frozen=True, kw_only=True)
class Verdicts:
    """A batch's, by column: an object for each of a million lines would double the time."""

    model: str | None
    threshold: float
    moment: int
    messages: Sequence[Readable]
    origins: Sequence[Origin]  # or none
    texts: Sequence[Text]
    codes: Indices  # (messages,) into LABELS
    probabilities: Floats  # (messages,)
    log_odds: Floats  # (messages,)
    is_unfamiliar: Flags  # (messages,)
    user_reasons: Mapping[int, Sequence[Reason]]  # by row, where its user has lessons
    rules: Mapping[int, str] = field(default_factory=dict)  # by row, where one decided
    entries: Mapping[int, str] = field(default_factory=dict)  # by row, likewise
    notes: Mapping[int, str] = field(default_factory=dict)
    ids: Sequence[int | None] = ()  # or none, with no journal
    explanations: Sequence[Explanation] = ()

    def __iter__(self) -> Iterator[Verdict]:
        columns = self.codes, self.probabilities, self.log_odds, self.is_unfamiliar
        rows = zip(*(column.tolist() for column in columns), strict=True)
        for row, (code, probability, log_odds, is_unfamiliar) in enumerate(rows):
            origin = self.origins[row] if self.origins else NO_ORIGIN
            yield Verdict(
                LABELS[code],
                probability,
                log_odds,
                self.threshold,
                self.model,
                self.texts[row],
                is_unfamiliar,
                self.rules.get(row),
                self.explanations[row] if self.explanations else None,
                self.messages[row],
                self.ids[row] if self.ids else None,
                self.moment,
                origin.user,
                origin.author,
                origin.ref,
                entry=self.entries.get(row),
                note=self.notes.get(row),
            )
