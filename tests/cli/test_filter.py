import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from spamlogit.base.limits import MAIL_BYTES
from spamlogit.service.verdicts import GTUBE
from tests.forking import COMMAND
from tests.support import SCAM, breaking, cap_memory, limit, mail, mbox, run, until

FORGED = "X-Spamlogit: ham;\n probability=0\n"


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_the_verdict_replaces_a_forged_one(saved, line_end):
    genuine, forged = (mbox(mail(SCAM, SCAM, h)).replace(b"\n", line_end) for h in ("", FORGED))
    envelope, verdict, rest = run("filter", stdin=forged).stdout.split(line_end, 2)
    assert re.fullmatch(rb"X-Spamlogit: spam; probability=[01]\.\d{6}", verdict)
    assert envelope + line_end + rest == genuine


def test_review_and_a_mail_past_the_limit(saved):
    large = mail(SCAM + "\nmore words" * (MAIL_BYTES // 5))
    verdict, rest = run("filter", "--review", 0, "--threshold", 1, stdin=large).stdout.split(
        b"\n", 1
    )
    assert verdict.startswith(b"X-Spamlogit: unsure;")
    assert rest == large


@pytest.mark.parametrize(
    "arguments", [[], ["-m", "gone"], ["--threshold", "2"], ["--no-such-flag"]]
)
def test_a_failure_loses_no_mail(arguments):
    assert run("filter", *arguments, stdin=mail(headers=FORGED), code=2).stdout == mail()


def test_open_formatting_tags_do_not_exhaust_memory(saved):
    page = mail(
        "".join(f"<p><b id={n}>x" for n in range(5000)), headers="Content-Type: text/html\n"
    )
    assert run("filter", stdin=page, preexec_fn=cap_memory).stdout.endswith(page)


@pytest.mark.parametrize("before", [["-q"], ["-m", "train"], ["--threshold=1"], ["-m"]])
def test_options_before_the_command_lose_no_mail(saved, before):
    done = run(*before, "filter", stdin=mail(), code=2)
    assert (done.stdout, "options go after the command" in done.err) == (mail(), True)


@pytest.mark.parametrize("crash", ["os._exit(1)", "os.kill(os.getpid(), signal.SIGKILL)"])
def test_a_crash_while_scoring_loses_no_mail(saved, crash):
    env = breaking("spamlogit.mail.text.mail_text", crash)
    assert run("filter", stdin=mail(), env=env, code=2).stdout == mail()


@pytest.mark.parametrize("megabytes", [40, 90, 120, 140])
def test_a_memory_limit_loses_no_mail(saved, megabytes):
    large = mail(headers=f"X-Long: {'x' * 30_000_000}\n")
    cap = limit(resource.RLIMIT_AS, megabytes << 20)
    done = run("filter", stdin=large, preexec_fn=cap, code=None)
    assert done.stdout.endswith(large)
    assert done.returncode == (2 if done.stdout == large else 0)


def test_spam_headers_replace_those_that_came_and_know_gtube(saved):
    theirs = "X-Spam-Flag: NO\nx-spam-status : No,\n score=0\n"
    raw, clean = (mail(GTUBE, headers=f"{h}X-Spamd-Bar: +\n") for h in (theirs, ""))
    added, rest = run("filter", "--spam-headers", stdin=raw).stdout.split(b"tests=GTUBE\n")
    assert (b"X-Spam-Flag: YES" in added, b"score=1000.0" in added, rest) == (True, True, clean)
    assert b"; rule=GTUBE\n" in added
    assert run("filter", "--spam-headers", "-m", "gone", stdin=raw, code=2).stdout == clean
    assert run("filter", stdin=raw).stdout.split(b"\n", 1)[1] == raw


STALL = "open('child', 'w').write(str(os.getpid())); sum(range(10**15))"


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(")")[2].split()[0] != "Z"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_filter_that_is_stopped_gives_up_the_mail_and_its_child(saved, number):
    Path("in").write_bytes(large := mail("word " * 1_200_000))
    env = os.environ | breaking("spamlogit.mail.text.mail_text", STALL)
    with open("in") as given, open("out", "w") as out:
        process = subprocess.Popen([*COMMAND, "filter"], stdin=given, stdout=out, env=env)
    child = until(lambda: Path("child").exists() and Path("child").read_text())
    process.send_signal(number)
    assert process.wait() == (130 if number == signal.SIGINT else -number)
    until(lambda: not is_running(child), seconds=5)  # its deadline would end it later
    assert number == signal.SIGKILL or Path("out").read_bytes() == large


def test_a_signal_in_the_middle_of_the_mail_loses_none_of_it(saved):
    large = mail("word " * 100_000)
    process = subprocess.Popen([*COMMAND, "filter"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdin.write(large[:300_000])  # more than a pipe holds, so it has begun to read
    process.stdin.flush()
    process.terminate()
    assert process.communicate(large[300_000:])[0] == large


def test_a_mail_past_its_deadline_is_passed_on(saved):
    env = breaking("spamlogit.mail.text.mail_text", STALL)
    with open("sitecustomize.py", "a") as file:
        file.write("import spamlogit.base.limits; spamlogit.base.limits.MAIL_SECONDS = 0.5")
    done = run("filter", stdin=mail(), env=env, code=2)
    assert (done.stdout, "longer than the limit" in done.err) == (mail(), True)
