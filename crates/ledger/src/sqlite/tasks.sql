-- A Task's short name in a project. It is outside the hash chain, so a stream can move between stores.
CREATE TABLE task_numbers (
    project TEXT NOT NULL,
    number  INTEGER NOT NULL,
    stream  TEXT NOT NULL,
    PRIMARY KEY (project, number),
    UNIQUE (project, stream)
) STRICT, WITHOUT ROWID;

-- For listing and finding. `memprove ledger verify` rebuilds a row from its stream.
CREATE TABLE task_summaries (
    stream     TEXT PRIMARY KEY,
    active     INTEGER NOT NULL,
    updated_ms INTEGER NOT NULL,
    summary    TEXT NOT NULL
) STRICT, WITHOUT ROWID;
