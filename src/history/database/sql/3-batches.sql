-- One row for each Message Batch whose results can still be fetched, by a digest of its id.
CREATE TABLE ptc_batches (
    id BIGINT PRIMARY KEY,
    seen_us BIGINT NOT NULL,
    -- JSON: what has been billed, and whether that is all.
    billed TEXT NOT NULL DEFAULT '{}',
    -- The app of the record that counts the batch as unmetered, and more of that record as JSON. Empty for none.
    app TEXT NOT NULL DEFAULT '',
    unmetered TEXT NOT NULL DEFAULT ''
);
CREATE INDEX ptc_batches_seen ON ptc_batches (seen_us);
