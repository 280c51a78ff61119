DO $$ BEGIN
    IF EXISTS (SELECT FROM pg_roles WHERE rolname = 'ptc_reader') THEN
        GRANT SELECT ON ptc_daily_cache_misses TO ptc_reader;
    END IF;
END $$;
