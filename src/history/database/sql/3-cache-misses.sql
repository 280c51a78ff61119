-- A miss has a row of its own, with its cause in the column `rule`.
ALTER TABLE ptc_totals ADD COLUMN cache_misses DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE ptc_totals ADD COLUMN unpriced_cache_misses DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE ptc_totals ADD COLUMN estimated_cache_miss_tokens DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE ptc_totals ADD COLUMN estimated_cache_miss_usd DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE ptc_unpriced ADD COLUMN cache_misses DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE ptc_unpriced ADD COLUMN unpriced_cache_misses DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE ptc_unpriced ADD COLUMN estimated_cache_miss_tokens DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE ptc_unpriced ADD COLUMN estimated_cache_miss_usd DOUBLE PRECISION NOT NULL DEFAULT 0;

{replace_findings} AS
SELECT {day} AS day, app, team, fingerprint AS key, model, rule,
    CAST(SUM(denied) AS BIGINT) AS denied,
    CAST(SUM(repaired) AS BIGINT) AS repaired,
    CAST(SUM(warned) AS BIGINT) AS warned,
    CAST(SUM(would_deny) AS BIGINT) AS would_deny,
    CAST(SUM(would_repair) AS BIGINT) AS would_repair
FROM ptc_totals
WHERE hours = 24 AND rule <> '' AND cache_misses = 0
GROUP BY 1, app, team, fingerprint, model, rule;

CREATE VIEW ptc_daily_cache_misses AS
SELECT {day} AS day, app, team, fingerprint AS key, model, rule AS cause,
    CAST(SUM(cache_misses) AS BIGINT) AS misses,
    CAST(SUM(unpriced_cache_misses) AS BIGINT) AS unpriced_misses,
    CAST(SUM(estimated_cache_miss_tokens) AS BIGINT) AS estimated_tokens,
    SUM(estimated_cache_miss_usd) AS estimated_usd
FROM ptc_totals
WHERE hours = 24 AND cache_misses > 0
GROUP BY 1, app, team, fingerprint, model, rule;
