"""Who a mail is from: the clues in its header, whether they are proven, and its relations."""

from collections.abc import Iterator

from spamlogit.mail.authentication import RESULTS, Proof, checks_by
from spamlogit.mail.mime import Part
from spamlogit.mail.options import Options
from spamlogit.mail.relations import relations_of
from spamlogit.mail.sections import View
from spamlogit.senders.clues import Clues, Identities, Identity, Weight
from spamlogit.senders.of_mail import mail_clues
from spamlogit.senders.relations import Relation


def sender_of(
    mail: Part, options: Options, *, name: str, shown: View, has_files: bool
) -> Clues | None:
    """`name` is the one in From."""
    if not options.has_senders or (clues := mail_clues(mail.headers)) is None:
        return None
    if not (host := clues.host):
        return clues
    checks = checks_by(None, _fields_of(mail)) if RESULTS.encode() in mail.headers else None
    proof = checks.proof_of(host) if checks else Proof.LACKING
    address = clues.identities.address
    if checks and proof is not Proof.LACKING:
        address = _as_checked(address, mail, proof, server=checks.server, options=options)
    relations = 0
    if options.has_relations:
        relations = relations_of(mail, shown, host=host, name=name, has_files=has_files)
        relations |= Relation.FAILS_DMARC.value * (proof is Proof.FAILED)
    return clues._replace(identities=Identities(address), relations=relations)


def _as_checked(
    address: Identity, mail: Part, proof: Proof, *, server: str, options: Options
) -> Identity:
    """Gives the forgeries of an address another identity than its real mail.

    The first results are the receiving server's, if it writes any. If not, a forger can write them,
    so the server's name is part of the identity. So is being bulk mail, which people junk though
    they want that sender's receipts.
    """
    if proof is Proof.FAILED:
        return address._replace(together_with=f"{address.together_with} failed")
    if options.has_relations:  # or else the model's lessons know a proven sender without these
        kind = "bulk" if b"list-unsubscribe" in mail.headers else "single"
        address = address._replace(together_with=f"{address.together_with} {server} {kind}")
    return address._replace(weight=Weight.ON_ITS_KIND)


def _fields_of(mail: Part) -> Iterator[tuple[str, str]]:
    values = {name: iter(each) for name, each in mail.headers.items()}
    for name in mail.order:
        yield name.decode(), next(values[name]).decode(errors="replace")
