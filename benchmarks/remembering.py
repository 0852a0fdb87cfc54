"""What a journal, many users and many rules cost, each beside the same work without them."""

import itertools
import json
import os
import shutil
import statistics
import timeit
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import spamlogit
from benchmarks import corpora, serving, workloads
from benchmarks.timing import OURS, race, ratio_of, run
from spamlogit.model.lesson import Lesson

VERDICTS, LESSONS, USERS, LESSONS_OF_A_USER, ENTRIES = 1_000_000, 10_000, 1_000, 100, 100_000


def command_rows(root: Path, floor: str) -> Iterator[list[str]]:
    workloads.write_for_all(workloads.generated(root, VERDICTS), "many")
    run(f"{OURS} predict -m sms.joblib --journal million.db <many.txt")
    history = f"{OURS} history --journal million.db"
    for task, options in {
        "`history`": "",
        "A search": "prize dinner",
        "A search for a part of a word, in vain": "rizex",
        "The queue": "--queue",
    }.items():
        yield from race(
            f"{task}, {VERDICTS:,} verdicts", 9, spamlogit=f"{history} {options}", floor=floor
        )

    workloads.write_table(workloads.generated(root, LESSONS), "some")
    files = "-m taught.joblib --journal taught.db"
    learn = f"rm -f taught.db*; cp sms.joblib taught.joblib; {OURS} learn some.tsv {files}"
    run(learn)
    # Each `undo` follows a `learn`, and takes back the first lesson, so all the rest are replayed.
    yield from race(
        f"`undo`, among {LESSONS:,} lessons", 5, spamlogit=f"{OURS} undo 1 {files}", learning=learn
    )

    run("head -n 100000 many.txt >some.txt")
    _write_rules(Path("rules.toml"), ENTRIES)
    predict = f"{OURS} predict -m sms.joblib <some.txt"
    yield from race(
        f"`predict`, 100,000 lines, {ENTRIES:,} rules",
        5,
        spamlogit=f"{predict} --rules rules.toml",
        **{"no rules": predict},
    )


def _write_rules(path: Path, count: int) -> None:
    links = [f"casino{number}.example" for number in range(count // 2)]
    phrases = [f"you win {number} coins" for number in range(count // 2)]
    path.write_text(f"[block]\nlinks = {json.dumps(links)}\nphrases = {json.dumps(phrases)}\n")


def server_rows(root: Path) -> Iterator[list[str]]:
    if shutil.which("wrk"):
        serving.write_requests(root)
        yield from _http_rows(root)
    if shutil.which("spamc") and (root / "mail").is_dir():
        yield _mail_row(root)


def page_rows(root: Path) -> Iterator[list[str]]:
    """On the journal of `command_rows`."""
    os.environ["SPAMLOGIT_ADMIN_TOKEN"] = "benchmark"
    headers = {"Authorization": "Bearer benchmark"}
    screens = "", "history", "history?words=prize+dinner", "message?id=7", "lessons", "overview"
    with serving.serving("sms.joblib", "--journal=million.db") as server:

        def seconds_for(screen: str) -> float:
            request = urllib.request.Request(
                f"http://127.0.0.1:{server.http}/{screen}", None, headers
            )
            return timeit.timeit(lambda: urllib.request.urlopen(request).read(), number=1)

        for screen in screens:
            wait = statistics.median(seconds_for(screen) for _ in range(9))
            yield [f"`/{screen}`", f"{1000 * wait:.0f} ms"]

        if not shutil.which("wrk"):
            return
        serving.write_requests(root)
        predict = f"{server.http}/v1/predict"
        alone = serving.load(predict)
        with ThreadPoolExecutor(1) as pool:
            beside = pool.submit(serving.load, predict)
            for screen in itertools.takewhile(
                lambda _: not beside.done(), itertools.cycle(screens)
            ):
                seconds_for(screen)
        yield ["Requests a second, with the page idle", str(alone)]
        yield ["Likewise, while screens load without a pause", str(beside.result())]


def _http_rows(root: Path) -> Iterator[list[str]]:
    with (
        serving.serving("sms.joblib", "--journal=served.db") as recording,
        serving.serving("sms.joblib") as plain,
    ):
        yield _rates("Requests a second with a journal, beside none", recording, plain)

    _teach_users(root)
    options = "--journal=users.db", "--per-user"
    with serving.serving("users.joblib", *options) as server:
        serving.load(f"{server.http}/v1/predict?user=nobody", seconds=5)
        before = server.metric("process_resident_memory_bytes")
        own, none = f"{server.http}/v1/predict?user=u", f"{server.http}/v1/predict?user=nobody"
        serving.load(own, seconds=5)  # it brings every user's lessons into memory
        rounds = [(serving.load(own).rate, serving.load(none).rate) for _ in range(serving.ROUNDS)]
        after = server.metric("process_resident_memory_bytes")
    ours, other = map(statistics.median, zip(*rounds, strict=True))
    users = f"{USERS:,} users with {LESSONS_OF_A_USER} lessons each"
    cells = f"{1e6 / ours:.0f} µs", f"{1e6 / other:.0f} µs", f"{other / ours:.2f}"
    yield [f"A verdict for {users}, beside as many with none", *cells]
    cells = f"{after / 1e6:.0f} MB", f"{before / 1e6:.0f} MB", f"{after / before:.2f}"
    yield ["Memory with those lessons, beside before", *cells]


def _rates(task: str, *servers: serving.Server) -> list[str]:
    rounds = [
        [serving.load(f"{server.http}/v1/predict").rate for server in servers]
        for _ in range(serving.ROUNDS)
    ]
    ours, other = map(statistics.median, zip(*rounds, strict=True))
    return [task, f"{ours:,.0f}", f"{other:,.0f}", ratio_of(*zip(*rounds, strict=True))]


def _teach_users(root: Path) -> None:
    shutil.copy("sms.joblib", "users.joblib")
    spam_filter = spamlogit.Filter("users.joblib", "users.db", agree=USERS + 1)
    rows = iter(workloads.generated(root, USERS * LESSONS_OF_A_USER))
    for user in range(USERS):
        labels, texts = zip(*itertools.islice(rows, LESSONS_OF_A_USER), strict=True)
        is_spam = [label == "spam" for label in labels]
        spam_filter.teach_all(list(map(Lesson, texts, is_spam)), user=f"u{user}")
    spam_filter.close()


def _mail_row(root: Path) -> list[str]:
    serving.write_mails(corpora.read_mail(root))
    with (
        serving.serving("served.joblib", "--journal=mail.db") as recording,
        serving.serving("served.joblib") as plain,
    ):
        commands = [f"spamc -x -d 127.0.0.1 -p {server.spamd}" for server in (recording, plain)]
        cells = serving.mail_cells(*serving.milliseconds_a_mail(commands))
    return ["One mail through spamc with a journal, beside none", *cells]
