-- A history and its copies have the same. This comes first: every transaction begins by reading this table, so its
-- lock keeps all others out. Taking it later could deadlock with them.
ALTER TABLE ptc_schema ADD COLUMN history_id BIGINT NOT NULL DEFAULT {random};
-- The last write of the writers that have been deleted from ptc_writers.
ALTER TABLE ptc_expiry ADD COLUMN forgotten_us BIGINT NOT NULL DEFAULT 0;
