-- How far each trigger has been dealt with. A mark moves in the transaction that records its
-- firing, so nothing fires twice. `project` is the checkout's path, as for trust.
CREATE TABLE trigger_marks (
    project  TEXT NOT NULL,
    workflow TEXT NOT NULL,
    source   TEXT NOT NULL,
    mark     TEXT NOT NULL,
    PRIMARY KEY (project, workflow, source)
) STRICT;

CREATE TABLE firings (
    number   INTEGER PRIMARY KEY AUTOINCREMENT,
    project  TEXT NOT NULL,
    workflow TEXT NOT NULL,
    time_ms  INTEGER NOT NULL,
    cause    TEXT NOT NULL,
    depth    INTEGER NOT NULL,
    open     INTEGER NOT NULL,
    outcome  TEXT NOT NULL
) STRICT;

CREATE INDEX firings_by_workflow ON firings (project, workflow, number);
CREATE INDEX firings_open ON firings (number) WHERE open;
