import http.server
import threading
import zipfile
from pathlib import Path

import pytest

from tools.fetch_corpora import DOWNLOADS, Download, digest_of, fetch_all


@pytest.fixture
def publisher(monkeypatch):
    """Serves the test's folder on loopback."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    Path("b.csv").write_bytes(b"two")
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a", b"one")
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_files_are_fetched_once(publisher):
    downloads = [
        Download(f"{publisher}/a.zip", "first", {"a": digest_of(b"one")}),
        Download(f"{publisher}/b.csv", "second", {"b.csv": digest_of(b"two")}),
    ]
    assert fetch_all(downloads, Path("out")) == 0
    assert Path("out/first/a").read_bytes() + Path("out/second/b.csv").read_bytes() == b"onetwo"
    Path("a.zip").unlink()
    assert fetch_all(downloads, Path("out")) == 0


@pytest.mark.parametrize(
    ("name", "cause"), [("b.csv", "SHA-256"), ("gone", "404"), ("a.zip", "no item")]
)
def test_a_bad_download_writes_nothing(publisher, capsys, name, cause):
    assert fetch_all([Download(f"{publisher}/{name}", "x", {"b.csv": "0"})], Path("out")) == 2
    assert cause in capsys.readouterr().err
    assert not Path("out").exists()


def test_the_digests_are_those_of_the_corpora(corpus):
    for _, folder, digests in DOWNLOADS:
        for name, digest in digests.items():
            assert digest_of(corpus(f"{folder}/{name}").read_bytes()) == digest
