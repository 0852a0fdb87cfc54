"""A verdict is the sum of its terms, and so are its reasons."""

import math
from collections import Counter

import numpy as np
import pytest

import spamlogit
from spamlogit.base.messages import Comment, Sender
from spamlogit.model.lesson import Aim
from spamlogit.model.score import Scores
from spamlogit.service.verdicts import Origin
from tests.senders.people import bulk_mail, list_mail, mails_and_labels
from tests.support import CHAT, EVERYDAY, SCAM, read_rows, run, run_json

pytestmark = pytest.mark.filterwarnings("ignore::spamlogit.SpamlogitWarning")


def total_of(explanation):
    return explanation.bias + sum(weight for _, weight in explanation.reasons)


def user_reasons(verdict):
    return {text for text, _ in verdict.explanation.reasons if text.startswith("(user: ")}


def explained(site, message, **known):
    verdict = site.trial(message, Origin(**known))
    assert verdict.explanation.probability == pytest.approx(verdict.probability)
    assert total_of(verdict.explanation) == pytest.approx(verdict.log_odds, abs=1e-4)
    return verdict


def test_a_users_reasons_add_up_in_the_command_and_in_the_history(saved, journalled):
    run("learn", "--as", "ham", "--user", "ann", SCAM)
    near = SCAM.replace("123", "124")
    now = run_json("predict", "--journal", "site.db", "--user", "ann", "--explain", near)
    run("forget", "--user", "ann", SCAM)
    then = run_json("history", "--id", now["id"])
    for found in now, then:
        total = found["bias"] + sum(reason["weight"] for reason in found["reasons"])
        assert (found["label"], found["reasons"][0]["text"]) == ("ham", "(user: words)")
        assert 1 / (1 + math.exp(-total)) == pytest.approx(found["probability"], abs=1e-4)


def test_a_users_lesson_on_a_sender_takes_the_place_of_everyones():
    spamlogit.train(*mails_and_labels()).save("model")
    with spamlogit.Filter("model", "site.db") as site:
        for number in range(3):
            site.teach(list_mail(f"{CHAT} {'again ' * number}", 900), "spam")
        site.teach(list_mail("the keys are under the mat", 900), "ham", user="ann")
        later = list_mail("we start at nine tomorrow", 900)
        for_ann, for_bob = (explained(site, later, user=user) for user in ("ann", "bob"))
    assert (for_ann.label, for_bob.label) == ("ham", "spam")
    assert "(user: sender)" in user_reasons(for_ann)
    assert not user_reasons(for_bob)


@pytest.mark.parametrize("message", ["shall we walk to the station", " "])
def test_a_muted_sender_is_a_reason_even_for_a_blank_message(site, message):
    ham = [text for label, text in read_rows() if label == "ham"]
    for text in sorted(ham, key=lambda text: site.model.predict_proba([text])[0])[:3]:
        site.teach(text, "spam", user="ann", author="kim")
    verdict = explained(site, message, user="ann", author="kim")
    assert verdict.is_spam
    assert verdict.explanation.reasons[0].text.startswith("(user: ")


def test_a_users_own_label_holds_against_later_lessons_on_its_copies(site):
    site.teach(SCAM, "ham", user="ann")
    site.teach(SCAM.replace("123", "124"), "spam", user="ann")
    verdict = explained(site, SCAM, user="ann")
    assert (verdict.label, verdict.log_odds) == ("ham", pytest.approx(-1.5))
    assert "(user: this message)" in user_reasons(verdict)


def test_a_users_reports_do_not_raise_the_average_ham(site):
    for text in [text for label, text in read_rows(EVERYDAY) if label == "ham"][:40]:
        site.teach(text, "spam", user="ann")
    ham = [text for label, text in read_rows() if label == "ham"]
    own, shared = ([site.judge(text, user=user).log_odds for text in ham] for user in ("ann", None))
    assert np.mean(own) == pytest.approx(np.mean(shared), abs=0.5)


@pytest.mark.parametrize(("is_spam", "side"), [(True, 1), (False, -1)])
def test_a_lessons_text_makes_up_for_a_sender_against_it_and_relies_on_no_other(is_spam, side):
    aim, taught = Aim(is_spam, edge=0.0), Counter([is_spam])
    goals = [side * aim.goal(0.0, taught, other_terms=side * sender) for sender in (-2, 0, 2)]
    assert goals == [3.5, 1.5, 1.5]


def test_a_rescued_mail_passes_without_its_senders_help():
    model = spamlogit.train(*mails_and_labels())
    model.learn([bulk_mail(CHAT, 900)], ["ham"])
    terms = model.scores([bulk_mail(CHAT, 900)]).terms
    assert terms.text + np.maximum(terms.sender, 0) <= -1.5 + 1e-3


def test_a_lesson_goes_most_of_the_way_from_the_sum_of_its_terms():
    aim, taught = Aim(is_spam=True, edge=0.0), Counter([True, False])
    assert aim.goal(1.0, taught, other_terms=-2.0) - 2 == pytest.approx(-1 + 0.7 * (7 + 1))


@pytest.mark.parametrize("parts", [1, 2, 3])
def test_scores_are_joined_whole(model, parts):
    assert len(Scores.joined([model.scores([CHAT])] * parts).log_odds) == parts


def test_junking_doubtful_messages_mutes_nobody(site):
    spam = [text for label, text in read_rows(EVERYDAY) if label == "spam"]
    for text in sorted(spam, key=lambda text: abs(site.model.scores([text]).log_odds[0]))[:3]:
        site.teach(text, "spam", user="ann", author="kim")
    assert site.judge(CHAT, user="ann", author="kim").label == "ham"


def test_a_comment_is_written_back_as_its_text(model):
    assert model.format.with_mail_read([Comment("a <b>", Sender(name="Kim"))]) == ["a <b>"]
