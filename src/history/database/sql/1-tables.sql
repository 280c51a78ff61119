-- Times are microseconds since 1970, UTC. A name that does not apply is empty.

CREATE TABLE ptc_schema (version BIGINT PRIMARY KEY);
INSERT INTO ptc_schema VALUES (1);

-- One row. Records before horizon_us have expired. Those left take the writers' bytes less freed_bytes.
CREATE TABLE ptc_expiry (horizon_us BIGINT PRIMARY KEY, freed_bytes BIGINT NOT NULL);
INSERT INTO ptc_expiry VALUES (0, 0);

-- One row for each process. The number of its last batch keeps a repeated batch from counting twice.
CREATE TABLE ptc_writers (
    id BIGINT PRIMARY KEY,
    batch BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    written_us BIGINT NOT NULL
);

CREATE TABLE ptc_records (
    time_us BIGINT NOT NULL,
    id BIGINT NOT NULL,
    severity BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    request_id TEXT NOT NULL,
    conversation TEXT NOT NULL,
    detail TEXT NOT NULL,
    PRIMARY KEY (time_us, id)
);
CREATE INDEX ptc_records_request ON ptc_records (request_id) WHERE request_id <> '';
CREATE INDEX ptc_records_conversation ON ptc_records (conversation, time_us) WHERE conversation <> '';
CREATE INDEX ptc_records_warnings ON ptc_records (time_us) WHERE severity >= 1;
CREATE INDEX ptc_records_failures ON ptc_records (time_us) WHERE severity >= 2;

-- Everything is summed twice: by hour (hours = 1) and by day (hours = 24).
CREATE TABLE ptc_totals (
    hours BIGINT NOT NULL,
    start_us BIGINT NOT NULL,
    app TEXT NOT NULL,
    team TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    model TEXT NOT NULL,
    outcome TEXT NOT NULL,
    tool TEXT NOT NULL,
    rule TEXT NOT NULL,
    requests DOUBLE PRECISION NOT NULL,
    messages_requests DOUBLE PRECISION NOT NULL,
    refused_requests DOUBLE PRECISION NOT NULL,
    unmetered_requests DOUBLE PRECISION NOT NULL,
    billed_responses DOUBLE PRECISION NOT NULL,
    unsampled_responses DOUBLE PRECISION NOT NULL,
    uncached_input_tokens DOUBLE PRECISION NOT NULL,
    cache_read_tokens DOUBLE PRECISION NOT NULL,
    cache_write_5m_tokens DOUBLE PRECISION NOT NULL,
    cache_write_1h_tokens DOUBLE PRECISION NOT NULL,
    output_tokens DOUBLE PRECISION NOT NULL,
    web_searches DOUBLE PRECISION NOT NULL,
    billed_usd DOUBLE PRECISION NOT NULL,
    unpriced_tokens DOUBLE PRECISION NOT NULL,
    estimated_responses DOUBLE PRECISION NOT NULL,
    estimated_unpriced_responses DOUBLE PRECISION NOT NULL,
    estimated_unreported_tokens DOUBLE PRECISION NOT NULL,
    estimated_unreported_tokens_low DOUBLE PRECISION NOT NULL,
    estimated_unreported_tokens_high DOUBLE PRECISION NOT NULL,
    estimated_unreported_usd DOUBLE PRECISION NOT NULL,
    estimated_unreported_usd_low DOUBLE PRECISION NOT NULL,
    estimated_unreported_usd_high DOUBLE PRECISION NOT NULL,
    estimated_unreported_unpriced_tokens DOUBLE PRECISION NOT NULL,
    estimated_container_seconds DOUBLE PRECISION NOT NULL,
    estimated_container_usd DOUBLE PRECISION NOT NULL,
    dropped_records DOUBLE PRECISION NOT NULL,
    tool_requests DOUBLE PRECISION NOT NULL,
    tool_estimated_responses DOUBLE PRECISION NOT NULL,
    tool_estimated_unpriced_responses DOUBLE PRECISION NOT NULL,
    programmatic_calls DOUBLE PRECISION NOT NULL,
    programmatic_results DOUBLE PRECISION NOT NULL,
    programmatic_result_bytes DOUBLE PRECISION NOT NULL,
    results_near_deadline DOUBLE PRECISION NOT NULL,
    overdue_calls DOUBLE PRECISION NOT NULL,
    direct_calls DOUBLE PRECISION NOT NULL,
    direct_results DOUBLE PRECISION NOT NULL,
    direct_result_bytes DOUBLE PRECISION NOT NULL,
    strict_requests DOUBLE PRECISION NOT NULL,
    recursive_schema_requests DOUBLE PRECISION NOT NULL,
    non_text_requests DOUBLE PRECISION NOT NULL,
    estimated_avoided_tokens DOUBLE PRECISION NOT NULL,
    estimated_avoided_usd DOUBLE PRECISION NOT NULL,
    estimated_overhead_tokens DOUBLE PRECISION NOT NULL,
    estimated_overhead_usd DOUBLE PRECISION NOT NULL,
    estimated_net_tokens_low DOUBLE PRECISION NOT NULL,
    estimated_net_tokens_high DOUBLE PRECISION NOT NULL,
    estimated_net_usd_low DOUBLE PRECISION NOT NULL,
    estimated_net_usd_high DOUBLE PRECISION NOT NULL,
    estimated_direct_input_tokens DOUBLE PRECISION NOT NULL,
    estimated_direct_input_usd DOUBLE PRECISION NOT NULL,
    direct_input_responses DOUBLE PRECISION NOT NULL,
    denied DOUBLE PRECISION NOT NULL,
    repaired DOUBLE PRECISION NOT NULL,
    warned DOUBLE PRECISION NOT NULL,
    would_deny DOUBLE PRECISION NOT NULL,
    would_repair DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (hours, start_us, app, team, fingerprint, model, outcome, tool, rule)
);

