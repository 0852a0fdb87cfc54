"""Akismet's API, through plain requests and through two real clients. CI installs both."""

import contextlib
import http.client
import itertools
import json
import subprocess
from pathlib import Path
from urllib.parse import urlencode

import pytest

import spamlogit
from spamlogit.serve import limits
from tests.serve.running import serving
from tests.support import (
    CHAT,
    ROOT,
    SCAM,
    doc_blocks,
    error_of,
    lacking,
    library,
    program,
    run_json_lines,
)

KEY, BLOG = "0123456789ab", "https://blog.example"
ENV = {"SPAMLOGIT_TOKEN": KEY, "SPAMLOGIT_ADMIN_TOKEN": "boss"}
FORM = "application/x-www-form-urlencoded"
THANKS = "Thanks for making the web a better place."
_POSTS = itertools.count()
RULES = """
[allow]
authors = ["kim", "kim@example.org", "guest:kim 192.0.2.1"]
[block]
authors = ["Promo Bot", "192.0.2.66"]
links = ["casino.example"]
[flood]
copies = 3
[trust]
authors_after = 2
"""


@pytest.fixture
def blog(saved, journalled):
    Path("rules.toml").write_text(RULES)
    options = "--akismet", "--allow-learn", "--per-user", "--rules", "rules.toml"
    with serving(*options, env=ENV) as running:
        yield running


def send(running, operation, body, headers=()):
    client = http.client.HTTPConnection("127.0.0.1", running.ports["http"], timeout=60)
    with contextlib.closing(client):
        client.request("POST", f"/1.1/{operation}", body, {"Content-Type": FORM} | dict(headers))
        response = client.getresponse()
        response.text = response.read().decode()
    return response


def post(running, operation, content=CHAT, headers=(), encoding="utf-8", **fields):
    """Unless it says otherwise, it comes from an IP of its own."""
    ip = f"198.18.0.{next(_POSTS) % 256}"
    usual = {"api_key": KEY, "blog": BLOG, "user_ip": ip, "comment_content": content}
    return send(running, operation, urlencode(usual | fields, encoding=encoding), headers)


def check(running, content=CHAT, **fields):
    """The body, and the rule that decided."""
    response = post(running, "comment-check", content, **fields)
    rule = response.getheader("X-Spamlogit", "").partition("rule=")[2].partition(";")[0]
    return (response.text, rule) if rule else response.text


def history(running):
    return running.http("/v1/history", Authorization="Bearer boss")["results"]


def test_it_is_off_unless_asked_for_and_needs_a_key(server, saved):
    assert post(server, "verify-key").status == 404
    assert "SPAMLOGIT_TOKEN" in error_of("serve", "--akismet", "--http", "127.0.0.1:0")


def test_each_way_to_pass_the_key(blog):
    for way in (
        {"key": KEY},
        {"headers": {"Host": f"{KEY}.rest.akismet.com"}},
        {"headers": {"Authorization": f"Bearer {KEY}"}},
    ):
        assert post(blog, "verify-key", api_key="", **way).text == "valid"
    assert post(blog, f"verify-key?api_key={KEY}", api_key="").text == "valid"
    for operation in "verify-key", "comment-check", "submit-spam", "submit-ham":
        for wrong in {"api_key": "boss"}, {"api_key": ""}, {"api_key": "é"}, {"blog": ""}:
            response = post(blog, operation, **wrong)
            assert (response.status, response.text) == (200, "invalid")
            assert response.getheader("X-akismet-debug-help")
    assert (history(blog), run_json_lines("lessons"), KEY in blog.log) == ([], [], False)


