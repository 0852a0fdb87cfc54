"""Workbooks, Parquet, JSON values, and the ways to name columns and labels."""

import gzip
import io
import json
import zipfile
from datetime import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from spamlogit import SpamlogitError, SpamlogitWarning
from tests.sources.test_tables import BOTH, load, rows_of, unlabelled
from tests.support import CASES, CHAT, SCAM, error_of, run, run_json, run_json_lines

pytestmark = pytest.mark.filterwarnings("error::spamlogit.SpamlogitWarning")
FRAME = pd.DataFrame({"label": ["spam", "ham"], "text": ["win cash", "see you"]})


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def with_sheet_xml(change):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook(A=[["spam", "win cash"], ["ham", "see you"]]))) as old,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if "sheet1" in name else old.read(name))
    return file.getvalue()


def as_parquet(**columns):
    file = io.BytesIO()
    parquet.write_table(pa.table(columns), file, compression="zstd", store_schema=False)
    return file.getvalue()


SAME_TABLE = {
    **{
        f"{o}.json": FRAME.to_json(orient=o)
        for o in ("columns", "records", "split", "index", "values", "table")
    },
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "indented": FRAME.to_json(orient="records", indent=2),
    "columns": FRAME.to_json(),
    "wrapped.json": json.dumps({"count": 2, "items": FRAME.to_dict("records")}),
    "lines.json": FRAME.to_json(orient="records", lines=True),
    "a.json.gz": gzip.compress(FRAME.to_json(orient="records").encode()),
    "a.parquet": FRAME.to_parquet(),
    "a.xlsx": workbook(
        Empty=[], Data=[["Export"], [], ["Text", "Spam"], ["win cash", 1.0], ["see you", False]]
    ),
    "wrong-size": with_sheet_xml(lambda xml: xml.replace(b"A1:B2", b"A1:A1")),
    "words.csv": "win cash,Phishing\nsee you,Not Spam\n",
    "fraud.csv": "text,fraud\nwin cash,t\nsee you,f\n",
    "status.csv": "text,status,flag\nwin cash,ok,1\nsee you,ok,0\n",
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_every_form_gives_the_same_rows(name):
    assert rows_of(load(SAME_TABLE[name], name)) == BOTH


@pytest.mark.parametrize("name", ["records.json", "a.parquet", "a.xlsx"])
def test_predict_reads_them_from_a_pipe(saved, name):
    answers = run_json_lines("predict", "-i", "-", stdin=SAME_TABLE[name])
    assert [answer["text"] for answer in answers] == ["win cash", "see you"]


def test_dates_and_bytes_come_out_as_json():
    when = datetime(2024, 1, 2)
    (record,) = unlabelled(as_parquet(text=[b"win"], sent=[when], score=[float("nan")]))
    assert record.fields == {"text": "win", "sent": when.isoformat(), "score": None}
    (record,) = unlabelled(workbook(A=[["text", "sent"], ["win", when]]))
    assert (record.source, record.fields["sent"]) == ("data:2", when.isoformat())


def test_sheets():
    book = workbook(One=[["spam", "win cash"]], Two=[["ham", "see you"]])
    with pytest.warns(SpamlogitWarning, match="only 'One' of the sheets 'One', 'Two'"):
        assert rows_of(load(book)) == BOTH[:1]
    assert rows_of(load(book, sheet="two")) == rows_of(load(book, sheet="2")) == BOTH[1:]
    with pytest.raises(SpamlogitError, match="not one of its sheets"):
        load(book, sheet="3")


def repeated(text, count):
    return pa.DictionaryArray.from_arrays([0] * count, [text])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: with_sheet_xml(lambda xml: xml + b" " * 60_000_000), "zip bomb"),
        (lambda: with_sheet_xml(lambda xml: xml.replace(b'r="2"', b'r="9999999999"')), "more rows"),
        (lambda: with_sheet_xml(lambda xml: xml[:-40]), "damaged"),
        (lambda: as_parquet(label=[1] * 2000, text=repeated("x" * 9_000_000, 2000)), "zip bomb"),
        (lambda: FRAME.to_parquet()[:-20], "incomplete"),
        (lambda: '[\n{"text": "a", "label": 1}\n{"text": "b"}]', "data:3: it is not valid JSON"),
        (lambda: '[{"a":' + "[" * 100_000, "nested deeper"),
    ],
)
def test_bombs_and_damage_are_named(make, cause):
    with pytest.raises(SpamlogitError, match=cause):
        load(make())


