CREATE TABLE ptc_trials (
    id BIGINT PRIMARY KEY,
    app TEXT NOT NULL,
    name TEXT NOT NULL,
    changed_arm TEXT NOT NULL,
    -- A JSON array.
    tools TEXT NOT NULL,
    started_us BIGINT NOT NULL,
    -- 0 and empty, unless the guard has stopped it.
    stopped_us BIGINT NOT NULL DEFAULT 0,
    stopped_for TEXT NOT NULL DEFAULT '',
    -- These and ptc_trial_savings are worked out by a gateway, for the views.
    verdict TEXT NOT NULL DEFAULT 'too_early',
    published_us BIGINT NOT NULL DEFAULT 0
);

-- One row for each conversation. Until open_until_us it is open, and after that as `ending` says.
CREATE TABLE ptc_trial_members (
    id BIGINT PRIMARY KEY,
    trial BIGINT NOT NULL,
    arm TEXT NOT NULL,
    share DOUBLE PRECISION NOT NULL,
    drops_code_tool BIGINT NOT NULL,
    joined_us BIGINT NOT NULL,
    last_us BIGINT NOT NULL,
    open_until_us BIGINT NOT NULL,
    ending TEXT NOT NULL,
    conversation TEXT NOT NULL,
    requests DOUBLE PRECISION NOT NULL,
    billed_usd DOUBLE PRECISION NOT NULL,
    tokens DOUBLE PRECISION NOT NULL,
    unpriced_tokens DOUBLE PRECISION NOT NULL,
    unmetered_requests DOUBLE PRECISION NOT NULL,
    bad_requests DOUBLE PRECISION NOT NULL,
    damaged_histories DOUBLE PRECISION NOT NULL,
    timeouts DOUBLE PRECISION NOT NULL,
    estimated_container_seconds DOUBLE PRECISION NOT NULL,
    estimated_container_usd DOUBLE PRECISION NOT NULL,
    estimated_net_usd DOUBLE PRECISION NOT NULL,
    estimated_net_usd_low DOUBLE PRECISION NOT NULL,
    estimated_net_usd_high DOUBLE PRECISION NOT NULL,
    estimated_net_tokens DOUBLE PRECISION NOT NULL,
    estimated_net_tokens_low DOUBLE PRECISION NOT NULL,
    estimated_net_tokens_high DOUBLE PRECISION NOT NULL
);
CREATE INDEX ptc_trial_members_latest ON ptc_trial_members (trial, last_us);

-- The digests by which a conversation's later requests are recognized.
CREATE TABLE ptc_trial_marks (mark TEXT PRIMARY KEY, member BIGINT NOT NULL, time_us BIGINT NOT NULL);
CREATE INDEX ptc_trial_marks_time ON ptc_trial_marks (time_us);

-- A row for each figure that is known, such as measured_saving_usd.
CREATE TABLE ptc_trial_savings (
    trial BIGINT NOT NULL,
    figure TEXT NOT NULL,
    low DOUBLE PRECISION NOT NULL,
    central DOUBLE PRECISION NOT NULL,
    high DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (trial, figure)
);

CREATE VIEW ptc_trial_conversations AS
SELECT t.id AS trial_id, t.app, t.name AS trial, m.arm, m.conversation, m.share, {joined_at} AS joined_at,
    CASE WHEN m.open_until_us > {now} THEN 'open' ELSE m.ending END AS state,
    CAST(m.last_us - m.joined_us AS DOUBLE PRECISION) / 1000000 AS seconds,
    CAST(m.requests AS BIGINT) AS requests,
    m.billed_usd,
    CAST(m.tokens AS BIGINT) AS tokens,
    CAST(m.unpriced_tokens AS BIGINT) AS unpriced_tokens,
    CAST(m.unmetered_requests AS BIGINT) AS unmetered_requests,
    CAST(m.bad_requests AS BIGINT) AS bad_requests,
    CAST(m.damaged_histories AS BIGINT) AS damaged_histories,
    CAST(m.timeouts AS BIGINT) AS timeouts,
    m.estimated_container_seconds,
    m.estimated_container_usd
FROM ptc_trial_members m JOIN ptc_trials t ON t.id = m.trial;

CREATE VIEW ptc_trial_results AS
SELECT t.id AS trial_id, t.app, t.name AS trial, t.changed_arm, t.tools, {started_at} AS started_at,
    t.stopped_for, t.verdict,
    usd.central AS measured_saving_usd,
    usd.low AS measured_saving_usd_low,
    usd.high AS measured_saving_usd_high,
    tokens.central AS measured_saving_tokens,
    tokens.low AS measured_saving_tokens_low,
    tokens.high AS measured_saving_tokens_high,
    estimate.central AS estimated_saving_usd,
    estimate.low AS estimated_saving_usd_low,
    estimate.high AS estimated_saving_usd_high
FROM ptc_trials t
LEFT JOIN ptc_trial_savings usd ON usd.trial = t.id AND usd.figure = 'measured_saving_usd'
LEFT JOIN ptc_trial_savings tokens ON tokens.trial = t.id AND tokens.figure = 'measured_saving_tokens'
LEFT JOIN ptc_trial_savings estimate ON estimate.trial = t.id AND estimate.figure = 'estimated_saving_usd';
