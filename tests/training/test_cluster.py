"""Real `dask scheduler` and `dask worker` processes, on loopback."""

import os
import re
import signal
import socket
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client

import spamlogit
from benchmarks.cluster import local_cluster
from spamlogit.training.options import Options
from spamlogit.training.stores.cluster import cluster_store
from spamlogit.training.trainer import train_model, training_texts
from spamlogit.training.vectoriser import Resources
from tests.forking import COMMAND
from tests.senders.people import mails_and_labels
from tests.serve.running import until
from tests.support import EVERYDAY, ROOT, SAMPLE, error_of, read_rows, run, run_json
from tests.training.budgets import MANY_BLOCKS, with_settings

UNSEEN = [text for _, text in read_rows(EVERYDAY)]
# One hold-out, and so two fits.
QUICK = MANY_BLOCKS | {"training.plans.ENOUGH_MESSAGES": 50, "training.plans.ENOUGH_IN_CLASS": 5}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with local_cluster(tmp_path_factory.mktemp("dask"), workers=2) as running:
        yield running


def train_through_a_death(cluster, victim, **settings):
    """Kills the scheduler, or a worker that holds blocks, in mid-fit. Gives the exit and errors."""
    command = [*COMMAND, "train", SAMPLE, "-C", "100", "--cluster", cluster.address]
    env = os.environ | with_settings(QUICK | settings)
    with (
        subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as training,
        Client(cluster.address, set_as_default=False) as client,
    ):
        kinds_of_task = partial(
            client.run_on_scheduler, lambda dask_scheduler: str(dask_scheduler.task_prefixes)
        )
        until(lambda: "on_block" in kinds_of_task(), seconds=100)
        training.send_signal(signal.SIGSTOP)
        try:
            holder = next(w for w, keys in client.has_what().items() if "of_texts" in str(keys))
            pid = client.run(os.getpid)[holder] if victim == "worker" else cluster.scheduler.pid
            client.close()
            os.kill(pid, signal.SIGKILL)
        finally:
            training.send_signal(signal.SIGCONT)
        return training.wait(200), training.stderr.read()


def assert_is_the_local_model():
    run("train", SAMPLE, "-C", 100, "-m", "local.joblib", env=with_settings(QUICK))
    local, clustered = map(spamlogit.load, ("local.joblib", "spamlogit.joblib"))
    assert clustered.predict_proba(UNSEEN) == pytest.approx(local.predict_proba(UNSEEN), abs=1e-6)


def test_it_gives_the_local_model_and_leaves_nothing_behind(cluster):
    report = run_json(
        "train", SAMPLE, "-C", 100, "--cluster", cluster.address, env=with_settings(QUICK)
    )
    assert report["converged"]
    assert_is_the_local_model()
    with Client(cluster.address, set_as_default=False) as client:
        until(lambda: not any(client.has_what().values()))


def test_it_fits_the_senders_there_too(cluster):
    mails, labels = (each[:80] for each in mails_and_labels())
    is_spam = np.array(labels) == "spam"
    with cluster_store(cluster.address) as store, warnings.catch_warnings(action="ignore"):
        texts, options = training_texts(mails), Options(C=100, tol=0.1)
        models = [train_model(texts, is_spam, options, Resources(store=s)) for s in (store, None)]
    clustered, local = (trained.model.scores(mails).senders for trained in models)
    assert clustered.max() > 1
    assert clustered == pytest.approx(local, abs=1e-5)


def test_it_survives_a_worker_killed_in_mid_fit(tmp_path):
    with local_cluster(tmp_path, workers=2) as own:
        code, printed = train_through_a_death(own, "worker")
    assert code == 0, printed
    assert_is_the_local_model()


@pytest.mark.parametrize(
    ("victim", "cause"), [("worker", "every worker has gone"), ("scheduler", "lost the connection")]
)
def test_a_cluster_that_ends_in_mid_fit_keeps_the_old_model(tmp_path, saved, victim, cause):
    before, impatient = saved.read_bytes(), {"training.stores.cluster.SECONDS_WITHOUT_WORKERS": 1}
    with local_cluster(tmp_path, workers=1) as own:
        code, printed = train_through_a_death(own, victim, **impatient)
    assert code == 2
    assert cause in printed.splitlines()[-1]
    assert "Traceback" not in printed
    assert saved.read_bytes() == before


@pytest.mark.parametrize("is_listening", [False, True], ids=["refusing", "silent"])
def test_an_unreachable_cluster_is_named(is_listening):
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        if is_listening:
            own.listen()
        address = f"127.0.0.1:{own.getsockname()[1]}"
        assert f"{address}: cannot reach" in error_of("train", SAMPLE, "--cluster", address)


def test_a_cluster_without_workers_is_named(tmp_path):
    with local_cluster(tmp_path, workers=0) as own:
        assert "no workers" in error_of("train", SAMPLE, "--cluster", own.address)


def test_the_recipe_scores_a_dask_dataframe(cluster, model, saved):
    Path("messages").mkdir()
    for at in 0, 200:
        pd.DataFrame({"text": [*UNSEEN[at : at + 200], None]}).to_parquet(f"messages/{at}.parquet")
    (recipe,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/large-data.md").read_text())
    script = recipe.replace("scheduler.example:8786", cluster.address)
    script = re.sub(r'"(messages|scored)/"', rf'"{Path.cwd()}/\1/"', script)
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
    scored = pd.read_parquet("scored")
    assert len(scored) == len(UNSEEN) + 2
    expected = model.predict_proba(scored["text"].fillna(""))
    assert scored["probability"].tolist() == pytest.approx(expected, abs=1e-6)
