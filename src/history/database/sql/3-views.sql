-- The views are the public part of the schema. docs/reference/records.md describes them.

{replace_view} ptc_daily_usage AS
SELECT {date} AS day, app, team, fingerprint AS key, model,
    CAST(SUM(requests) AS BIGINT) AS requests,
    CAST(SUM(refused_requests) AS BIGINT) AS refused_requests,
    CAST(SUM(unmetered_requests) AS BIGINT) AS unmetered_requests,
    CAST(SUM(billed_responses) AS BIGINT) AS billed_responses,
    CAST(SUM(uncached_input_tokens + cache_read_tokens + cache_write_5m_tokens + cache_write_1h_tokens) AS BIGINT)
        AS input_tokens,
    CAST(SUM(cache_read_tokens) AS BIGINT) AS cache_read_tokens,
    CAST(SUM(cache_write_5m_tokens + cache_write_1h_tokens) AS BIGINT) AS cache_write_tokens,
    CAST(SUM(output_tokens) AS BIGINT) AS output_tokens,
    CAST(SUM(web_searches) AS BIGINT) AS web_searches,
    SUM(billed_usd) AS billed_usd,
    CAST(SUM(unpriced_tokens) AS BIGINT) AS unpriced_tokens,
    CAST(SUM(estimated_responses) AS BIGINT) AS estimated_responses,
    CAST(SUM(estimated_unpriced_responses) AS BIGINT) AS estimated_unpriced_responses,
    SUM(estimated_avoided_usd - estimated_overhead_usd) AS estimated_net_usd,
    SUM(estimated_net_usd_low) AS estimated_net_usd_low,
    SUM(estimated_net_usd_high) AS estimated_net_usd_high,
    SUM(estimated_avoided_tokens - estimated_overhead_tokens) AS estimated_net_tokens,
    SUM(estimated_net_tokens_low) AS estimated_net_tokens_low,
    SUM(estimated_net_tokens_high) AS estimated_net_tokens_high,
    SUM(estimated_container_usd) AS estimated_container_usd,
    SUM(customer_usd) AS customer_usd,
    SUM(priority_tier_usd) AS priority_tier_usd
FROM ptc_totals JOIN ptc_days USING (start_us)
WHERE hours = 24 AND outcome NOT IN ('missed_deadline', 'dropped')
GROUP BY 1, app, team, fingerprint, model;

{replace_view} ptc_daily_tools AS
SELECT {date} AS day, app, team, fingerprint AS key, model, tool,
    CAST(SUM(tool_requests) AS BIGINT) AS requests,
    CAST(SUM(programmatic_calls) AS BIGINT) AS programmatic_calls,
    CAST(SUM(programmatic_results) AS BIGINT) AS programmatic_results,
    CAST(SUM(programmatic_result_bytes) AS BIGINT) AS programmatic_result_bytes,
    CAST(SUM(direct_calls) AS BIGINT) AS direct_calls,
    CAST(SUM(direct_results) AS BIGINT) AS direct_results,
    CAST(SUM(direct_result_bytes) AS BIGINT) AS direct_result_bytes,
    CAST(SUM(overdue_calls) AS BIGINT) AS overdue_calls,
    CAST(SUM(tool_estimated_responses) AS BIGINT) AS estimated_responses,
    CAST(SUM(tool_estimated_unpriced_responses) AS BIGINT) AS estimated_unpriced_responses,
    SUM(estimated_avoided_usd - estimated_overhead_usd) AS estimated_net_usd,
    SUM(estimated_net_usd_low) AS estimated_net_usd_low,
    SUM(estimated_net_usd_high) AS estimated_net_usd_high,
    SUM(estimated_avoided_tokens - estimated_overhead_tokens) AS estimated_net_tokens,
    SUM(estimated_net_tokens_low) AS estimated_net_tokens_low,
    SUM(estimated_net_tokens_high) AS estimated_net_tokens_high
FROM ptc_totals JOIN ptc_days USING (start_us)
WHERE hours = 24 AND tool <> ''
GROUP BY 1, app, team, fingerprint, model, tool;

{replace_view} ptc_daily_dropped AS
SELECT {date} AS day, CAST(SUM(dropped_records) AS BIGINT) AS dropped_records
FROM ptc_totals JOIN ptc_days USING (start_us)
WHERE hours = 24 AND outcome = 'dropped'
GROUP BY 1;

{replace_view} ptc_daily_findings AS
SELECT {date} AS day, app, team, fingerprint AS key, model, rule,
    CAST(SUM(denied) AS BIGINT) AS denied,
    CAST(SUM(repaired) AS BIGINT) AS repaired,
    CAST(SUM(warned) AS BIGINT) AS warned,
    CAST(SUM(would_deny) AS BIGINT) AS would_deny,
    CAST(SUM(would_repair) AS BIGINT) AS would_repair,
    CAST(SUM(api_accepted) AS BIGINT) AS api_accepted
FROM ptc_totals JOIN ptc_days USING (start_us)
WHERE hours = 24 AND rule <> '' AND cache_misses = 0
GROUP BY 1, app, team, fingerprint, model, rule;

CREATE VIEW ptc_daily_cache_misses AS
SELECT {date} AS day, app, team, fingerprint AS key, model, rule AS cause,
    CAST(SUM(cache_misses) AS BIGINT) AS misses,
    CAST(SUM(unpriced_cache_misses) AS BIGINT) AS unpriced_misses,
    CAST(SUM(estimated_cache_miss_tokens) AS BIGINT) AS estimated_tokens,
    SUM(estimated_cache_miss_usd) AS estimated_usd
FROM ptc_totals JOIN ptc_days USING (start_us)
WHERE hours = 24 AND cache_misses > 0
GROUP BY 1, app, team, fingerprint, model, rule;

-- No view needs them any more.
DROP TABLE ptc_totals_2;
DROP TABLE ptc_unpriced;
