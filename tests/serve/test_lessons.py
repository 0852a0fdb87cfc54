"""Lessons, and the model's file, while the server runs."""

from pathlib import Path

import spamlogit
from tests.serve.running import serving
from tests.support import CHAT, SCAM, breaking, until

READ = "spamlogit.model.file.read"


def teach(running, label, text, **options):
    return running.http(f"/v1/learn?as={label}", {"texts": [text]}, **options)


def test_a_lesson_holds_at_the_servers_cut_offs(saved):
    with serving("--allow-learn", "--threshold", 0.99, "--review", 0.01) as running:
        for label, text in ("spam", CHAT), ("ham", SCAM):
            assert teach(running, label, text)["still_wrong"] == 0
            assert running.labels(text) == [label]
    with serving("--allow-learn", "--threshold", 1) as running:
        assert teach(running, "spam", "see you there")["still_wrong"] == 1


def test_a_deleted_model_does_not_begin_again_as_the_starter():
    with serving("--allow-learn") as running:
        teach(running, "spam", CHAT)
        Path("spamlogit.joblib").unlink()
        assert "No such file" in teach(running, "ham", SCAM, status=503)["error"]
        assert (running.labels(CHAT), Path("spamlogit.joblib").exists()) == (["spam"], False)


def test_a_lesson_is_in_use_even_if_the_file_cannot_be_read_back(saved):
    once_taught = f"os.stat('{saved}').st_ino != {saved.stat().st_ino}"
    env = breaking(READ, f"{once_taught} and bytes(1 << 60); return real(*args)")
    with serving("--allow-learn", env=env) as running:
        assert teach(running, "ham", SCAM)["learned"] == 1
        assert running.labels(SCAM) == ["ham"]


def test_a_failed_reload_is_tried_again(saved, baseline):
    env = breaking(READ, "os.path.exists('short') and bytes(1 << 60); return real(*args)")
    with serving(env=env) as running:
        Path("short").touch()
        baseline.save(saved)
        until(lambda: running.http("/health")["status"] == "degraded")
        Path("short").unlink()
        until(lambda: running.http("/health") == {"status": "ok", "model": baseline.id})
        assert running.log.count("out of memory") == 1


def test_a_model_that_is_moved_over_lessons_does_not_lose_them(learner, saved, sample):
    teach(learner, "ham", SCAM)
    spamlogit.train(*sample, C=1).save("candidate.joblib")
    Path("candidate.joblib").rename(saved)
    until(lambda: "lacks 1 lesson" in learner.log)
    assert spamlogit.load(f"{saved}.replaced").predict([SCAM]) == ["ham"]
