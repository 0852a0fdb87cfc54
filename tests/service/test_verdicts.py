import contextlib
import math
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import spamlogit
from spamlogit.journal.errors import JournalError
from spamlogit.journal.journal import Journal
from spamlogit.model.cutoffs import Cutoffs, labels_of
from spamlogit.service.recorder import Recorder
from spamlogit.service.verdicts import RULE_POINTS, Origin, Verdict
from spamlogit.stats.probabilities import sigmoid
from tests.support import CHAT, ROOT, SCAM


def verdict(log_odds, threshold=0.5):
    probabilities = sigmoid(np.array([log_odds], float))
    (label,) = labels_of(Cutoffs(threshold).codes(probabilities))
    return Verdict(label, probabilities[0], log_odds, threshold)


@pytest.mark.parametrize(
    ("log_odds", "threshold", "points"),
    [
        (3, 0.5, "8.0"),
        (3, 0.9, "5.8"),
        (0, 0.5, "5.0"),
        (-0.01, 0.5, "4.9"),
        (-5.01, 0.5, "0.0"),
        (-math.inf, 0.5, "-45.0"),
        (-math.inf, 0, "4.9"),
        (45, 1, "5.0"),
    ],
)
def test_points(log_odds, threshold, points):
    assert f"{verdict(log_odds, threshold).points:.1f}" == points


def test_only_spam_is_flagged_and_a_point_is_a_star():
    assert verdict(2.9).headers(spam_headers=True)[1:] == [
        "X-Spam-Flag: YES",
        "X-Spam-Level: *******",
        "X-Spam-Status: Yes, score=7.9 required=5.0 tests=SPAMLOGIT_SPAM",
    ]
    assert verdict(-8).headers(spam_headers=True)[1:] == [
        "X-Spam-Level: ",
        "X-Spam-Status: No, score=-3.0 required=5.0 tests=SPAMLOGIT_HAM",
    ]
    assert verdict(99).headers(spam_headers=True)[2].count("*") == 50


def test_reasons_are_worked_out_only_when_they_are_asked_for(site):
    plain, explained = site.judge(SCAM), site.trial(SCAM, Origin())
    assert (plain.explanation, bool(explained.explanation.reasons)) == (None, True)


def test_a_flood_from_a_guest_is_known_by_the_email_address(saved):
    Path("rules.toml").write_text("[flood]\ncopies = 2")
    with spamlogit.Filter(saved, "site.db", "rules.toml") as site:
        assert [site.judge(CHAT, email="bo@example.org").rule for _ in "ab"] == [None, "FLOOD"]
        assert site.judge(CHAT, author="kim", email="bo@example.org").rule is None


def test_copies_that_arrive_together_count_each_other(saved, monkeypatch):
    Path("rules.toml").write_text("[flood]\ncopies = 2")
    both_have_looked, record = threading.Barrier(2), Recorder.record

    def record_late(*given):
        with contextlib.suppress(threading.BrokenBarrierError):
            both_have_looked.wait(0.3)
        return record(*given)

    monkeypatch.setattr(Recorder, "record", record_late)
    with spamlogit.Filter(saved, "site.db", "rules.toml") as site, ThreadPoolExecutor(2) as pool:
        assert set(pool.map(lambda _: site.judge(CHAT, author="bo").rule, "ab")) == {None, "FLOOD"}


def test_rules_still_decide_when_the_journal_cannot_be_read(saved, monkeypatch):
    Path("rules.toml").write_text('[block]\nauthors = ["bo"]')
    with spamlogit.Filter(saved, "site.db", "rules.toml") as site:
        monkeypatch.setattr(Journal, "reading", mock.Mock(side_effect=JournalError("locked")))
        with pytest.warns(spamlogit.SpamlogitWarning, match="locked"):
            assert site.judge(CHAT, author="bo").rule == "BLOCK_AUTHOR"


def test_each_rule_has_the_points_that_the_manual_gives():
    table = re.findall(r"(?m)^\| `([A-Z_]+)` \| (−?\d+) \|", (ROOT / "docs/rules.md").read_text())
    assert [(rule, float(n.replace("−", "-"))) for rule, n in table] == list(RULE_POINTS.items())
