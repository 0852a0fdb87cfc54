"""Whole processes, timed in turns within one run. Only the ratios carry to another machine."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from benchmarks import corpora, workloads
from benchmarks.markdown import print_table
from benchmarks.peers import FASTTEXT_OPTIONS

HERE, PYTHON = Path(__file__).parent.resolve(), quote(sys.executable)
SPAMLOGIT = Path(sys.executable).with_name("spamlogit")
OURS = quote(str(SPAMLOGIT))
SCRIPT, FLOOR = (f"{PYTHON} {quote(str(HERE / name))}" for name in ("plain_script.py", "floor.py"))
FASTTEXT_TRAIN = f"fasttext supervised {' '.join(FASTTEXT_OPTIONS)} -thread 2"
# A child's peak memory starts from its parent's, so a small process has to start and measure it.
MEASURE = """import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn("/bin/sh", ["sh", "-c", sys.argv[1]], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)
sys.exit(bool(status))"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run(command: str) -> Cost:
    measure = [sys.executable, "-S", "-c", MEASURE, f"({command}) >/dev/null"]
    done = subprocess.run(measure, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return Cost(*map(float, done.stdout.split()))


def race(task: str, rounds: int, **commands: str) -> Iterator[list[str]]:
    """Medians, and the first command's time as a share of each other's."""
    costs: dict[str, list[Cost]] = {
        name: []
        for name in commands
        if name not in ("fastText", "bogofilter") or shutil.which(name.lower())
    }
    for _ in range(rounds):
        for name, found in costs.items():
            found.append(run(commands[name]))
    medians = {
        name: Cost(*map(statistics.median, zip(*found, strict=True)))
        for name, found in costs.items()
    }
    for name, (seconds, megabytes) in medians.items():
        is_ours = name == "spamlogit"
        ratio = "" if is_ours else f"{medians['spamlogit'].seconds / seconds:.2f}"
        yield [task if is_ours else "", name, f"{seconds:.2f} s", f"{megabytes:,.0f} MB", ratio]


def message_rows(root: Path) -> Iterator[list[str]]:
    sms = quote(str(root / "sms" / "SMSSpamCollection"))
    yield from race(
        "`train`, the SMS corpus",
        7,
        spamlogit=f"{OURS} train {sms} -m sms.joblib",
        script=f"{SCRIPT} train {sms} sms.pickle",
    )
    yield from race(
        '`predict "text"`',
        15,
        spamlogit=f"{OURS} predict -m sms.joblib 'Claim your prize'",
        script=f"{SCRIPT} predict sms.pickle 'Claim your prize'",
        floor=FLOOR,
    )
    shutil.copy("sms.joblib", "taught.joblib")
    yield from race(
        "`learn`, one message",
        15,
        spamlogit=f'{OURS} learn -m taught.joblib --as spam "See you at six, order $$"',
        predict=f"{OURS} predict -m taught.joblib 'See you at six'",
    )
    workloads.write_messages(root, Path("some"), 10_000)
    yield from race(
        "`learn`, 10,000 messages",
        5,
        spamlogit=f"{OURS} learn some.tsv --from starter -m some.joblib",
        train=f"{OURS} train some.tsv -m some.joblib",
    )
    for count in 100_000, 1_000_000:
        workloads.write_messages(root, Path("many"), count)
        yield from race(
            f"`train`, {count:,} messages",
            3,
            spamlogit=f"{OURS} train many.tsv -m many.joblib",
            fastText=f"{FASTTEXT_TRAIN} -input many.fasttext -output many",
            script=f"{SCRIPT} train many.tsv many.pickle",
        )
        yield from race(
            f"`predict`, {count:,} lines",
            3,
            spamlogit=f"{OURS} predict -m many.joblib < many.txt",
            fastText="fasttext predict-prob many.bin many.fasttext",
            script=f"{SCRIPT} predict many.pickle < many.txt",
        )


def mail_rows(root: Path) -> Iterator[list[str]]:
    mail = corpora.read_mail(root)
    for count in 6_000, 60_000:
        stem = f"mail{count}"
        workloads.write_mail(mail, Path(stem), count)
        bogofilter = "bogofilter -C -d words -M"
        yield from race(
            f"`train`, {count:,} mails",
            3,
            spamlogit=f"{OURS} train --spam {stem}.spam --ham {stem}.ham -m mail.joblib",
            bogofilter=f"rm -rf words; {bogofilter} -s <{stem}.spam && {bogofilter} -n <{stem}.ham",
        )
        yield from race(
            f"`predict`, {count:,} mails",
            3,
            spamlogit=f"for box in {stem}.*; do {OURS} predict -m mail.joblib -i $box; done",
            bogofilter=f"for box in {stem}.*; do {bogofilter} -e -T <$box; done",
        )


def answer_time(lines: list[str]) -> float:
    """The median wait for one line's answer from a running `predict`, in milliseconds."""
    command = [SPAMLOGIT, "predict", "-m", "sms.joblib"]
    waits = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin
        assert process.stdout
        for line in lines:
            start = time.perf_counter()
            os.write(process.stdin.fileno(), f"{line}\n".encode())
            process.stdout.readline()
            waits.append(time.perf_counter() - start)
    return 1000 * statistics.median(waits)


def main(root: Path) -> None:
    if not (root / "sms").is_dir():
        sys.exit(f"no SMS corpus in {root}; run `make data`, or set SPAMLOGIT_CORPORA")
    header = ["Task", "Tool", "Wall time", "Peak memory", "spamlogit ÷ tool"]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print_table(header, message_rows(root))
        wait = answer_time(corpora.read(root, "sms").messages)
        print(f"A running `predict` answers a line in {wait:.2f} ms.\n")
        if (root / "mail").is_dir():
            print_table(header, mail_rows(root))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