def test_the_test_values_and_a_test_request_leave_no_trace(blog):
    assert check(blog, comment_author="akismet-guaranteed-spam") == "true"
    assert check(blog, comment_author="viagra-test-123") == "true"
    assert check(blog, comment_author_email="akismet-guaranteed-spam@example.com") == "true"
    assert check(blog, SCAM, user_role="administrator") == "false"
    for value in "1", "true", "True":
        assert check(blog, SCAM, is_test=value) == "true"
        assert post(blog, "submit-spam", is_test=value).text == THANKS
    assert post(blog, "submit-spam", comment_author="viagra-test-123").text == THANKS
    assert (history(blog), run_json_lines("lessons")) == ([], [])
    assert check(blog, is_test="false") == "false"
    assert len(history(blog)) == 1


def test_the_name_and_the_url_count(blog):
    assert check(blog, "ok thanks", comment_author="Anna") == "false"
    assert check(blog, "ok thanks", comment_author="WIN FREE cash prize, claim now") == "true"
    url = "http://free-cash-prize-winner.com/claim-now"
    assert check(blog, "ok thanks", comment_author="Anna", comment_author_url=url) == "true"
    long = f"{CHAT} " * 5_000
    assert check(blog, long, comment_author_url="https://www.casino.example/")[1] == "BLOCK_LINK"


def test_to_have_a_website_is_no_sign_of_spam(blog):
    url = "https://www.anna-lee.com/caf%C3%A9"
    assert check(blog, "ok thanks", comment_author="Anna", comment_author_url=url) == "false"
    (entry,) = history(blog)
    assert (entry["text"], entry["website"]) == ("Anna anna lee café\nok thanks", url)
    page = blog.http(f"/message?id={entry['id']}", Authorization="Bearer boss")
    assert "Block links to <b><bdi>www.anna-lee.com" in page


def test_a_name_can_block_but_never_allow(blog):
    assert check(blog, comment_author="promo bot", comment_author_email="a@b")[1] == "BLOCK_AUTHOR"
    assert check(blog, user_ip="192.0.2.66") == ("true", "BLOCK_AUTHOR")
    assert check(blog, SCAM, comment_author="kim", user_ip="192.0.2.1") == "true"
    assert check(blog, SCAM, comment_author="kim@example.org") == "true"
    assert check(blog, SCAM, comment_author_email="kim") == "true"
    assert check(blog, SCAM, comment_author_email="Kim@example.org") == ("false", "ALLOW_AUTHOR")


def test_a_name_earns_no_trust_and_a_report_ends_an_emails(site, days_ago, blog):
    for days, text in (9, CHAT), (5, "ok, see you tomorrow then"):
        days_ago(days)
        for author in "guest:ann 192.0.2.1", "ann@example.org":
            site.judge(text, author=author, user=BLOG)
    assert check(blog, SCAM, comment_author="ann", user_ip="192.0.2.1") == "true"
    ann = {"comment_author_email": "ann@example.org"}
    assert check(blog, SCAM, **ann) == ("false", "TRUSTED_AUTHOR")
    post(blog, "submit-spam", "one that was never checked", **ann)
    assert check(blog, SCAM, **ann) == "true"


def test_a_flood_is_one_authors_and_a_recheck_is_none(blog):
    assert {check(blog, comment_author="Bo", user_ip=f"192.0.2.{n}") for n in range(9)} == {"false"}
    bo = {"comment_author_email": "bo@example.org"}
    assert [check(blog, recheck_reason="edit", **bo) for _ in range(3)] == ["false"] * 3
    assert check(blog, recheck_reason="retry", **bo) == "false"  # its first check, so it counts
    assert [check(blog, **bo) for _ in range(2)] == ["false", ("true", "FLOOD")]


def test_one_ip_floods_under_any_name(blog):
    def posts(ips):
        return [
            check(blog, "nice", comment_author=f"Visitor {name * 9}", user_ip=ip)
            for name, ip in zip("abcdefgh", ips, strict=False)
        ]

    assert posts(["203.0.113.9"] * 8) == ["false"] * 2 + [("true", "FLOOD")] * 6
    assert posts(f"2001:db8:0:1::{n}" for n in range(3))[-1] == ("true", "FLOOD")
    assert posts(["127.0.0.1"] * 4) == ["false"] * 4  # the site's own proxy


