"""Starting, reloading, stopping, and the limits on clients."""

import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import spamlogit
from spamlogit.serve.addresses import networks_of
from spamlogit.serve.connections import Listener
from tests.serve.running import BOTH, read_all, serving, spamd_request, until, with_limits
from tests.support import (
    CHAT,
    SCAM,
    breaking,
    error_of,
    gibberish,
    mail,
    run,
    run_json,
    with_settings,
)

HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"


def test_with_no_model_it_serves_the_starter_and_learns_into_a_new_file():
    with serving("--allow-learn") as running:
        assert running.http("/health")["model"] == spamlogit.load("starter").id
        running.http("/v1/learn?as=spam", {"texts": [CHAT]})
        assert (
            running.labels(CHAT) == spamlogit.load("spamlogit.joblib").predict([CHAT]) == ["spam"]
        )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--http", "8025"], "HOST:PORT"),
        (["--spamd", "7830"], "path of a socket"),
        (["--http", "127.0.0.1:99999"], "HOST:PORT"),
        (["--http", "0.0.0.0:0"], "--allow CIDR, or set SPAMLOGIT_TOKEN"),
        ([*BOTH, "--allow", "nonsense"], "10.0.0.0/8"),
        ([*BOTH, "--allow-learn", "-m", "starter"], "cannot change"),
        (["--spamd", "./spamlogit.joblib"], "not a socket"),
    ],
)
def test_a_bad_start_is_named(saved, options, cause):
    assert cause in error_of("serve", *options)
    assert saved.exists()


def test_the_token_does_not_open_spamd(saved):
    assert "--allow" in error_of("serve", "--spamd", "0.0.0.0:0", env={"SPAMLOGIT_TOKEN": "x"})


def test_who_may_connect():
    listener = Listener(None, allowed=networks_of(["192.0.2.0/24"]), most=1)
    peers = "127.0.0.9", "::1", "192.0.2.7", "192.0.3.7", "2001:db8::1"
    assert [listener.reason_to_refuse((p, 1)) is None for p in peers] == [1, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("allowed", "is_let_in"), [("127.0.0.1/32", True), ("192.0.2.0/24", False)]
)
def test_both_listeners_go_by_allow(saved, allowed, is_let_in):
    as_a_stranger = breaking("spamlogit.serve.addresses.is_loopback", "return False")
    with serving("--allow", allowed, env=as_a_stranger) as running:
        assert (b"EX_OK" in running.spamd("CHECK", mail())) == is_let_in
        assert (b"PONG" in running.send(b"PING SPAMC/1.5\r\n\r\n")) == is_let_in
        assert running.send(HEALTH, "http").startswith(b"HTTP/1.1 200") == is_let_in


def test_sighup_during_start_up_is_no_harm(saved):
    hang_up = "os.kill(os.getpid(), signal.SIGHUP); return real(*args)"
    with serving(env=breaking("spamlogit.model.file.read", hang_up)) as running:
        assert running.labels(SCAM) == ["spam"]


def test_a_taken_port_and_a_stale_socket(saved):
    with serving(listeners=["--http", "127.0.0.1:0", "--spamd", "./s"]) as first:
        assert "already in use" in error_of("serve", "--http", f"127.0.0.1:{first.ports['http']}")
        assert "already in use" in error_of("serve", "--spamd", "./s")
    with serving(listeners=["--spamd", "./s"]) as second:
        assert "stale" in second.log
        second.process.terminate()
        assert second.process.wait() == 0
    assert not Path("s").exists()


def test_a_replaced_model_comes_into_use_and_no_request_is_lost(saved, model, baseline):
    expected = {}
    for each in baseline, model:
        each.save(saved)
        expected[each.id] = each.predict_proba([SCAM])[0]
    with serving() as running:

        def answers_with(wanted):
            answer = running.http("/v1/predict", {"texts": [SCAM]})
            assert answer["results"][0]["probability"] == expected[answer["model"]]
            return answer["model"] == wanted.id

        baseline.save(saved)
        until(lambda: answers_with(baseline))
        saved.write_bytes(saved.read_bytes()[:-1])
        until(lambda: "damaged" in running.log)
        saved.unlink()
        until(lambda: "No such file" in running.log)
        assert answers_with(baseline)
        model.save(saved)
        until(lambda: answers_with(model))


