-- `streams` and `events` are the truth. Every other table is an alias or a summary.

CREATE TABLE baton.streams (
    id       text PRIMARY KEY,
    position bigint NOT NULL, -- the head, which shows a cut-off tail
    hash     bytea NOT NULL
);

CREATE TABLE baton.events (
    stream   text NOT NULL,
    position bigint NOT NULL,
    time_ms  bigint NOT NULL,
    version  bigint NOT NULL,
    body     text NOT NULL, -- not jsonb, which would change the bytes that were hashed
    previous bytea NOT NULL,
    hash     bytea NOT NULL,
    key      text, -- the idempotency key, on the first event of its append
    PRIMARY KEY (stream, position)
);

CREATE UNIQUE INDEX events_by_key ON baton.events (stream, key) WHERE key IS NOT NULL;

CREATE TABLE baton.task_numbers (
    project text NOT NULL,
    number  integer NOT NULL CHECK (number > 0),
    stream  text NOT NULL,
    PRIMARY KEY (project, number),
    UNIQUE (project, stream)
);

CREATE TABLE baton.task_summaries (
    stream     text PRIMARY KEY,
    active     boolean NOT NULL,
    updated_ms bigint NOT NULL,
    summary    text NOT NULL
);

-- What the clones that wrote here were known by. An empty text is unknown.
CREATE TABLE baton.clones (
    address    text NOT NULL,
    repository text NOT NULL,
    root       text NOT NULL,
    project    text NOT NULL,
    added      bigint GENERATED ALWAYS AS IDENTITY,
    PRIMARY KEY (address, root)
);

CREATE FUNCTION baton.now_ms() RETURNS bigint LANGUAGE sql AS $$
    SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint
$$;

-- Adds sealed events after position `expected`, and lists their Task. False if the stream has moved on.
CREATE FUNCTION baton.store(
    task text, expected bigint, append_key text,
    times bigint[], versions bigint[], bodies text[], previouses bytea[], hashes bytea[],
    in_project text, is_active boolean, new_summary text
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('synchronous_commit') = 'off' THEN
        SET LOCAL synchronous_commit = on;
    END IF;
    INSERT INTO baton.streams VALUES (task, 0, '') ON CONFLICT DO NOTHING;
    IF (SELECT position FROM baton.streams WHERE id = task FOR UPDATE) <> expected THEN
        RETURN false;
    END IF;

    IF cardinality(hashes) > 0 THEN
        INSERT INTO baton.events
        SELECT task, expected + n, t, v, b, p, h, CASE n WHEN 1 THEN append_key END
        FROM unnest(times, versions, bodies, previouses, hashes) WITH ORDINALITY AS e (t, v, b, p, h, n);
        UPDATE baton.streams
        SET position = expected + cardinality(hashes), hash = hashes[cardinality(hashes)]
        WHERE id = task;
    END IF;

    -- Whoever loses the race for a number takes the next.
    WHILE NOT EXISTS (SELECT FROM baton.task_numbers WHERE project = in_project AND stream = task) LOOP
        INSERT INTO baton.task_numbers
        SELECT in_project, coalesce(max(number), 0) + 1, task FROM baton.task_numbers WHERE project = in_project
        ON CONFLICT DO NOTHING;
    END LOOP;
    INSERT INTO baton.task_summaries
    VALUES (task, is_active, coalesce(
        (SELECT time_ms FROM baton.events WHERE stream = task ORDER BY position DESC LIMIT 1), 0), new_summary)
    ON CONFLICT (stream) DO UPDATE
    SET active = excluded.active, updated_ms = excluded.updated_ms, summary = excluded.summary;
    RETURN true;
END
$$;