def test_a_filled_honeypot_blocks(blog):
    assert check(blog, honeypot_field_name="fax", fax="555") == ("true", "HONEYPOT")
    assert check(blog, POST_ak_hp_textarea="hello") == ("true", "HONEYPOT")
    assert check(blog, honeypot_field_name="fax", fax=" ", ak_hp_textarea="") == "false"
    assert check(blog, fax="555") == "false"
    assert check(blog, "see casino.example", ak_hp_textarea="x") == ("true", "BLOCK_LINK")
    assert history(blog)[-1]["rule"] == "HONEYPOT"


def test_three_reports_block_an_ip_for_that_blog(blog):
    def spammer(number):
        return {"comment_author": f"Al {number}", "user_ip": "203.0.113.77"}

    for number, text in enumerate(["ok thanks", "see you then", "sounds good to me"]):
        post(blog, "submit-spam", text, **spammer(number))
    assert check(blog, **spammer(9)) == "true"
    assert check(blog, "ok thanks", comment_author="Anna") == "false"
    assert check(blog, blog="http://b.example", **spammer(9)) == "false"


def test_a_lesson_is_its_blogs_alone_and_shows_in_the_journal(blog):
    who = {"comment_author": "Bo", "comment_author_email": "bo@example.org"}
    assert check(blog, permalink=f"{BLOG}/1", **who) == "false"
    assert post(blog, "submit-spam", blog=f"{BLOG}/", reporter="kim", **who).text == THANKS
    (entry,) = history(blog)
    found = [entry[key] for key in ("user", "author", "ref", "taught")]
    assert found == [BLOG, "bo@example.org", f"{BLOG}/1", "spam"]
    assert [(row["by"], row["user"]) for row in run_json_lines("lessons")] == [("kim", BLOG)]
    assert (check(blog, **who), check(blog, blog="http://b.example", **who)) == ("true", "false")


def test_unsure_is_published_and_a_lesson_needs_leave(saved):
    with serving("--akismet", "--review", 0, env=ENV) as running:
        response = post(running, "comment-check")
        assert (response.text, response.getheader("X-Spamlogit")[:7]) == ("false", "unsure;")
        response = post(running, "submit-spam")
        assert response.status == 403
        assert "--allow-learn" in response.getheader("X-akismet-debug-help")
    assert spamlogit.load(saved).lessons.count == 0


def test_each_way_to_encode_a_form_gives_the_same_text(blog):
    text = "Привет & +50% \r\n--x"
    post(blog, "comment-check", text)
    post(blog, "comment-check", text, encoding="cp1251", blog_charset="Windows-1251")
    for encoding in "koi8-r", "utf-8":
        headers = {"Content-Type": f"{FORM}; charset={encoding}"}
        post(blog, "comment-check", text, headers, encoding, blog_charset="ISO-8859-1", user_ip="")
    post(blog, "comment-check", text, blog_charset="zlib", user_ip="")
    parts = (
        f'--edge\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
        for name, value in {"key": KEY, "blog": BLOG, "comment_content": text}.items()
    )
    kind = {"Content-Type": "multipart/form-data; boundary=edge"}
    send(blog, "comment-check", f"{''.join(parts)}--edge--\r\n".encode(), kind)
    assert [entry["text"] for entry in history(blog)] == [text] * 6


def test_a_form_past_a_limit_is_refused(blog):
    assert send(blog, "comment-check", "a=1&" * (limits.FORM_FIELDS + 1)).status == 413
    too_long = {"Content-Length": str(limits.FORM_BYTES + 1)}
    assert send(blog, "comment-check", "", too_long).status == 413
    assert send(blog, "comment-check", b"\xff%zz=%").text == "invalid"


