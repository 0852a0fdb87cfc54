import csv
import io
import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from spamlogit.base.limits import COLUMNS, LINE_CHARS
from tests.forking import start
from tests.support import (
    CHAT,
    EVERYDAY,
    SAMPLE,
    SCAM,
    cap_memory,
    error_of,
    mail,
    mbox,
    run,
    run_json,
    run_json_lines,
)

pytestmark = pytest.mark.usefixtures("saved")
AWKWARD = [
    SCAM.encode(),
    b"",
    b"\xff\xfe",
    b"a\0b",
    b"a\rb",
    "a\u2028b\x85".encode(),
    b"last\r",
    b"end",
]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def labels_of(done):
    return [line.split("\t")[0] for line in done.out.splitlines()]


def test_arguments_are_answered_in_order():
    assert re.fullmatch(
        r"spam\t[01]\.\d{6}\nham\t0\.\d{6}\nham\t0\.000000\n", run("predict", SCAM, CHAT, "").out
    )


def test_json_has_the_apis_figures(model):
    answer = run_json("predict", SCAM, "--explain")
    explanation = model.explain(SCAM)
    probability, bias, reasons = explanation.probability, explanation.bias, explanation.reasons
    assert answer == {
        "label": "spam",
        "probability": probability,
        "rule": None,
        "text": SCAM,
        "bias": bias,
        "reasons": [reason._asdict() for reason in reasons],
    }


def test_predicting_imports_no_heavy_library():
    imports = run("predict", SCAM, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    assert "numpy" in imports
    assert not re.search(r"\| +(sklearn|scipy|matplotlib|joblib|rich)\b", imports)


@pytest.mark.parametrize("output_format", ["tsv", "json"])
def test_n_lines_in_n_lines_out(output_format):
    done = run("predict", "--format", output_format, stdin=b"\n".join(AWKWARD))
    assert len(done.out.splitlines()) == len(AWKWARD)


def test_a_long_stream_keeps_its_order_on_any_cores(model, sample):
    texts = sample[0] * 40
    expected = [f"{p:.6f}" for p in model.predict_proba(texts)]
    for jobs, line_end in (1, "\n"), (4, "\r\n"):
        out = run("predict", "--jobs", jobs, stdin=line_end.join(texts)).out
        assert [line.split("\t")[1] for line in out.splitlines()] == expected


def test_only_prints_lines_byte_for_byte():
    lines = [
        b"\xef\xbb\xbf" + CHAT.encode() + b"\r\n",
        SCAM.encode() + b"\n",
        b"\n",
        b"so \xff\0 so",
    ]
    assert run("predict", "--only", "ham", stdin=b"".join(lines)).stdout == b"".join(
        lines[:1] + lines[2:]
    )
    assert run("predict", "--only", "spam", stdin=CHAT).out == ""


def test_a_line_past_the_limit_keeps_its_place_under_a_memory_cap():
    long_line = (SCAM + " ").encode() * (4 * LINE_CHARS // len(SCAM)) + b"\n"
    stdin = b"hi\n" + long_line + CHAT.encode()
    assert labels_of(run("predict", stdin=stdin, preexec_fn=cap_memory)) == ["ham", "spam", "ham"]
    assert run("predict", "--only", "spam", stdin=stdin, preexec_fn=cap_memory).stdout == long_line


def test_threshold_review_and_fail_on():
    assert labels_of(run("predict", CHAT, "", "--threshold", 0)) == ["spam", "ham"]
    done = run(
        "predict", SCAM, "", "--threshold", 1, "--review", 0.5, "--fail-on", "unsure", code=1
    )
    assert labels_of(done) == ["unsure", "ham"]
    assert labels_of(run("predict", "--fail-on", "spam", "--whole", stdin=f"{CHAT}\n{CHAT}\n")) == [
        "ham"
    ]


@pytest.mark.parametrize(
    ("options", "header", "line"),
    [
        ([], "", "%s\n"),
        (["-i", "-"], "", '{"text": "%s"}\n'),
        (["-i", "-"], "id,text\n", '1,"%s"\n'),
    ],
)
def test_a_coprocess_gets_each_answer_before_it_sends_the_next(options, header, line):
    with start("predict", *options, text=True, **PIPES) as process:
        process.stdin.write(header)
        for text, label, count in (SCAM, "spam", 1), (CHAT, "ham", 200), (SCAM, "spam", 1):
            process.stdin.write(line % text * count)
            process.stdin.flush()
            assert {process.stdout.readline().split()[0] for _ in range(count)} == {label}


def test_a_closed_pipe_ends_the_run_without_a_word():
    Path("many").write_text(f"{SCAM}\n" * 100_000)
    with (
        open("many") as stdin,
        start("predict", **PIPES | {"stdin": stdin}) as process,
    ):
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["predict"], ["inspect"], ["filter"], ["--help"]])
def test_a_full_disk_is_an_error(arguments):
    with open("/dev/full", "w") as full:
        assert "No space left" in error_of(*arguments, stdin="hi\n" * 5000, stdout=full)


