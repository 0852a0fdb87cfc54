"""From the starter to a model of one's own mail."""

import json
from pathlib import Path

import numpy as np
import pytest

import spamlogit
from spamlogit.base import times
from spamlogit.journal.lessons import Choice
from spamlogit.model.cutoffs import logit
from spamlogit.model.lesson import Lesson
from spamlogit.refit import schedule
from spamlogit.refit.suspects import like_spam
from spamlogit.refit.warming_up import counts_so_far
from spamlogit.service import refit
from spamlogit.service.verdicts import Origin
from tests.serve.running import serving
from tests.support import CHAT, EVERYDAY, SCAM, mail, mbox, read_rows, run, until

pytestmark = pytest.mark.filterwarnings("ignore::spamlogit.SpamlogitWarning")


def mails(label, rows):
    texts = [text for kind, text in rows if kind == label]
    return [mail(text, sender=f"{label}{at}@example.org") for at, text in enumerate(texts)]


SPAM, HAM = mails("spam", read_rows()), mails("ham", read_rows())


@pytest.fixture
def new():
    with spamlogit.Filter("spamlogit.joblib", "site.db") as site:
        yield site


def so_far(site):
    return counts_so_far(site.journal_store.journal, site.model)


def refitted(site):
    return refit.refit(site, settled_until=times.now())


def report(site, messages, **teacher):
    site.teach_all([Lesson(message, True) for message in messages], **teacher)


def test_no_mail_is_blocked_until_a_refit_has_ten_spam_and_150_ham(new):
    report(new, SPAM[:9])
    new.judge_all(HAM[:160])
    assert "9 of the 10 spam and 150 of the 150 ham" in refitted(new).reason
    verdict = new.judge(SPAM[0])
    assert (verdict.label, verdict.rule, verdict.points) == ("unsure", "WARMING_UP", 4.9)
    assert new.judge(SCAM).label == "spam"
    report(new, SPAM[9:30])
    assert refitted(new).replaced
    assert (new.judge(mail(SCAM)).label, new.judge(mail(SCAM)).rule) == ("spam", None)


def test_mail_that_the_starter_would_have_blocked_counts_as_ham(new, days_ago):
    days_ago(3)
    assert {verdict.rule for verdict in new.judge_all(SPAM[:5])} == {"WARMING_UP"}
    days_ago(0)
    new.judge_all(HAM[:5])
    assert so_far(new) == (0, 5)


def test_spam_that_nobody_reported_is_not_learnt_as_ham(new):
    new.judge_all(HAM + SPAM)
    report(new, SPAM[::2])
    assert refitted(new).replaced
    assert len(HAM) - 15 <= new.model.info["ham"] <= len(HAM) + 15
    assert new.model.predict(SPAM[1::2]).count("spam") >= 0.75 * len(SPAM[1::2])


def test_easy_spam_does_not_hide_the_unreported_spam_that_is_as_hard_as_the_reported():
    easy, reported = np.full(200, 6.0), np.linspace(-1, 1, 11)
    margins, is_lesson = np.append(easy, reported), np.arange(211) >= 200
    assert 0 < like_spam(margins, np.ones(211, bool), is_lesson) < 1
    assert like_spam(margins[:204], np.ones(204, bool), is_lesson[:204]) == 6  # too few to tell


def test_the_gate_guards_the_first_refit(new):
    ham = [text for label, text in read_rows(EVERYDAY) if label == "ham"][:60]
    new.judge_all(ham)
    new.teach_all([Lesson(CHAT + word, False) for word in "abcdefghij"])
    copies = [f"{text} {word}" for text in ham for word in "abcd"]
    examples = [refit.Example(key, True, text) for key, text in enumerate(copies)]
    outcome = refit.refit(new, settled_until=times.now(), more_examples=examples)
    assert (outcome.replaced, "would block" in outcome.reason) == (False, True)


def test_one_users_plain_spam_helps_everyone_until_it_is_undone(new):
    new.judge_all(HAM)
    report(new, SPAM[:30], user="ann")
    assert so_far(new).spam == 10  # it counts no further
    assert refitted(new).replaced
    assert new.judge(mail(SCAM), user="bob").label == "spam"
    new.undo(Choice(user="ann"))
    assert new.model.is_starter


