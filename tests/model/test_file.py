import contextlib
import hashlib
import os
import pickle
import tracemalloc
from pathlib import Path
from random import Random

import joblib
import numpy as np
import pytest

import spamlogit
from spamlogit import SpamlogitError
from spamlogit.model.model import STARTER_PATH
from tests.support import CHAT, SCAM


def reseal(path, **changes):
    payload = pickle.dumps(joblib.load(path) | changes)
    path.write_bytes(payload + hashlib.sha256(payload).digest())


def test_a_saved_model_scores_the_same_and_saves_the_same(model, saved):
    loaded = spamlogit.load(saved)
    assert loaded.predict_proba([SCAM, CHAT]).tolist() == model.predict_proba([SCAM, CHAT]).tolist()
    loaded.save("again.gz")
    assert Path("again.gz").read_bytes() == saved.read_bytes()


def test_it_is_plain_data_without_any_message(saved, sample):
    assert joblib.load(saved)["format"] == 5
    data = saved.read_bytes().lower()
    assert not any(text[:12].lower().encode() in data for text in sample[0] if len(text) > 12)


def test_any_changed_bit_or_lost_tail_is_noticed(saved):
    whole = saved.read_bytes()
    for place in [*range(70), *Random(0).sample(range(len(whole)), 60), len(whole) - 1]:
        flipped = whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :]
        for damaged in flipped, whole[:place]:
            saved.write_bytes(damaged)
            with pytest.raises(SpamlogitError, match="damaged"):
                spamlogit.load(saved)


def test_reading_never_runs_code(saved):
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("sprung",)

    reseal(saved, info=Trap())
    with pytest.raises(SpamlogitError, match="holds code"):
        spamlogit.load(saved)
    assert not Path("sprung").exists()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"format": 6}, "upgrade"), ({"scorer": {}}, "not a valid"), ({"info": 3}, "not a valid")],
)
def test_a_newer_or_malformed_model_is_refused(saved, changes, cause):
    reseal(saved, **changes)
    with pytest.raises(SpamlogitError, match=cause):
        spamlogit.load(saved)


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_model_whole(saved, baseline, monkeypatch, failure):
    def fail(descriptor):
        raise failure

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((SpamlogitError, KeyboardInterrupt)):
        baseline.save(saved)
    assert saved.read_bytes() == before
    assert os.listdir() == [saved.name]


def test_a_model_that_does_not_read_back_never_replaces_the_old_one(saved, baseline, monkeypatch):
    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", lambda descriptor: os.ftruncate(descriptor, 1000))
    with pytest.raises(SpamlogitError, match="incomplete"):
        baseline.save(saved)
    assert saved.read_bytes() == before


def test_saving_keeps_a_link_and_the_permissions(saved, baseline):
    saved.chmod(0o640)
    Path("live").symlink_to(saved)
    baseline.save("live")
    assert spamlogit.load(saved).info["options"]["preset"] == "baseline"
    assert saved.stat().st_mode & 0o777 == 0o640


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_saving_as_root_keeps_the_owner(saved, baseline):
    os.chown(saved, 8, 12)
    baseline.save(saved)
    assert (saved.stat().st_uid, saved.stat().st_gid) == (8, 12)


@pytest.mark.parametrize("notes", [b"spam\twin\n", b"spamlogit model: ideas", pickle.dumps([1])])
def test_saving_replaces_only_a_model_or_an_empty_file(saved, model, notes):
    Path("notes").write_bytes(notes)
    with pytest.raises(SpamlogitError, match="not a spamlogit model, so it is not replaced"):
        model.save("notes")
    assert Path("notes").read_bytes() == notes
    for replaceable in b"", saved.read_bytes()[:100]:
        Path("notes").write_bytes(replaceable)
        model.save("notes")
        assert Path("notes").read_bytes() == saved.read_bytes()


def test_a_read_only_model_stays_even_for_root(saved, baseline):
    saved.chmod(0o444)
    with pytest.raises(SpamlogitError, match="read-only"):
        baseline.save(saved)


def test_predicting_does_not_grow_a_pickled_model(saved, sample):
    model = spamlogit.load(saved)
    before = len(pickle.dumps(model))
    expected = model.predict_proba(sample[0] * 10).tolist()
    assert len(pickle.dumps(model)) == before
    assert pickle.loads(pickle.dumps(model)).predict_proba(sample[0] * 10).tolist() == expected


def test_the_starter_is_under_three_megabytes():
    assert os.path.getsize(STARTER_PATH) < 3_000_000


def test_the_folder_is_synced_after_the_rename(model, monkeypatch):
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, os.path.exists("m")))
    )
    model.save("m")
    assert synced == [(os.stat("m").st_ino, False), (os.stat(".").st_ino, True)]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize(("mode", "who"), [(0o600, "owner"), (0o660, "group"), (0o666, None)])
def test_saving_never_shuts_out_those_who_could_read_it(saved, baseline, monkeypatch, mode, who):
    def refuse(*_):
        raise PermissionError

    os.chown(saved, 1234, 1234)
    saved.chmod(mode)
    before = saved.read_bytes()
    monkeypatch.setattr(os, "chown", refuse)
    with pytest.raises(SpamlogitError, match=who) if who else contextlib.nullcontext():
        baseline.save(saved)
    assert (saved.read_bytes() == before) == bool(who)


@pytest.mark.parametrize(
    ("part", "name", "spoil"),
    [
        ("scorer", "buckets", lambda data: data[:-4]),
        ("scorer", "squared_scales", lambda data: np.float32(-1).tobytes() + data[4:]),
        ("lessons", "buckets", lambda data: data[:-4] + b"\xff" * 4),
        ("lessons", "shifts", lambda data: np.float32("nan").tobytes() + data[4:]),
        ("lessons", "bounds", lambda _: b"x" * 5),
    ],
)
def test_numbers_that_do_not_fit_together_are_refused(saved, part, name, spoil):
    (taught := spamlogit.load(saved)).learn([SCAM], ["ham"])
    taught.save(saved)
    content = joblib.load(saved)[part]
    reseal(saved, **{part: content | {name: spoil(content.get(name))}})
    with pytest.raises(SpamlogitError, match="not a valid"):
        spamlogit.load(saved)


def test_one_message_takes_no_memory_for_the_table_of_all_weights(saved):
    model = spamlogit.load(saved)
    tracemalloc.start()
    model.predict([SCAM])
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert most < 15_000_000


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_lesson_by_root_leaves_the_lock_to_the_models_owner(saved):
    os.chown(saved, 1234, 1234)
    spamlogit.Filter(saved).teach(SCAM, "ham")
    assert os.stat(f".{saved}.lock").st_uid == 1234
