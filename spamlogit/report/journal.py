"""Recorded verdicts and lessons as JSON, CSV and tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from spamlogit.base.errors import counted
from spamlogit.base.times import iso
from spamlogit.journal import lessons, verdicts
from spamlogit.report.output import Json, json_line, one_line, printable, safe_cell
from spamlogit.sources.own_csv import csv_text

if TYPE_CHECKING:
    from rich.table import Table

    from spamlogit.model.explanation import Explanation
    from spamlogit.service.history import Offer
    from spamlogit.service.purge import Purged

VERDICT_KEYS = (
    *("id", "time", "label", "probability", "model", "rule", "user", "author", "ref", "text"),
    *("taught", "sender", "website", "entry"),
)
LESSON_KEYS = "id", "time", "label", "by", "user", "text", "undone", "verdict", "author", "ref"


def verdict_json(entry: verdicts.Entry) -> Json:
    return {key: getattr(entry, key) for key in VERDICT_KEYS} | {"time": iso(entry.time)}


def offer_json(offer: "Offer") -> Json:
    picked = "random" if offer.is_random else "doubt"
    return verdict_json(offer.entry) | {"picked": picked, "copies": offer.copies}


def lesson_json(entry: lessons.Entry) -> Json:
    return {key: getattr(entry, key) for key in LESSON_KEYS} | {"time": iso(entry.time)}


def verdicts_text(rows: Sequence[Json], output_format: str, *, is_exact: bool) -> str:
    if output_format == "json":
        return "".join(map(json_line, rows))
    if output_format == "csv":
        return _csv(
            [key for key in rows[0] if key != "reasons"] if rows else VERDICT_KEYS,
            rows,
            is_exact=is_exact,
        )
    from rich.text import Text

    from spamlogit.report.tables import label_text, new_table, rendered, user_text

    table = new_table(">Id", "Time (UTC)", "Verdict", "Message")
    for row in rows:
        verdict = label_text(row["label"]) + Text(f" {row['probability']:.3f}", "not bold default")
        notes = [
            row["rule"],
            row["entry"] and one_line(row["entry"], 24),
            row["taught"] and f"taught {row['taught']}",
            row.get("picked") == "random" and "at random",
        ]
        if copies := row.get("copies"):
            notes.append(f"+{len(copies):,} like it")
        roles = {"by": row["author"], "from": row["sender"], "for": row["user"]}
        people = [f"{word} {name}" for word, name in roles.items() if name]
        message = user_text(summary_of(row["text"], is_mail=bool(row["sender"])), 100)
        if people:
            message = message + "\n" + Text(user_text(", ".join(people), 60).plain, "dim")
        table.add_row(
            str(row["id"]),
            _minute(row["time"]),
            Text("\n").join([verdict, *(Text(str(note)) for note in notes if note)]),
            message,
        )
    return rendered([_unwrapped(table, 3)]) if rows else ""


def one_verdict_text(row: Json) -> str:
    from spamlogit.report.tables import new_table, rendered, user_text

    facts = new_table("", "")
    for key in VERDICT_KEYS:
        if row[key] is not None:
            shown = f"{row[key]:.6f}" if key == "probability" else str(row[key])
            facts.add_row(key.capitalize(), user_text(shown, 1_000))
    for key in "view", "passage":
        if row.get(key):
            facts.add_row(f"{key.capitalize()} that decided", user_text(row[key]))
    reasons = new_table(">Weight", "Why, at the time")
    for reason in row["reasons"][:10]:
        reasons.add_row(f"{reason['weight']:+.2f}", user_text(reason["text"], 60))
    return rendered([_unwrapped(facts, 1), reasons] if row["reasons"] else [facts])


def lessons_text(entries: Sequence[lessons.Entry], output_format: str, *, is_exact: bool) -> str:
    rows = list(map(lesson_json, entries))
    if output_format == "json":
        return "".join(map(json_line, rows))
    if output_format == "csv":
        # With no label, `train` skips a lesson that was undone or replaced.
        pairs = zip(rows, entries, strict=True)
        return _csv(
            LESSON_KEYS,
            [row | {"label": None} if e.undone or e.is_overruled else row for row, e in pairs],
            is_exact=is_exact,
        )
    from spamlogit.report.tables import label_text, new_table, rendered, user_text

    table = new_table(">Id", "Time (UTC)", "Lesson", "By", "Message")
    for row, entry in zip(rows, entries, strict=True):
        label = label_text(entry.label)
        if entry.undone or entry.is_overruled:
            label.append("\nundone" if entry.undone else "\noverruled", "not bold default")
        by = user_text(entry.by or "", 24)
        if entry.user:
            by = by + "\nfor " + user_text(entry.user, 24)
        message = user_text(summary_of(entry.text, is_mail=entry.is_mail), 100)
        table.add_row(str(entry.id), _minute(row["time"]), label, by, message)
    return rendered([_unwrapped(table, 3)]) if rows else ""


def summary_of(text: str, *, is_mail: bool) -> str:
    """A mail's text is its subject, other headers, and its body. The others are left out."""
    lines = text.split("\n")
    return f"{lines[0]} — {lines[-1]}" if is_mail and len(lines) > 1 else text


def _minute(time: str) -> str:
    return time[:16].replace("T", " ")


def _unwrapped(table: "Table", columns: int) -> "Table":
    for column in table.columns[:columns]:
        column.no_wrap = True
    return table


def _csv(keys: Sequence[str], rows: Sequence[Json], *, is_exact: bool) -> str:
    def cell(value: object) -> str:
        if isinstance(value, str):
            return safe_cell(value, is_exact=is_exact)
        return "" if value is None else json_line(value).strip()

    return csv_text([keys, *([cell(row[key]) for key in keys] for row in rows)])


def explained_json(entry: verdicts.Entry, explanation: "Explanation | None") -> Json:
    from spamlogit.report.predictions import explanation_json

    return verdict_json(entry) | (explanation_json(explanation) if explanation else {"reasons": []})


def purge_json(purged: "Purged") -> Json:
    doomed = purged.doomed
    return {
        "purged": doomed.messages,
        "lessons": len(doomed.lessons),
        "training_copies": len(doomed.examples),
        "sent": doomed.sent_marks,
        "left": purged.left,
    }


def purge_text(purged: "Purged", *, is_dry_run: bool) -> str:
    doomed = purged.doomed
    besides = [counted(len(doomed.lessons), "lesson")]
    if doomed.examples:
        besides.append(f"{len(doomed.examples):,} in the training data")
    if doomed.sent_marks:
        besides.append(f"{counted(doomed.sent_marks, 'note')} on sent mail")
    verb = "would be purged" if is_dry_run else "purged"
    lines = [f"{counted(doomed.messages, 'message')} {verb}, with {' and '.join(besides)}"]
    lines += (f"left: {printable(place)}" for place in purged.left)
    return "\n".join(lines) + "\n"
