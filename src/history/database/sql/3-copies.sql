-- A history and its copies have the same.
ALTER TABLE ptc_schema ADD COLUMN history_id BIGINT NOT NULL DEFAULT {random};
