"""Between a verdict and its move, the user or the server may have changed things."""

import pytest
from imapclient import DELETED

from spamlogit.imap.moves import Mover
from spamlogit.journal import mailbox
from spamlogit.journal.journal import Journal
from tests.imap.mailbox import letter, spam


@pytest.fixture
def before_the_move(monkeypatch):
    """Takes a function, which runs once the moves are due, and before any is carried out."""
    real = Mover.carry_out

    def set_up(change):
        def carry_out(mover, moves, junk):
            return real(mover, change(moves) or moves, junk)

        monkeypatch.setattr(Mover, "carry_out", carry_out)

    return set_up


def test_a_uid_that_now_names_another_mail_is_not_moved(box, before_the_move):
    box.put(letter())
    (innocent_uid,) = box.contents()
    box.put(spam())
    before_the_move(lambda moves: [move._replace(uid=innocent_uid) for move in moves])
    box.sort()
    assert box.mails("Junk") == []


def test_a_mail_that_its_user_has_deleted_meanwhile_is_not_moved(box, before_the_move):
    def delete(moves):
        box.client.select_folder("INBOX")
        box.client.add_flags([move.uid for move in moves], [DELETED])

    box.put(spam())
    before_the_move(delete)
    assert (box.sort(), box.mails("Junk")) == ((1, 0, 0), [])


def test_a_mail_that_its_user_has_rescued_meanwhile_is_not_moved(box, before_the_move):
    def rescue(moves):
        with Journal("site.db") as journal, journal.writing() as db:
            mails = mailbox.mails(db, [move.identity for move in moves]).values()
            mailbox.set_mails(db, [mail._replace(place=mailbox.Place.RESCUED) for mail in mails])

    raw = box.put(spam())
    before_the_move(rescue)
    assert (box.sort(), box.mails()) == ((1, 0, 0), [raw])
