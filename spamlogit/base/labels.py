"""What the values of a label column mean."""

import re
from collections.abc import Iterable

import numpy as np

from spamlogit.base.arrays import Flags
from spamlogit.base.errors import SpamlogitError, quoted

CLASS_NAMES = {"spam": True, "ham": False}
# These answer the question in the column's name, which is nearly always "is it spam?".
_ANSWERS = {"1": True, "0": False, "-1": False, "true": True, "false": False}
_ANSWERS |= {"yes": True, "no": False}
_LETTERS = {"t": True, "y": True, "f": False, "n": False}
_KINDS_OF_SPAM = dict.fromkeys(("junk", "scam", "fraud", "phishing", "smishing"), True)
_KINDS_OF_HAM = dict.fromkeys(("legitimate", "legit", "not spam"), False)
KNOWN = CLASS_NAMES | _ANSWERS
# These are also ordinary words and column names, so they find a column only where KNOWN cannot.
MORE_KNOWN = _LETTERS | _KINDS_OF_SPAM | _KINDS_OF_HAM
MORE_KNOWN |= dict.fromkeys(("normal", "ok", "otp", "non-spam"), False)
# These keep their meaning beside an option that names the other values.
_PLAIN_WORDS = CLASS_NAMES | _KINDS_OF_SPAM | _KINDS_OF_HAM
_SPELLINGS = dict.fromkeys(
    ("not_spam", "not-spam", "notspam", "non_spam", "non-spam", "non spam", "nonspam"), "not spam"
)
# What `predict`, database dumps, pandas, R and spreadsheets write for no label.
MISSING = ("", "unsure", "error", "\\n", "null", "nan", "<na>", "na", "n/a", "#n/a")
# What people and moderation tools write where nobody has decided yet.
UNDECIDED = (
    *("pending", "unknown", "undecided", "unlabeled", "unlabelled", "unreviewed", "unclassified"),
    *("uncertain", "unclear", "not sure", "maybe", "todo", "tbd", "?", "skip", "skipped"),
    *("review", "in review", "needs review", "pending review", "under review", "not reviewed"),
    *("hold", "held", "on hold", "queued", "waiting", "unmoderated", "awaiting moderation"),
)
_WHOLE_NUMBER = re.compile(r"(?:\+(?=\d))?(-?\d+)(?:[.,]0+)?(?:e\+?0+)?")


def canonical(label: str) -> str:
    label = label.strip().strip("\ufeff").casefold().replace("\N{MINUS SIGN}", "-")
    whole = _WHOLE_NUMBER.fullmatch(label)
    return whole[1] if whole else label


class Labels:
    """`spam_labels` and `ham_labels` are the values that the user has named as such."""

    def __init__(
        self,
        spam_labels: Iterable[str] = (),
        ham_labels: Iterable[str] = (),
        *,
        knows_more: bool = False,
        yes_is_ham: bool = False,
    ) -> None:
        self.spam_labels = frozenset(map(canonical, spam_labels))
        self.ham_labels = frozenset(map(canonical, ham_labels))
        if both := self.spam_labels & self.ham_labels:
            raise SpamlogitError(f"{quoted(min(both))} is named as both spam and ham")
        self.named, self._yes_is_ham = self.spam_labels | self.ham_labels, yes_is_ham
        self._known = self.named.union(KNOWN, MORE_KNOWN if knows_more else ())

    def where_yes_is_ham(self) -> "Labels":
        """Returns those of a column such as `is_ham`."""
        return Labels(self.spam_labels, self.ham_labels, yes_is_ham=True)

    @property
    def names_both_classes(self) -> bool:
        return bool(self.spam_labels and self.ham_labels)

    def is_known(self, label: str) -> bool:
        """Whether a cell can be told to be a label by its value alone."""
        return len(label) < 100 and canonical(label) in self._known

    def is_missing(self, label: str) -> bool:
        name = canonical(label)
        is_undecided = name.replace("_", " ").replace("-", " ") in UNDECIDED
        return not label or ((name in MISSING or is_undecided) and name not in self.named)

    def is_spam(self, label: str) -> bool | None:
        """None for a label that means nothing known."""
        name = canonical(label)
        if name in self.named:
            return name in self.spam_labels
        if self.names_both_classes:
            return None
        name = _SPELLINGS.get(name, name)
        if self.named:  # the rest is of the other class
            return _PLAIN_WORDS.get(name, bool(self.ham_labels))
        if self._yes_is_ham and (answer := (_ANSWERS | _LETTERS).get(name)) is not None:
            return not answer
        return KNOWN.get(name, MORE_KNOWN.get(name))


def is_yes_or_no(label: str) -> bool:
    return canonical(label) in _ANSWERS | _LETTERS


def has_three_signs(labels: Iterable[str]) -> bool:
    """Then -1 may mean "no label", or 0 may."""
    return {"-1", "0"} <= set(map(canonical, labels))


def checked_labels(labels: Iterable[object], expected: int) -> Flags:
    """Whether each of a caller's labels means spam."""
    names = list(map(str, labels))
    if len(names) != expected:
        raise SpamlogitError(f"there are {expected:,} texts but {len(names):,} labels")
    meanings = {name: Labels().is_spam(name) for name in dict.fromkeys(names)}
    for name, meaning in meanings.items():
        if meaning is None:
            raise SpamlogitError(f"unknown label {quoted(name)}; use spam and ham, or 1 and 0")
    if has_three_signs(meanings):
        raise SpamlogitError("the labels have both -1 and 0; use just one of them for ham")
    return np.array([meanings[name] for name in names], bool)
