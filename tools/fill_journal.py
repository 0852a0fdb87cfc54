"""A month of traffic from the sample data, to try the review page on (`make review`)."""

import sys
import warnings
from pathlib import Path
from random import Random
from unittest import mock

import spamlogit
from spamlogit.base import times
from spamlogit.service import refit
from spamlogit.sources.dataset import Sample

DATA = Path(__file__).parent.parent / "data"
RULES = '# The review page adds to this file.\n[block]\nauthors = ["promo-bot"]\n'


def rows_of(name: str) -> list[tuple[str, str]]:
    lines = (DATA / name).read_text("utf-8").splitlines()
    return [(label, text) for label, _, text in (line.partition("\t") for line in lines)]


def fill(folder: Path) -> None:
    labels, texts = zip(*rows_of("sample.tsv"), strict=True)
    spamlogit.train(texts, labels).save(folder / "spamlogit.joblib")
    (folder / "rules.toml").write_text(RULES)
    site = spamlogit.Filter(folder / "spamlogit.joblib", folder / "site.db", folder / "rules.toml")
    sample = Sample()
    sample.extend(texts)
    examples = refit.examples_of(sample, [label == "spam" for label in labels])
    refit.keep_data(site.require_journal("this").journal, site.model, examples)

    dice, now = Random(0), times.now()
    traffic = rows_of("everyday.tsv") + rows_of("languages.tsv")[::4]
    dice.shuffle(traffic)
    ages = sorted((dice.triangular(0, 28, 0) for _ in traffic), reverse=True)
    for (label, text), days in zip(traffic, ages, strict=True):
        with mock.patch.object(times, "now", return_value=now - int(days * times.DAY)):
            verdict = site.judge(text, author=f"visitor{dice.randrange(90)}")
            if verdict.label != label and dice.random() < 0.4:
                site.teach(verdict, label, by=dice.choice(["day shift", "night shift"]))
    site.close()


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore", category=spamlogit.SpamlogitWarning):
        fill(Path(sys.argv[1]))
