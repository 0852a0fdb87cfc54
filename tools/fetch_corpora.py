"""Downloads the openly licensed corpora from their publishers (`make data`)."""

import hashlib
import http.client
import io
import sys
import urllib.request
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

UCI = "https://archive.ics.uci.edu/static/public"
GITHUB = "https://raw.githubusercontent.com"
INDIA = (
    f"{GITHUB}/junioralive/india-spam-sms-classification/09137cc677a7d8d24caef0817de41f55a6b3ed44"
)
SMISHX = f"{GITHUB}/yizhu-joy/SmishX/116a8c827741e0572563f678d25ed04306b1e3ff"
THAI = f"{GITHUB}/ssivakorn/Thai-SMS-spam-filter/b7ebc2ef0e3cddff3bcfe1cd1373f80594a3e1a0"


class Download(NamedTuple):
    url: str
    folder: str
    digests: dict[str, str]  # SHA-256 by file name; for a zip file, of its members


DOWNLOADS = [
    Download(
        f"{UCI}/228/sms+spam+collection.zip",
        "sms",
        {"SMSSpamCollection": "7d039a24a6083ed9ef0f806ebad56bbb976e3aeb8de05669173bfdc4996c239d"},
    ),
    Download(
        f"{UCI}/380/youtube+spam+collection.zip",
        "youtube",
        {
            f"Youtube0{name}.csv": digest
            for name, digest in [
                ("1-Psy", "19797e6c77690e3c8809cfd2853ae7341390636367ba66cf5d4f4083f0b88535"),
                ("2-KatyPerry", "902c614f8ef24f987d6f614d7e6111aa5160b89a0646b68e007bd6044a3d123b"),
                ("3-LMFAO", "702ef589860a1831956f527760a3d9737ef8a07ab36c7de35b92b8898b8c3928"),
                ("4-Eminem", "92f54eb6b22fdf3b7ae85e1f500e5aa7442edd025e504b988a97078756187e76"),
                ("5-Shakira", "1d8ab47b71e8037c51183b2fc62f0591a48a4b54f3a4f5d9d3043113b274e98e"),
            ]
        },
    ),
    Download(
        f"{INDIA}/dataset/spam_ham_india.csv",
        "india",
        {"spam_ham_india.csv": "e6a28126d1c4ec9d805a10cd89f2de2bb63650532102e9f35ab05c909c3a79f3"},
    ),
    Download(
        f"{SMISHX}/data/dataset.csv",
        "smishx",
        {"dataset.csv": "8d65e373b17477c34e8f1c619e6f59d249e8fca21276cabdd03a55d11a469285"},
    ),
    *(
        Download(f"{THAI}/data/raw_data/{name}", "thai", {name: digest})
        for name, digest in [
            ("ok.txt", "d25393e4027c9dcc5611021c0443b5c3d3d313d1e369d481d69fe4d3c6c527e2"),
            ("otp.txt", "5fae8b5cba2e9505bec62122e448ff8b8fd64027451e8df3533c5c59b2b7cfb0"),
            ("scam.txt", "69cd52a8be2b394ebb71db8879c393c0afaf54ab67e113d54b583502f2dd1bb8"),
            ("spam.txt", "e9bb583bdc9c40169888644e4353491a92fe77408b5efa861d178cb8aaa9aaab"),
        ]
    ),
]


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def fetch(download: Download, root: Path) -> None:
    folder = root / download.folder
    if all(
        (folder / name).is_file() and digest_of((folder / name).read_bytes()) == digest
        for name, digest in download.digests.items()
    ):
        return
    with urllib.request.urlopen(download.url, timeout=60) as response:
        body = response.read()
    files = dict.fromkeys(download.digests, body)
    if download.url.endswith(".zip"):
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            files = {name: archive.read(name) for name in files}
    for name, data in files.items():
        if digest_of(data) != download.digests[name]:
            raise ValueError(f"{name} does not have the expected SHA-256")
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)


def fetch_all(downloads: Iterable[Download], root: Path) -> int:
    """The exit code. One publisher's failure does not cost the others."""
    code = 0
    for download in downloads:
        try:
            fetch(download, root)
            print(f"{root / download.folder}: checked")
        except (
            OSError,
            ValueError,
            KeyError,
            zipfile.BadZipFile,
            http.client.HTTPException,
        ) as error:
            print(f"error: {download.url}: {error}", file=sys.stderr)
            code = 2
    return code


if __name__ == "__main__":
    sys.exit(fetch_all(DOWNLOADS, Path(sys.argv[1])))
