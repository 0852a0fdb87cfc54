"""Model-written comments and mails, and the people who send them."""

from tests.support import read_rows

POLITE = [
    "Thanks for this wonderful piece, I enjoyed it.",
    "Very nice article, I will be back for more.",
    "Great read, thank you for sharing it with us.",
    "I appreciate the insight, well explained.",
    "Excellent points, and very well made.",
    "What a helpful post, thank you so much.",
    "Good work as ever, I learned something today.",
    "Lovely to read this over my morning coffee.",
]
THANKS = "Thank you for this wonderful article!"


def visitor(number, **shared):
    """Returns the fields of someone who has nothing in common with any other number."""
    word = "".join(chr(ord("a") + int(digit)) for digit in f"{number * 7919:06}")
    own = {
        "name": word.title(),
        "email": f"{word}@{word}mail.example",
        "url": f"https://{word}.example/",
        "ip": f"11.{number % 250}.{number // 250}.7",
    }
    return own | shared


def list_mail(body, number=0, *, address="kim@friends.example", subject="hello", more=""):
    return (
        f"Received: from lists.club.example ([192.0.2.{number % 9}]) by mx.home.example\n"
        f"{more}From: Kim <{address}>\nTo: talk@club.example\nList-Id: Talk <talk.club.example>\n"
        f"Message-ID: <{number}.kim@friends.example>\nSubject: {subject}\n\n{body}\n"
    ).encode()


def bulk_mail(body, number=0, *, address=None, subject="hello", more=""):
    address = address or f"offers{number}@bulk{number}.example"
    return (
        f"Received: from unknown ([203.0.113.{number % 250}]) by mx.home.example\n"
        f"{more}Message-ID: <QX{number}ZZ@blaster.example>\nX-Mailer: Blaster 9\n"
        f"To: me@home.example\nFrom: {address}\nSubject: {subject}\n\n{body}\n"
    ).encode()


def mails_and_labels(*, more_on_spam=""):
    """Returns the sample's ham as mail from a list, and its spam as bulk mail."""
    rows = read_rows()
    mails = [
        bulk_mail(text, number, more=more_on_spam) if label == "spam" else list_mail(text, number)
        for number, (label, text) in enumerate(rows)
    ]
    return mails, [label for label, _ in rows]


NOTICES = {
    "firstharbor": ("First Harbor", "Your statement is ready. Sign in to see your account."),
    "parcelpost": ("Parcel Post", "Your parcel is on its way. Track your delivery here."),
    "streamly": ("Streamly", "Someone asked to reset your password. Confirm it within an hour."),
}


def checked_mail(body, *, name, domain, dmarc="pass", link=None, more="", server="mx.home.example"):
    """As a server of today delivers it. `link` is the domain that it links to, or else its own."""
    return (
        f"Authentication-Results: {server}; dmarc={dmarc} header.from={domain}\n"
        f"Received: from out.{link or domain} ([198.51.100.7]) by mx.home.example\n"
        f"From: {name} <news@{domain}>\nTo: me@home.example\nSubject: hello\n"
        f"Message-ID: <{len(body)}@{domain}>\n{more}\n{body}\nhttps://{link or domain}/go\n"
    ).encode()


def recent_mails_and_labels():
    """Each has a sender of its own. Ham has its sender's name in the domain, and spam has not."""
    rows, mails = read_rows(), []
    for number, (label, text) in enumerate(rows):
        name, other = (visitor(number + shift)["name"] for shift in (1, 1_000))
        domain = f"{other if label == 'spam' else name}.example".lower()
        mails.append(checked_mail(text, name=name, domain=domain))
    return mails, [label for label, _ in rows]
