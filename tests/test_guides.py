"""Each guide is followed from its first step to its last. Only its addresses are changed."""

import csv
import json
import re
import subprocess
import sys
import urllib.request
from pathlib import Path
from types import SimpleNamespace
from urllib.error import HTTPError

import pytest

from tests.dovecot import dovecot, free_port, is_listening
from tests.imap.mailbox import FOLDERS, Mailbox, fill, letter, spam
from tests.serve.running import serving
from tests.support import (
    CHAT,
    EVERYDAY,
    ROOT,
    SCAM,
    doc_blocks,
    mail,
    mbox,
    needs,
    program,
    read_rows,
    run_json_lines,
    until,
)
from tests.terminal import Terminal


def steps_of(guide, **replacements):
    blocks = doc_blocks(f"docs/guides/{guide}.md", "console")
    for old, new in replacements.items():
        blocks = [block.replace(old, str(new)) for block in blocks]
    return blocks


def test_my_mailbox(shell):
    home = Path.cwd()
    shell.env |= {"XDG_DATA_HOME": str(home / "data"), "SPAMLOGIT_IMAP_PASSWORD": "pw"}
    with dovecot(FOLDERS) as port:
        fill(box := Mailbox(port))
        url = {"imaps://me@mail.example.org": box.url()}
        first, dry_run, for_good, rescue, look = steps_of("mailbox", **url)
        shell.follow(first)
        box.put(letter())
        raw = box.put(spam())
        shell.follow(dry_run)
        assert raw in box.mails()
        shell.follow(for_good)
        box.move(raw, "Junk", "INBOX")
        shell.follow(rescue)
        shell.follow(look)

        del shell.env["SPAMLOGIT_IMAP_PASSWORD"]
        shell.env["HOME"] = str(home)
        shell("mkdir .config; echo pw >.config/spamlogit-password")
        raw = box.put(spam(1))
        (line,) = doc_blocks("docs/guides/mailbox.md", "crontab")
        assert shell(line.split(" ", 5)[5].replace(*url.popitem())) == ""
        assert raw in box.mails("Junk")


def test_a_site_or_a_chat(shell):
    program("curl")
    truth = {"".join(text.split()): label[0] for label, text in read_rows()}
    with Path("comments.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["text"], *([text] for _, text in read_rows())])
    naming, labelling, *steps = steps_of("site", **{"8025": free_port()})
    terminal = Terminal(*labelling.splitlines()[0].split()[2:])
    for _ in range(50):
        terminal.answer(lambda text: truth["".join(text.split())])
    assert terminal.end()[0] == 0
    Path("rules.toml").write_text(*doc_blocks("docs/guides/site.md", "toml"))
    shell.follow("".join([naming, *steps]))

    (source,) = doc_blocks("docs/guides/site.md", "python")
    exec(source, bot := {})
    deleted = []
    for number, text in enumerate([SCAM, CHAT]):
        message = SimpleNamespace(text=text, author_id=7, id=number)
        message.hide = lambda text=text: deleted.append(text)
        bot["on_message"](message)
    bot["on_report"](message, "lee")
    assert (deleted, len(source.splitlines())) == ([SCAM], 17)
    assert run_json_lines("lessons", "--journal", "site.db")[0]["by"] == "lee"
    message.text = SCAM
    bot["on_restore"](message, "lee")
    bot["on_message"](message)
    assert deleted == [SCAM]


def test_a_site_can_begin_with_no_labels(shell):
    needs("curl", "nginx")
    naming, _, _, start, *steps, _ = steps_of("site", **{"8025": free_port()})
    Path("rules.toml").write_text(*doc_blocks("docs/guides/site.md", "toml"))
    shell.follow("".join([naming, start.replace("http: listening", "...http: listening"), *steps]))


def test_the_sites_proxy_serves_the_page_and_guards_the_rest(saved, journalled):
    (locations,) = doc_blocks("docs/guides/site.md", "nginx")
    port, tokens = free_port(), {"SPAMLOGIT_TOKEN": "site", "SPAMLOGIT_ADMIN_TOKEN": "boss"}

    def status_of(path, token, body=None):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}/spam/{path}", body, headers)
        try:
            return urllib.request.urlopen(request).status
        except HTTPError as error:
            return error.code

    with serving(env=tokens) as running:
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        Path("nginx.conf").write_text(
            "daemon off; master_process off; pid pid; events {} http { access_log off;"
            + "".join(f"{kind}_temp_path temporary;" for kind in kinds)
            + f"server {{ listen 127.0.0.1:{port};"
            + f"{locations.replace('8025', str(running.ports['http']))} }} }}"
        )
        command = [program("nginx"), "-p", Path.cwd(), "-c", "nginx.conf", "-e", "stderr"]
        with subprocess.Popen(command) as nginx:
            try:
                until(lambda: is_listening(port))
                body = json.dumps({"texts": [CHAT]}).encode()
                assert [status_of("v1/predict", t, body) for t in ("site", "no")] == [200, 401]
                assert [status_of("", token) for token in ("boss", "site")] == [200, 401]
                assert status_of("metrics", "boss") == 404
            finally:
                nginx.terminate()


def test_a_mail_server(shell):
    program("spamc")
    for name, wanted in ("Junk", "spam"), ("Inbox", "ham"):
        texts = [text for label, text in read_rows() + read_rows(EVERYDAY) if label == wanted]
        Path(f"{name}.mbox").write_bytes(mbox(*map(mail, texts)))
    proof = "Authentication-Results: mx.example.org; dmarc=pass header.from=customer.example\n"
    Path("spam.eml").write_bytes(mail(SCAM))
    Path("newsletter.eml").write_bytes(mail("The choir meets on Thursday, as usual, in the hall"))
    Path("invoice.eml").write_bytes(mail(SCAM, headers=proof, sender="pay@customer.example"))
    ports = {"7830": free_port(), "8025": free_port()}
    start, warm, train, users, allowed, look, blocked = steps_of("mail-server", **ports)

    def until_logged(words, count):
        until(lambda: Path("job-0.log").read_text().count(words) >= count)

    shell.follow(start + warm)
    training, check = train.split("$ spamc")
    shell.follow(training)
    until_logged("is in use", 2)
    shell.follow(f"$ spamc{check}{users}")
    Path("rules.toml").write_text(*doc_blocks("docs/guides/mail-server.md", "toml"))
    until_logged("new rules", 1)
    shell.follow(allowed)
    until(lambda: "choir" in shell.follow(look))
    rejected = shell.follow(blocked.replace("--min-points 15", "--min-points 6"))
    assert ("WINNER" in rejected, "ham 0" in rejected) == (True, False)


@pytest.mark.parametrize("guide", ["mailbox", "site", "mail-server"])
def test_its_systemd_unit_is_valid(guide, shell):
    unit = (ROOT / "deploy/spamlogit/spamlogit.service").read_text()
    if guide != "mail-server":
        (unit,) = doc_blocks(f"docs/guides/{guide}.md", "ini")
    Path("spamlogit.service").write_text(re.sub(r"(?<==)\S*/bin/spamlogit", sys.executable, unit))
    command = [program("systemd-analyze"), "verify", "--recursive-errors=no", "./spamlogit.service"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "spamlogit" in done.stderr) == (0, False)
    arguments = re.search(r"(?m)/bin/spamlogit (.*)", unit.replace("\\\n", " "))[1]
    shell(f"spamlogit {arguments} --help")  # an unknown option would be an error
