"""What a caller needs of the reader. Every model gets the same views of a mail."""

from typing import NamedTuple


class Options(NamedTuple):
    # Three facts about a stored model.
    has_senders: bool = True  # or else it was trained on the sender's headers as text
    knows_mail_by_links: bool = True  # or else its lessons know a mail by its words as written
    has_relations: bool = True  # and its lessons know a proven sender as such

    keeps_paragraphs: bool = False  # for people to read; no model is given that
    parses_html: bool = True  # or else its tags are only taken out, as after a failure
