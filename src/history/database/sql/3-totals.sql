-- The key grows, which SQLite allows only in a new table.
ALTER TABLE ptc_totals RENAME TO ptc_totals_2;

-- Everything is summed twice: by hour (hours = 1) and by day (hours = 24). A cache miss has its cause in `rule`.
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
    terms TEXT NOT NULL,
    prices TEXT NOT NULL,
    requests DOUBLE PRECISION NOT NULL DEFAULT 0,
    messages_requests DOUBLE PRECISION NOT NULL DEFAULT 0,
    refused_requests DOUBLE PRECISION NOT NULL DEFAULT 0,
    unmetered_requests DOUBLE PRECISION NOT NULL DEFAULT 0,
    billed_responses DOUBLE PRECISION NOT NULL DEFAULT 0,
    unsampled_responses DOUBLE PRECISION NOT NULL DEFAULT 0,
    uncached_input_tokens DOUBLE PRECISION NOT NULL DEFAULT 0,
    cache_read_tokens DOUBLE PRECISION NOT NULL DEFAULT 0,
    cache_write_5m_tokens DOUBLE PRECISION NOT NULL DEFAULT 0,
    cache_write_1h_tokens DOUBLE PRECISION NOT NULL DEFAULT 0,
    output_tokens DOUBLE PRECISION NOT NULL DEFAULT 0,
    web_searches DOUBLE PRECISION NOT NULL DEFAULT 0,
    billed_usd DOUBLE PRECISION NOT NULL DEFAULT 0,
    unpriced_tokens DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_responses DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_unpriced_responses DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_unreported_tokens DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_unreported_tokens_low DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_unreported_tokens_high DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_unreported_usd DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_unreported_usd_low DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_unreported_usd_high DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_unreported_unpriced_tokens DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_container_seconds DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_container_usd DOUBLE PRECISION NOT NULL DEFAULT 0,
    dropped_records DOUBLE PRECISION NOT NULL DEFAULT 0,
    tool_requests DOUBLE PRECISION NOT NULL DEFAULT 0,
    tool_estimated_responses DOUBLE PRECISION NOT NULL DEFAULT 0,
    tool_estimated_unpriced_responses DOUBLE PRECISION NOT NULL DEFAULT 0,
    programmatic_calls DOUBLE PRECISION NOT NULL DEFAULT 0,
    programmatic_results DOUBLE PRECISION NOT NULL DEFAULT 0,
    programmatic_result_bytes DOUBLE PRECISION NOT NULL DEFAULT 0,
    overdue_calls DOUBLE PRECISION NOT NULL DEFAULT 0,
    direct_calls DOUBLE PRECISION NOT NULL DEFAULT 0,
    direct_results DOUBLE PRECISION NOT NULL DEFAULT 0,
    direct_result_bytes DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_avoided_tokens DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_avoided_usd DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_overhead_tokens DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_overhead_usd DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_net_tokens_low DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_net_tokens_high DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_net_usd_low DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_net_usd_high DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_direct_input_tokens DOUBLE PRECISION NOT NULL DEFAULT 0,
    denied DOUBLE PRECISION NOT NULL DEFAULT 0,
    repaired DOUBLE PRECISION NOT NULL DEFAULT 0,
    warned DOUBLE PRECISION NOT NULL DEFAULT 0,
    would_deny DOUBLE PRECISION NOT NULL DEFAULT 0,
    would_repair DOUBLE PRECISION NOT NULL DEFAULT 0,
    api_accepted DOUBLE PRECISION NOT NULL DEFAULT 0,
    cache_misses DOUBLE PRECISION NOT NULL DEFAULT 0,
    unpriced_cache_misses DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_cache_miss_tokens DOUBLE PRECISION NOT NULL DEFAULT 0,
    estimated_cache_miss_usd DOUBLE PRECISION NOT NULL DEFAULT 0,
    customer_usd DOUBLE PRECISION NOT NULL DEFAULT 0,
    priority_tier_usd DOUBLE PRECISION NOT NULL DEFAULT 0,
    PRIMARY KEY (hours, start_us, app, team, fingerprint, model, outcome, tool, rule, terms, prices)
);

