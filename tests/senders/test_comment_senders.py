"""A site reports comments, and the filter learns who sent them."""

import contextlib
import math
import shutil
from pathlib import Path

import pytest

import spamlogit
from spamlogit import SpamlogitError
from spamlogit.base import times
from spamlogit.base.messages import Comment, Sender
from spamlogit.journal.lessons import Choice
from spamlogit.model.lesson import Lesson
from spamlogit.service.refit import refit
from spamlogit.service.verdicts import Origin
from tests.senders.people import POLITE, THANKS, visitor
from tests.serve.running import serving
from tests.support import CHAT, ROOT, SCAM, read_rows, run, run_json, run_json_lines

SHARED = {"url": "https://pills.example/", "email": "bot@pills.example", "ip": "203.0.113.7"}
pytestmark = pytest.mark.filterwarnings("ignore::spamlogit.SpamlogitWarning")


@pytest.fixture
def blog():
    """A filter that begins as the starter."""
    with spamlogit.Filter("spamlogit.joblib", "site.db") as spam_filter:
        yield spam_filter


@pytest.fixture(params=["everyone's lessons", "one user's lessons", "no journal"])
def any_blog(request):
    """Gives `report` and `label`, in each place where a lesson can be kept."""
    spamlogit.load("starter").save("spamlogit.joblib")
    journal = None if request.param == "no journal" else "site.db"
    user = "blog" if request.param == "one user's lessons" else None

    class Blog:
        def report(self, text, fields, label="spam"):
            assert not site.teach(text, label, user=user, **fields).still_wrong

        def judge(self, text, fields):
            return site.judge(text, user=user, **fields)

        def label(self, text, fields):
            return self.judge(text, fields).label

    with spamlogit.Filter("spamlogit.joblib", journal) as site:
        yield Blog()


def report_three(blog, **shared):
    for number, text in enumerate(POLITE[:3]):
        blog.teach(text, "spam", **visitor(number, **shared))


@pytest.mark.parametrize("has_other_fields", [True, False])
def test_three_reports_block_an_ip_and_nobodys_thanks(any_blog, has_other_fields):
    def spammer(number):
        return (visitor(number) if has_other_fields else {}) | {"ip": SHARED["ip"]}

    before = [any_blog.judge(text, visitor(50)).log_odds for text in (THANKS, *POLITE)]
    assert {any_blog.label(text, spammer(n)) for n, text in enumerate(POLITE[:3])} == {"ham"}
    for number, text in enumerate(POLITE[:3]):
        any_blog.report(text, spammer(number))
        assert any_blog.label(text, spammer(number)) == "spam"
    assert {any_blog.label(text, spammer(9)) for text in (*POLITE, CHAT)} == {"spam"}
    after = [any_blog.judge(text, visitor(50)).log_odds for text in (THANKS, *POLITE)]
    assert after == pytest.approx(before, abs=1e-3)


@pytest.mark.parametrize(
    "shared",
    [
        {"email": "victim@uni.example", "url": "https://social.example/@victim"},
        *({"ip": ip} for ip in ("10.0.0.2", "100.64.3.1", "64:ff9b::c633:6407", "fd00::1")),
    ],
    ids=str,
)
def test_what_anyone_can_type_or_many_share_raises_a_score_and_decides_nothing(any_blog, shared):
    before = any_blog.judge(THANKS, visitor(50, **shared)).log_odds
    for number, text in enumerate(POLITE[:5]):
        any_blog.report(text, visitor(number, **shared))
    after = any_blog.judge(THANKS, visitor(50, **shared))
    assert (after.label, after.log_odds > before + 0.9) == ("ham", True)


@pytest.mark.parametrize("user", [None, "blog"])
@pytest.mark.parametrize(
    ("people", "days", "label"), [(2, 0, "ham"), (1, 3, "ham"), (1, 0, "spam")]
)
def test_an_ip_that_has_carried_other_peoples_ham_decides_nothing(
    blog, days_ago, user, people, days, label
):
    days_ago(days)
    for number in range(60, 60 + people):
        blog.judge(CHAT, **visitor(number, ip=SHARED["ip"]))
    days_ago(0)
    for number, text in enumerate(POLITE[:4]):
        blog.teach(text, "spam", user=user, **visitor(number, ip=SHARED["ip"]))
    with spamlogit.Filter("spamlogit.joblib", "site.db") as restarted:
        for site in blog, restarted:
            assert site.trial(Comment(THANKS, Sender(ip=SHARED["ip"])), Origin(user)).label == label


