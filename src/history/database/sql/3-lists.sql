-- Both tables are summed from ptc_records, and expire with them.

CREATE TABLE ptc_conversations (
    conversation TEXT NOT NULL,
    app TEXT NOT NULL,
    -- Each name stands between line feeds, and may come more than once.
    models TEXT NOT NULL,
    first_us BIGINT NOT NULL,
    last_us BIGINT NOT NULL,
    -- 1 if its first request had earlier turns.
    began_earlier BIGINT NOT NULL,
    requests DOUBLE PRECISION NOT NULL,
    failures DOUBLE PRECISION NOT NULL,
    billed_usd DOUBLE PRECISION NOT NULL,
    unpriced_tokens DOUBLE PRECISION NOT NULL,
    unmetered_requests DOUBLE PRECISION NOT NULL,
    cache_misses DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (conversation, app)
);
CREATE INDEX ptc_conversations_first ON ptc_conversations (first_us);

-- By the hour, in UTC. `kind` is the name of a rule or of a problem.
CREATE TABLE ptc_problems (
    start_us BIGINT NOT NULL,
    severity BIGINT NOT NULL,
    kind TEXT NOT NULL,
    action TEXT NOT NULL,
    app TEXT NOT NULL,
    tool TEXT NOT NULL,
    model TEXT NOT NULL,
    records BIGINT NOT NULL,
    first_us BIGINT NOT NULL,
    last_us BIGINT NOT NULL,
    PRIMARY KEY (start_us, severity, kind, action, app, tool, model)
);