INSERT INTO ptc_totals
SELECT hours, start_us, app, team, fingerprint, model, outcome, tool, rule, 'unknown', '',
    requests, messages_requests, refused_requests, unmetered_requests, billed_responses, unsampled_responses,
    uncached_input_tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens, output_tokens,
    web_searches, billed_usd, unpriced_tokens, estimated_responses, estimated_unpriced_responses,
    estimated_unreported_tokens, estimated_unreported_tokens_low, estimated_unreported_tokens_high,
    estimated_unreported_usd, estimated_unreported_usd_low, estimated_unreported_usd_high,
    estimated_unreported_unpriced_tokens, estimated_container_seconds, estimated_container_usd, dropped_records,
    tool_requests, tool_estimated_responses, tool_estimated_unpriced_responses, programmatic_calls,
    programmatic_results, programmatic_result_bytes, overdue_calls, direct_calls, direct_results,
    direct_result_bytes, estimated_avoided_tokens, estimated_avoided_usd, estimated_overhead_tokens,
    estimated_overhead_usd, estimated_net_tokens_low, estimated_net_tokens_high, estimated_net_usd_low,
    estimated_net_usd_high, estimated_direct_input_tokens, denied, repaired, warned, would_deny, would_repair,
    0, 0, 0, 0, 0, 0, 0
FROM ptc_totals_2;

-- Only the terms of usage without a price are known. In ptc_unpriced, billed_usd counts what the rate applies to.
INSERT INTO ptc_totals (
    hours, start_us, app, team, fingerprint, model, outcome, tool, rule, terms, prices,
    uncached_input_tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens, output_tokens,
    web_searches, unpriced_tokens
)
SELECT hours, start_us, app, team, fingerprint, model, outcome, tool, rule,
    TRIM(CASE WHEN (terms & 1) > 0 THEN 'fast ' ELSE '' END || CASE WHEN (terms & 2) > 0 THEN 'us ' ELSE '' END
        || CASE WHEN (terms & 4) > 0 THEN 'batch ' ELSE '' END
        || CASE WHEN prompt_up_to > 200000 THEN 'over-200k' WHEN prompt_up_to > 100000 THEN 'over-100k' ELSE '' END),
    '',
    SUM(CASE rate WHEN 'input' THEN billed_usd ELSE 0 END),
    SUM(CASE rate WHEN 'cache_read' THEN billed_usd ELSE 0 END),
    SUM(CASE rate WHEN 'cache_write_5m' THEN billed_usd ELSE 0 END),
    SUM(CASE rate WHEN 'cache_write_1h' THEN billed_usd ELSE 0 END),
    SUM(CASE rate WHEN 'output' THEN billed_usd ELSE 0 END),
    SUM(CASE rate WHEN 'web_search' THEN billed_usd ELSE 0 END),
    -SUM(unpriced_tokens)
FROM ptc_unpriced
WHERE billed_usd > 0 OR unpriced_tokens < 0
GROUP BY hours, start_us, app, team, fingerprint, model, outcome, tool, rule, 10;

-- That usage leaves the rows with unknown terms.
INSERT INTO ptc_totals (
    hours, start_us, app, team, fingerprint, model, outcome, tool, rule, terms, prices,
    uncached_input_tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens, output_tokens,
    web_searches, unpriced_tokens
)
SELECT hours, start_us, app, team, fingerprint, model, outcome, tool, rule, 'unknown', '',
    SUM(uncached_input_tokens), SUM(cache_read_tokens), SUM(cache_write_5m_tokens), SUM(cache_write_1h_tokens),
    SUM(output_tokens), SUM(web_searches), SUM(unpriced_tokens)
FROM ptc_totals
WHERE terms <> 'unknown'
GROUP BY hours, start_us, app, team, fingerprint, model, outcome, tool, rule
ON CONFLICT (hours, start_us, app, team, fingerprint, model, outcome, tool, rule, terms, prices) DO UPDATE SET
    uncached_input_tokens = ptc_totals.uncached_input_tokens - excluded.uncached_input_tokens,
    cache_read_tokens = ptc_totals.cache_read_tokens - excluded.cache_read_tokens,
    cache_write_5m_tokens = ptc_totals.cache_write_5m_tokens - excluded.cache_write_5m_tokens,
    cache_write_1h_tokens = ptc_totals.cache_write_1h_tokens - excluded.cache_write_1h_tokens,
    output_tokens = ptc_totals.output_tokens - excluded.output_tokens,
    web_searches = ptc_totals.web_searches - excluded.web_searches,
    unpriced_tokens = ptc_totals.unpriced_tokens - excluded.unpriced_tokens;
