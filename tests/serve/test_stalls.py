"""Whatever one client or one mail does, the others get their answers."""

import contextlib
import os
import resource
import socket
import zlib
from pathlib import Path

import pytest

from spamlogit.model.lock import ModelLock
from tests.serve.running import read_all, serving, spamd_request, with_limits
from tests.support import CASES, SCAM, breaking, limit, mail, until

PING = b"PING SPAMC/1.5\r\n\r\n"
READER = "spamlogit.mail.text.mail_text"
HTML = "Content-Type: text/html\n"


def also(code):
    with Path("sitecustomize.py").open("a") as file:
        file.write(f"{code}\n")


def sent(running, request):
    connection = running.connect("spamd")
    connection.sendall(request)
    connection.shutdown(socket.SHUT_WR)
    return connection


def test_the_slow_mails_get_a_verdict(server):
    for path in (CASES / "slow").glob("*.eml"):
        assert b"Spam: " in server.spamd("CHECK", path.read_bytes())


def test_a_mail_that_stalls_in_native_code_is_judged_and_holds_up_no_other(saved):
    env = breaking(
        READER,
        "b'stall' in args[0] and args[1].parses_html and open('began', 'w') "
        "and sum(range(10**15)); return real(*args)",
    )
    also("import spamlogit.base.limits; spamlogit.base.limits.MAIL_SECONDS = 2")
    with serving("--allow-learn", env=env) as running:
        stalled = sent(running, spamd_request("PROCESS", mail(f"stall {SCAM}", headers=HTML)))
        until(Path("began").exists)
        assert b"PONG" in running.send(PING)
        assert b"Spam: True" in running.spamd("CHECK", mail(SCAM))
        assert running.http("/health")["status"] == "ok"
        assert b"Spam: True" in read_all(stalled)
        assert "limit of 2 s" in running.log
        assert running.http("/v1/learn?as=spam", mail("stall", headers=HTML))["learned"] == 1
        running.process.terminate()
        assert running.process.wait() == 0


def test_a_mail_that_crashes_its_reader_is_judged_as_plain_text(saved):
    with serving(
        env=breaking(READER, "b'crash' in args[0] and os.abort(); return real(*args)")
    ) as running:
        for _ in range(5):  # each costs two readers, and there are eight
            assert b"Spam: True" in running.spamd("CHECK", mail(f"crash {SCAM}", headers=HTML))
        assert b"Spam: True" in running.spamd("CHECK", mail(SCAM))


def test_only_a_small_mail_without_html_is_read_in_the_server_itself(saved):
    note_it = "open('pids', 'a').write(f'{os.getpid()} '); return real(*args)"
    attached = mail(mail(headers=HTML).decode(), headers="Content-Type: message/rfc822\n")
    named = mail(headers="Content-Type: text/plain; name=a.html\n")
    with serving(env=breaking(READER, note_it)) as running:
        for raw in mail(), mail(headers=HTML), attached, named, mail("word " * 5_000):
            assert b"EX_OK" in running.spamd("CHECK", raw)
    pids = map(int, Path("pids").read_text().split())
    assert [pid == running.process.pid for pid in pids] == [True, False, False, False, False]


def test_our_own_time_does_not_count_against_the_client(saved):
    env = breaking(READER, "__import__('time').sleep(1.5); return real(*args)")
    also("import spamlogit.serve.limits; spamlogit.serve.limits.REQUEST_SECONDS = 0.5")
    with serving(env=env) as running:
        assert b"EX_OK" in running.spamd("CHECK", mail())
        assert running.http("/v1/predict", mail())["results"]


def test_large_bodies_wait_for_room_and_small_ones_do_not(saved):
    os.mkfifo("gate")
    env = breaking(READER, "b'hold' in args[0] and open('gate').read(); return real(*args)")
    also(
        "from spamlogit.serve import limits\nlimits.BYTES_IN_FLIGHT = limits.REQUEST_BYTES = 10**6"
    )
    also("limits.TURN_SECONDS = 0.3")
    large = mail("word " * 150_000)
    with serving(env=env) as running:
        holder = sent(running, spamd_request("CHECK", large + b"hold"))
        with open("gate", "w"):
            refused = running.spamd("CHECK", zlib.compress(large), "Compress: zlib")
            assert refused.startswith(b"SPAMD/1.0 75 too many large")
            assert "large" in running.http("/v1/predict", large, status=503)["error"]
            assert b"EX_OK" in running.spamd("CHECK", zlib.compress(mail()), "Compress: zlib")
        assert b"EX_OK" in read_all(holder)
        for _ in range(2):  # each gives its room back
            until(
                lambda: b"EX_OK" in running.spamd("CHECK", zlib.compress(large), "Compress: zlib")
            )
            assert running.http("/v1/predict", large)["results"]


def test_a_held_lock_holds_up_only_lessons(saved):
    tell = spamd_request("TELL", mail(), "Message-class: spam", "Set: local")
    env = with_limits(CONNECTIONS=20, LOCK_SECONDS=600)
    with serving("--allow-learn", env=env) as running, ModelLock(saved).held():
        for _ in range(40):
            with contextlib.suppress(OSError):
                sent(running, tell).close()
        until(lambda: b"EX_OK" in running.spamd("CHECK", mail()))
        until(lambda: running.http("/health")["status"] == "degraded")
        running.process.terminate()
        assert running.process.wait(60) == 0


def test_a_lesson_is_refused_while_the_lock_stays_held_and_taken_after(saved):
    with serving("--allow-learn", env=with_limits(LOCK_SECONDS=0.3)) as running:
        with ModelLock(saved).held():
            assert "lock" in running.http("/v1/learn?as=ham", mail(), status=503)["error"]
        assert running.http("/v1/learn?as=ham", mail())["learned"] == 1
        assert running.http("/health")["status"] == "ok"


def test_with_few_open_files_a_ping_is_answered_and_the_log_stays_short(saved):
    with serving(preexec_fn=limit(resource.RLIMIT_NOFILE, 256)) as running:
        crowd = [running.connect(name) for _ in range(150) for name in ("spamd", "http")]
        assert b"PONG" in running.send(PING)
        for client in crowd:
            client.close()
        until(lambda: b"EX_OK" in running.spamd("CHECK", mail()))
        assert ("ulimit -n" in running.log, "error" in running.log) == (True, False)


@pytest.mark.parametrize("requests", [1, 2])
def test_a_client_that_closes_its_half_gets_every_answer(server, requests):
    head = b"POST /v1/predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: message/rfc822\r\n"
    connection = server.connect("http")
    connection.sendall((head + b"Content-Length: %d\r\n\r\n%s" % (len(mail()), mail())) * requests)
    connection.shutdown(socket.SHUT_WR)
    assert read_all(connection).count(b'"label": "ham"') == requests