def test_the_python_client_as_the_docs_set_it_up(blog):
    akismet = library("akismet")
    (example,) = doc_blocks("docs/akismet.md", "python")
    names = {}
    exec(example.replace("8025", str(blog.ports["http"])).replace("TOKEN", KEY), names)
    with names["client"] as client:
        assert not client.verify_key("wrong", BLOG)
        assert client.comment_check("192.0.2.1", comment_content=SCAM) == akismet.CheckResponse.SPAM
        assert client.submit_ham("192.0.2.1", comment_content=SCAM)
        assert client.submit_spam("192.0.2.1", comment_content=SCAM, is_test=True)
        assert client.comment_check("192.0.2.1", comment_content=SCAM) == akismet.CheckResponse.HAM


def test_the_npm_client_as_the_docs_set_it_up(blog):
    if not (modules := ROOT / "build" / "npm" / "node_modules").exists():
        lacking("@cedx/akismet is not installed; run `make clients`")
    Path("node_modules").symlink_to(modules)
    (example,) = doc_blocks("docs/akismet.md", "js")
    Path("site.mjs").write_text(
        example.replace("8025", str(blog.ports["http"])).replace("TOKEN", KEY)
        + f"""
        import {{ Author, Comment }} from "@cedx/akismet";
        const author = new Author({{ ipAddress: "192.0.2.1", name: "Zoë" }});
        const comment = new Comment({{ author, content: {json.dumps(CHAT)} }});
        const answers = [await client.verifyKey(), await client.checkComment(comment)];
        await client.submitSpam(comment);
        answers.push(await client.checkComment(comment));
        await client.submitHam(comment);
        client.apiKey = "wrong";
        answers.push(await client.verifyKey(), await client.checkComment(comment).catch(() => -1));
        console.log(JSON.stringify(answers));
        """
    )
    printed = subprocess.run([program("node"), "site.mjs"], stdout=subprocess.PIPE, check=True)
    assert json.loads(printed.stdout) == [True, 0, 1, False, -1]
    assert [row["text"] for row in run_json_lines("lessons")] == [f"Zoë\n{CHAT}"] * 2


def test_no_content_type_makes_the_server_fail(blog):
    body = urlencode({"api_key": KEY, "blog": BLOG, "comment_content": SCAM})
    for parameters in "charset*0=a; charset*=b", f"a*{'9' * 5_000}=b", "charset*=%00''x", '"=(':
        response = send(blog, "comment-check", body, {"Content-Type": f"{FORM}; {parameters}"})
        assert (response.status, response.text) == (200, "true")
        kind = {"Content-Type": f"multipart/form-data; boundary=b; {parameters}"}
        part = f"--b\r\nContent-Disposition: form-data; {parameters}\r\n\r\nx\r\n--b--"
        response = send(blog, "comment-check", part, kind)
        assert (response.status, response.text) == (200, "invalid")


def test_every_answer_has_a_guid_of_its_own(blog):
    kinds = (
        {},
        {},
        {"is_test": "1"},
        {"user_role": "administrator"},
        {"comment_author": "viagra-test-123"},
    )
    guids = {post(blog, "comment-check", **kind).getheader("X-akismet-guid") for kind in kinds}
    assert len(guids - {None}) == len(kinds)


def test_a_guid_names_the_comment_that_was_judged_but_only_for_its_own_blog(blog):
    guid = post(blog, "comment-check", "as it was posted").getheader("X-akismet-guid")
    of_another_time = f"{guid[:16]}{0:016x}"
    post(blog, "submit-spam", "edited", guid=guid)
    post(blog, "submit-spam", "of another blog", guid=guid, blog="https://other.example")
    post(blog, "submit-spam", "after a restore", guid=of_another_time)
    post(blog, "submit-spam", "from Akismet's days", guid="9" * 32)
    assert [lesson["text"] for lesson in reversed(run_json_lines("lessons"))] == [
        *("as it was posted", "of another blog", "after a restore", "from Akismet's days")
    ]
