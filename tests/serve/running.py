"""A real `serve` process on loopback, and plain clients for it."""

import contextlib
import http.client
import json
import os
import re
import socket
from pathlib import Path

from tests.forking import start
from tests.support import until, with_settings

BOTH = ["--http", "127.0.0.1:0", "--spamd", "127.0.0.1:0"]


def with_limits(**limits):
    return with_settings("spamlogit.serve.limits", **limits)


def spamd_request(verb, mail=b"", *headers, version="1.5"):
    lines = [f"{verb} SPAMC/{version}", *headers, f"Content-length: {len(mail)}", "", ""]
    return "\r\n".join(lines).encode() + mail


def read_all(connection):
    with connection, connection.makefile("rb") as stream:
        return stream.read()


class Running:
    def __init__(self, process, log_path):
        self.process, self._log_path = process, log_path
        until(
            lambda: re.search(r"(?m)^model \w+ is in use", self.log) or process.poll() is not None
        )
        assert process.poll() is None, self.log
        self.ports = {n: int(p) for n, p in re.findall(r"(\w+): listening on \S+:(\d+)", self.log)}

    @property
    def log(self):
        return self._log_path.read_text()

    def connect(self, listener):
        return socket.create_connection(("127.0.0.1", self.ports[listener]), 60)

    def send(self, data, listener="spamd"):
        connection = self.connect(listener)
        connection.sendall(data)
        if listener == "spamd":
            connection.shutdown(socket.SHUT_WR)
        return read_all(connection)

    def spamd(self, *request, **options):
        return self.send(spamd_request(*request, **options))

    def http(self, path, body=None, *, status=200, method=None, **headers):
        """`body` is a mail's bytes, or else what to send as JSON."""
        kind = "message/rfc822" if isinstance(body, bytes) else "application/json"
        headers = {"Content-Type": kind} | {k.replace("_", "-"): v for k, v in headers.items()}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        client = http.client.HTTPConnection("127.0.0.1", self.ports["http"], timeout=60)
        with contextlib.closing(client):
            client.request(method or ("GET" if body is None else "POST"), path, data, headers)
            response = client.getresponse()
            answer = response.read().decode()
        assert response.status == status, answer
        return json.loads(answer) if "json" in response.getheader("Content-Type") else answer

    def labels(self, *texts):
        return [found["label"] for found in self.http("/v1/predict", {"texts": texts})["results"]]


@contextlib.contextmanager
def serving(*options, listeners=BOTH, env=(), folder=Path(), **popen):
    log_path = (folder / f"serve-{os.urandom(4).hex()}.log").resolve()
    with log_path.open("w") as log:
        process = start("serve", *listeners, *options, stderr=log, env=env, cwd=folder, **popen)
    try:
        yield Running(process, log_path)
    finally:
        process.kill()
        process.wait()
