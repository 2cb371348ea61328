-- +goose Up
-- The calls of earlier versions, and runs of the checks, have no agent or model. An attempt of 0 is unknown.
ALTER TABLE calls ADD COLUMN agent TEXT NOT NULL DEFAULT '';
ALTER TABLE calls ADD COLUMN model TEXT NOT NULL DEFAULT '';
ALTER TABLE calls ADD COLUMN attempt INTEGER NOT NULL DEFAULT 0;
