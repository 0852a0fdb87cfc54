import csv
import gzip
import io
import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamlogit import SpamlogitError, SpamlogitWarning
from spamlogit.base.labels import Labels
from spamlogit.base.limits import LINE_CHARS
from spamlogit.sources import lines
from spamlogit.sources.dataset import load_dataset
from spamlogit.sources.decoding import Encoding
from spamlogit.sources.messages import read_messages
from spamlogit.sources.options import ReadOptions
from spamlogit.sources.tables.dialect import Dialect

pytestmark = pytest.mark.filterwarnings("error::spamlogit.SpamlogitWarning")
BOTH = [("win cash", True), ("see you", False)]


def write(content, name="data"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def load(content, name="data", spam_labels=(), encoding="utf-8", **options):
    options = ReadOptions(labels=Labels(spam_labels), encoding=Encoding(encoding), **options)
    return load_dataset([write(content, name)], options=options)


def rows_of(dataset):
    return list(zip(dataset.messages, dataset.is_spam.tolist(), strict=True))


def unlabelled(content, name="data", **options):
    batches = read_messages(write(content, name), ReadOptions(**options))
    return [batch.record(index) for batch in batches for index in range(len(batch.messages))]


@pytest.mark.parametrize(
    "content",
    [
        "spam\twin cash\nham\tsee you",
        "win cash\t1.0\r\nsee you\t0.0\r\n",
        " SPAM ,win cash\r Ham,see you\r",
        "\ufeffLabel;Text\n\nyes;win cash\n;\nno;see you\n\n",
        "Messages\nMay, June\n\nid,Message Body,,is_spam\n1,win cash,,1\n2,see you,,0\n",
        "My messages\nspam\twin cash\nham\tsee you\n",
        "sep=;\ntext;spam\nwin cash;TRUE\nsee you;FALSE\n",
        "text,type,verified,label\nwin cash,sms,true,1\nsee you,sms,false,0\n",
        'label, text\nspam, "win cash"\nham, see you\n',
        "7,2024-01-02 10:00,spam,win cash\n8,2024-01-03 11:00,ham,see you\n",
        '"type"\t"text"\n"spam"\t"win cash"\n"ham"\t"see you"\n',
        '{"Text": "win cash", "spam": true}\n\n{"spam": 0, "text": "see you"}\n',
        '{"n": [1, 0, 1], "text": "win cash", "label": 1}\n'
        '{"n": [1, 0, 1], "text": "see you", "label": 0}',
        gzip.compress(b"spam,win cash\nham,see you\n", mtime=0),
    ],
)
def test_a_table_as_people_save_it(content):
    dataset = load(content)
    assert (rows_of(dataset), dataset.skipped) == (BOTH, 0)


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("spam\tNA\nham\tnull\nham\t0\n", ["NA", "null", "0"]),
        ("ham\ttext\nspam\tmessage\n", ["text", "message"]),
        ('spam\t"Hi\nham\tsee you"\n', ['"Hi', 'see you"']),
        ('spam\t"Hi" there\nham\t"Bye"\n', ['"Hi" there', '"Bye"']),
        ('ham\tsee you\nspam\t"Bye"\nham\tok then\n', ["see you", '"Bye"', "ok then"]),
        ('ham\tok\nspam\t"say ""hi""\nnow"\n', ["ok", 'say "hi"\nnow']),
        ('ham\tok\nspam\t"a, b"\nham\tok then\n', ["ok", "a, b", "ok then"]),
        ("ham\ta b\tc d\nspam\te f\rg\n", ["a b\tc d", "e f\rg"]),
        ("v1,v2,,,\nham,a, b, c,\nspam,d,,,\n", ["a, b, c", "d"]),
        ("text,label\na, b,ham\nc,spam\n", ["a, b", "c"]),
        ("a b, c d,ham\nc d,spam\ne f,spam\n", ["a b, c d", "c d", "e f"]),
        ("ham,ok then, see you\nspam,win cash\n", ["ok then, see you", "win cash"]),
        ('{"a": 1} b\tham\n{"c": 2} d\tspam\n', ['{"a": 1} b', '{"c": 2} d']),
        ("ham,a|b;c\tham\nspam,d\n", ["a|b;c\tham", "d"]),
    ],
)
def test_texts_survive(content, texts):
    assert load(content).messages == texts


def as_delimited(delimiter, quoting, line_end, header):
    def encode(rows):
        out = io.StringIO()
        for row in [("label", "text")] * header + rows:
            csv.writer(out, delimiter=delimiter, quoting=quoting).writerow(row)
            out.seek(out.tell() - 2)
            out.truncate()
            out.write(line_end)
        return out.getvalue()

    return encode