def test_a_report_stays_one_users_own_where_the_mail_may_be_wanted(new, days_ago):
    issues = [mail(f"Club news {word}", sender="news@club.example") for word in ("one", "two")]
    days_ago(3)
    new.judge_all(issues, [Origin(user="bob")] * 2)
    days_ago(0)
    of_a_list = mail("Our sale", headers="List-Unsubscribe: <https://shop.example/out>\n")
    new.teach(SPAM[0], "ham", user="bob")
    report(new, [*issues, of_a_list, SPAM[0]], user="ann")
    assert so_far(new).spam == 0


def test_a_reported_mail_never_settles_under_another_verdict(new, days_ago):
    days_ago(3)
    for user in "u47", "u47@example.org":
        new.judge_all([SPAM[0], HAM[0]], [Origin(user=user)] * 2)
    report(new, SPAM[:1], user="u47@example.org")
    days_ago(0)
    assert so_far(new) == (1, 1)


def test_a_young_model_is_refitted_whenever_it_has_grown_by_a_quarter(new, days_ago, monkeypatch):
    monkeypatch.setattr(schedule, "LOOK_EVERY_SECONDS", 0)
    plan = schedule.RefitSchedule(new.journal_store.journal, period=100 * times.DAY)

    def is_due_after(messages):
        days_ago(3)
        new.judge_all(messages)
        days_ago(0)
        return plan.take_turn(new.model)

    report(new, SPAM[:30])
    assert [is_due_after(some) for some in (HAM[:149], HAM[149:], [])] == [False, True, False]
    assert refitted(new).replaced
    more = mails("ham", read_rows(EVERYDAY))
    assert [is_due_after(some) for some in (more[:50], more[50:60], [])] == [False, True, False]


def test_the_log_health_and_page_tell_the_same_story(new, journalled):
    new.teach_all([Lesson(ham, False) for ham in HAM[:160]])
    report(new, SPAM[:4])
    admin = {"SPAMLOGIT_ADMIN_TOKEN": "boss"}
    with serving("--allow-learn", "--refit-every", "24h", env=admin) as running:
        story = "it has 4 of the 10 spam and 150 of the 150 ham"
        until(lambda: story in running.log)
        assert story in running.http("/overview", Authorization="Bearer boss")
        counts = running.http("/health")["warming_up"]
        assert (counts["spam"], counts["spam_needed"], counts["ham_needed"]) == (4, 10, 150)
        report(new, SPAM[4:30])
        until(lambda: "the warm-up is over" in running.log)
        assert "warming_up" not in running.http("/health")


def test_without_a_journal_the_starter_passes_mail_and_says_how_to_get_a_model():
    done = run("filter", "-m", "starter", stdin=mail(SCAM))
    assert done.out.startswith("X-Spamlogit: ham")
    assert "spamlogit train" in done.err

    Path("in.mbox").write_bytes(mbox(mail(SCAM), mail(CHAT * 30 + SCAM, subject=SCAM)))
    done = run("predict", "-i", "in.mbox", "--explain", "--format", "json")
    assert done.err.count("warning:") == 2  # of the starter, and of mail: none of a script
    for answer in map(json.loads, done.out.splitlines()):
        assert (answer["label"], answer["unfamiliar"]) == ("ham", True)
        total = answer["bias"] + sum(reason["weight"] for reason in answer["reasons"])
        assert total == pytest.approx(logit(answer["probability"]), abs=1e-3)


def test_the_starter_blocks_mail_once_it_has_been_taught_enough():
    starter = spamlogit.load("starter")
    assert starter.predict([SCAM, mail(SCAM)]) == ["spam", "ham"]
    starter.learn(SPAM[:10] + HAM[:149], ["spam"] * 10 + ["ham"] * 149)
    assert starter.predict([SPAM[0], mail(SCAM)]) == ["spam", "ham"]
    starter.learn(HAM[149:150], ["ham"])
    assert starter.predict([mail(SCAM)]) == ["spam"]
