"""Real comments through WordPress and its Akismet plugin."""

import pytest

from tests.deploy.wordpress import wordpress
from tests.dovecot import free_port
from tests.serve.running import serving
from tests.support import CHAT, SCAM, run_json_lines, until

pytestmark = pytest.mark.neighbour
TOKEN, DOUBTFUL = "a-long-random-token", "Your parcel is waiting, reply today"
RECHECK = "akismet_schedule_cron_recheck"


@pytest.fixture
def blog(saved, journalled):
    port = free_port()
    with wordpress(spamlogit_port=port, token=TOKEN) as blog:
        blog.spamlogit = lambda token=TOKEN: serving(
            *("--akismet", "--allow-learn", "--review", "0.2", "--threshold", "0.95"),
            listeners=["--http", f"127.0.0.1:{port}"],
            env={"SPAMLOGIT_TOKEN": token, "SPAMLOGIT_ADMIN_TOKEN": "boss"},
        )
        yield blog


def test_verdicts_count_and_the_moderators_buttons_teach(blog):
    with blog.spamlogit():
        quoted = f'{CHAT}, and "Lee\'s" bag'
        ham, spam, unsure = ids = list(
            map(blog.post, (quoted, SCAM, DOUBTFUL), ("Kim", "Al", "Jo"))
        )
        assert list(map(blog.status_of, ids)) == ["approved", "spam", "unapproved"]
        assert blog.status_of(blog.post(CHAT, "Bot", ak_hp_textarea="filled in")) == "spam"

        blog.press("spamcomment", ham)
        blog.press("unspamcomment", spam)
        taught = {each["text"]: (each["label"], each["by"]) for each in run_json_lines("lessons")}
        assert taught == {f"Kim\n{quoted}": ("spam", "boss"), f"Al\n{SCAM}": ("ham", "boss")}
        verdicts = {each["text"]: each["taught"] for each in run_json_lines("history")}
        assert verdicts[f"Kim\n{quoted}"] == "spam"
        assert blog.status_of(unsure) == "unapproved"


def test_with_no_verdict_comments_wait_and_are_checked_later(blog):
    ids = [blog.post(DOUBTFUL, "Jo"), blog.post(CHAT)]
    with blog.spamlogit(token="another"):
        ids.append(blog.post(SCAM, "Al"))
    assert list(map(blog.status_of, ids)) == ["unapproved"] * 3
    blog.run_what_is_scheduled(RECHECK)
    with blog.spamlogit():
        blog.run_what_is_scheduled(RECHECK)
        assert list(map(blog.status_of, ids)) == ["unapproved", "approved", "spam"]
        until(lambda: len(run_json_lines("history")) == 3)