SHAPES = [
    as_delimited(delimiter, quoting, line_end, header)
    for delimiter in ",;\t"
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    for line_end in ("\n", "\r\n")
    for header in (True, False)
] + [lambda rows: "".join(json.dumps({"label": a, "text": b}) + "\n" for a, b in rows)]
PIECES = st.sampled_from([*",;\t\"\n\r' \0\u2028é漢", "word", "NA", "\r\n"])
TEXT = (st.lists(PIECES, max_size=8).map("".join) | st.text(max_size=20)).map(lambda t: f"{t}x y")
ROWS = st.lists(st.tuples(st.sampled_from(["spam", "ham"]), TEXT), min_size=1, max_size=8)


@settings(max_examples=500)
@given(ROWS, st.sampled_from(SHAPES), st.sampled_from([3, 1 << 18]))
def test_any_messages_read_back_the_same(monkeypatch, rows, encode, read_bytes):
    monkeypatch.setattr(lines, "READ_BYTES", read_bytes)
    assert rows_of(load(encode(rows))) == [(text, label == "spam") for label, text in rows]
    assert [record.message for record in unlabelled(encode(rows))] == [text for _, text in rows]


@given(ROWS)
def test_unquoted_tsv_reads_back_the_same(rows):
    rows = [(label, text.replace("\n", " ")) for label, text in [("ham", "a b"), *rows]]
    assert load("".join(f"{a}\t{b}\n" for a, b in rows)).messages == [text for _, text in rows]


def test_a_field_of_many_lines_and_a_row_of_many_commas():
    tall, wide = 'a "b"\n' * 9000, "c d" + ",e" * 5000
    quoted = tall.replace('"', '""')
    assert load(f'ham,"{quoted}"\nspam,{wide}\nham,f g\n').messages == [tall, wide, "f g"]


def test_columns_and_labels_can_be_named():
    content = "a,b,c\nx y,win cash,abuse\nz w,see you,fine\n"
    options = {"text_column": "B", "label_column": "3", "spam_labels": ["Abuse"]}
    assert rows_of(load(content, **options)) == BOTH
    mixed = load("label,text\n2,a\n1,b\nspam,c\nham,d\n", spam_labels=["2.0"])
    assert mixed.is_spam.tolist() == [True, False, True, False]


@pytest.mark.parametrize(
    ("content", "warning", "skipped"),
    [
        ("\tno label\nspam\twin cash\nham\tsee you\n", "1 row with no label: line 1", 1),
        ("spam\twin cash\nstray\nham\tsee you\n", "too few columns: line 2", 1),
        ("label,text\nspam,win cash\nlabel,text\nham,see you\n", "repeating the header: line 3", 1),
        ("text,spam\nwin cash,spam\nsee you,ham\n", "data:1: read this line as a header", 0),
        ("Art,Nachricht\nspam,win cash\nham,see you\n", "data:1: read this line as a header", 0),
        ('{"text":"win cash","label":1}\n{oops\n{"text":"see you","label":0}', "line 2", 1),
    ],
)
def test_no_row_goes_without_a_word(content, warning, skipped):
    with pytest.warns(SpamlogitWarning, match=warning):
        dataset = load(content)
    assert (rows_of(dataset), dataset.skipped) == (BOTH, skipped)


def test_quotes_that_pair_up_across_rows_are_reported():
    with pytest.warns(SpamlogitWarning, match="looks like more rows, at line 2"):
        load('spam,a\nham,"b\nspam,c\nham,d"\nham,e\n')


def test_a_labelled_table_given_as_one_class_is_refused():
    with pytest.raises(SpamlogitError, match="1 row labelled ham would count as spam"):
        load_dataset([], [write("spam\twin cash\nham\tsee you\n")])


