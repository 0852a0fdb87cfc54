"""Taking an entry out of a rules file leaves every comment."""

from pathlib import Path

import pytest

from spamlogit.rules.editing import set_listed


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('["x", "a"]  # c', '["a"]  # c'),
        ('["a", "x"]', '["a"]'),
        ("['x']", "[]"),
        ('["x", "x"]', "[]"),
        ('[\n  # c\n  "x",\n  # d\n  "a",\n]', '[\n  # c\n  # d\n  "a",\n]'),
        ('[\n  "a",  # c\n  "x",  # d "x",\n  # e\n]', '[\n  "a",  # c\n  # d "x",\n  # e\n]'),
        ('[\r\n  "a",  # c\r\n  # d\r\n  "x"\r\n]', '[\r\n  "a",  # c\r\n  # d\r\n]'),
        ('[ "x"  # c, d\n, "a"\n]', '[   # c, d\n "a"\n]'),
    ],
)
def test_only_the_entry_goes(before, after):
    def file_with(entries):
        return f"# Ours.\n[block]\n# Above.\nphrases = {entries}\n# Below.\n".encode()

    (path := Path("rules.toml")).write_bytes(file_with(before))
    assert set_listed(path, "block.phrases", "x", is_listed=False)
    assert path.read_bytes() == file_with(after)
