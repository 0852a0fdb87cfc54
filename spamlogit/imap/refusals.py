"""The mails that the server has refused to send. Every later pass asks for them again."""

import json

from spamlogit.journal.journal import Journal, fact, set_fact

_FACT = "mailbox_refused"
Refused = tuple[str, int, int]  # a folder, its UIDVALIDITY, and a UID


class Refusals:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        with journal.reading() as db:
            noted = json.loads(fact(db, _FACT) or "[]")
        self._of_earlier_passes: set[Refused] = set(map(tuple, noted))
        self._of_this_pass = set[Refused]()

    def uids_in(self, folder: str, validity: int) -> set[int]:
        return {uid for *place, uid in self._of_earlier_passes if place == [folder, validity]}

    def has_just_refused(self, folder: str, uid: int) -> bool:
        return any((name, number) == (folder, uid) for name, _, number in self._of_this_pass)

    def add(self, refused: Refused) -> bool:
        """Notes it before any cursor can pass it. Returns whether it is new."""
        is_new = refused not in self._of_earlier_passes | self._of_this_pass
        self._of_this_pass.add(refused)
        if is_new:
            self._note(self._of_earlier_passes | self._of_this_pass)
        return is_new

    def end_pass(self) -> None:
        if not self._of_earlier_passes <= self._of_this_pass:
            self._note(self._of_this_pass)
        self._of_earlier_passes, self._of_this_pass = self._of_this_pass, set()

    def _note(self, refused: set[Refused]) -> None:
        with self._journal.writing(is_durable=False) as db:
            set_fact(db, _FACT, json.dumps(sorted(refused)))
