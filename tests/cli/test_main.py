from pathlib import Path

import pytest

import spamlogit
from spamlogit.cli.app import COMMANDS
from tests.support import SAMPLE, error_of, mail, run


def breaking(target, error):
    """An environment in which calling `target` raises."""
    module, _, name = target.rpartition(".")
    Path("sitecustomize.py").write_text(
        f"import {module}\ndef fail(*args, **kwargs): raise {error}\n{module}.{name} = fail"
    )
    return {"PYTHONPATH": "."}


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
    env = breaking("spamlogit.loader.mail.mail_text", "KeyError('oops')")
    done = run("filter", stdin=mail(), env=env, code=2)
    assert (done.stdout, "Traceback" in done.err) == (mail(), False)
    assert "Traceback" in run("filter", env=env | {"SPAMLOGIT_DEBUG": "1"}, code=2).err


def test_running_out_of_memory_is_a_clear_error():
    env = breaking("spamlogit.training.train_model", "MemoryError")
    assert "out of memory" in error_of("train", SAMPLE, env=env)
