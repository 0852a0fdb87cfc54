"""One bad message costs only itself."""

from pathlib import Path

import pytest

from spamlogit.model.formats import FORMATS
from tests.mail.fuzzing import broken_mail, read_in_every_way
from tests.support import CASES, CHAT, SCAM, breaking, mail, mbox, read_rows, run, run_json


@pytest.mark.parametrize("first", range(0, 1_000, 250))
def test_no_broken_mail_makes_a_reader_fail(first):
    for seed in range(first, first + 250):
        assert len(read_in_every_way(broken_mail(seed))) == len(FORMATS), seed


def test_a_long_number_in_a_style_is_read(saved):
    done = run("predict", "--mail", stdin=(CASES / "mail/long-css-number.eml").read_bytes())
    assert (done.out.split()[0], done.err) == ("spam", "")


def test_a_mail_that_cannot_be_read_is_scored_as_plain_text_and_stops_no_command(journalled):
    env = breaking(
        "spamlogit.mail.text.mail_text", "b'poison' in args[0] and 1 / 0; return real(*args)"
    )
    poison = mail(f"poison {SCAM}")
    for name, more in ("spam", [poison]), ("ham", []):
        mails = [mail(text) for label, text in read_rows()[:100] if label == name]
        Path(name).write_bytes(mbox(*mails, *more))
    assert run_json("train", "--spam", "spam", "--ham", "ham", env=env)["messages"] == 101
    done = run("predict", "--mail", "--journal", "site.db", stdin=poison, env=env)
    assert (done.out.split()[0], "plain text" in done.err) == ("spam", True)
    assert run_json("learn", "--as", "ham", "--mail", stdin=mail(f"poison {CHAT}"), env=env)
    assert run_json("refit", "--settled", "0s", env=env)["replaced"]