-- What is added to ptc_totals, multiplied by the named rate, once the model has a price.
CREATE TABLE ptc_unpriced (
    hours BIGINT NOT NULL,
    start_us BIGINT NOT NULL,
    app TEXT NOT NULL,
    team TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    model TEXT NOT NULL,
    outcome TEXT NOT NULL,
    tool TEXT NOT NULL,
    rule TEXT NOT NULL,
    terms BIGINT NOT NULL,
    prompt_above BIGINT NOT NULL,
    prompt_up_to BIGINT NOT NULL,
    rate TEXT NOT NULL,
    requests DOUBLE PRECISION NOT NULL,
    messages_requests DOUBLE PRECISION NOT NULL,
    refused_requests DOUBLE PRECISION NOT NULL,
    unmetered_requests DOUBLE PRECISION NOT NULL,
    billed_responses DOUBLE PRECISION NOT NULL,
    unsampled_responses DOUBLE PRECISION NOT NULL,
    uncached_input_tokens DOUBLE PRECISION NOT NULL,
    cache_read_tokens DOUBLE PRECISION NOT NULL,
    cache_write_5m_tokens DOUBLE PRECISION NOT NULL,
    cache_write_1h_tokens DOUBLE PRECISION NOT NULL,
    output_tokens DOUBLE PRECISION NOT NULL,
    web_searches DOUBLE PRECISION NOT NULL,
    billed_usd DOUBLE PRECISION NOT NULL,
    unpriced_tokens DOUBLE PRECISION NOT NULL,
    estimated_responses DOUBLE PRECISION NOT NULL,
    estimated_unpriced_responses DOUBLE PRECISION NOT NULL,
    estimated_unreported_tokens DOUBLE PRECISION NOT NULL,
    estimated_unreported_tokens_low DOUBLE PRECISION NOT NULL,
    estimated_unreported_tokens_high DOUBLE PRECISION NOT NULL,
    estimated_unreported_usd DOUBLE PRECISION NOT NULL,
    estimated_unreported_usd_low DOUBLE PRECISION NOT NULL,
    estimated_unreported_usd_high DOUBLE PRECISION NOT NULL,
    estimated_unreported_unpriced_tokens DOUBLE PRECISION NOT NULL,
    estimated_container_seconds DOUBLE PRECISION NOT NULL,
    estimated_container_usd DOUBLE PRECISION NOT NULL,
    dropped_records DOUBLE PRECISION NOT NULL,
    tool_requests DOUBLE PRECISION NOT NULL,
    tool_estimated_responses DOUBLE PRECISION NOT NULL,
    tool_estimated_unpriced_responses DOUBLE PRECISION NOT NULL,
    programmatic_calls DOUBLE PRECISION NOT NULL,
    programmatic_results DOUBLE PRECISION NOT NULL,
    programmatic_result_bytes DOUBLE PRECISION NOT NULL,
    results_near_deadline DOUBLE PRECISION NOT NULL,
    overdue_calls DOUBLE PRECISION NOT NULL,
    direct_calls DOUBLE PRECISION NOT NULL,
    direct_results DOUBLE PRECISION NOT NULL,
    direct_result_bytes DOUBLE PRECISION NOT NULL,
    strict_requests DOUBLE PRECISION NOT NULL,
    recursive_schema_requests DOUBLE PRECISION NOT NULL,
    non_text_requests DOUBLE PRECISION NOT NULL,
    estimated_avoided_tokens DOUBLE PRECISION NOT NULL,
    estimated_avoided_usd DOUBLE PRECISION NOT NULL,
    estimated_overhead_tokens DOUBLE PRECISION NOT NULL,
    estimated_overhead_usd DOUBLE PRECISION NOT NULL,
    estimated_net_tokens_low DOUBLE PRECISION NOT NULL,
    estimated_net_tokens_high DOUBLE PRECISION NOT NULL,
    estimated_net_usd_low DOUBLE PRECISION NOT NULL,
    estimated_net_usd_high DOUBLE PRECISION NOT NULL,
    estimated_direct_input_tokens DOUBLE PRECISION NOT NULL,
    estimated_direct_input_usd DOUBLE PRECISION NOT NULL,
    direct_input_responses DOUBLE PRECISION NOT NULL,
    denied DOUBLE PRECISION NOT NULL,
    repaired DOUBLE PRECISION NOT NULL,
    warned DOUBLE PRECISION NOT NULL,
    would_deny DOUBLE PRECISION NOT NULL,
    would_repair DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (
        hours, start_us, app, team, fingerprint, model, outcome, tool, rule, terms, prompt_above, prompt_up_to, rate
    )
);
CREATE INDEX ptc_unpriced_model ON ptc_unpriced (model, start_us);

CREATE TABLE ptc_late_prices (model TEXT PRIMARY KEY, prices TEXT NOT NULL);
