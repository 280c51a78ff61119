-- 0, unless it has left the settings, or takes no conversations there.
ALTER TABLE ptc_trials ADD COLUMN ended_us BIGINT NOT NULL DEFAULT 0;
-- A stored verdict may have to say so.
UPDATE ptc_trials SET published_us = 0;

-- An envelope carries it.
ALTER TABLE ptc_trial_members DROP COLUMN drops_code_tool;
-- Counted only in a conversation that no header names.
ALTER TABLE ptc_trial_members ADD COLUMN questions DOUBLE PRECISION NOT NULL DEFAULT 0;
-- Of its dearest request.
ALTER TABLE ptc_trial_members ADD COLUMN dearest_usd DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE ptc_trial_members ADD COLUMN dearest_tokens DOUBLE PRECISION NOT NULL DEFAULT 0;
-- The cause of its first fallback, and that of its leaving.
ALTER TABLE ptc_trial_members ADD COLUMN fallback TEXT NOT NULL DEFAULT '';
ALTER TABLE ptc_trial_members ADD COLUMN left_for TEXT NOT NULL DEFAULT '';

-- Requests whose conversation is not known yet, since another replica may still have to write its earlier ones.
CREATE TABLE ptc_trial_pending (id BIGINT PRIMARY KEY, due_us BIGINT NOT NULL, request TEXT NOT NULL);
CREATE INDEX ptc_trial_pending_due ON ptc_trial_pending (due_us);

{replace_view} ptc_trial_conversations AS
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
    m.estimated_container_usd,
    m.fallback,
    m.left_for
FROM ptc_trial_members m JOIN ptc_trials t ON t.id = m.trial;
