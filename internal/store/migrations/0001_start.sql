-- +goose Up
CREATE TABLE jobs (
    issue  INTEGER PRIMARY KEY,
    era    INTEGER NOT NULL,
    record TEXT NOT NULL
);

-- Times are Unix milliseconds.
CREATE TABLE calls (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    job           INTEGER NOT NULL,
    issue         INTEGER NOT NULL,
    role          TEXT NOT NULL,
    started       INTEGER NOT NULL,
    ended         INTEGER NOT NULL DEFAULT 0,
    outcome       TEXT NOT NULL DEFAULT '',
    cost_usd      REAL NOT NULL DEFAULT 0,
    input_tokens  INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX calls_by_job ON calls (job);
CREATE INDEX calls_by_start ON calls (started);

-- A call's reply, from the moment that the agent ends until the job's record has it.
CREATE TABLE replies (
    step  TEXT PRIMARY KEY,
    job   INTEGER NOT NULL,
    reply TEXT NOT NULL
);

CREATE TABLE events (
    id    INTEGER PRIMARY KEY AUTOINCREMENT,
    at    INTEGER NOT NULL,
    job   INTEGER NOT NULL,
    level TEXT NOT NULL,
    text  TEXT NOT NULL
);
CREATE INDEX events_by_job ON events (job);

-- What one process asks of another that is working on a job.
CREATE TABLE stops (
    issue INTEGER PRIMARY KEY
);

CREATE TABLE nudges (
    count INTEGER NOT NULL
);
INSERT INTO nudges VALUES (0);

-- How setup and the checks went on a tree of the base.
CREATE TABLE base_checks (
    key     TEXT PRIMARY KEY,
    at      INTEGER NOT NULL,
    failure TEXT NOT NULL,
    log     TEXT NOT NULL
);
