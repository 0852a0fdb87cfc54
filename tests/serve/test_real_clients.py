"""spamc, aiospamc and systemd against a server on loopback. CI installs them all."""

import asyncio
import os
import re
import socket
import subprocess

import pytest

from tests.serve.running import serving
from tests.support import CHAT, SCAM, library, mail, program, run


def spamc(server, *flags, stdin):
    where = (
        ["-U", server]
        if isinstance(server, str)
        else ["-d", "127.0.0.1", "-p", str(server.ports["spamd"])]
    )
    command = [program("spamc"), "-F", os.devnull, *where, *flags]
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=60)
    return done.returncode, done.stdout


def test_spamc_checks_filters_and_reports(server, saved):
    assert spamc(server, "-x", "-c", stdin=mail())[0] == 0
    code, score = spamc(server, "-x", "-c", stdin=mail(SCAM))
    stamped = run("filter", "--spam-headers", stdin=mail(SCAM)).stdout
    assert (code, score) == (1, re.search(rb"score=(\S+)", stamped)[1] + b"/5.0\n")
    assert spamc(server, "-x", "-E", stdin=mail(SCAM)) == (1, stamped)
    assert spamc(server, "-x", "--headers", stdin=mail(SCAM)) == (0, stamped)
    assert spamc(server, "-x", "-y", stdin=mail(SCAM)) == (0, b"SPAMLOGIT_SPAM")
    assert b"09098790123" in spamc(server, "-x", "-r", stdin=mail(SCAM))[1]
    assert spamc(server, "-K", stdin=b"")[0] == 0


@pytest.mark.parametrize(
    "raw", [b"\nno header\n\nmore\n", b"Subject: no body", b"A: b\r\n\r\nc\n\nd"]
)
@pytest.mark.parametrize("flags", [[], ["--headers"]])
def test_spamc_loses_nothing_of_an_odd_mail(server, raw, flags):
    assert spamc(server, *flags, stdin=raw)[1].endswith(raw)


def test_spamc_keeps_a_mail_that_is_refused_and_reports_no_lesson(server):
    large = mail("x" * 26_000_000)
    assert spamc(server, "-s", "30000000", stdin=large) == (0, large)
    assert spamc(server, "-L", "spam", stdin=mail())[0] == 74


def test_spamc_teaches_over_a_unix_socket(saved):
    with serving("--allow-learn", listeners=["--spamd", "spamd.sock"]):
        assert b"successfully" in spamc("spamd.sock", "-L", "spam", stdin=mail())[1]
        delivered = spamc("spamd.sock", "-x", stdin=mail())[1]
        assert b"X-Spam-Flag: YES" in delivered
        assert b"already" in spamc("spamd.sock", "-L", "spam", stdin=delivered)[1]
        assert b"successfully" in spamc("spamd.sock", "-L", "forget", stdin=delivered)[1]


@pytest.mark.parametrize("compress", [False, True])
def test_aiospamc(learner, compress):
    aiospamc = library("aiospamc")
    where = {"host": "127.0.0.1", "port": learner.ports["spamd"]}

    def ask(verb, *arguments, **options):
        return asyncio.run(getattr(aiospamc, verb)(*arguments, **where, **options))

    assert ask("ping").message == "PONG"
    for verb in "check", "headers", "process", "report", "report_if_spam", "symbols":
        for text in SCAM, CHAT:
            assert ask(verb, mail(text), compress=compress).headers.spam.value == (text == SCAM)
    told = ask("tell", mail(), "spam", set_action="local", compress=compress)
    assert told.headers.did_set.local


def test_systemd_hears_when_the_port_is_open(saved):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("notify")
        manager.settimeout(30)
        with serving(env={"NOTIFY_SOCKET": "notify"}):
            assert manager.recv(100) == b"READY=1"
