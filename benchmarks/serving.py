"""The server beside bogofilter and an empty route, and its memory over time. All on loopback."""

import contextlib
import json
import re
import shutil
import signal
import statistics
import subprocess
import sys
import time
import urllib.request
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import spamlogit
from benchmarks import corpora, workloads
from benchmarks.timing import OURS, SPAMLOGIT, ratio_of, run

ROUNDS, MAILS, RELOADS, REQUESTS = 5, 300, 100, 200_000
# Each request is the next line of a file, made in advance so that wrk stays light. A `user` in the
# address gets a number from 0 to 999.
WRK_SCRIPT = """
local requests, at = {}, 0
function init(args)
  for body in io.lines("bodies.jsonl") do
    local path = wrk.path:gsub("user=.*", "%0" .. #requests % 1000)
    table.insert(requests, wrk.format(args[1], path, {["Content-Type"] = "application/json"}, body))
  end
end
function request() at = at % #requests + 1; return requests[at] end
function done(summary, latency)
  print(summary.requests, summary.errors.status, latency:percentile(50), latency:percentile(99))
end
"""


class Load(NamedTuple):
    rate: float  # a second
    p50: float  # microseconds
    p99: float

    def __str__(self) -> str:
        return f"{self.rate:,.0f} (p50 {self.p50 / 1e3:.1f} ms, p99 {self.p99 / 1e3:.1f} ms)"


class Server(NamedTuple):
    process: subprocess.Popen[str]
    http: str
    spamd: str

    def metric(self, name: str) -> float:
        with urllib.request.urlopen(f"http://127.0.0.1:{self.http}/metrics") as page:
            found = re.search(rf"(?m)^{re.escape(name)} (\S+)", page.read().decode())
        return float(found[1]) if found else 0


@contextlib.contextmanager
def started(*command: object) -> Iterator[subprocess.Popen[str]]:
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(list(map(str, command)), **streams) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def serving(model: str, *options: str) -> Iterator[Server]:
    listeners = "--http", "127.0.0.1:0", "--spamd", "127.0.0.1:0"
    with started(SPAMLOGIT, "serve", "-m", model, *listeners, *options) as process:
        lines = (line for line in process.stdout if "listening on" in line)
        yield Server(process, *(next(lines).strip().rpartition(":")[2] for _ in range(2)))


def load(port_and_path: str, seconds: int = 2) -> Load:
    method = "GET" if port_and_path.endswith("/health") else "POST"
    url = f"http://127.0.0.1:{port_and_path}"
    command = f"wrk -t1 -c32 -d{seconds} -s post.lua {url} -- {method}".split()
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    requests, refused, p50, p99 = map(float, printed.splitlines()[-1].split())
    assert not refused
    return Load(requests / seconds, p50, p99)


def write_requests(root: Path) -> None:
    texts = corpora.read(root, "sms").messages
    Path("bodies.jsonl").write_text("".join(json.dumps({"texts": [t]}) + "\n" for t in texts))
    Path("post.lua").write_text(WRK_SCRIPT)


def http_rows(root: Path) -> Iterator[list[str]]:
    write_requests(root)
    run(f"{OURS} train {root}/sms/SMSSpamCollection -m served.joblib")
    script = Path(__file__).with_name("empty_route.py")
    with serving("served.joblib") as server, started(sys.executable, script) as empty:
        urls = {
            "predict": f"{server.http}/v1/predict",
            "a bare aiohttp route": f"{empty.stdout.readline().strip()}/",
            "its own `/health`": f"{server.http}/health",
        }
        rounds = [[load(url) for url in urls.values()] for _ in range(ROUNDS)]
        ours, *floors = (
            Load(*map(statistics.median, zip(*loads, strict=True)))
            for loads in zip(*rounds, strict=True)
        )
        own_rates, *rates = zip(*([load.rate for load in loads] for loads in rounds), strict=True)
        for name, floor, others in zip(list(urls)[1:], floors, rates, strict=True):
            task = f"Requests a second: one SMS each on 32 connections, beside {name}"
            yield [task, str(ours), str(floor), ratio_of(own_rates, others)]
        before, after = memory_over_time(server)
    task = f"Memory after over {REQUESTS:,} more requests and {RELOADS} reloads, beside before"
    yield [task, f"{after / 1e6:.0f} MB", f"{before / 1e6:.0f} MB", f"{after / before:.2f}"]


def memory_over_time(server: Server) -> tuple[float, float]:
    """After the first ten reloads, in which the allocator settles, and at the end."""
    model = spamlogit.load("served.joblib")

    def reload_under_load(reloads: int, requests: int) -> float:
        done, served = 'spamlogit_reloads_total{outcome="done"}', 0.0
        for _ in range(reloads):
            before = server.metric(done)
            with warnings.catch_warnings(action="ignore"):  # that they are all ham
                model.learn([f"lesson {before}"], ["ham"])
            model.save("served.joblib")
            server.process.send_signal(signal.SIGHUP)
            while server.metric(done) == before:
                time.sleep(0.01)
            served += load(f"{server.http}/v1/predict", seconds=1).rate
        while served < requests:
            served += load(f"{server.http}/v1/predict", seconds=1).rate
        return server.metric("process_resident_memory_bytes")

    return reload_under_load(10, 0), reload_under_load(RELOADS, REQUESTS)


def write_mails(mail: corpora.Corpus) -> None:
    """A model of them all, and some of them as a file each."""
    workloads.write_mail(mail, Path("served"), len(mail.texts))
    run(f"{OURS} train --spam served.spam --ham served.ham -m served.joblib")
    Path("each").mkdir(exist_ok=True)
    for number, text in enumerate(mail.texts[:: len(mail.texts) // MAILS][:MAILS]):
        Path("each", str(number)).write_bytes(text.encode("latin-1"))


def milliseconds_a_mail(commands: Sequence[str]) -> list[list[float]]:
    """Returns those of each round, for each command."""
    rounds = [
        [run(f"for m in each/*; do {command} <$m || exit; done").seconds for command in commands]
        for _ in range(ROUNDS)
    ]
    return [[1000 * each / MAILS for each in times] for times in zip(*rounds, strict=True)]


def mail_cells(ours: Sequence[float], others: Sequence[float]) -> list[str]:
    return [
        *(f"{statistics.median(each):.1f} ms" for each in (ours, others)),
        ratio_of(ours, others),
    ]


def spamc_rows(root: Path) -> Iterator[list[str]]:
    write_mails(corpora.read_mail(root))
    run("b='bogofilter -C -d served -M'; $b -s <served.spam && $b -n <served.ham")
    with serving("served.joblib") as server:
        spamc = f"spamc -x -d 127.0.0.1 -p {server.spamd}"
        *ours, peer = milliseconds_a_mail([spamc, f"{spamc} -K", "bogofilter -C -d served -p -e"])
    tasks = (
        "One mail through spamc, beside a bogofilter process",
        "spamc with only a ping, likewise",
    )
    for task, own in zip(tasks, ours, strict=True):
        yield [task, *mail_cells(own, peer)]


def rows(root: Path) -> Iterator[list[str]]:
    if shutil.which("spamc") and shutil.which("bogofilter") and (root / "mail").is_dir():
        yield from spamc_rows(root)
    if shutil.which("wrk"):
        yield from http_rows(root)
