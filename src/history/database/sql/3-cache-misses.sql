-- A miss has a row of its own, with its cause in the column `rule`.
ALTER TABLE ptc_totals ADD COLUMN cache_misses DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE ptc_totals ADD COLUMN unpriced_cache_misses DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE ptc_totals ADD COLUMN estimated_cache_miss_tokens DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE ptc_totals ADD COLUMN estimated_cache_miss_usd DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE ptc_unpriced ADD COLUMN cache_misses DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE ptc_unpriced ADD COLUMN unpriced_cache_misses DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE ptc_unpriced ADD COLUMN estimated_cache_miss_tokens DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE ptc_unpriced ADD COLUMN estimated_cache_miss_usd DOUBLE PRECISION NOT NULL DEFAULT 0;
