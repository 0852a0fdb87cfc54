"""A filter that begins as the starter, in a made-up language, and hears only of missed spam."""

import contextlib
from random import Random

import pytest

import spamlogit
from benchmarks import young_sites
from spamlogit.journal.lessons import Choice
from spamlogit.model.lesson import Lesson
from spamlogit.refit import traffic
from spamlogit.service import traffic_fitter
from tests.serve.running import serving
from tests.support import run, run_json, until

pytestmark = pytest.mark.filterwarnings("ignore::spamlogit.SpamlogitWarning")

_dice = Random(0)
_SYLLABLES = [first + second for first in "ŋþðłřçžģ" for second in "åøūėõ"]
_WORDS = ["".join(_dice.choices(_SYLLABLES, k=3)) for _ in range(110)]
COMMON, OF_HAM, OF_SPAM = _WORDS[:30], _WORDS[30:90], _WORDS[90:]
HAM, SPAM = (
    [" ".join(_dice.sample(COMMON, 7) + _dice.sample(own, 5)) for _ in range(300)]
    for own in (OF_HAM, OF_SPAM)
)
LATER = HAM[200:] + SPAM[200:]


def opened(name="site"):
    return contextlib.closing(spamlogit.Filter(f"{name}.joblib", f"{name}.db"))


@pytest.fixture
def young():
    with opened() as site:
        yield site


def live(site, *, rounds=10, start=0):
    """Each round has ten ham, and one spam that is reported."""
    for at in range(start, start + rounds):
        site.judge_all([*HAM[10 * at : 10 * at + 10], SPAM[at]])
        site.teach(SPAM[at], "spam")


def blocked(model, texts):
    return model.predict(texts).count("spam")


def scores(site):
    return site.model.predict_proba(LATER).tolist()


def test_reports_of_spam_alone_teach_it_the_language(young):
    live(young, rounds=20)
    assert blocked(young.model, HAM[200:]) == 0
    assert blocked(young.model, SPAM[200:]) > 70
    assert scores(young) == spamlogit.load("site.joblib").predict_proba(LATER).tolist()


def test_with_the_traffic_for_ham_there_is_no_warning_of_drift(young, recwarn):
    live(young, rounds=12)
    assert not [each for each in recwarn if "nearly all" in str(each.message)]


def test_unreported_copies_of_a_report_do_not_outweigh_it(young):
    young.judge_all(HAM[:100] + [f"{SPAM[0]} {word}" for word in OF_HAM])
    young.teach(SPAM[0], "spam")
    assert young.judge(f"{SPAM[0]} {COMMON[0]}").label == "spam"


def test_one_report_reaches_a_new_campaign_on_a_large_site(young):
    young.judge_all(HAM + SPAM[:20])
    young.teach_all([Lesson(text, True) for text in SPAM[:220]])
    campaign = "vurbo kleptan smirgol handu prazzle nivu quolt"
    assert young.judge(campaign).label == "ham"
    young.teach(campaign, "spam")
    assert young.judge(f"{campaign} ok").label == "spam"


def test_an_undone_lesson_leaves_no_trace_in_later_fits(young):
    with opened("other") as other:
        for site in young, other:
            live(site, rounds=3)
        young.teach(HAM[35], "spam", by="troll")
        for site in young, other:
            live(site, start=3, rounds=5)
        assert scores(young) != scores(other)
        young.undo(Choice(by="troll"))
        assert scores(young) == scores(other)


def test_a_purged_verdict_leaves_no_trace_in_the_fit(young):
    with opened("other") as other:
        young.judge(HAM[200], author="ann")
        for site in young, other:
            live(site, rounds=4)
        assert scores(young) != scores(other)
        run("purge", "--journal", "site.db", "--author", "ann")
        young.follow()
        assert scores(young) == scores(other)


def test_a_users_lesson_stays_their_own(young):
    with opened("other") as other:
        for site in young, other:
            live(site, rounds=3)
        young.teach(HAM[0], "spam", user="kim")
        for site in young, other:
            live(site, start=3, rounds=1)
        assert scores(young) == scores(other)
    assert [young.judge(HAM[0], user=user).label for user in ("kim", "lee")] == ["spam", "ham"]


@pytest.mark.parametrize(
    ("limit", "most", "messages"), [("MOST_MESSAGES", 50, 50), ("MOST_CHARS", 83 * 30, 30)]
)
def test_a_fit_takes_only_the_newest_traffic(young, monkeypatch, limit, most, messages):
    monkeypatch.setattr(traffic, limit, most)
    young.judge_all(HAM)
    young.teach(SPAM[0], "spam")
    assert young.model.lessons.fit_source.messages == messages


def test_a_lesson_holds_though_the_fit_fails(young, monkeypatch):
    live(young, rounds=3)

    def fail(*_):
        raise MemoryError

    monkeypatch.setattr(traffic_fitter.TrafficFitter, "_fit_for", fail)
    with pytest.warns(spamlogit.SpamlogitWarning, match="not fitted to the traffic"):
        young.teach(HAM[0], "spam")
    assert young.judge(HAM[0]).label == "spam"


def test_the_server_fits_after_it_has_answered_and_says_so():
    with serving(
        "--allow-learn", "--journal", "site.db", listeners=["--http", "127.0.0.1:0"]
    ) as up:
        up.labels(*HAM[:200])
        up.http("/v1/learn?as=spam", {"texts": SPAM[:20]})
        assert set(up.labels(*SPAM[:20])) == {"spam"}
        until(lambda: "warming_up" not in up.http("/health"))
        assert up.http("/health")["fitted_to"]["lessons"] == 20
        assert up.labels(*SPAM[200:]).count("spam") > 70
        assert "spam" not in up.labels(*HAM[200:])


def test_refit_says_that_the_verdicts_have_not_settled(young):
    live(young)
    reason = run_json("refit", "-m", "site.joblib", "--journal", "site.db", code=None)["reason"]
    assert "110 verdicts will count once two days old" in reason


def test_a_copy_without_the_journal_keeps_what_the_traffic_taught(young):
    live(young)
    assert young.model.without_its_journal().predict_proba(LATER).tolist() == scores(young)


def test_without_a_journal_spam_lessons_reach_near_copies_and_not_the_language():
    dice = Random(1)
    words = ["".join(dice.choices(_SYLLABLES, k=3)) for _ in range(3_000)]
    texts = [" ".join(dice.sample(words, 12)) for _ in range(240)]
    spam, others = texts[:40], texts[40:]
    model, alone = spamlogit.load("starter"), spamlogit.load("starter")
    model.learn(spam, ["spam"] * 40)
    assert blocked(model, others) == 0
    assert blocked(model, [f"{text} ok" for text in spam[30:]]) == 10

    model.forget(spam[1:])
    alone.learn(spam[:1], ["spam"])
    assert model.predict_proba(texts) == pytest.approx(alone.predict_proba(texts), abs=1e-4)


@pytest.mark.parametrize(("name", "most_missed"), [("chinese", 30), ("telegram", 60)])
def test_a_real_sites_first_messages(corpus, name, most_missed):
    stream = young_sites.first_messages(corpus(name).parent, name, seed=0)
    share, _, missed, _ = young_sites.errors_of(stream, young_sites.ONLY_SPAM, seed=0)
    assert share <= 0.02
    assert missed <= most_missed


@pytest.mark.parametrize("name", ["chinese", "indonesian"])
def test_real_spam_lessons_without_a_journal(corpus, name):
    stream = young_sites.first_messages(corpus(name).parent, name, seed=0)
    assert young_sites.blocked_around_spam_lessons(stream)[1] <= 0.03
