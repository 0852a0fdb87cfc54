import pytest

import spamlogit
from spamlogit.base.errors import SpamlogitWarning
from spamlogit.service import candidates, refit
from spamlogit.service.verdicts import Taught
from spamlogit.service.warming_up import Counts
from tests.support import SCAM, mail, read_rows, run


def test_no_mail_is_blocked_until_a_refit_has_enough(monkeypatch):
    monkeypatch.setattr(candidates, "ENOUGH_MAIL", Counts(spam=30, ham=60))
    with pytest.warns(SpamlogitWarning, match="begins as the starter"):
        site = spamlogit.Filter("new.joblib", "site.db")
    assert site.judge(SCAM).label == "spam"
    for rows, is_enough in (read_rows()[:50], False), (read_rows()[50:150], True):
        site.teach_all([Taught(mail(text)) for _, text in rows], [r[0] == "spam" for r in rows])
        verdict = site.judge(mail(SCAM))
        assert (verdict.label, verdict.rule, verdict.points) == ("unsure", "WARMING_UP", 4.9)
        assert refit.refit(site, settled_until=0).replaced == is_enough
    verdict = site.judge(mail(SCAM))
    assert (verdict.label, verdict.rule) == ("spam", None)


def test_without_a_journal_the_starter_warns_of_mail():
    done = run("filter", "-m", "starter", stdin=mail(SCAM))
    assert done.out.startswith("X-Spamlogit: spam")
    assert "knows nothing of mail" in done.err
