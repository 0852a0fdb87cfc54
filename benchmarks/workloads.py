"""Writes the large inputs of the speed benchmark."""

import mailbox
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

from benchmarks import corpora
from benchmarks.peers import tokenised


def generated(root: Path, count: int) -> Iterator[tuple[str, str]]:
    """Each is the halves of two real messages; one second half in ten is from the other class."""
    rows, dice = sms_rows(root), Random(0)
    by_class = {kind: [text for label, text in rows if label == kind] for kind in ("ham", "spam")}
    for _ in range(count):
        label, first = dice.choice(rows)
        is_spam = (label == "spam") != (dice.random() < 0.1)
        second = dice.choice(by_class["spam" if is_spam else "ham"])
        yield label, first[: len(first) // 2] + second[len(second) // 2 :]


def sms_rows(root: Path) -> list[tuple[str, str]]:
    sms = corpora.read(root, "sms")
    return [("spam" if y else "ham", t) for y, t in zip(sms.is_spam, sms.messages, strict=True)]


def write_table(rows: Iterable[tuple[str, str]], stem: str) -> None:
    with open(f"{stem}.tsv", "w") as table:
        table.writelines(f"{label}\t{text}\n" for label, text in rows)


def write_for_all(rows: Iterable[tuple[str, str]], stem: str) -> None:
    """As a table, as plain lines, and as fastText wants them."""
    rows = list(rows)
    write_table(rows, stem)
    Path(f"{stem}.txt").write_text("".join(f"{text}\n" for _, text in rows))
    Path(f"{stem}.fasttext").write_text("".join(f"__label__{y} {tokenised(t)}\n" for y, t in rows))


def write_mail(mail: corpora.Corpus, stem: Path, count: int) -> None:
    """The corpus over and over, each round with a word of its own in the subject."""
    boxes = [mailbox.mbox(stem.with_suffix(suffix)) for suffix in (".ham", ".spam")]
    for number in range(count):
        repeat, row = divmod(number, len(mail.texts))
        marked = mail.texts[row].replace("\nSubject:", f"\nSubject: {chr(97 + repeat) * 3}", 1)
        boxes[int(mail.is_spam[row])].add(marked.encode("latin-1"))
    for box in boxes:
        box.close()
