from random import Random

import pytest

import spamlogit
from spamlogit.journal.lessons import Choice
from spamlogit.model.lesson import Lesson
from tests.support import CHAT, EVERYDAY, SAMPLE, SCAM, mail, read_rows, run, run_json

pytestmark = pytest.mark.usefixtures("journalled")
HAM = [text for label, text in read_rows() if label == "ham"]
NAMES = ["Ann", "Bob", "Cyd", "Dora", "Eve", "Finn", "Gus", "Hana"]


def issue(number):
    body = " ".join(Random(number).sample(HAM, 4)) + "\nThe club's weekly news. Leave any time."
    return mail(body, f"Club news {number}", "List-Id: <news.club.example>\n", "news@club.example")


def campaign(name):
    body = (
        f"Hi {name}, it was good to see you at lunch. I'll bring the garden chairs over on "
        f"Saturday, as we said, and we can talk about it then. Sent to {name.lower()}@example.org"
    )
    return mail(body, "about Saturday", sender=f"{name[::-1]}@mail.example")


def labels(site, messages, user):
    return {site.judge(message, user=user).label for message in messages}


def test_a_junked_list_stops_for_that_user_alone_also_after_a_refit():
    run("train", SAMPLE)
    site = spamlogit.Filter("spamlogit.joblib", "site.db")
    for number in range(3):
        site.teach(issue(number), "spam", user="ann")
    for first in 10, 30:
        later = list(map(issue, range(first, first + 20)))
        assert (labels(site, later, "ann"), labels(site, later, "bob")) == ({"spam"}, {"ham"})
        assert labels(site, [mail(CHAT)], "Ann") == {"ham"}
        assert run_json("refit", "--settled", "0s")["replaced"]


def test_a_users_lesson_reaches_near_copies_and_can_be_taken_back(saved):
    run("learn", "--as", "ham", "--user", "ann", SCAM)
    near = SCAM.replace("123", "124")
    assert run_json("predict", "--user", "ann", near)["label"] == "ham"
    assert run_json("predict", "--user", "bob", near)["label"] == "spam"
    assert run_json("lessons", "--user", "ann")["user"] == "ann"
    assert run_json("forget", SCAM)["forgotten"] == 0
    assert run_json("forget", "--user", "ann", SCAM)["forgotten"] == 1
    assert run_json("predict", "--user", "ann", near)["label"] == "spam"


def test_a_campaign_that_three_users_report_is_blocked_for_everyone(site):
    others = list(map(campaign, NAMES[3:]))
    for name in "Ann", "Bob", "Ann":
        site.teach(campaign(name) + name.encode(), "spam", user=name)
    site.teach(campaign("Ann"), "spam", user="ann")
    assert labels(site, others[:1], "hana") == {"ham"}
    site.teach(campaign("Cyd"), "spam", user="Cyd")
    assert labels(site, others, "hana") == {"spam"}
    site.undo(Choice(by="Cyd"))
    assert labels(site, others, "hana") == {"ham"}


def test_a_sender_whom_others_have_long_received_is_no_campaign(site, days_ago):
    for number in range(3):
        days_ago(21 - 7 * number)
        site.judge(issue(number), user="hana")
    days_ago(0)
    for name in NAMES[:3]:
        site.teach(issue(9), "spam", user=name)
    assert labels(site, [issue(9)], "hana") == {"ham"}


def test_a_user_who_mislabels_everything_harms_nobody_else():
    texts = [text for _, text in read_rows(EVERYDAY)[::8]]
    found = []
    for name, has_vandal in ("calm", False), ("vandal", True):
        where = "-m", name, "--journal", f"{name}.db"
        run("train", SAMPLE, *where)
        site = spamlogit.Filter(name, f"{name}.db")
        for verdict in [site.judge(text, user="bob") for text in texts]:
            if has_vandal:
                site.teach(verdict.text, not verdict.is_spam, user="eve")
        assert run_json("refit", "--settled", "0s", *where)["replaced"]
        found.append([site.judge(text, user="bob").probability for text in texts])
    assert found[0] == found[1]


def test_a_campaign_is_shared_though_a_rescue_comes_first_in_its_batch(site):
    for user in "ann", "bob", "cy":
        site.teach_all(
            [Lesson(f"{user} has the keys", False), Lesson(campaign(user), True)], user=user
        )
    assert site.model.lessons.count == 3


@pytest.mark.parametrize("order", [1, -1])
def test_a_users_lessons_follow_each_new_model(saved, sample, order):
    first, second = [spamlogit.load(saved), spamlogit.load("starter")][::order]
    first.save(saved)
    with spamlogit.Filter(saved, "site.db") as site, spamlogit.Filter(second, "twin.db") as twin:
        for each in site, twin:
            each.teach(sample[0][0], "spam", user="ann")
            each.teach("see you at six", "spam", user="ann")
        second.save(saved)
        assert (
            site.judge("see you", user="ann").log_odds == twin.judge("see you", user="ann").log_odds
        )


def offer(number, sender="news@shop.example"):
    return mail(f"{SCAM} {NAMES[number]}", f"Offer {number}", sender=sender)


def rescue(site, users, **sender):
    for user in users:
        verdict = site.judge(offer(NAMES.index(user), **sender), user=user)
        assert verdict.label == "spam"
        site.teach(verdict, "ham", user=user)


def test_a_sender_whom_three_users_rescue_passes_for_everyone_until_one_undoes_that(site):
    rescue(site, ["Ann", "Bob"])
    rescue(site, ["Dora"], sender="news@other.example")
    assert labels(site, [offer(6)], "Gus") == {"spam"}
    rescue(site, ["Cyd"])
    assert labels(site, [offer(7)], "Hana") == {"ham"}
    site.undo(Choice(user="Bob"))
    assert labels(site, [offer(7)], "Hana") == {"spam"}


def test_a_report_cancels_a_rescue(site):
    site.teach(offer(5), "spam", user="Finn")
    rescue(site, ["Ann", "Bob", "Cyd"])
    assert site.model.lessons.count == 0
    rescue(site, ["Dora"])
    assert site.model.lessons.count == 4


def test_marking_passed_mail_as_ham_is_no_vote(site):
    for user in NAMES[:4]:
        site.teach(site.judge(mail(f"{CHAT} {user}"), user=user), "ham", user=user)
    assert site.model.lessons.count == 0
