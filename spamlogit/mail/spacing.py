"""A text without its spare white space. Splitting it into words would make an object of each."""

from spamlogit import kernel


def single_spaced(text: str) -> str:
    return kernel.compiled.single_spaced(text) if kernel.compiled else " ".join(text.split())


def run_together(text: str) -> str:
    """Without its spaces, hyphens and apostrophes."""
    if kernel.compiled:
        return kernel.compiled.run_together(text)
    return "".join(text.split()).replace("-", "").replace("'", "").replace("’", "")
