"""Files as other programs save them."""

import re
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet

from spamlogit.curation.corrected import CorrectedData
from spamlogit.sources.dataset import load_dataset
from spamlogit.sources.options import ReadOptions
from tests.support import (
    CASES,
    SCAM,
    cap_memory,
    error_of,
    run,
    run_json,
    run_json_lines,
    running_first,
)

FILES, SLOW = CASES / "files", CASES / "slow"


def predicted(path, **options):
    return run_json_lines("predict", "-m", "starter", "-i", path, **options)


def test_y_and_n_are_labels():
    rows = (FILES / "labels-y-n.csv").read_text()
    report = run_json("train", FILES / "labels-y-n.csv")
    assert (report["spam"], report["ham"]) == (rows.count(",Y\n"), rows.count(",N\n"))


@pytest.mark.parametrize("options", [[], ["--spam-label", 1]])
@pytest.mark.parametrize("missing", ["NaN", "n/a", "NULL", "#N/A"])
def test_a_missing_label_is_skipped_and_counted(missing, options):
    rows = (FILES / "label-nan.csv").read_text().replace("NaN", missing)
    report = run_json("train", "-", *options, stdin=rows)
    assert (report["skipped"], report["ham"]) == (1, rows.count(",0\n"))


def test_a_null_text_is_named():
    assert predicted(FILES / "null-text.jsonl", code=2)[0]["error"] == "its 'text' is null"


def test_valid_parquet_is_read_with_or_without_pandas():
    assert [row["text"] for row in predicted(FILES / "delta-encoded.parquet")] == [
        "hi there",
        "free cash",
    ] * 5
    env = running_first(
        "import sys\nclass NoPandas:\n def find_spec(self, name, *_):\n"
        "  if name == 'pandas': raise ImportError\nsys.meta_path.insert(0, NoPandas())"
    )
    first, _ = predicted(FILES / "nanoseconds.parquet", env=env)
    assert re.fullmatch(r"2023-11-14.22:13:20.123456789", first["record"]["date"])


def test_a_column_that_is_not_used_never_stops_a_file():
    assert len(predicted(SLOW / "fixed-width.parquet", preexec_fn=cap_memory)) == 4000
    columns = {
        "text": [SCAM] * 100,
        "never": pa.array([2**62] * 100, pa.timestamp("ms")),
        "vast": pa.DictionaryArray.from_arrays([0] * 100, ["x" * 9_000_000]),
    }
    parquet.write_table(pa.table(columns), "t.parquet")
    done = run("predict", "-m", "starter", "-i", "t.parquet")
    assert (done.out.count("spam"), "left out the column 'vast'" in done.err) == (100, True)


def test_costly_workbooks_are_read_or_refused():
    assert "unpacks" in error_of("predict", "-m", "starter", "-i", SLOW / "far-column.xlsx")
    done = run("predict", "-m", "starter", "-i", SLOW / "many-styles.xlsx")
    assert (done.out[:3], "too many styles" in done.err) == ("ham", True)


def test_a_maildirs_subfolders_are_named():
    assert (
        "left out 1 subfolder"
        in run("predict", "-m", "starter", "-i", FILES / "maildir-subfolders").err
    )


def test_a_telegram_export_gives_its_messages():
    first, second = (row["text"] for row in predicted(FILES / "telegram-export.json"))
    assert first == "See you at the shed at ten"
    assert "free gift card! Claim your prize https://gift.example/win" in second


def test_xml_is_refused_with_what_to_do():
    assert "as CSV" in error_of("predict", "-m", "starter", "-i", FILES / "wordpress-export.xml")


def test_a_text_with_a_few_control_characters_is_no_binary_file():
    Path("folder").mkdir()
    Path("folder/a.txt").write_text(
        text := "\x02free\x03 cash, call now to claim your prize today" * 9
    )
    assert [row["text"] for row in predicted("folder")] == [text]


def test_a_wordpress_export_has_its_own_labels():
    with pytest.warns(UserWarning, match="skipped 1 row"):
        dataset = load_dataset([str(CASES / "files/wordpress-comments.csv")])
    assert dataset.is_spam.tolist() == [False, True, False, True]


def test_spam_beside_one_and_zero_is_never_a_guess():
    Path("data.csv").write_text("status,text\n1,see you\nspam,win cash\n0,at noon\n")
    assert "both 'spam' and '1'" in error_of("train", "data.csv")
    assert run_json("train", "data.csv", "--spam-label", "spam")["spam"] == 1


def test_a_telegram_export_that_is_cut_down(saved):
    found = run_json("predict", "-i", CASES / "files/telegram-cut-down.json")
    assert found["text"] == "Prize: https://offers.example"


def test_a_corrected_wordpress_export_keeps_its_meanings():
    path = str(CASES / "files/wordpress-comments.csv")
    data = CorrectedData([path], ReadOptions(), "fixed.csv", is_exact=False)
    data.relabel({f"{path}:2": True, f"{path}:3": False})
    data.write()
    with pytest.warns(UserWarning, match="skipped 1 row"):
        assert load_dataset(["fixed.csv"]).is_spam.tolist() == [True, False, False, True]
