import threading

import spamlogit
from spamlogit.model.lesson import Lesson
from spamlogit.model.lock import ModelLock
from spamlogit.service.model_file import ModelFile
from tests.support import SCAM


def test_a_lesson_does_not_undo_a_model_that_is_moved_in_meanwhile(saved, sample, tmp_path):
    spamlogit.train(*sample, C=1).save(candidate := tmp_path / "candidate")

    def teach(model):
        if candidate.exists():
            candidate.rename(saved)
        return model.after_learning([Lesson(SCAM, False, text=SCAM)])

    ModelFile(str(saved)).change(teach)
    found = spamlogit.load(saved)
    assert (found.info["options"]["C"], found.lessons.count) == (1, 1)


def test_a_lesson_waits_for_the_lock(saved):
    teacher = threading.Thread(target=spamlogit.Filter(saved).teach, args=(SCAM, "ham"))
    with ModelLock(saved).held():
        teacher.start()
        teacher.join(1)
        assert spamlogit.load(saved).lessons.count == 0
    teacher.join()
    assert spamlogit.load(saved).lessons.count == 1
