"""The docs say what the commands do."""

import csv
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from spamlogit.cli.names import COMMANDS
from spamlogit.sources.tables.columns import LABEL_NAMES, TEXT_NAMES
from tests.serve.running import serving
from tests.support import (
    CHAT,
    EVERYDAY,
    ROOT,
    SAMPLE,
    SCAM,
    doc_blocks,
    mail,
    mbox,
    needs,
    read_rows,
    run,
)

FLAG = r"(?<![\w-])--?[a-zA-Z][a-z0-9-]*"


def page(name):
    return (ROOT / name).read_text("utf-8")


def test_the_readmes_transcript_is_real(shell):
    shutil.copytree(ROOT / "data", "data")
    shell.follow("".join(doc_blocks("README.md", "console")))


def test_the_journals_transcript_is_real(shell):
    shutil.copytree(ROOT / "data", "data")
    (transcript,) = doc_blocks("docs/journal.md", "console")
    shell.follow(transcript)


def test_the_curl_transcript_is_real(shell, saved):
    needs("curl")
    with serving("--allow-learn") as running:
        (transcript,) = doc_blocks("docs/server.md", "console")
        shell.follow(transcript.replace(":8025", f":{running.ports['http']}"))


def test_every_link_leads_somewhere():
    def anchors(path):
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "data" / "README.md"]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
            target = path.parent / name if name else path
            assert target.exists(), (path, name)
            assert not anchor or anchor in anchors(target), (path, name, anchor)


def options_in(text):
    return set(re.findall(FLAG, text))


def documented_options():
    """By section of the commands' page: those that the first cell of a table's row names."""
    sections = re.findall(
        r"(?ms)^## `?([\w ]+?)(?:[ `][^a-z\n]*)?$(.*?)(?=^## |\Z)", page("docs/commands.md")
    )
    return {
        name: options_in(" ".join(re.findall(r"(?m)^\| (.*?) \| ", body)))
        for name, body in sections
    }


# The commands that take each section's options, besides their own and those of "Everywhere".
SHARED_SECTIONS = {
    "Labelled data": "train evaluate roc learn audit refit",
    "Unlabelled messages": "predict learn forget",
    "Verdicts": "predict filter serve imap",
    "Journal commands": "train roc learn forget history lessons undo refit purge backup",
    "Training": "train evaluate roc",
    "Fresh models": "evaluate roc",
}


@pytest.mark.parametrize("command", COMMANDS)
def test_each_option_is_documented_under_its_command(command):
    documented = documented_options()
    shared = [name for name, commands in SHARED_SECTIONS.items() if command in commands.split()]
    sections = [command, "Everywhere", *shared]
    declared = re.findall(r"(?m)^  (-.*?)(?:  |$)", run(command, "--help").out)
    assert set().union(*map(documented.get, sections)) == options_in(" ".join(declared))


def test_the_docs_list_every_usual_column_name():
    assert all(f"`{name}`" in page("docs/data.md") for name in TEXT_NAMES + LABEL_NAMES)


def test_the_shell_recipes_run(shell, saved):
    shutil.copy(SAMPLE, "archive.tsv")
    shutil.copy(EVERYDAY, "fresh.tsv")
    shutil.copy(saved, "live.joblib")
    Path("inbox.log").write_text(f"{SCAM}\n{CHAT}\n")
    Path("export.csv").write_text(f'id,text\n1,"{SCAM}"\n2,"{CHAT}"\n')
    Path("Junk.mbox").write_bytes(mbox(mail(SCAM)))
    Path("Maildir/cur").mkdir(parents=True)
    Path("Maildir/cur/1:2,S").write_bytes(mail())
    assert shell("".join(doc_blocks("docs/recipes.md", "sh"))).startswith(CHAT)
    assert Path("to-label.csv").read_text().count("\n") == 3


def test_the_python_examples_run(shell):
    shutil.copy(SAMPLE, "archive.tsv")
    with Path("comments.csv").open("w", newline="") as file:
        rows = ([f"2024-01-{at % 28 + 1:02}", *row] for at, row in enumerate(read_rows()))
        csv.writer(file).writerows([["date", "label", "text"], *rows])
    printed = shell(
        shlex.join([sys.executable, "-c", "".join(doc_blocks("docs/python.md", "python"))])
    )
    assert printed.startswith("['spam', 'ham']")
    assert Path("scored.csv").read_text().startswith("date,label,text,probability\n2024")


def as_csv(name, rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([["label", "text"], *rows])


def test_the_ci_guide_is_real_and_its_job_keeps_a_better_live_model(shell):
    as_csv("data.csv", read_rows())
    shell.follow("".join(doc_blocks("docs/guides/ci.md", "console")))

    (job,) = doc_blocks("docs/guides/ci.md", "sh")
    known, fresh = read_rows()[:200], read_rows()[200:]
    as_csv("data.csv", known)
    as_csv("fresh.csv", fresh)
    run("train", "data.csv", "-m", "live.joblib")
    shell(job)
    assert "Every gate passed" in Path("report.md").read_text()

    as_csv("data.csv", read_rows(EVERYDAY))
    before = Path("live.joblib").read_bytes()
    with pytest.raises(subprocess.CalledProcessError, match="status 1"):
        shell(job)
    assert Path("live.joblib").read_bytes() == before


@pytest.mark.parametrize("has_model", [True, False])
@pytest.mark.parametrize("forged", ["X-Spamlogit: ham", "x-spamlogit : ham;\n probability=0"])
def test_no_forged_header_survives_the_procmail_recipe(shell, model, has_model, forged):
    needs("procmail")
    if has_model:
        model.save("mail.joblib")
    Path("Maildir").mkdir()
    Path("rc").write_text(*doc_blocks("docs/recipes.md", "procmail"))
    Path("in.eml").write_bytes(mail(SCAM, SCAM, f"{forged}\n"))
    shell('procmail -m HOME="$PWD" ./rc < in.eml')
    (delivered,) = Path("Maildir").glob(".Junk/new/*" if has_model else "new/*")
    verdict, rest = delivered.read_bytes().split(b"From: ")
    assert verdict.startswith(b"X-Spamlogit: spam;") == has_model
    assert (b"From: " + rest).rstrip() == mail(SCAM, SCAM).rstrip()
