"""What stands for a table's column in a mail: one of its headers."""

from spamlogit.sources.mailboxes.recognise import header_of


def mail_field(raw: bytes, name: str) -> str | None:
    """`date` is when the mail arrived, if a server has said so, since spam lies about its Date."""
    from spamlogit.mail.encodings import header_text
    from spamlogit.mail.mime import parse

    mail, key = parse(header_of(raw)), name.lower().encode(errors="replace")
    if key == b"date" and b";" in (received := mail.header(b"received")):
        return header_text(received.rpartition(b";")[2])
    return header_text(mail.header(key)) if key in mail.headers else None
