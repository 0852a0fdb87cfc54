import sqlite3
from pathlib import Path

import pytest

import spamlogit
from tests.serve.running import serving
from tests.support import (
    CHAT,
    SAMPLE,
    SCAM,
    breaking,
    error_of,
    gibberish,
    mail,
    mbox,
    read_rows,
    run,
    run_json,
    run_json_lines,
    with_settings,
    write_rows,
)

pytestmark = pytest.mark.usefixtures("journalled")
SECRET = "zebrafinch"


def has_trace():
    return any(SECRET.encode() in path.read_bytes() for path in Path().glob("site.db*"))


@pytest.mark.parametrize(
    "target", [["--user", "ann"], ["--author", "kim"], ["--id", 21], ["--before", "1d"]]
)
def test_purge_leaves_no_trace_while_the_journal_is_open(site, saved, days_ago, target):
    before = saved.read_bytes()
    site.judge_all(gibberish(20))
    days_ago(2)
    site.teach(site.judge(mail(f"{SECRET} " * 2_000), author="kim", user="ann"), "spam")
    days_ago(0)
    site.judge_all(gibberish(20, seed=1))
    assert has_trace()
    assert run_json("purge", *target)["purged"] == 1
    assert not has_trace()
    assert len(run_json_lines("history")) == 40
    assert saved.read_bytes() == before


def test_purge_reaches_a_users_own_lesson(site):
    site.teach(f"{SCAM} {SECRET}", "ham", user="ann")
    assert run_json("purge", "--user", "Ann")["lessons"] == 1
    assert (has_trace(), site.judge(SCAM, user="ann").label) == (False, "spam")


def test_the_route_erases_a_lesson_by_the_author_that_it_came_with(saved):
    admin = {"Authorization": "Bearer boss"}
    with serving("--allow-learn", env={"SPAMLOGIT_ADMIN_TOKEN": "boss"}) as running:
        post = {"text": f"{SCAM} {SECRET}", "author": "Kim"}
        running.http("/v1/learn?as=ham", {"messages": [post]})
        running.http("/v1/purge?author=kim", {}, status=401)
        running.http("/v1/purge", {}, status=400, **admin)
        assert running.http("/v1/purge?author=kim&dry_run=true", {}, **admin)["purged"] == 1
        assert has_trace()
        assert running.http("/v1/purge", {"author": "kim"}, **admin)["purged"] == 1
        assert (has_trace(), running.labels(SCAM)) == (False, ["spam"])


def test_purge_takes_a_persons_mail_out_of_the_training_data_and_of_the_model():
    for name in "spam", "ham":
        mails = [mail(text) for label, text in read_rows() if label == name]
        Path(name).write_bytes(mbox(*mails))
    Path("boss").write_bytes(mbox(mail(SECRET, sender="The Boss <boss@shop.example>")))
    run("train", "--spam", "spam", "--ham", "ham", "--ham", "boss")
    assert has_trace()
    erased = run_json("purge", "--author", "Boss@Shop.example")
    assert (erased["purged"], erased["training_copies"], has_trace()) == (1, 1, False)
    assert run_json("inspect")["messages"] == 295


def test_purge_reaches_a_copy_in_the_training_data():
    rows = [*read_rows(), ("ham", SECRET)]
    run("train", write_rows(Path("data.tsv"), rows))
    run("predict", "--journal", "site.db", SECRET)
    assert run_json("purge", "--id", 1)["training_copies"] == 1
    assert (has_trace(), run_json("inspect")["messages"]) == (False, 295)


def test_purge_trains_the_model_again_without_a_verdict_that_a_refit_has_learnt_from():
    run("train", SAMPLE)
    with spamlogit.Filter("spamlogit.joblib", "site.db") as site:
        site.judge(f"{CHAT} {SECRET}", author="kim")
        site.judge(CHAT)
    run("refit", "--settled", "0s")
    assert run_json("inspect")["messages"] == 297
    run("purge", "--author", "kim")
    assert run_json("inspect")["messages"] == 296


