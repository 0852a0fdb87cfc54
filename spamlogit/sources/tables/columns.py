"""Decides which column holds the text, and which the label."""

import re
from collections.abc import Sequence
from functools import lru_cache

from spamlogit.base.errors import SpamlogitError, listed, parameter, quoted
from spamlogit.base.labels import CLASS_NAMES, canonical
from spamlogit.sources.options import ReadOptions

TEXT_NAMES = (
    *("text", "message", "msg", "sms", "body", "content", "comment", "tweet", "teks", "texto"),
    *("mensaje", "v2"),
)
# Such a word may stand before a text name: `email_text`, `Message Body`.
TEXT_PREFIXES = ("message", "msg", "sms", "text", "email", "mail", "comment", "raw", "full")
LABEL_NAMES = (
    *("label", "class", "category", "type", "target", "spam", "is_spam", "spam_ham", "ham_spam"),
    *("spam_label", "verdict", "v1", "comment_approved"),
)
# A column with such a name, also after `is`, says yes to ham.
HAM_NAMES = (
    *("ham", "not_spam", "non_spam", "no_spam", "notspam", "nonspam", "not_junk", "approved"),
    *("legit", "legitimate", "genuine", "clean", "safe", "good", "ok", "valid", "benign", "wanted"),
    *("accepted", "allowed", "published"),
)
WORDPRESS_STATUS = "comment", "approved"
# `type` or `category` may describe anything.
SURE_LABEL_NAMES = ("label",), ("class",), WORDPRESS_STATUS
TEXT_COLUMN, LABEL_COLUMN = parameter("text_column"), parameter("label_column")
_NUMBER_OR_DATE = re.compile(r"[\d\s.,:/+%TZ-]*")


@lru_cache(maxsize=1024)
def _words_of_short(name: str) -> tuple[str, ...]:
    if not re.fullmatch(r"[\w /.-]*\w[?:]?", name.strip()):
        return ()
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def _words(name: str) -> tuple[str, ...]:
    """Of `isSpam`, `is_spam` or `Is spam?`; none of what cannot be a column's name."""
    return _words_of_short(name) if len(name) < 40 else ()


def is_text_name(name: str) -> bool:
    words = _words(name)
    if len(words) == 2 and words[0] in TEXT_PREFIXES:
        words = words[1:]
    return len(words) == 1 and (words[0] in TEXT_NAMES or words[0].removesuffix("s") in TEXT_NAMES)


def is_label_name(name: str) -> bool:
    words = _words(name)
    return "_".join(words) in LABEL_NAMES or (
        len(words) < 3 and bool({"label", "labels"} & {*words})
    )


def is_ham_name(name: str) -> bool:
    """Of `is_ham`, `isHam`, `HAM?`, `ham_flag`, or `moderation.approved` in JSON."""
    words = _words(name.rpartition(".")[2])
    core = [word for word in words if word not in ("is", "was", "flag", "label", "marked", "as")]
    return "_".join(core).removeprefix("is") in HAM_NAMES


def is_wordpress_status(name: str) -> bool:
    return _words(name) == WORDPRESS_STATUS


def is_named(name: str, choice: str | None) -> bool:
    return choice is not None and name.strip().casefold() == choice.strip().casefold()


def is_unnamed(name: str) -> bool:
    return not name.strip() or name.startswith("Unnamed: ")


def _share(flags: Sequence[bool]) -> float:
    return sum(flags) / len(flags) if flags else 0


