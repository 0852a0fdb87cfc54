"""The journal's tables. A released step is never changed: a change is a new step."""

import sqlite3

from spamlogit.base.messages import Comment
from spamlogit.base.names import optional_key
from spamlogit.base.times import DAY
from spamlogit.journal.errors import NotAJournal, Unsupported
from spamlogit.journal.messages import message_from, words_key
from spamlogit.journal.search import searchable

APPLICATION_ID = 0x73706C67  # "splg"
OLDEST_SQLITE = 3, 34  # the first that can index trigrams
USUAL_KEEP, USUAL_AGREE = 30 * DAY, 3

# Times are microseconds since 1970. A `key` is a message's identity, as a signed number.
# A `message` is TEXT, or a BLOB for a raw mail.
_FIRST = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO facts VALUES
    ('name', lower(hex(randomblob(8)))), ('revision', ''), ('next_id', 1), ('next_seq', 1);

-- An id is handed out before its verdict is written, so only `seq` has the order of writing.
CREATE TABLE verdicts (
    seq INTEGER PRIMARY KEY,
    id INTEGER NOT NULL UNIQUE,
    time INTEGER NOT NULL,
    key INTEGER NOT NULL,
    label TEXT NOT NULL,
    probability REAL NOT NULL,
    distance REAL NOT NULL,           -- of the model's log-odds from the threshold
    is_evidence INTEGER NOT NULL,     -- everyone's model decided it, and was not unsure
    is_sampled INTEGER NOT NULL DEFAULT 0,  -- the queue has offered it at random
    model TEXT, training TEXT, rule TEXT, user TEXT COLLATE NOCASE, author TEXT, ref TEXT,
    sender TEXT,                      -- a mail's From address
    mailing_list TEXT,
    website TEXT                      -- a comment's author's
);
CREATE INDEX verdicts_by_time ON verdicts (time);
CREATE INDEX verdicts_blocked ON verdicts (time) WHERE label = 'spam';
CREATE INDEX verdicts_by_user ON verdicts (user) WHERE user IS NOT NULL;
CREATE INDEX verdicts_by_author ON verdicts (author) WHERE author IS NOT NULL;
CREATE INDEX verdicts_by_sender ON verdicts (sender) WHERE sender IS NOT NULL;
CREATE INDEX verdicts_by_list ON verdicts (mailing_list) WHERE mailing_list IS NOT NULL;
CREATE INDEX verdicts_by_ref ON verdicts (ref) WHERE ref IS NOT NULL;
CREATE INDEX verdicts_sampled ON verdicts (seq) WHERE is_sampled;
-- Apart, so that going through the verdicts does not read their messages.
CREATE TABLE messages (seq INTEGER PRIMARY KEY, text TEXT NOT NULL, mail BLOB);
-- It holds short hashes of words: an index of the words themselves would keep erased ones.
CREATE VIRTUAL TABLE words USING fts5 (hashes, content='', detail=none, columnsize=0);

CREATE TABLE lessons (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time INTEGER NOT NULL,
    key INTEGER NOT NULL,
    format INTEGER NOT NULL,          -- of the model that gave the key
    is_spam INTEGER NOT NULL,
    threshold REAL, review REAL,      -- at which it must hold, besides the model's own
    size INTEGER NOT NULL,            -- of its text
    "by" TEXT, user TEXT COLLATE NOCASE, verdict INTEGER, author TEXT, sender TEXT, ref TEXT,
    undone_at INTEGER, undone_by TEXT,
    campaign INTEGER,                 -- the first of the users' reports of its near copies
    is_shared INTEGER NOT NULL,       -- it is everyone's
    sketch BLOB                       -- of a user's spam, to find its near copies
);
CREATE INDEX lessons_by_time ON lessons (time);
CREATE INDEX lessons_by_key ON lessons (key);
CREATE INDEX lessons_by_user ON lessons (user) WHERE user IS NOT NULL;
CREATE INDEX lessons_by_author ON lessons (author) WHERE author IS NOT NULL;
CREATE INDEX lessons_by_campaign ON lessons (campaign) WHERE campaign IS NOT NULL;
CREATE INDEX lessons_shared ON lessons (id) WHERE is_shared;
CREATE TABLE lesson_messages (id INTEGER PRIMARY KEY, text TEXT NOT NULL, mail BLOB);