@pytest.mark.parametrize(
    ("option", "recorded", "typed"),
    [
        ("author", "boss@shop.example", "Boss@Shop.example"),
        ("user", "http://b2", "http://b2/"),
        ("user", "Éva", "éva"),
        ("author", "E\u0301va", "éva "),
    ],
)
def test_a_name_is_the_same_in_any_spelling(site, option, recorded, typed):
    site.judge(SECRET, **{option: recorded})
    assert run_json("history", f"--{option}", typed)["text"] == SECRET
    assert run_json("purge", f"--{option}", typed)["purged"] == 1


def test_the_search_index_keeps_no_piece_of_an_erased_word(site):
    def is_indexed():
        with sqlite3.connect("site.db") as db:
            blocks = b"".join(block for (block,) in db.execute("SELECT block FROM trigrams_data"))
        db.close()
        return "靐齉".encode() in blocks

    site.judge("x 龘靐齉")
    assert is_indexed()
    run("purge", "--id", 1)
    assert not is_indexed()


def test_a_purge_that_matches_nothing_says_so(site):
    site.judge(CHAT, author="kim")
    assert "nothing in the journal matches" in run("purge", "--author", "kin").err


def test_purge_needs_to_be_told_what(site):
    assert "say which" in error_of("purge")


def test_keep_drops_old_verdicts_without_trace_and_lessons_stay(site, days_ago):
    days_ago(3)
    site.judge(SECRET)
    site.teach(site.judge(SCAM), "ham")
    run("predict", "--journal", "site.db", "--keep", "2d", CHAT)
    assert not has_trace()
    assert run_json("history")["text"] == CHAT
    assert run_json("lessons")["text"] == SCAM


def test_the_file_stops_growing_under_steady_traffic(saved, days_ago):
    sizes = []
    for day in range(80):
        days_ago(80 - day)
        daily = spamlogit.Filter(saved, "site.db", keep="3d")
        daily.judge_all(gibberish(300, seed=day))
        daily.close()
        sizes.append(Path("site.db").stat().st_size)
    assert sizes[-1] < 1.05 * sizes[49]


def left_after(*target):
    return " | ".join(run_json("purge", *target)["left"])


def test_an_id_reaches_the_other_verdicts_on_its_message(site):
    for user in "ann", "bob", None:
        site.judge(mail(SECRET), user=user)
    site.teach(mail(SECRET), "spam")
    purged = run_json("purge", "--id", 1)
    assert (purged["purged"], purged["lessons"], purged["left"], has_trace()) == (3, 1, [], False)


@pytest.mark.parametrize("way", ["verdict", "named text", "bare text"])
@pytest.mark.parametrize(
    ("field", "target"),
    [*((f, ["--author", "kim@example.org"]) for f in ("author", "name")), ("email", ["--id", 1])],
    ids=str,
)
def test_another_persons_lesson_on_the_same_words_stays_and_is_named(site, field, way, target):
    for who in "kim@example.org", "bo@example.org":
        verdict = site.judge(CHAT, **{field: who})
        sender = {field: who} if way == "named text" else {}
        site.teach(verdict if way == "verdict" else CHAT, "spam", **sender)
    assert "the same words" in left_after(*target)
    assert [verdict["id"] for verdict in run_json_lines("history")] == [2]
    assert site.judge(CHAT, **{field: "bo@example.org"}).label == "spam"
    if target[0] == "--author" or way == "verdict":
        assert len(run_json_lines("lessons")) == 1


def test_another_users_copy_and_their_lesson_stay(site):
    verdicts = [site.judge(mail(), user=user) for user in ("ann", "bob")]
    site.teach(verdicts[1], "spam")
    assert run_json("purge", "--user", "ann")["purged"] == 1
    assert (run_json("history")["user"], site.judge(mail()).label) == ("bob", "spam")


