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

from benchmarks import corpora, serving, workloads
from benchmarks.markdown import print_table
from benchmarks.peers import FASTTEXT_OPTIONS
from benchmarks.timing import HEADER, OURS, SPAMLOGIT, race

HERE, PYTHON = Path(__file__).parent.resolve(), quote(sys.executable)
SCRIPT, FLOOR = (f"{PYTHON} {quote(str(HERE / name))}" for name in ("plain_script.py", "floor.py"))
FASTTEXT_TRAIN = f"fasttext supervised {' '.join(FASTTEXT_OPTIONS)} -thread 2"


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
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print_table(HEADER, message_rows(root))
        wait = answer_time(corpora.read(root, "sms").messages)
        print(f"A running `predict` answers a line in {wait:.2f} ms.\n")
        if (root / "mail").is_dir():
            print_table(HEADER, mail_rows(root))
        print_table(["The server", "spamlogit", "Beside it", "Ratio"], serving.rows(root))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