def test_an_ascii_locale_changes_nothing():
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for arguments in ["£5 привет"], []:
        command = ["predict", *arguments, "--format", "table", "--explain"]
        assert run(*command, stdin="£5 да", env=env).out == run(*command, stdin="£5 да").out


def test_a_gateway_gets_every_event_back_with_its_id():
    events = [
        f'{{"id": 1, "text": "{SCAM}"}}',
        "{oops",
        '{"id": 3}',
        "[" * 5000,
        '{"id": 5, "x": NaN, "text": ""}',
    ]
    answers = run_json_lines("predict", "-i", "-", stdin="\n".join(events), code=2)
    assert [answer["label"] for answer in answers] == ["spam", "error", "error", "error", "ham"]
    assert [answer["source"] for answer in answers] == [f"-:{line}" for line in range(1, 6)]
    assert answers[2]["record"] == {"id": 3}
    assert answers[4]["record"] == {"id": 5, "x": None, "text": ""}


def test_a_moderator_scores_corrects_and_trains(sample):
    formulas = ["=HYPERLINK(1)", "+1 call", " @x", "-2+3", "'=kept"]
    with open("export.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("=id", "comment"), *enumerate(formulas + sample[0])])
    scored = run("predict", "-i", "export.csv", "--format", "csv").out
    header, *rows = csv.reader(io.StringIO(scored, newline=""))
    assert header == ["'=id", "comment", "spam_label", "spam_probability"]
    assert [row[1] for row in rows] == [f"'{text}" for text in formulas] + [
        f"'{text}" if text[0] in "+-" else text for text in sample[0]
    ]
    corrected = scored.replace(",ham,", ",spam,", len(formulas))
    errors = run_json("evaluate", "-", "--errors", 9, stdin=corrected)["errors"]
    assert {error["text"] for error in errors} >= {"=HYPERLINK(1)", "'=kept"}
    assert run_json("train", "-", stdin=corrected)["messages"] == len(rows)


def test_mail_scores_the_same_however_it_comes():
    Path("box").write_bytes(mbox(mail(), mail(SCAM)))
    second = run_json_lines("predict", "-i", "box")[1]
    assert second["source"] == "box:2"
    assert second["probability"] == run_json("predict", "--mail", stdin=mail(SCAM))["probability"]


def test_users_text_stays_text_in_tables_and_errors():
    text = "you[tube] [/b] :smile: \x1b[2J\u202e"
    out = run("predict", text, "--format", "table", "--explain").out
    assert "you[tube] [/b] :smile: \\x1b[2J\\u202e" in out
    assert "\x1b" not in out + error_of("predict", "-i", text)


def test_on_a_terminal_it_waits_aloud_and_arguments_get_a_table():
    ours, theirs = pty.openpty()
    with start("predict", **PIPES | {"stdin": theirs}) as process:
        assert b"waiting" in process.stderr.readline()
        os.write(ours, b"\x04")
    run("predict", CHAT, stdout=theirs)
    assert b"P(spam)" in os.read(ours, 4096)


def test_hints_name_the_option_that_was_meant():
    assert run("predict", SAMPLE, SAMPLE).err.count("--input") == 1
    assert run("predict", stdin='{"text": "a"}\n' * 3).err.count("--input -") == 1


def test_the_starter_stands_in_only_for_an_unnamed_model(saved):
    saved.unlink()
    done = run("predict", SCAM)
    assert (labels_of(done), done.err.count("\n")) == (["spam"], 1)
    assert run("predict", SCAM, "-m", "starter").err == ""
    assert "cannot read the model" in error_of("predict", SCAM, env={"SPAMLOGIT_MODEL": "gone"})
    for command in "evaluate", "roc":
        assert "no model" in error_of(command, SAMPLE)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--threshold", "1.5"], "not from 0 to 1"),
        (["--threshold", "nan"], "--threshold"),
        (["--review", "0.9"], "above the threshold"),
        (["--only", "unsure"], "--review"),
        (["hi", "--whole"], "only one of"),
        (["--text-column", "a"], "needs --input"),
        (["-m", SAMPLE], "not a spamlogit model"),
    ],
)
def test_bad_options(arguments, cause):
    assert cause in error_of("predict", *arguments)


