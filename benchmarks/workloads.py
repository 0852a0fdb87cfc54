"""Writes the large inputs of the speed benchmark."""

import mailbox
from pathlib import Path
from random import Random

from benchmarks import corpora
from benchmarks.peers import tokenised


def write_messages(root: Path, stem: Path, count: int) -> None:
    """Each is the halves of two real messages; one second half in ten is from the other class."""
    sms, dice = corpora.read(root, "sms"), Random(0)
    rows = list(zip(sms.messages, sms.is_spam.tolist(), strict=True))
    by_class = {kind: [text for text, spam in rows if spam == kind] for kind in (False, True)}
    with (
        stem.with_suffix(".tsv").open("w") as table,
        stem.with_suffix(".txt").open("w") as lines,
        stem.with_suffix(".fasttext").open("w") as tokens,
    ):
        for _ in range(count):
            first, is_spam = dice.choice(rows)
            second = dice.choice(by_class[is_spam != (dice.random() < 0.1)])
            text = first[: len(first) // 2] + second[len(second) // 2 :]
            label = "spam" if is_spam else "ham"
            table.write(f"{label}\t{text}\n")
            lines.write(f"{text}\n")
            tokens.write(f"__label__{label} {tokenised(text)}\n")


def write_mail(mail: corpora.Corpus, stem: Path, count: int) -> None:
    """The corpus over and over, each round with a word of its own in the subject."""
    boxes = [mailbox.mbox(stem.with_suffix(suffix)) for suffix in (".ham", ".spam")]
    for number in range(count):
        repeat, row = divmod(number, len(mail.texts))
        marked = mail.texts[row].replace("\nSubject:", f"\nSubject: {chr(97 + repeat) * 3}", 1)
        boxes[int(mail.is_spam[row])].add(marked.encode("latin-1"))
    for box in boxes:
        box.close()
