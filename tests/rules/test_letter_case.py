from pathlib import Path

import pytest

import spamlogit
from tests.support import CASES


def rules_on(model, path, texts):
    with spamlogit.Filter(model, rules=path) as site:
        return [site.judge(text).rule for text in texts]


def test_turkish_capitals(model):
    lines = (CASES / "rules/turkish-capitals.txt").read_text().splitlines()
    assert set(rules_on(model, CASES / "rules/turkish-capitals.toml", lines)) == {"BLOCK_PHRASE"}


@pytest.mark.parametrize(
    ("phrase", "typed"),
    [
        ("iş", "İŞ var"),
        ("İDDAA", "iddaa oyna"),
        ("ücretsiz", "ÜCRETSİZ".lower()),
        ("große prämie", "GROSSE PRÄMIE"),
        ("δωρεάν", "ΔΩΡΕΑΝ"),
    ],
)
def test_a_phrase_is_blocked_in_any_letter_case(model, phrase, typed):
    Path("rules.toml").write_text(f'[block]\nphrases = ["{phrase}"]\n')
    assert rules_on(model, "rules.toml", [typed]) == ["BLOCK_PHRASE"]
