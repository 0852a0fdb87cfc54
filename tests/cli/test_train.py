import os
import signal
import subprocess
from pathlib import Path

import pytest

from spamlogit import kernel
from tests.forking import COMMAND
from tests.support import (
    SAMPLE,
    SCAM,
    breaking,
    error_of,
    mail,
    mbox,
    read_rows,
    run,
    run_json,
    write_rows,
)


def test_train_reports_and_inspect_agrees():
    report = run_json("train", SAMPLE)
    assert (report["messages"], report["spam"], report["ham"], report["skipped"]) == (
        295,
        100,
        195,
        0,
    )
    assert (report["model"], report["solver"], report["threshold"]) == (
        "spamlogit.joblib",
        "newton",
        0.5,
    )
    assert report["converged"]
    assert len(report["history"]) == report["iterations"]
    assert report["history"][-1]["loss"] == report["loss"]
    assert report["validation"]["f1"] > 0.9
    inspected = run_json("inspect")
    assert inspected.pop("kernel") == kernel.name()
    assert inspected.items() <= report.items()


def test_the_table_fits_80_columns_and_notices_go_to_standard_error():
    done = run("train", "-", "-v", stdin=SAMPLE.read_bytes())
    assert "Predicted spam" in done.out
    assert max(map(len, done.out.splitlines())) <= 80
    assert "100 spam, 195 ham" in done.err
    assert "gradient norm" in done.err
    assert run("train", SAMPLE, "--quiet").err == ""


def test_the_model_file_does_not_depend_on_cores():
    for jobs in "1", "3":
        run(
            "train",
            SAMPLE,
            "--jobs",
            jobs,
            env={"SPAMLOGIT_MODEL": jobs, "OPENBLAS_NUM_THREADS": jobs},
        )
    assert Path("1").read_bytes() == Path("3").read_bytes()


def test_both_solvers_reach_the_same_loss():
    newton, gd = (run_json("train", SAMPLE, "--solver", s, "--tol", 1e-8) for s in ("newton", "gd"))
    assert newton["converged"] is gd["converged"] is True
    assert gd["loss"] == pytest.approx(newton["loss"], rel=1e-8)


def test_weaknesses_are_warned_of():
    data = write_rows(Path("data.tsv"), [*read_rows(), ("spam", SCAM), ("ham", SCAM)])
    done = run("train", data, "--max-iter", 1)
    for words in "did not converge", "1 duplicate", "conflicting labels: 1 message":
        assert words in done.err


def test_a_model_trained_on_mail_says_so_when_given_plain_text():
    for kind in "spam", "ham":
        Path(kind).write_bytes(mbox(*(mail(text) for label, text in read_rows() if label == kind)))
    assert "spam: 100 spam, 0 ham" in run("train", "--spam", "spam", "--ham", "ham").err
    assert run("predict", SCAM, SCAM).err.count("--mail") == 1
    assert run("predict", "--mail", stdin=mail(SCAM)).err == ""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no data"),
        (["missing.tsv"], "missing.tsv: no such file"),
        ([os.devnull], "it is empty"),
        (["one.tsv"], "check --label-column and --spam-label"),
        (["."], "--spam or --ham"),
        ([SAMPLE, "-C", "0"], "-C must be"),
        ([SAMPLE, "--target-fpr", "5"], "--target-fpr must be"),
        ([SAMPLE, "--jobs", "0"], "--jobs"),
        ([SAMPLE, "--preset", "best"], "baseline"),
        ([SAMPLE, "--encoding", "hex"], "no such text encoding"),
        ([SAMPLE, "--text-column", "9"], "is not one of the columns"),
        (["missing.tsv", "-m", "no/folder"], "no/folder: cannot write"),
        ([SAMPLE, "-m", os.devnull], "a folder or a device"),
        ([SAMPLE, "-m", "starter"], "bundled"),
        ([SAMPLE, "-m", "one.tsv"], "one.tsv: this file is not a spamlogit model"),
        (["--spam", "lines.txt", "--ham", "lines.txt"], "every text is labelled both"),
        (["one.tsv", "-m", "./one.tsv"], "would replace the data"),
    ],
)
def test_bad_input_gets_one_error_and_keeps_the_old_model(saved, arguments, cause):
    write_rows(Path("one.tsv"), [("ham", "hi there")])
    Path("lines.txt").write_text("hi there\nwin cash\n")
    before = saved.read_bytes()
    assert cause in error_of("train", *arguments)
    assert saved.read_bytes() == before


def test_ctrl_c_keeps_the_old_model(saved):
    before = saved.read_bytes()
    data = write_rows(Path("big.tsv"), read_rows() * 150)
    with subprocess.Popen(
        [*COMMAND, "train", data, "--solver", "gd"], stderr=subprocess.PIPE
    ) as process:
        for _ in range(2):  # what it has read: training is next
            process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")
    assert saved.read_bytes() == before
    assert sorted(os.listdir()) == ["big.tsv", saved.name]


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_during_the_save_leaves_no_draft(saved, name):
    before = saved.read_bytes()
    env = breaking("os.fsync", f"signal.raise_signal(signal.{name})")
    run("train", SAMPLE, "--seed", 1, env=env, code=-getattr(signal, name))
    assert saved.read_bytes() == before
    assert not list(Path().glob(".*"))


def test_a_report_that_cannot_be_written_keeps_the_old_model(saved):
    before = saved.read_bytes()
    with open("/dev/full", "w") as full:
        assert "No space left" in error_of("train", SAMPLE, "--seed", 1, stdout=full)
    assert saved.read_bytes() == before


def test_a_reader_that_wants_no_report_still_gets_the_model():
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    run("train", SAMPLE, stdout=writing_end, code=141)
    assert os.listdir() == ["spamlogit.joblib"]
