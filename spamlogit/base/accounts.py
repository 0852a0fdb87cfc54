"""Where the model and the journal of each mailbox are kept."""

from pathlib import Path
from urllib.parse import quote

from spamlogit.base.errors import SpamlogitError, listed, parameter, quoted

MODEL, JOURNAL = "model.joblib", "journal.db"


def folder_of(name: str) -> Path:
    return _data_folder() / quote(name, safe="@")


def known_folders() -> list[Path]:
    return sorted(journal.parent for journal in _data_folder().glob(f"*/{JOURNAL}"))


def folder_named(part: str) -> Path:
    """Any part of an account's name will do, if no other account has it."""
    known, wanted = known_folders(), part.lower()
    exact = [folder for folder in known if folder.name == wanted]
    if len(found := exact or [folder for folder in known if wanted in folder.name]) == 1:
        return found[0]
    names = listed([folder.name for folder in found or known]) or "none; run `spamlogit imap` first"
    cause = "fits several accounts" if found else "is not one of the accounts"
    raise SpamlogitError(f"{parameter('account')}: {quoted(part, 100)} {cause}: {names}")


def _data_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("spamlogit")
