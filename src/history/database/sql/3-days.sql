-- One row for each day that has had a record. date_us is the start of its date in UTC.
CREATE TABLE ptc_days (
    date_us BIGINT PRIMARY KEY,
    start_us BIGINT NOT NULL UNIQUE,
    end_us BIGINT NOT NULL UNIQUE,
    zone TEXT NOT NULL
);
INSERT INTO ptc_days SELECT DISTINCT start_us, start_us, start_us + 86400000000, 'UTC' FROM ptc_totals WHERE hours = 24;