def test_sighup_reloads(saved, baseline):
    with serving(env=with_settings("spamlogit.serve.follower", POLL_SECONDS=999)) as running:
        baseline.save(saved)
        running.process.send_signal(signal.SIGHUP)
        until(lambda: running.http("/health")["model"] == baseline.id)


def test_lessons_from_both_sides_are_kept_through_a_kill(learner, saved):
    texts = gibberish(24)
    with ThreadPoolExecutor(4) as commands, ThreadPoolExecutor(4) as clients:
        by_command = commands.map(lambda text: run("learn", "--as", "spam", text), texts[:4])
        list(clients.map(lambda t: learner.http("/v1/learn?as=spam", {"texts": [t]}), texts[4:]))
        learner.process.kill()
        list(by_command)
    assert run_json("forget", *texts)["forgotten"] == 24


def test_sigterm_finishes_the_requests_in_flight(learner):
    head = b"POST /v1/predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: message/rfc822\r\n"
    requests = {
        "http": head + b"Content-Length: %d\r\n\r\n%s" % (len(mail(SCAM)), mail(SCAM)),
        "spamd": spamd_request("PROCESS", mail(SCAM)),
    }
    connections = {name: learner.connect(name) for name in requests}
    idle = learner.connect("http")
    for name, request in requests.items():
        connections[name].sendall(request[:-10])
    learner.http("/health")
    learner.process.terminate()
    assert read_all(idle) == b""
    for name, request in requests.items():
        connections[name].sendall(request[-10:])
        assert b"spam" in read_all(connections[name]).partition(b"\r\n\r\n")[2]
    assert learner.process.wait() == 0


def test_slow_clients_are_told_so(saved):
    with serving(env=with_limits(REQUEST_SECONDS=0.5)) as running:
        slow = [running.connect(name) for name in ("spamd", "http", "spamd")]
        slow[0].sendall(spamd_request("PROCESS", mail())[:-1])
        slow[1].sendall(HEALTH[:-1])
        assert [read_all(c)[:12] for c in slow] == [b"SPAMD/1.0 79", b"HTTP/1.1 408", b""]


def test_past_the_limit_a_connection_is_refused(saved):
    with serving(env=with_limits(CONNECTIONS=8)) as running:
        held = [running.connect(name) for name in ("http", "spamd") for _ in range(8)]
        assert running.send(HEALTH, "http").startswith(b"HTTP/1.1 503")
        assert running.spamd("CHECK", mail()).startswith(b"SPAMD/1.0 75")
        for connection in held:
            connection.close()
        until(lambda: running.send(HEALTH, "http").startswith(b"HTTP/1.1 200"))


def test_short_requests_pass_large_ones_that_are_being_scored(saved):
    os.mkfifo("gate")
    wait_if_large = "len(args[0]) > 1e6 and open('gate').read(); return real(*args)"
    with serving(env=breaking("spamlogit.mail.text.mail_text", wait_if_large)) as running:
        large = [running.connect("spamd") for _ in range(4)]
        for connection in large:
            connection.sendall(spamd_request("CHECK", mail("x" * 5_000_000)))
            connection.shutdown(socket.SHUT_WR)
        with open("gate", "w"):
            assert b"EX_OK" in running.spamd("CHECK", mail())
            assert running.labels(SCAM) == ["spam"]
            assert running.http("/v1/predict", {"texts": [SCAM, CHAT], "explain": True})["results"]


def test_a_bug_is_an_error_reply_and_its_message_is_not_logged(saved):
    env = breaking("spamlogit.service.rule_book._overruled", "raise KeyError(args)")
    with serving(env=env) as running:
        assert running.spamd("PROCESS", mail(SCAM)).count(b"\n") == 1
        assert "KeyError" in running.http("/v1/predict", mail(SCAM), status=500)["error"]
        assert ("KeyError" in running.log, "WINNER" in running.log) == (True, False)


def test_other_commands_do_not_load_the_servers_libraries(saved):
    command = [sys.executable, "-X", "importtime", "-m", "spamlogit", "predict", CHAT]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "numpy" in imports
    assert not any(name in imports for name in ("aiohttp", "prometheus", "asyncio"))


@pytest.mark.parametrize("token", ["", " \n"])
def test_an_empty_token_is_an_error(saved, token):
    assert "SPAMLOGIT_TOKEN is empty" in error_of("serve", *BOTH, env={"SPAMLOGIT_TOKEN": token})
