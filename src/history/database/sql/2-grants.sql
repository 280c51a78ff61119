DO $$ BEGIN
    IF EXISTS (SELECT FROM pg_roles WHERE rolname = 'ptc_reader') THEN
        GRANT SELECT ON ptc_trial_conversations, ptc_trial_results TO ptc_reader;
    END IF;
END $$;
