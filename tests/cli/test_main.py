import re
import resource
from pathlib import Path

import pytest

import spamlogit
from spamlogit.cli.names import COMMANDS
from tests.support import EVERYDAY, SAMPLE, breaking, error_of, limit, mail, run, running_first


def test_version_and_usage():
    assert run("--version").out == f"spamlogit {spamlogit.__version__}\n"
    assert "name a command" in error_of()
    assert "train" in error_of("trian")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_ends_with_examples(command):
    examples = run(command, "-h", env={"GITHUB_ACTIONS": "true"}).out.partition("Examples:\n")[2]
    assert all(f"spamlogit {command}" in line for line in examples.splitlines() or [""])


def test_shell_completion():
    env = {"_SPAMLOGIT_COMPLETE": "complete_bash", "COMP_CWORD": "2"}
    assert run(env=env | {"COMP_WORDS": "spamlogit predict --thr"}).out.split() == ["--threshold"]


def test_a_bug_is_exit_2_with_a_traceback_only_on_request(saved):
    env = breaking("spamlogit.service.judging.Judge", "raise KeyError('oops')")
    done = run("filter", stdin=mail(), env=env, code=2)
    assert (done.stdout, "Traceback" in done.err) == (mail(), False)
    assert "Traceback" in run("filter", env=env | {"SPAMLOGIT_DEBUG": "1"}, code=2).err


def test_running_out_of_memory_is_a_clear_error():
    env = breaking("spamlogit.training.trainer.train_model", "raise MemoryError")
    assert "out of memory" in error_of("train", SAMPLE, env=env)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_fits_80_columns_with_no_python_type_or_broken_option(command):
    text = run(command, "--help").out
    assert max(map(len, text.splitlines())) <= 80
    assert not re.search(r"(?m)<(list|str)|\S-$", text)


@pytest.mark.parametrize("unbuffered", ["1", ""])
@pytest.mark.parametrize(
    "arguments",
    [["filter"], ["predict"], ["predict", "--only", "ham"], ["roc", EVERYDAY, "--format", "tsv"]],
)
def test_a_short_write_is_an_error(saved, arguments, unbuffered):
    with open("out", "wb") as out:
        assert "File too large" in error_of(
            *arguments,
            stdin=mail("see you\n" * 3000),
            stdout=out,
            env={"PYTHONUNBUFFERED": unbuffered},
            preexec_fn=limit(resource.RLIMIT_FSIZE, 5000),
        )


@pytest.mark.parametrize("megabytes", [60, 100, 140, 180, 200, 250])
@pytest.mark.parametrize("options", [[], ["--preset", "baseline"]])
def test_under_a_memory_limit_training_ends_well_or_says_why(megabytes, options):
    cap = limit(resource.RLIMIT_AS, megabytes << 20)
    done = run("train", SAMPLE, "-q", *options, preexec_fn=cap, code=None)
    assert (done.returncode, done.err[:20]) in [(0, ""), (2, "error: out of memory")]
    assert Path("spamlogit.joblib").exists() == (done.returncode == 0)


@pytest.mark.parametrize(
    "command", [["serve", "--http", "127.0.0.1:0"], ["label", "pool", "-o", "out"]]
)
def test_what_windows_lacks_is_named(saved, command):
    env = running_first("import os, signal\ndel os.fork, signal.SIGHUP, signal.SIGALRM")
    assert "Windows lacks" in error_of(*command, env=env)
    assert run("filter", stdin=b"Subject: hi\n\nthere\n", env=env).out.startswith("X-Spamlogit: ")