-- Each trained model that has been in use, without the journal's lessons.
CREATE TABLE trainings (
    id TEXT NOT NULL UNIQUE,
    time INTEGER NOT NULL,
    last_used INTEGER NOT NULL,
    data TEXT,                        -- its examples, if the journal has them
    last_lesson INTEGER NOT NULL DEFAULT 0,  -- the newest that a refit trained it on
    settled_until INTEGER NOT NULL DEFAULT 0,
    has_erased_lessons INTEGER NOT NULL DEFAULT 0,
    replaced TEXT                     -- the training whose place a refit gave it
);
CREATE TABLE models (training TEXT NOT NULL UNIQUE, file BLOB NOT NULL);
CREATE TABLE datasets (id TEXT PRIMARY KEY, held_out INTEGER, mistakes INTEGER) WITHOUT ROWID;
CREATE TABLE examples (
    data TEXT NOT NULL, key INTEGER NOT NULL, is_spam INTEGER NOT NULL, message NOT NULL
);
CREATE INDEX examples_by_data ON examples (data);

-- What each user's lessons come to, for one training. It can be made again from them.
CREATE TABLE overlays (user TEXT UNIQUE COLLATE NOCASE, training TEXT, content BLOB);
-- From the mail that was sent: each recipient's address, and each Message-ID in its brackets.
CREATE TABLE sent (
    mark TEXT NOT NULL, user TEXT NOT NULL COLLATE NOCASE, time INTEGER NOT NULL,
    PRIMARY KEY (mark, user)
) WITHOUT ROWID;