def zipped(member):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr(zipfile.ZipInfo(member), "x")
    return out.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n\n", "it is empty"),
        ("label,text\n", "no messages"),
        ("id,label\n1,spam\n2,ham\n", "no text column; name it with text_column\n.*1 'id'"),
        ("just some\nplain lines\n", "no label column"),
        ("text,label,spam_label\na,ham,spam\n", "column 2 or 3; name it with label_column"),
        ("text,spam_label,fixed\na,ham,\nb,ham,spam\n", "column 2 or 3"),
        ("text,spam_label,label\n" + "a,ham,\n" * 3000 + "b,ham,spam\n", "column 2 or 3"),
        ("label,body,message\nham,a,b\n", "column 2 or 3; name it with text_column"),
        (
            "label,text\nham,a\nabuse,b\n",
            "data:3: unknown label 'abuse'.*spam_label.*\n.*'ham', 'abuse'",
        ),
        ("bad\ta b\nfine\tc d\nbad\te f\nfine\tg h\n", "data:1: unknown label 'bad'"),
        ('ham,a\nspam,"b\nspam,"c\nham,d\n', "data:2: .* a quote is not closed"),
        ("ham\ta\nspam\t" + "x" * (LINE_CHARS + 1), "data:2: .*limit"),
        ("label,text\nspam,你好吗\nham,再见了\n".encode("gbk"), "not utf-8 text.*encoding"),
        ("spam\twin cash\n".encode("utf-16"), "encoding=utf-16"),
        ("spam\twin cash\n".encode("utf-16-be"), "encoding=utf-16"),
        ("\n<!DOCTYPE html>\n<html>", "an HTML page"),
        (zipped("[Content_Types].xml"), "a spreadsheet workbook"),
        (zipped("data.csv"), "a zip file"),
        ("From: a@example.org\nSubject: hi\n\nhello\n", "spam or ham"),
        (gzip.compress(b"spam,a\n" * 99, mtime=0)[:-9], "incomplete"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_an_error_names_the_cause(content, cause):
    with pytest.raises(SpamlogitError, match=cause):
        load(content)


@pytest.mark.parametrize("encoding", ["utf-16", "gbk", "utf-8-sig"])
def test_a_named_encoding_is_used(encoding):
    assert load("spam,你好\r\nham,b\r\n".encode(encoding), encoding=encoding).messages == [
        "你好",
        "b",
    ]


def test_a_few_bad_bytes_get_one_warning():
    with pytest.warns(SpamlogitWarning, match="1 message, first at line 1.*encoding") as caught:
        dataset = load(b"spam,\xa35\nham,a\nham,\xef\xbf\xbd\n")
    assert (dataset.messages, len(caught)) == (["\ufffd5", "a", "\ufffd"], 1)


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("log.txt", "hi, there\n\nyes, ok\nno, text\n", ["hi, there", "", "yes, ok", "no, text"]),
        ("one.csv", "Message\nhi, there\nbye\n", ["hi, there", "bye"]),
        ("bare.csv", '"hi, there"\nbye now\n', ["hi, there", "bye now"]),
        ("export", "Report\nid;text\n1;hi\n2;bye\n", ["hi", "bye"]),
        ("events", '{"id": 1, "body": "hi"}\n{"id": 2, "body": 7}\n', ["hi", "7"]),
    ],
)
def test_messages_without_labels(name, content, texts):
    assert [record.message for record in unlabelled(content, name)] == texts


def test_reading_resumes_after_a_broken_row():
    records = unlabelled('id,text\n1,"open\n2,fine\n3\n4,last\n', "a.csv")
    assert [(r.source, r.message, bool(r.problem)) for r in records] == [
        ("a.csv:2", "", True),
        ("a.csv:3", "fine", False),
        ("a.csv:4", "", True),
        ("a.csv:5", "last", False),
    ]


def test_rows_that_each_reopen_a_quote_are_parsed_a_fixed_number_of_times(monkeypatch):
    lines_parsed, reader = [], Dialect.reader
    monkeypatch.setattr(
        Dialect,
        "reader",
        lambda self, lines: reader(self, (lines_parsed.append(1) or s for s in lines)),
    )
    records = unlabelled("id,text,note\n" + '1,a","b\n' * 5000, "a.csv")
    assert [record.source for record in records] == [f"a.csv:{line}" for line in range(2, 5002)]
    assert all("quote" in record.problem for record in records)
    assert len(lines_parsed) < 20 * 5000


@pytest.mark.parametrize("chars", [LINE_CHARS, LINE_CHARS + 1, 3 * LINE_CHARS])
def test_a_quoted_field_of_many_lines_is_one_row_on_either_side_of_the_limit(chars):
    field = (("x" * 999 + "\n") * (chars // 1000 + 1))[:chars]
    first, last = unlabelled(f'id,text\n1,"{field}"\n2,last\n', "a.csv")
    assert ("limit" in (first.problem or "")) == (chars > LINE_CHARS)
    assert (last.source, last.message) == (f"a.csv:{chars // 1000 + 3}", "last")


def test_a_stray_quote_costs_one_row_however_much_follows():
    count = 2 * LINE_CHARS // 1000
    records = unlabelled('id,text\n1,"open\n' + f"2,{'x' * 997}\n" * count, "a.csv")
    assert [bool(record.problem) for record in records] == [True] + [False] * count


def test_reading_leaves_the_processs_csv_limit_alone():
    load('ham,"a b"\nspam,c d\n')
    assert csv.field_size_limit() == 131_072


def test_half_a_utf_16_character_gets_a_warning():
    content = "spam,a b\nham,c d\nham,e f".encode("utf-16") + b"A"
    with pytest.warns(SpamlogitWarning, match="not utf-16 in 1 message"):
        assert load(content, encoding="utf-16").messages == ["a b", "c d", "e f\ufffd"]