class Columns:
    """The columns of a table: their names, if it has a header, and a sample of their values."""

    def __init__(
        self,
        source: str,
        names: Sequence[str] | None,
        rows: Sequence[Sequence[str]],
        options: ReadOptions,
    ) -> None:
        self._source, self._options, self._row_count = source, options, len(rows)
        self._has_header = names is not None
        self._names = list(names) if names is not None else [""] * max(map(len, rows), default=0)
        self._values: list[list[str]] = [[] for _ in self._names]
        for row in rows:
            for values, cell in zip(self._values, row, strict=False):
                if cell.strip():
                    values.append(cell)
        self._all = range(len(self._names))

    def label(self) -> int:
        if self._options.label_column is not None:
            return self._chosen(self._options.label_column, LABEL_COLUMN)
        others = [i for i in self._all if not is_text_name(self._names[i])]
        if self._options.text_column is not None:
            texts = self._chosen_texts(self._options.text_column)
            others = [i for i in self._all if i not in texts]
        named = [i for i in others if is_label_name(self._names[i])]
        known = [i for i in others if self._holds_labels(i)]
        if not self._has_header:  # a few labels may have been pushed along by text that spilt
            known = [i for i in known if 2 * len(self._values[i]) >= self._row_count]
        spelt_out = [i for i in known if self._holds_class_names(i)]
        repetitive = [i for i in others if self._is_repetitive(i)]
        # A column of 0 and 1 may be any flag, so it yields to one whose name or words say more.
        by_name = [i for i in named if i in known or _words(self._names[i]) in SURE_LABEL_NAMES]
        certain = sorted({*spelt_out, *by_name})
        meaningful = [i for i in others if self._has_meanings(i)]
        of_ham = [i for i in {*known, *meaningful} if is_ham_name(self._names[i])]
        if any(i in meaningful for i in named):
            of_ham = []
        found = certain or sorted(of_ham) or named or known or meaningful or repetitive
        return self._only(found, "label", LABEL_COLUMN)

    def texts(self, label: int | None) -> list[int]:
        """The columns that are joined to make the text."""
        if (choice := self._options.text_column) is None:
            return [self._likeliest_text(label)]
        if label in (texts := self._chosen_texts(choice)):
            raise SpamlogitError(f"{TEXT_COLUMN} and {LABEL_COLUMN} name the same column")
        return texts

    def _chosen_texts(self, choice: str) -> list[int]:
        is_one_name = any(is_named(name, choice) for name in self._names)
        choices = [choice] if is_one_name else choice.split(",")
        return [self._chosen(one.strip(), TEXT_COLUMN) for one in choices]

    def _likeliest_text(self, label: int | None) -> int:
        others = [i for i in self._all if i != label]
        if named := [i for i in others if is_text_name(self._names[i])]:
            return self._only([i for i in named if self._values[i]] or named, "text", TEXT_COLUMN)
        worded = [i for i in others if self._holds_words(i)]
        prose = [i for i in worded if self._holds_prose(i)]
        if not self._has_header and prose:
            # Columns after the first prose that only some rows reach are that text's own spill.
            prose = [i for i in prose if i == prose[0] or len(self._values[i]) == self._row_count]
        return self._only(prose if self._has_header else prose or worded, "text", TEXT_COLUMN)

    def _holds_labels(self, column: int) -> bool:
        return _share([self._options.labels.is_known(v) for v in self._values[column]]) >= 0.5

    def _has_meanings(self, column: int) -> bool:
        labels, values = self._options.labels, self._values[column]
        return not labels.named and _share([labels.is_spam(v) is not None for v in values]) >= 0.5

    def _holds_class_names(self, column: int) -> bool:
        return _share([canonical(v) in CLASS_NAMES for v in self._values[column]]) >= 0.5

    def _is_repetitive(self, column: int) -> bool:
        values = self._values[column]
        return 2 * len(values) > self._row_count and len(set(values)) <= min(10, len(values) / 2)

    def _holds_words(self, column: int) -> bool:
        wordless = [bool(_NUMBER_OR_DATE.fullmatch(v)) for v in self._values[column]]
        return bool(wordless) and _share(wordless) < 0.5 and not self._holds_labels(column)

    def _holds_prose(self, column: int) -> bool:
        return _share([" " in v.strip() or not v.isascii() for v in self._values[column]]) >= 0.3

    def _chosen(self, choice: str, asked: str) -> int:
        matches = [i for i in self._all if is_named(self._names[i], choice)]
        if choice.isdecimal() and 1 <= int(choice) <= len(self._names):
            return int(choice) - 1
        if len(matches) == 1:
            return matches[0]
        cause = "fits several columns; give a number" if matches else "is not one of the columns"
        raise SpamlogitError(f"{self._source}: {asked} {quoted(choice)} {cause}\n{self._shown()}")

    def _only(self, found: list[int], role: str, asked: str) -> int:
        if len(found) == 1:
            return found[0]
        cause = f"found no {role} column"
        if found:
            cause = f"the {role} could be in column {' or '.join(str(i + 1) for i in found[:5])}"
        raise SpamlogitError(f"{self._source}: {cause}; name it with {asked}\n{self._shown()}")

    def _shown(self) -> str:
        firsts = [values[0] if values else "" for values in self._values]
        shown = self._names if self._has_header else firsts
        return "columns: " + listed([f"{i + 1} {quoted(name)}" for i, name in enumerate(shown)], 20)
