"""Do a mail's parts belong together? These carry over to senders that a model has never met.

Spam that imitates a shop has its words, but not its domain. What each relation is worth differs
from site to site, so training finds that out. The list and its order are part of model format 5.
"""

from enum import IntFlag, auto


class Relation(IntFlag):
    __hash__ = int.__hash__  # an enum's own is written in Python, and each mail makes many

    HAS_A_SENDER = auto()  # every mail with any relation has this one, so its weight is the bias
    SIGNED_BY_OWN = auto()
    SIGNED_BY_OTHER = auto()
    BOUNCES_TO_OTHER = auto()
    ID_OF_OTHER = auto()
    REPLIES_TO_OTHER = auto()
    UNSUBSCRIBES_AT_OWN = auto()
    UNSUBSCRIBES_AT_OTHER = auto()
    LINKS_TO_OWN = auto()
    LINKS_TO_OTHER = auto()
    LINKS_TO_MANY = auto()
    LINKS_UNENCRYPTED = auto()
    NAME_IN_DOMAIN = auto()
    NAME_NOT_IN_DOMAIN = auto()
    TEXT_NAMES_DOMAIN = auto()
    TEXT_IS_SHORT = auto()
    FROM_A_PROVIDER = auto()
    FROM_A_SUBDOMAIN = auto()
    FROM_A_COUNTRY = auto()
    FROM_A_RARE_ENDING = auto()
    FROM_AN_ODD_NAME = auto()
    # The rest have no weight.
    NAME_IS_DOMAIN = auto()
    TEXT_IS_UNRELATED = auto()
    FAILS_DMARC = auto()


IN_WORDS = {
    Relation.SIGNED_BY_OWN: "signed for the sender's domain",
    Relation.SIGNED_BY_OTHER: "signed for another domain than the sender's",
    Relation.BOUNCES_TO_OTHER: "bounces go to another domain than the sender's",
    Relation.ID_OF_OTHER: "Message-ID of another domain than the sender's",
    Relation.REPLIES_TO_OTHER: "replies go to another domain than the sender's",
    Relation.UNSUBSCRIBES_AT_OWN: "unsubscribing goes to the sender's domain",
    Relation.UNSUBSCRIBES_AT_OTHER: "unsubscribing goes to another domain",
    Relation.LINKS_TO_OWN: "links go to the sender's domain",
    Relation.LINKS_TO_OTHER: "links go to another domain than the sender's",
    Relation.LINKS_TO_MANY: "links go to many domains",
    Relation.LINKS_UNENCRYPTED: "most links use plain HTTP",
    Relation.NAME_IN_DOMAIN: "the sender's name is in their domain",
    Relation.NAME_NOT_IN_DOMAIN: "the sender's name is not in their domain",
    Relation.TEXT_NAMES_DOMAIN: "the text names the sender's domain",
    Relation.TEXT_IS_SHORT: "the text is short",
    Relation.FROM_A_PROVIDER: "the sender's address is at a mail provider",
    Relation.FROM_A_SUBDOMAIN: "the sender's address is in a subdomain",
    Relation.FROM_A_COUNTRY: "the sender's domain is a country's",
    Relation.FROM_A_RARE_ENDING: "the sender's domain has a rare ending",
    Relation.FROM_AN_ODD_NAME: "the sender's domain is long or has signs or digits",
    Relation.TEXT_IS_UNRELATED: "the text neither names nor links to its sender",
    Relation.FAILS_DMARC: "it fails DMARC",
}
# These show that the header may be a copy of someone else's.
UNBELIEVED = Relation.TEXT_IS_UNRELATED, Relation.FAILS_DMARC
WEIGHED = [relation for relation in Relation if relation < Relation.NAME_IS_DOMAIN]