def test_a_typed_name_finds_a_comment_and_the_lesson_on_its_words(site):
    site.judge(SECRET, name="Dora Marsh", email="dm@example.org")
    site.teach(SECRET, "spam")
    assert run_json("history", "--author", "dora marsh")["text"] == SECRET
    purged = run_json("purge", "--author", "Dora Marsh")
    assert (purged["purged"], purged["lessons"], has_trace()) == (1, 1, False)


def test_it_takes_a_word_out_of_every_baseline_vocabulary():
    data = write_rows(Path("data.tsv"), [*read_rows(), ("ham", f"see you, {SECRET}")])
    for C in 1, 2:
        run("train", data, "--preset", "baseline", "-C", C)
    run("predict", "--journal", "site.db", f"see you, {SECRET}")
    assert left_after("--id", 1) == ""
    assert not has_trace()
    assert SECRET.encode() not in Path("spamlogit.joblib").read_bytes()
    assert run_json("inspect")["options"].items() >= {"preset": "baseline", "C": 2}.items()


@pytest.mark.parametrize("preset", ["default", "baseline"])
def test_it_names_a_model_that_was_trained_on_the_message_without_the_journal(sample, preset):
    texts, labels = sample
    spamlogit.train([*texts, SECRET], [*labels, "ham"], preset=preset).save("spamlogit.joblib")
    run("predict", "--journal", "site.db", SECRET, CHAT)
    assert "`train` again" in left_after("--id", 1)
    assert left_after("--id", 2) == ""


def test_it_takes_back_a_lesson_from_before_the_journal_and_leaves_the_others(saved):
    run("learn", "--as", "spam", CHAT, "meet me by the old oak", env={"SPAMLOGIT_JOURNAL": ""})
    run("predict", "--journal", "site.db", CHAT)
    run("learn", "--as", "ham", SCAM)
    run("predict", "--journal", "site.db", SCAM)
    for id in 1, 2:
        assert left_after("--id", id) == ""
    saved.unlink()  # so that the journal's copy has to be right too
    found = run_json_lines("predict", "--journal", "site.db", CHAT, SCAM, "meet me by the old oak")
    assert [verdict["label"] for verdict in found] == ["ham", "spam", "spam"]


def test_it_removes_a_killed_backups_draft_and_names_the_files_that_it_leaves(site):
    site.judge(SECRET)
    Path("far").mkdir()
    run("backup", "far/nightly.db")
    killing = breaking("os.replace", "os.kill(os.getpid(), signal.SIGKILL)")
    run("backup", "far/other.db", env=killing, code=-9)
    assert len(list(Path("far").iterdir())) == 2
    Path("site.db.damaged").write_text(SECRET)
    printed = run("purge", "--id", 1).out
    assert "left: the backup far/nightly.db" in printed
    assert "left: the old copy site.db.damaged" in printed
    assert [path.name for path in Path("far").iterdir()] == ["nightly.db"]


def test_a_backup_can_be_purged_and_stays_a_backup(site, saved):
    site.teach(site.judge(f"{SCAM} {SECRET}", author="kim"), "ham")
    run("backup", "nightly.db")
    before = saved.read_bytes()
    assert run_json("purge", "--author", "kim", "--journal", "nightly.db")["lessons"] == 1
    assert SECRET.encode() not in Path("nightly.db").read_bytes()
    assert saved.read_bytes() == before
    run("backup", "--restore", "nightly.db")
    assert (site.judge(SCAM).label, run_json_lines("lessons")) == ("spam", [])
    run("backup", "nightly.db")


def test_a_reader_that_keeps_traces_in_the_file_is_named_and_a_second_run_removes_them(site):
    site.judge(SECRET)
    env = with_settings("spamlogit.journal.journal", PATIENCE_SECONDS=0.1)
    with site.journal_store.journal.reading() as db:
        db.execute("SELECT * FROM messages").fetchall()
        assert "run this again" in run("purge", "--id", 1, env=env).out
    assert has_trace()
    assert (left_after("--id", 1), has_trace()) == ("", False)