def test_a_missing_extra_gives_its_command():
    Path("a.parquet").write_bytes(FRAME.to_parquet())
    Path("sitecustomize.py").write_text("import sys; sys.modules['pyarrow'] = None")
    assert 'pip install ".[parquet]"' in error_of("train", "a.parquet", env={"PYTHONPATH": "."})


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("phone-export.csv", (2, 2, 0)),
        ("postgres-copy.tsv", (20, 23, 2)),
        ("pandas-default.json", (20, 23, 0)),
    ],
)
def test_the_reported_tables(name, counts):
    report = run_json("train", CASES / "tables" / name)
    assert (report["spam"], report["ham"], report["skipped"]) == counts


def test_under_spam_label_other_words_are_ham_and_unsure_is_no_label():
    with pytest.warns(SpamlogitWarning, match="no label but"):
        found = load(
            "label,text\nabuse,win cash\nfine,see you\nUnsure,a\nerror,b\n\\N,c\n",
            spam_labels=["abuse"],
        )
    assert (rows_of(found), found.skipped) == (BOTH, 3)


@pytest.mark.parametrize(
    ("content", "spam_labels"),
    [
        ("2,first\n0,see you\n1,win cash\n2,c d\n", ["1"]),
        ("fine,message\nfine,a b\nfine,c d\nbad,e f\n", ["bad"]),
    ],
)
def test_with_numbered_columns_the_first_row_is_kept(content, spam_labels):
    found = load(content, spam_labels=spam_labels, label_column="1", text_column="2")
    assert len(found.messages) == content.count("\n")


@pytest.mark.parametrize(
    "content",
    [
        'label,text\nspam,"Want it?\nyes, reply now"\nham,ok\n',
        'label,text\nspam,"Prizes:\n1,a car\n2,a boat"\nham,ok\n',
        'label,text\n1,"You won\n1,000 coins"\n0,ok\n',
        'text,label\n"Due on May 5, 1\npound",1\nok,0\n',
    ],
)
def test_valid_lines_inside_quotes_draw_no_warning(content):
    assert len(load(content).messages) == 2


def test_columns_are_joined_and_reached_into():
    table = "label,subject,body\nspam,win,cash\nham,,see you\n"
    assert load(table, text_column="subject,3").messages == ["win\ncash", "see you"]
    assert load('label,"a,b",a,b\n1,x,y,z\n', text_column="a,b").messages == ["x"]
    nested = '{"m": {"text": "win", "y": 1}, "s": "cash"}\n'
    assert load(nested, text_column="m.text,s", label_column="m.y").messages == ["win\ncash"]
    assert (
        unlabelled('{"m.text": "x", "m": {"text": "y"}}\n', text_column="m.text")[0].message == "x"
    )
    with pytest.raises(SpamlogitError, match="'bdy' is not one of the columns"):
        unlabelled(nested, text_column="s,bdy")


def test_the_text_column_given_twice_joins_both(saved):
    both = "--text-column", "a", "--text-column", "b"
    assert '"x\\ny"' in run("predict", "-i", "-", *both, "--format", "json", stdin="a,b\nx,y\n").out


def test_a_scored_file_can_be_scored_again_and_trained_on(saved):
    table = f'id,text\n1,"{SCAM}"\n2,"={CHAT}"\n3,Your code is 482913\n'
    options = "predict", "-i", "-", "--format", "csv", "--review", 0.5, "--threshold", 0.9999
    scored = run(*options, stdin=table).stdout
    assert run(*options, stdin=scored).stdout == scored
    assert run_json("train", "-", stdin=scored)["skipped"] == 1
    kept = run(*options, stdin="text,spam_label\nhi,1\n").out
    assert kept.startswith("text,spam_label_given,spam_label,")
