-- The gateway's role need not be allowed to create roles, so it grants only to one that exists.
DO $$ BEGIN
    IF EXISTS (SELECT FROM pg_roles WHERE rolname = 'ptc_reader') THEN
        GRANT SELECT ON ptc_daily_usage, ptc_daily_tools, ptc_daily_findings, ptc_daily_dropped TO ptc_reader;
    END IF;
END $$;
