import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamlogit.mail.stamp import PIECE_BYTES, copy_mail


def stamped(raw, cut=None):
    out = io.BytesIO()
    cut = len(raw) if cut is None else cut
    copy_mail(raw[:cut], io.BytesIO(raw[cut:]), out, ["X-Spamlogit: ham"])
    return out.getvalue()


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (b"", b"@\n"),
        (b"A: b", b"@\nA: b"),
        (b"From x\r\nA: b\r\n\r\nhi", b"From x\r\n@\r\nA: b\r\n\r\nhi"),
        (b" stray\nA: b\n", b" stray\n@\nA: b\n"),
        (b"A: b\nx-SPAMLOGIT : spam\n\tmore\nC: d\n\nhi", b"@\nA: b\nC: d\n\nhi"),
        (b"A: b\n\r\nX-Spamlogit: spam\n\nhi", b"@\nA: b\n\r\n\nhi"),
        (b"X-Spamlogit-Note: b\n\nX-Spamlogit: x\n", b"@\nX-Spamlogit-Note: b\n\nX-Spamlogit: x\n"),
    ],
)
def test_the_header_goes_first_and_forged_ones_go(raw, expected):
    for cut in range(len(raw) + 1):
        assert stamped(raw, cut) == expected.replace(b"@", b"X-Spamlogit: ham")


@given(st.lists(st.sampled_from([b"From ", b"A: b", b"\n", b"\r\n", b"\r", b" ", b"\xff\0"])))
def test_every_other_byte_is_kept(pieces):
    before, _, after = stamped(b"".join(pieces)).partition(b"X-Spamlogit: ham")
    assert before + after.partition(b"\n")[2] == b"".join(pieces)


def test_a_line_longer_than_a_piece_is_still_one_line():
    kept = b"A: " + b"b" * (PIECE_BYTES - 3) + b"X-Spamlogit: inside\n"
    forged = b"X-Spamlogit" + b" " * PIECE_BYTES + b": spam\n"
    assert stamped(kept + forged + b"\nhi") == b"X-Spamlogit: ham\n" + kept + b"\nhi"
