-- +goose Up
-- An issue's key is an integer or a text, so its column has no type. The fields that queries need are columns, so that
-- no query depends on the record's format. Every record that exists at this point has version 1.
CREATE TABLE keyed_jobs (
    issue       PRIMARY KEY NOT NULL,
    epoch       INTEGER NOT NULL,
    started     INTEGER NOT NULL,
    updated     INTEGER NOT NULL,
    has_outcome INTEGER NOT NULL,
    issue_count INTEGER NOT NULL,
    record      TEXT NOT NULL
);
INSERT INTO keyed_jobs SELECT issue, era, 0, updated, 0, 0, record FROM jobs;
UPDATE keyed_jobs SET
    started = coalesce(CAST(unixepoch(record ->> 'started', 'subsec') * 1000 AS INTEGER), 0),
    has_outcome = record -> 'end' IS NOT NULL,
    issue_count = coalesce(iif(record -> 'epic' IS NULL, json_array_length(record, '$.tasks'), 1), 0)
WHERE json_valid(record);
DROP TABLE jobs;
ALTER TABLE keyed_jobs RENAME TO jobs;
CREATE INDEX jobs_by_update ON jobs (updated);
-- +goose StatementBegin
CREATE TRIGGER job_added AFTER INSERT ON jobs BEGIN UPDATE revision SET count = count + 1; END;
CREATE TRIGGER job_changed AFTER UPDATE ON jobs BEGIN UPDATE revision SET count = count + 1; END;
-- +goose StatementEnd

CREATE TABLE keyed_stops (
    issue PRIMARY KEY NOT NULL
);
INSERT INTO keyed_stops SELECT issue FROM stops;
DROP TABLE stops;
ALTER TABLE keyed_stops RENAME TO stops;

-- Earlier events get the kind 'message'. attributes is a JSON array of key and value pairs.
ALTER TABLE events ADD COLUMN kind TEXT NOT NULL DEFAULT 'message';
ALTER TABLE events ADD COLUMN attributes TEXT NOT NULL DEFAULT '[]';

-- Only the process that recorded a failure reuses it, so earlier rows need no values.
ALTER TABLE base_checks ADD COLUMN failed_stage TEXT NOT NULL DEFAULT '';
ALTER TABLE base_checks ADD COLUMN needs_hosts INTEGER NOT NULL DEFAULT 0;