def test_polite_spam_from_many_sites_does_not_block_politeness(any_blog):
    for number, text in enumerate(POLITE):
        any_blog.report(text, visitor(number))
    assert {any_blog.label(text, visitor(50)) for text in (THANKS, *POLITE)} == {"ham"}


@pytest.mark.parametrize(
    ("text", "fields", "reports"),
    [
        ("the weather is mild today", {"ip": "203.0.113.7"}, 1),  # there is nothing else to gain
        ("thanks, I enjoyed it, see you at lunch at pills.example", visitor(1), 1),
        ("I could not agree more with you, and my cousin says just the same thing", None, 2),
    ],
)
def test_words_that_are_to_blame_are_learnt(any_blog, text, fields, reports):
    assert any_blog.label(text, visitor(50)) == "ham"
    for number in range(reports):
        any_blog.report(text, fields or visitor(number))
    assert any_blog.label(text, visitor(50)) == "spam"


@pytest.mark.parametrize(
    ("field", "pattern"),
    [
        ("email", "{}@gmail.com"),
        ("email", "{}@a-small-provider.example"),
        ("url", "https://{}.blogspot.com/"),
        ("url", "{}.wordpress.com"),
        ("url", "https://{}.co.uk/"),
        ("url", "https://t.me/{}"),
        ("url", "https://www.facebook.com/profile.php?id={}"),
        ("url", "https://www.google.com/url?q=https://{}.example/"),
        ("name", "Anna"),
        ("ip", "127.0.0.1"),
        ("ip", "unknown"),
    ],
)
def test_what_many_people_share_is_not_blocked(blog, field, pattern):
    for number, text in enumerate(POLITE[:7]):
        blog.teach(text, "spam", **visitor(number, **{field: pattern.format(f"x{'y' * number}")}))
    assert blog.judge(THANKS, **visitor(50, **{field: pattern.format("anna")})).label == "ham"


@pytest.mark.parametrize(
    ("field", "spellings"),
    [
        (
            "url",
            ["pills.example", "HTTP://WWW.PILLS.EXAMPLE/a", "//b.pills.example", "pills.example."],
        ),
        ("url", ["t.me/pills", "https://t.me/Pills/", "https://t.me/pills#a", "www.t.me/pills"]),
        ("url", [f"https://pills.blogspot.com/{page}" for page in "abcd"]),
        ("email", ["bo@gmail.com", "B.o@Gmail.com", "bo+1@gmail.com", " bo@googlemail.com"]),
        ("ip", ["2001:db8::1", "2001:DB8:0:0::2", "[2001:db8::3]", "2001:db8::ffff:4"]),
    ],
)
def test_another_spelling_is_the_same_sender(blog, field, spellings):
    for number, (text, spelling) in enumerate(zip(POLITE, spellings[:3], strict=False)):
        blog.teach(text, "spam", **visitor(number, **{field: spelling}))
    same = blog.judge(THANKS, **visitor(9, **{field: spellings[3]}))
    assert same.log_odds > blog.judge(THANKS, **visitor(9)).log_odds + 0.9


@pytest.mark.parametrize(
    ("name", "url", "label"),
    [
        ("Mike", "https://best-casino-bonus.example/", "spam"),
        ("Buy cheap followers", None, "spam"),
        ("Jo", "https://jo-music.example/videos", "ham"),
        ("Tom", "https://youtube.com/channel/UCx81?sub_confirmation=1", "ham"),
        ("Иван", "http://[::1", "ham"),
    ],
)
def test_the_words_of_a_name_and_a_site_count_from_the_first_day(name, url, label):
    assert spamlogit.Filter("starter").judge(THANKS, name=name, url=url).label == label


def test_a_rescue_lets_that_person_through_and_not_whoever_types_their_site(any_blog):
    first, second = "Claim your seat for our free talk", "Last chance: win a prize in our raffle"
    assert any_blog.label(second, visitor(1)) == "spam"
    any_blog.report(first, visitor(1), "ham")
    assert any_blog.label(second, visitor(1)) == "ham"
    assert any_blog.label(second, visitor(2)) == "spam"
    assert (
        any_blog.label(SCAM, visitor(2, url=visitor(1)["url"], name=visitor(1)["name"])) == "spam"
    )


