from random import Random

import numpy as np
import pytest

from spamlogit.features.campaigns import NO_MARK, campaign_marks
from tests.support import EVERYDAY, gibberish, read_rows

NAMES = ["Jo", "Benjamin", "Anastasia", "Li", "Mohammed"]
VARIATIONS = {
    "a name": lambda text, dice: f"Hi {dice.choice(NAMES)}, {text}",
    "a link": lambda text, dice: f"{text} https://{letters(dice)}.example/{letters(dice)}",
    "a number and the case": lambda text, dice: f"{text.upper()} {dice.randrange(10**6)}",
}


def letters(dice):
    return "".join(dice.choices("abcdefgh", k=20))


@pytest.mark.parametrize("variation", VARIATIONS.values(), ids=VARIATIONS)
def test_near_copies_share_a_mark_and_other_messages_do_not(variation):
    texts, dice = [text for _, text in read_rows(EVERYDAY) if len(text) > 40], Random(0)
    marks = campaign_marks([variation(text, dice) for text in texts for _ in range(4)])
    by_text = marks.reshape(-1, 4)
    assert (by_text == by_text[:, :1]).all(axis=1).mean() > 0.95
    assert len(set(by_text[:, 0].tolist())) > 0.95 * len(texts)


def test_a_link_is_left_out_in_a_script_without_spaces():
    texts = [
        "恭喜您中奖了请点击领取a.example/xyzzy今天有效",
        "恭喜您中奖了请点击领取bb.example/plugh今天有效",
    ]
    first, second, other = campaign_marks([*texts, "明天下午三点在老地方见面吧"])
    assert first == second != other


def test_the_marks_do_not_depend_on_the_order_or_the_cores():
    texts = [f"{name}: {text}" for text in gibberish(2_000) for name in NAMES[:2]]
    assert (campaign_marks(texts[::-1], jobs=2)[::-1] == campaign_marks(texts, jobs=1)).all()


def test_a_message_without_a_5_gram_has_no_mark():
    assert campaign_marks(["", "ok", "a.example/b"]).tolist() == [NO_MARK] * 3
    assert campaign_marks([]).tolist() == []


def test_a_long_chain_does_not_join_everything():
    words = [text[:8].replace(" ", "x") for text in gibberish(400)]
    marks = campaign_marks([" ".join(words[at : at + 8]) for at in range(0, 390, 2)] * 2)
    assert np.unique(marks, return_counts=True)[1].max() <= 0.2 * len(marks)
