"""A mail is scored on what seems shown and on everything, and the worse counts."""

import copy
import io

import pytest

import spamlogit
from spamlogit.mail.links import hosts_of
from spamlogit.mail.sections import sections_of
from spamlogit.mail.stamp import copy_mail
from spamlogit.model.formats import FORMATS, NEWEST
from tests.support import CASES, CHAT, ROOT, SCAM, mail, read_rows, run, run_json

OFFER = "Congratulations! You have won a $1000 cash prize."
HTML = "Content-Type: text/html\n"
RELEASED = ROOT / "tests/compatibility/format-2/default-text.joblib"


@pytest.fixture(scope="module")
def mail_model():
    labels, texts = zip(*read_rows(), strict=True)
    return spamlogit.train([mail(text, headers=HTML) for text in texts], labels)


def case(name):
    return (CASES / f"{name}.eml").read_bytes()


def views(raw):
    return {view.view: view.text for view in sections_of(*NEWEST.texts([raw]))}


@pytest.mark.parametrize("path", sorted((CASES / "shown").iterdir()), ids=lambda path: path.stem)
def test_spam_that_only_seems_hidden_is_spam(mail_model, path):
    explanation = mail_model.explain(path.read_bytes())
    assert (explanation.probability > 0.9, explanation.view) == (True, "everything")


def test_hidden_padding_still_dilutes_nothing(mail_model):
    padded = mail(f"<div hidden>{CHAT * 200}</div>{SCAM}", headers=HTML)
    assert mail_model.predict_proba([padded]) >= mail_model.predict_proba(
        [mail(SCAM, headers=HTML)]
    )
    assert mail_model.explain(padded).view == "shown"


def test_the_baseline_has_both_views_too(baseline):
    assert baseline.explain(case("shown/img-alt")).view == "everything"


@pytest.mark.parametrize("number", FORMATS)
@pytest.mark.parametrize(
    ("name", "held"),
    [
        *(
            (name, OFFER)
            for name in (
                "html-named-eml",
                "plain-named-html",
                "cte-comment",
                "base64-dashes",
                "sa-lines",
            )
        ),
        ("ics-alternative", "FREE $1000 cash prize"),
        ("qp-padding", "Claim your cash prize now"),
        ("eucjp-nec", "①当選おめでとう"),
        ("link-ampersand", "\nevil.example\n"),
        ("redirect-amp", "\nprize.example "),
    ],
)
def test_a_misreading_is_corrected_for_every_format(name, held, number):
    assert held in str(*FORMATS[number].texts([case(f"mime/{name}")]))


def test_a_charset_that_was_quoted_once_too_often_is_read():
    head = b'Content-Type: text/plain; charset=3D"iso-2022-jp"\n\n'
    assert "①当選" in views(head + b"\x1b$B-!" + "当選".encode("iso2022_jp")[3:])["shown"]


def test_a_body_line_survives_the_stamp_whatever_the_line_ends():
    out, raw = io.BytesIO(), case("mime/mixed-line-ends")
    copy_mail(raw, io.BytesIO(), out, [], spam_headers=True)
    assert out.getvalue() == raw


def test_a_line_of_spam_is_not_diluted_by_a_harmless_body(model):
    body = f"{CHAT}. " * 30
    for raw, view in (
        (mail(body, SCAM), "subject"),
        (case("mime/sender-name") + body.encode(), "sender"),
    ):
        explanation = model.explain(raw)
        probability, bias, reasons = explanation.probability, explanation.bias, explanation.reasons
        assert (probability > 0.5, explanation.view) == (True, view)
        assert bias + sum(weight for _, weight in reasons) == pytest.approx(
            model.scores([raw]).log_odds[0]
        )
    assert (
        spamlogit.load(RELEASED).explain(case("mime/sender-name") + body.encode()).view == "sender"
    )


def test_a_line_that_is_not_surely_spam_leaves_the_score_alone(model):
    raw = mail(f"{CHAT}. " * 30, "the invoice for your order is ready")
    assert ("subject" in views(raw), model.explain(raw).view) == (True, "shown")


@pytest.mark.parametrize("raw", [mail(CHAT, SCAM), mail(f"{CHAT}<img alt='{SCAM}'>", headers=HTML)])
def test_a_ham_lesson_cleans_every_view(model, raw):
    pupil = copy.copy(model)
    assert (pupil.learn([raw], ["ham"]).still_wrong, pupil.predict([raw])) == (0, ["ham"])


def test_the_alternatives_that_are_passed_over_are_a_view():
    parts = f"--b\n\n{SCAM}\n--b\n{HTML}\n<p>{CHAT}\n--b--"
    found = views(mail(parts, headers="Content-Type: multipart/alternative; boundary=b\n"))
    assert (SCAM in found["alternative"], SCAM in found["shown"]) == (True, False)


def test_explain_names_the_view(saved):
    hidden = case("shown/span-height0")
    assert run_json("predict", "--mail", "--explain", stdin=hidden)["view"] == "everything"
    assert "view: everything" in run("predict", "--mail", "--explain", stdin=hidden).out


@pytest.mark.parametrize(
    ("address", "host"),
    [
        ("https://bank.example and more@prize.example/", "prize.example"),
        (f"https://{'bank.example.' * 400}@prize.example/", "prize.example"),
        ("\x01 HTTP:\\\\pri\u00adze。ｅxample", "prize.example"),
        ("http://%70rize.example", "prize.example"),
        ("http://0300.0.02.1/", "192.0.2.1"),
        ("https://xn--e1afmkfd.example", "пример.example"),
        ("https://prize-example.cdn.ampproject.org/c/s/prize.example/a", "prize.example"),
        ("https://search.example/amp/prize.example", "prize.example"),
        ("https://news.example/amp/story.html", "news.example"),
    ],
)
def test_a_link_leads_where_a_browser_goes(address, host):
    assert hosts_of(address)[0] == host


@pytest.mark.parametrize("name", ["percent-encoded-link.txt", "hangul-filler.txt"])
def test_escapes_and_fillers_hide_nothing(model, name):
    lines = (CASES / "files" / name).read_text().splitlines()
    for each in model, spamlogit.load("starter"):
        for messages in lines, list(map(mail, lines)):
            plain, disguised = each.predict_proba(messages)
            assert plain == disguised


def test_a_percent_sign_outside_a_link_stays():
    texts = ["100%25 sure", "up 5%de la TVA.", "a.example/50%ff"]
    assert NEWEST.texts(texts) == texts


@pytest.mark.parametrize(
    "part",
    [
        f"{HTML}\n<a href='https://{{}}.example/'>Sign in</a>",
        "Content-Type: image/png; name={}.png\n\n",
    ],
)
def test_a_clone_with_another_link_or_file_is_another_mail(model, part):
    real, clone = (
        mail(
            f"--b\n\nYour statement is ready\n--b\n{part.format(name)}",
            headers="Content-Type: multipart/mixed; boundary=b\n",
        )
        for name in ("bank", "prize-winner")
    )
    pupil = copy.copy(model)
    pupil.learn([real], ["ham"])
    assert (pupil.learn([clone], ["spam"]).learned, pupil.lessons.count) == (1, 2)