def test_a_rescue_opens_a_shared_ip_for_good(blog):
    report_three(blog, ip=SHARED["ip"])
    blog.teach(THANKS, "ham", **visitor(50, ip=SHARED["ip"]))
    assert blog.judge(CHAT, **visitor(51, ip=SHARED["ip"])).label == "ham"
    assert blog.judge(POLITE[0], **visitor(0, ip=SHARED["ip"])).label == "spam"
    labels = []
    for number in range(60, 66):
        blog.teach(POLITE[3], "spam", **visitor(number, ip=SHARED["ip"]))
        labels.append(blog.judge(THANKS, **visitor(51, ip=SHARED["ip"])).label)
    assert set(labels) == {"ham"}
    assert blog.judge(CHAT, **visitor(50, ip=SHARED["ip"])).label == "ham"


def test_a_users_own_rescue_outweighs_everyones_reports(blog):
    report_three(blog, ip=SHARED["ip"])
    blog.teach(CHAT, "ham", user="fans", **visitor(8, ip=SHARED["ip"]))
    labels = [blog.judge(THANKS, user=user, ip=SHARED["ip"]).label for user in ("fans", "x")]
    assert labels == ["ham", "spam"]


def test_undo_and_forget_take_a_report_back(blog):
    fresh = blog.judge(POLITE[0], ip=SHARED["ip"]).log_odds
    comments = [Comment(text, Sender(ip=SHARED["ip"])) for text in POLITE[:3]]
    blog.teach_all([Lesson(comment, True) for comment in comments])
    blog.undo(Choice(ids=[3]))
    assert blog.judge(THANKS, ip=SHARED["ip"]).label == "ham"
    alone = spamlogit.load("starter")
    alone.learn(comments, ["spam"] * 3)
    alone.learn([SCAM], ["spam"])  # it takes no step, and keeps the lessons from being emptied
    assert alone.forget(comments).forgotten == 3
    assert alone.scores(comments[:1]).log_odds[0] == pytest.approx(fresh, abs=1e-3)


def test_lessons_one_by_one_give_what_a_replay_does(blog):
    for number, text in enumerate(POLITE):
        blog.teach(text, "spam" if number != 5 else "ham", ip=f"203.0.113.{number % 3}")
        blog.teach(f"{text} Truly.", "spam", name=f"Bo {number}")
    spamlogit.load("starter").save("other.joblib")
    with spamlogit.Filter("other.joblib", "site.db") as replayed:
        for text in (THANKS, *POLITE):
            found = [each.judge(text, ip="203.0.113.1").log_odds for each in (blog, replayed)]
            assert found[0] == pytest.approx(found[1], abs=1e-3)


def test_the_reasons_name_the_field_and_add_up(blog):
    report_three(blog, url=SHARED["url"])
    verdict = blog.trial(Comment(THANKS, Sender(**visitor(9, url=SHARED["url"]))), Origin())
    bias, reasons = verdict.explanation.bias, verdict.explanation.reasons
    assert reasons[0].text == "url: pills.example"
    assert math.fsum(weight for _, weight in reasons) + bias == pytest.approx(verdict.log_odds)


def test_a_strangers_comment_scores_as_its_text_does(blog):
    report_three(blog, url=SHARED["url"])
    for text in CHAT, SCAM, THANKS:
        assert blog.judge(text, **visitor(50)).probability == blog.judge(text).probability


def test_a_refit_learns_the_senders_and_not_their_polite_words(blog, days_ago):
    days_ago(5)
    for number, (label, text) in enumerate(read_rows()):
        site = {"url": f"https://best-zorbix-{number}.example/"} if label == "spam" else {}
        blog.judge(text, **visitor(100 + number, **site))
    for number in range(24):
        fields = visitor(number, url=f"https://zorbix-deals-{number % 8}.example/")
        blog.teach(POLITE[number % 7], "spam", **fields)
        blog.judge(f"{POLITE[number % 7]} Bye", **fields)  # blocked in the end, and so settled
    assert refit(blog, settled_until=times.now()).replaced
    assert not blog.model.is_starter
    assert {blog.judge(text, **visitor(50)).label for text in (THANKS, *POLITE)} == {"ham"}
    typed = blog.judge(THANKS, url="https://zorbix-deals-3.example/")
    assert (typed.label, typed.log_odds > blog.judge(THANKS).log_odds + 0.9) == ("ham", True)
    stranger, new_site = visitor(50), visitor(50, url="https://zorbix.example/")
    assert blog.judge(CHAT, **new_site).log_odds > blog.judge(CHAT, **stranger).log_odds + 1
    # Neither its text nor a mail is swayed by senders that the model has not met.
    assert blog.judge(CHAT, ip="198.18.0.1").probability == blog.judge(CHAT).probability
    assert not blog.model.scores([b"From: a@b.example\n\nhello"]).senders.any()


