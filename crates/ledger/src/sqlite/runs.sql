-- A run's number is an alias for its stream. The other columns summarise the stream, and are
-- NULL until it has begun. `lk doctor` rebuilds them.
CREATE TABLE runs (
    number       INTEGER PRIMARY KEY,
    stream       TEXT NOT NULL UNIQUE,
    project      TEXT,
    name         TEXT,
    ended        INTEGER,
    needs_keeper INTEGER,
    created_ms   INTEGER,
    updated_ms   INTEGER,
    summary      TEXT
) STRICT;

CREATE INDEX runs_by_project ON runs (project, number);
CREATE INDEX runs_by_name ON runs (name);
CREATE INDEX runs_not_ended ON runs (number) WHERE NOT ended;
CREATE INDEX runs_with_keeper ON runs (number) WHERE needs_keeper;

-- An item's `seq` is an alias for its place in a run's stream. Rows stay, so no seq comes twice.
CREATE TABLE inbox (
    seq       INTEGER PRIMARY KEY,
    run       INTEGER NOT NULL,
    item      INTEGER NOT NULL,
    open      INTEGER NOT NULL,
    opened_ms INTEGER NOT NULL,
    kind      TEXT NOT NULL,
    summary   TEXT NOT NULL,
    UNIQUE (run, item)
) STRICT;

CREATE INDEX inbox_open ON inbox (run) WHERE open;
