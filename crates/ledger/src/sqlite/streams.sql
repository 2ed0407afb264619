-- The truth. Every other table is an alias or a summary.

CREATE TABLE streams (
    id       TEXT PRIMARY KEY,
    position INTEGER NOT NULL, -- the head, which shows a cut-off tail
    hash     BLOB NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE events (
    stream   TEXT NOT NULL,
    position INTEGER NOT NULL,
    time_ms  INTEGER NOT NULL,
    version  INTEGER NOT NULL,
    body     TEXT NOT NULL,
    previous BLOB NOT NULL,
    hash     BLOB NOT NULL,
    key      TEXT, -- the idempotency key, on the first event of its append
    PRIMARY KEY (stream, position)
) STRICT, WITHOUT ROWID;

CREATE UNIQUE INDEX events_by_key ON events (stream, key) WHERE key IS NOT NULL;
