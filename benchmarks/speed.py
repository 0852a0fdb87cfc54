"""Whole processes, timed in turns within one run. Only the ratios carry to another machine."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from shlex import quote

from benchmarks import cluster, corpora, remembering, serving, workloads
from benchmarks.markdown import print_table
from benchmarks.peers import FASTTEXT_OPTIONS
from benchmarks.timing import HEADER, OURS, SPAMLOGIT, race, run

PARTS = "small", "large", "largest", "mail", "server", "journal", "cluster"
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
    workloads.write_table(workloads.generated(root, 10_000), "some")
    yield from race(
        "`learn`, 10,000 messages",
        5,
        spamlogit=f"{OURS} learn some.tsv --from starter -m some.joblib",
        train=f"{OURS} train some.tsv -m some.joblib",
    )
    yield from race(
        "`audit`, the SMS corpus",
        5,
        spamlogit=f"{OURS} audit {sms}",
        train=f"{OURS} train {sms} -m sms.joblib",
    )


def large_rows(root: Path) -> Iterator[list[str]]:
    workloads.write_table(workloads.generated(root, 50_000), "many")
    yield from race(
        "`evaluate --cv 5`, 50,000 messages", 3, spamlogit=f"{OURS} evaluate many.tsv --cv 5"
    )
    for count, rounds in (100_000, 3), (1_000_000, 3):
        workloads.write_for_all(workloads.generated(root, count), "many")
        yield from race(
            f"`train`, {count:,} messages",
            rounds,
            spamlogit=f"{OURS} train many.tsv -m many.joblib",
            fastText=f"{FASTTEXT_TRAIN} -input many.fasttext -output many",
            script=f"{SCRIPT} train many.tsv many.pickle",
            **_without_the_kernel(f"{OURS} train many.tsv -m many.joblib"),
        )
    if shutil.which("fasttext"):
        workloads.write_for_all(workloads.sms_rows(root), "sms")
        run(f"{FASTTEXT_TRAIN} -input sms.fasttext -output sms")
    set_ups = {
        "SMS model, no output": ("sms", "/dev/null"),
        "large model, to a file": ("many", "scores"),
    }
    # Both get the same raw lines, since tokenising them beforehand would be work too.
    for where, (model, output) in set_ups.items():
        predict = f"{OURS} predict -m {model}.joblib <many.txt >{output}"
        yield from race(
            f"`predict`, 1,000,000 lines: {where}",
            5,
            spamlogit=predict,
            fastText=f"fasttext predict-prob {model}.bin many.txt >{output}",
            **_without_the_kernel(predict),
        )


def _without_the_kernel(command: str) -> dict[str, str]:
    return {"spamlogit, on NumPy": f"SPAMLOGIT_KERNEL=numpy {command}"}


def largest_rows(root: Path) -> Iterator[list[str]]:
    workloads.write_table(workloads.generated(root, 1_000_000), "many")
    workloads.write_table(workloads.generated(root, 10_000_000), "most")
    yield from race(
        "`train`, 10,000,000 messages",
        1,
        spamlogit=f"{OURS} train most.tsv -m most.joblib",
        **{"a million": f"{OURS} train many.tsv -m many.joblib"},
    )
    os.remove("most.tsv")


def mail_rows(root: Path) -> Iterator[list[str]]:
    workloads.write_mail(corpora.read_mail(root), Path("mail"), 6_000)
    bogofilter = "bogofilter -C -d words -M"
    train = f"{OURS} train --spam mail.spam --ham mail.ham -m mail.joblib"
    predict = f"{OURS} predict -m mail.joblib -i all.mbox"
    yield from race(
        "`train`, 6,000 mails",
        5,
        spamlogit=train,
        bogofilter=f"rm -rf words; {bogofilter} -s <mail.spam && {bogofilter} -n <mail.ham",
        **_without_the_kernel(train),
    )
    run("cat mail.spam mail.ham >all.mbox")
    yield from race(
        "`predict`, 6,000 mails",
        5,
        spamlogit=predict,
        bogofilter=f"{bogofilter} -e -T <all.mbox",
        **_without_the_kernel(predict),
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


def print_part(part: str, root: Path) -> None:
    if part == "small":
        print_table(HEADER, message_rows(root))
        wait = answer_time(corpora.read(root, "sms").messages)
        print(f"A running `predict` answers a line in {wait:.2f} ms.\n")
    elif part == "large":
        print_table(HEADER, large_rows(root))
    elif part == "largest":
        print_table(HEADER, largest_rows(root))
    elif part == "mail" and (root / "mail").is_dir():
        print_table(HEADER, mail_rows(root))
    elif part == "server":
        print_table(["The server", "spamlogit", "Beside it", "Ratio"], serving.rows(root))
    elif part == "journal":
        print_table(HEADER, remembering.command_rows(root, FLOOR))
        print_table(["The page, on those verdicts", "Measured"], remembering.page_rows(root))
        print_table(["The server", "With", "Without", "Ratio"], remembering.server_rows(root))
    elif part == "cluster":
        header = ["Messages", "On", "Finding the features", "A step", "The whole of `train`"]
        print_table(header, cluster.rows(root))


def main(root: Path, parts: Sequence[str]) -> None:
    if not (root / "sms").is_dir():
        sys.exit(f"no SMS corpus in {root}; run `make data`, or set SPAMLOGIT_CORPORA")
    if set(parts) - set(PARTS):
        sys.exit(f"the parts are {', '.join(PARTS)}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        run(f"{OURS} train {quote(str(root / 'sms' / 'SMSSpamCollection'))} -m sms.joblib")
        for part in parts:
            print_part(part, root)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or PARTS)
