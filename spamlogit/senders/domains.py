"""A domain's name in Unicode and in Punycode, as browsers map it (UTS #46)."""

import contextlib

PUNYCODE = "xn--"
LABEL_CHARS = 63  # no real label is longer, and Punycode takes quadratic time


def in_unicode(domain: str) -> str:
    """Raises `ValueError` for a character that no domain may have."""
    import idna

    labels = idna.uts46_remap(domain, std3_rules=False).split(".")
    return ".".join(map(_decoded, labels))


def in_punycode(domain: str) -> str:
    return ".".join(map(_encoded, domain.split(".")))


def _decoded(label: str) -> str:
    if label.startswith(PUNYCODE) and len(label) <= LABEL_CHARS:
        with contextlib.suppress(UnicodeError):
            decoded = label.removeprefix(PUNYCODE).encode("ascii").decode("punycode")
            # Or else `xn--bank-` would pass for `bank`.
            if not decoded.isascii() and decoded.isprintable():
                return decoded
    return label


def _encoded(label: str) -> str:
    if label.isascii() or len(label) > LABEL_CHARS:
        return label
    return PUNYCODE + label.encode("punycode").decode()