@pytest.mark.parametrize("field", ["email", "ip"])
def test_purge_erases_a_sender_and_what_was_learnt_of_them(blog, journalled, field):
    secret = {"name": "Zebulon", **SHARED}
    for text in POLITE[:3]:
        blog.teach(blog.judge(text, **secret), "spam")
    blog.teach(POLITE[0], "spam")  # the same words, under no name
    blog.judge(CHAT, **visitor(50))
    assert len(run_json_lines("history", "--author", SHARED[field])) == 3
    assert run_json("purge", "--author", SHARED[field])["lessons"] == 4
    on_disk = b"".join(path.read_bytes() for path in Path().glob("s*"))
    assert not any(value.encode() in on_disk for value in (*secret.values(), POLITE[0]))
    assert blog.judge(THANKS, **secret).label == "ham"
    assert len(run_json_lines("history")) == 2


def test_the_journal_explains_a_past_verdict_with_its_sender(blog, journalled):
    report_three(blog, url=SHARED["url"])
    verdict = blog.judge(THANKS, url=SHARED["url"])
    entry = run_json("history", "--id", verdict.id)
    assert (entry["text"], entry["website"]) == (THANKS, SHARED["url"])
    assert entry["reasons"][0]["text"] == "url: pills.example"
    assert run("history", "--id", verdict.id, "--raw").out == THANKS


def test_an_older_format_judges_the_words_alone_and_a_refit_catches_up(journalled):
    shutil.copy(ROOT / "tests/compatibility/format-3/default-text.joblib", "spamlogit.joblib")
    with contextlib.closing(spamlogit.Filter("spamlogit.joblib", "site.db")) as site:
        assert site.judge(CHAT, **visitor(1)).probability == site.judge(CHAT).probability
        for number, text in enumerate([CHAT, "see you at lunch", "ok, call me later"]):
            site.teach(site.judge(text, **visitor(number, ip=SHARED["ip"])), "spam")
        run("train", ROOT / "data/sample.tsv")
        assert site.judge("I am on my way", ip=SHARED["ip"]).label == "spam"
        assert site.judge(CHAT, **visitor(50)).label == "ham"
    assert [row["taught"] for row in run_json_lines("history")[2:5]] == ["spam"] * 3


def test_the_routes_take_the_fields(saved):
    with serving("--allow-learn") as running:
        reported = [{"text": CHAT, "trap": False, **visitor(n, ip=SHARED["ip"])} for n in range(3)]
        assert running.http("/v1/learn?as=spam", {"messages": reported})["learned"] == 3
        asked = [{"text": CHAT, "ip": SHARED["ip"]}, {"text": CHAT}, {"text": CHAT, "trap": True}]
        results = running.http("/v1/predict", {"messages": asked, "explain": True})["results"]
        found = [(result["label"], result["rule"]) for result in results]
        assert found == [("spam", None), ("ham", None), ("spam", "HONEYPOT")]
        assert results[0]["reasons"][0]["text"] == "ip: 203.0.113.7"
        assert running.http("/v1/forget", {"messages": reported})["forgotten"] == 3
        for wrong in {"trap": "yes"}, {"url": ["a"]}, {"name": "x" * 2_001}:
            answer = running.http("/v1/predict", {"messages": [{"text": "a"} | wrong]}, status=400)
            assert f"messages[0]: the {next(iter(wrong))} must be" in answer["error"]


def test_a_mail_takes_no_fields(blog):
    with pytest.raises(SpamlogitError, match="a mail has its header"):
        blog.judge(b"Subject: hi\n\nhello", ip=SHARED["ip"])


def test_the_other_names_can_block_without_an_author(saved):
    Path("rules.toml").write_text('[block]\nauthors = ["Promo Bot", "203.0.113.7"]')
    site = spamlogit.Filter(saved, rules="rules.toml")
    rules = [site.judge(CHAT, **f).rule for f in ({"name": "promo bot"}, SHARED, visitor(1))]
    assert rules == ["BLOCK_AUTHOR", "BLOCK_AUTHOR", None]