-- What `imap` knows of its account. A mail's `identity` is a hash, and is the same in any folder.
CREATE TABLE mailbox_folders (
    name TEXT PRIMARY KEY, validity INTEGER NOT NULL, next_uid INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE mailbox_mails (
    identity BLOB NOT NULL UNIQUE,
    place TEXT NOT NULL,
    arrived INTEGER NOT NULL,         -- by the server's clock
    junk_uid INTEGER,
    verdict INTEGER
);
CREATE INDEX mailbox_mails_in_junk ON mailbox_mails (place, junk_uid);
-- Spam that is still in the inbox. Once its move has begun, `junk_uid_from` is Junk's next UID.
CREATE TABLE mailbox_moves (uid INTEGER PRIMARY KEY, identity BLOB NOT NULL, junk_uid_from INTEGER);
"""

# Names are compared by their keys, which `base/names.py` makes. A model and a verdict say by ids
# what they were made from, so that no clock decides whether an undo has reached them.
_SECOND = """
-- Each time that something was taken back: the oldest lesson or verdict, or the training data.
CREATE TABLE retractions (number INTEGER PRIMARY KEY, lesson INTEGER, verdict INTEGER, data TEXT);
-- Number 1 stands for whatever a version 1 journal knows its trainings to have lost.
INSERT INTO retractions (number, verdict) VALUES (1, 0);
CREATE TABLE undos (time INTEGER PRIMARY KEY, number INTEGER, lesson INTEGER);
INSERT INTO undos SELECT undone_at, 1 + row_number() OVER (ORDER BY undone_at), min(id)
    FROM lessons WHERE is_shared AND undone_at IS NOT NULL GROUP BY undone_at;
INSERT INTO retractions (number, lesson) SELECT number, lesson FROM undos;

ALTER TABLE verdicts ADD COLUMN user_key TEXT;
ALTER TABLE verdicts ADD COLUMN author_key TEXT;
-- The newest of each that its model had met.
ALTER TABLE verdicts ADD COLUMN last_lesson INTEGER NOT NULL DEFAULT 0;
ALTER TABLE verdicts ADD COLUMN last_retraction INTEGER NOT NULL DEFAULT 0;
DROP INDEX verdicts_by_user;
DROP INDEX verdicts_by_author;
UPDATE verdicts SET user_key = name_key(user), author_key = name_key(author),
    last_lesson = coalesce((SELECT id FROM lessons l WHERE l.time <= verdicts.time
        ORDER BY l.time DESC, id DESC LIMIT 1), 0),
    last_retraction = coalesce((SELECT number FROM undos u WHERE u.time <= verdicts.time
        ORDER BY u.time DESC LIMIT 1), 1);
CREATE INDEX verdicts_by_user ON verdicts (user_key) WHERE user_key IS NOT NULL;
CREATE INDEX verdicts_by_author ON verdicts (author_key) WHERE author_key IS NOT NULL;
DROP TABLE undos;

ALTER TABLE lessons ADD COLUMN user_key TEXT;
ALTER TABLE lessons ADD COLUMN author_key TEXT;
ALTER TABLE lessons ADD COLUMN by_key TEXT;
DROP INDEX lessons_by_user;
DROP INDEX lessons_by_author;
UPDATE lessons SET user_key = name_key(user), author_key = name_key(author),
    by_key = name_key("by");
CREATE INDEX lessons_by_user ON lessons (user_key) WHERE user_key IS NOT NULL;
CREATE INDEX lessons_by_author ON lessons (author_key) WHERE author_key IS NOT NULL;

-- Who sent a comment: all its fields as JSON, and the keys of those by which it can be found.
ALTER TABLE messages ADD COLUMN comment TEXT;
ALTER TABLE lesson_messages ADD COLUMN comment TEXT;
ALTER TABLE verdicts ADD COLUMN email_key TEXT;
ALTER TABLE verdicts ADD COLUMN ip_key TEXT;
ALTER TABLE lessons ADD COLUMN email_key TEXT;
ALTER TABLE lessons ADD COLUMN ip_key TEXT;
-- For a mail, `email_key` is that of its From address.
UPDATE verdicts SET email_key = name_key(sender) WHERE sender IS NOT NULL;
UPDATE lessons SET email_key = name_key(sender) WHERE sender IS NOT NULL;
CREATE INDEX lessons_by_email ON lessons (email_key) WHERE email_key IS NOT NULL;
CREATE INDEX verdicts_by_email ON verdicts (email_key) WHERE email_key IS NOT NULL;
CREATE INDEX verdicts_by_ip ON verdicts (ip_key) WHERE ip_key IS NOT NULL;

-- The entry of the rules that matched.
ALTER TABLE verdicts ADD COLUMN entry TEXT;

-- A search also sees who sent a message, and a mail's other views.
ALTER TABLE messages ADD COLUMN other_text TEXT;
UPDATE messages SET other_text = (SELECT author FROM verdicts v WHERE v.seq = messages.seq)
    WHERE seq IN (SELECT seq FROM verdicts WHERE author IS NOT NULL);

-- `imap` may know several junk folders, and may judge the mail of several folders.
ALTER TABLE mailbox_mails ADD COLUMN junk_folder TEXT;
UPDATE mailbox_mails SET junk_folder = (SELECT value FROM facts WHERE name = 'mailbox_junk')
    WHERE place = 'junk' OR junk_uid IS NOT NULL;
CREATE INDEX mailbox_mails_by_verdict ON mailbox_mails (verdict) WHERE verdict IS NOT NULL;
ALTER TABLE mailbox_moves RENAME TO first_moves;
CREATE TABLE mailbox_moves (
    uid INTEGER NOT NULL, identity BLOB NOT NULL, junk_uid_from INTEGER, folder TEXT NOT NULL,
    PRIMARY KEY (folder, uid)
);
INSERT INTO mailbox_moves SELECT *, 'INBOX' FROM first_moves;
DROP TABLE first_moves;

-- In these two tables, `user` holds the key from now on.
UPDATE OR REPLACE sent SET user = name_key(user), mark = iif(mark LIKE '<%', mark, name_key(mark));
DELETE FROM overlays;

ALTER TABLE trainings RENAME TO first_trainings;
CREATE TABLE trainings (
    id TEXT NOT NULL UNIQUE,
    time INTEGER NOT NULL,
    data TEXT,                        -- its examples, if the journal has them
    last_lesson INTEGER NOT NULL,     -- the newest that a refit trained it on
    last_verdict INTEGER NOT NULL,    -- likewise, by `seq`
    last_retraction INTEGER NOT NULL, -- the newest that it takes account of
    replaced TEXT,                    -- the training whose place a refit gave it
    redone_as TEXT,                   -- what it came to without what was taken back
    last_used INTEGER                 -- NULL if it has never been in use
);
INSERT INTO trainings SELECT id, time, data, last_lesson,
    coalesce((SELECT max(seq) FROM verdicts v WHERE v.time <= t.settled_until), 0),
    iif(has_erased_lessons OR EXISTS (SELECT 1 FROM lessons l
            WHERE l.is_shared AND l.id <= t.last_lesson AND l.undone_at > t.time),
        0, (SELECT max(number) FROM retractions)),
    replaced, NULL, nullif(last_used, time)
    FROM first_trainings t ORDER BY rowid;
DROP TABLE first_trainings;
-- The model that it started from, if that is not the starter. `models` has that under this name.
ALTER TABLE trainings ADD COLUMN start TEXT;
-- A mail that was delivered is evidence, even if the filter was unsure of it.
UPDATE verdicts SET is_evidence = 1
    WHERE label = 'unsure' AND seq IN (SELECT seq FROM messages WHERE mail IS NOT NULL);
-- The newest training is in use, unless a later verdict shows that another is.
INSERT INTO facts SELECT 'training_in_use', id FROM (
    SELECT id, time FROM trainings
    UNION ALL SELECT training, time FROM verdicts WHERE seq = (SELECT max(seq) FROM verdicts))
    ORDER BY time DESC LIMIT 1;
-- A model's file that is to take the place of a training, until it has.
CREATE TABLE handovers (in_place_of TEXT NOT NULL UNIQUE, file BLOB NOT NULL);
INSERT INTO facts VALUES ('writes', 1), ('trainings_revision', '');
"""

_THIRD = """
-- The journal's model, rules and backups. `belongings.py` has the details.
CREATE TABLE belongings (
    kind TEXT NOT NULL, path BLOB NOT NULL, training TEXT, UNIQUE (kind, path)
);
-- What each purge was asked for, and the keys of the messages that it erased. Names are hashed.
CREATE TABLE purges (
    token BLOB NOT NULL UNIQUE, "before" INTEGER, user BLOB, author BLOB, verdict INTEGER,
    keys BLOB NOT NULL
);

-- Of a comment: the key of the name that its sender typed, and that of its words alone.
ALTER TABLE verdicts ADD COLUMN name_key TEXT;
ALTER TABLE verdicts ADD COLUMN words_key INTEGER;
ALTER TABLE lessons ADD COLUMN name_key TEXT;
ALTER TABLE lessons ADD COLUMN words_key INTEGER;
UPDATE verdicts SET name_key = typed_name_key(m.comment), words_key = words_key(m.text, m.comment)
    FROM messages m WHERE m.seq = verdicts.seq AND m.comment IS NOT NULL;
UPDATE lessons SET name_key = typed_name_key(m.comment), words_key = words_key(m.text, m.comment)
    FROM lesson_messages m WHERE m.id = lessons.id AND m.comment IS NOT NULL;
CREATE INDEX verdicts_by_name ON verdicts (name_key) WHERE name_key IS NOT NULL;

-- A model that started from one of the journal's own names that training as its `start`.
UPDATE trainings SET start = own.id FROM models m JOIN trainings own ON own.id = training_in(m.file)
    WHERE m.training = trainings.start AND own.data IS NOT NULL;

-- An earlier reader made these keys. With no format, they are made again at the next use.
UPDATE lessons SET format = 0 WHERE format < 4;
-- They know a sender by the bare address, and are made again too.
DELETE FROM overlays;

-- Other people's ham had come from the IP of this reported comment.
ALTER TABLE lessons ADD COLUMN is_ip_shared INTEGER NOT NULL DEFAULT 0;
-- The `seq` of the newest verdict when the lesson was given.
ALTER TABLE lessons ADD COLUMN last_verdict INTEGER NOT NULL DEFAULT 0;

-- A search finds any part of a word, and a mail's From. The index keeps no places, and so no text.
DROP TABLE words;
UPDATE messages SET other_text = coalesce(other_text || char(10), '') || v.sender
    FROM verdicts v WHERE v.seq = messages.seq AND v.sender IS NOT NULL;
CREATE VIRTUAL TABLE trigrams USING fts5 (
    text, content='', detail=none, columnsize=0, tokenize='trigram case_sensitive 1'
);
CREATE VIRTUAL TABLE trigram_terms USING fts5vocab (trigrams, instance);
INSERT INTO trigrams (rowid, text) SELECT seq, searchable(text, other_text) FROM messages;
"""

STEPS = [_FIRST, _SECOND, _THIRD]  # step N makes version N + 1
VERSION = len(STEPS)


def version_of(db: sqlite3.Connection, path: str) -> int:
    """Returns 0 for an empty file. It refuses what this release cannot read."""
    owner, version, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and owner != APPLICATION_ID:
        raise NotAJournal(f"{path}: this is another program's database, not a journal")
    if version > VERSION:
        raise Unsupported(
            f"{path}: the journal has version {version}, and this release reads up to "
            f"version {VERSION}; upgrade to a newer spamlogit"
        )
    return int(version)


def migrate(db: sqlite3.Connection, path: str) -> None:
    """Takes the steps that the journal lacks. The caller has begun a transaction."""
    db.create_function("name_key", 1, optional_key)
    db.create_function("searchable", 2, searchable)
    db.create_function(
        "typed_name_key", 1, lambda fields: optional_key(_comment("", fields).sender.name)
    )
    db.create_function("words_key", 2, lambda *columns: words_key(_comment(*columns).content))
    db.create_function("training_in", 1, lambda file: _training_in(file, path))
    version = version_of(db, path)  # another process may have been quicker
    for step in STEPS[version:]:
        for statement in step.split(";\n"):
            db.execute(statement)
    if version == 0:  # nobody knows how long a version 1 journal was meant to keep its verdicts
        db.execute("INSERT INTO facts VALUES ('keep', ?)", [USUAL_KEEP])
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {VERSION}")


def _comment(text: str, fields: str) -> Comment:
    comment = message_from(text, fields)
    assert isinstance(comment, Comment)
    return comment


def _training_in(model_file: bytes, path: str) -> str:
    from spamlogit.model.model import from_bytes  # most journals have no start

    return from_bytes(model_file, path).training_id


def check_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise Unsupported(
            f"a journal needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or newer, and this Python "
            f"has {sqlite3.sqlite_version}; upgrade SQLite, or use another Python"
        )