def test_a_new_key_in_each_row_does_not_widen_csv_without_end():
    events = "".join(f'{{"text": "hi", "a{n}": 1, "b{n}": 2}}\n' for n in range(3000))
    Path("events.jsonl").write_text(events)
    done = run("predict", "-i", "events.jsonl", "--format", "csv")
    assert {len(row) for row in csv.reader(done.out.splitlines())} == {COLUMNS + 2}
    assert (done.out.count("\n"), done.err.count("left out")) == (3001, 1)


def test_no_lone_surrogate_reaches_json():
    event = rb'{"text": "\ud800 \ud83d\ude00 \\ud800", "deep": {"\udfff": ["' + b'\xff"]}}'
    answer = run_json("predict", "-i", "-", "--explain", stdin=event)
    assert answer["text"] == "\ufffd \U0001f600 \\ud800"
    assert answer["record"]["deep"] == {"\ufffd": ["\ufffd"]}
    json.dumps(answer, ensure_ascii=False).encode()


def test_an_undecodable_table_fares_alike_as_a_file_and_in_a_pipe():
    table = "id,text\n1,café à midi\n2,gagné €5\n".encode("cp1252")
    Path("a.csv").write_bytes(table)
    as_file, piped = run("predict", "-i", "a.csv"), run("predict", "-i", "-", stdin=table)
    assert as_file.out == piped.out
    assert as_file.err.count("--encoding") == piped.err.count("--encoding") == 1


def test_an_unfamiliar_script_is_flagged_with_one_warning(saved):
    done = run("predict", "--format", "json", stdin=f"Позвони мне завтра\n{CHAT}\n明天见\n\n")
    answers = list(map(json.loads, done.out.splitlines()))
    assert [answer.get("unfamiliar") for answer in answers] == [True, None, True, None]
    assert answers[0]["probability"] > 0.2
    assert done.err.count("script that the model does not know") == 1


def test_explain_shows_the_passage_that_decided(saved, sample):
    chat = " ".join(text for text, label in zip(*sample, strict=True) if label == "ham")
    padded = f"{chat[:700]} {SCAM} {chat[700:1400]}"
    assert "cash prize" in run_json_lines("predict", "--explain", padded)[0]["passage"]
    assert "passage that decided" in run("predict", "--explain", "--format", "table", padded).out


def test_a_dash_is_scored_as_text_with_a_warning(saved):
    done = run("predict", "-", "--format", "json", stdin="hi\n")
    assert ('"text": "-"' in done.out, "standard input" in done.err) == (True, True)


def test_where_the_words_point_the_other_way_the_explanation_says_why(saved):
    rows = run("predict", "--explain", "-i", EVERYDAY).out.splitlines()
    unexplained = [
        row for row in rows if row.startswith("ham") and " -" not in row and "\t-" not in row
    ]
    assert (any("bias and the rest" in row for row in rows), unexplained) == (True, [])
    assert "below the threshold" in run("predict", "--explain", "--threshold", 1, SCAM).out
    assert "bias" not in run("predict", "--explain", SCAM).out
