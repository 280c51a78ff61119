CREATE TABLE public.ptc_totals (
    hours bigint NOT NULL,
    start_us bigint NOT NULL,
    app text NOT NULL,
    team text NOT NULL,
    fingerprint text NOT NULL,
    model text NOT NULL,
    outcome text NOT NULL,
    tool text NOT NULL,
    rule text NOT NULL,
    requests double precision NOT NULL,
    messages_requests double precision NOT NULL,
    refused_requests double precision NOT NULL,
    unmetered_requests double precision NOT NULL,
    billed_responses double precision NOT NULL,
    unsampled_responses double precision NOT NULL,
    uncached_input_tokens double precision NOT NULL,
    cache_read_tokens double precision NOT NULL,
    cache_write_5m_tokens double precision NOT NULL,
    cache_write_1h_tokens double precision NOT NULL,
    output_tokens double precision NOT NULL,
    web_searches double precision NOT NULL,
    billed_usd double precision NOT NULL,
    unpriced_tokens double precision NOT NULL,
    estimated_responses double precision NOT NULL,
    estimated_unpriced_responses double precision NOT NULL,
    estimated_unreported_tokens double precision NOT NULL,
    estimated_unreported_tokens_low double precision NOT NULL,
    estimated_unreported_tokens_high double precision NOT NULL,
    estimated_unreported_usd double precision NOT NULL,
    estimated_unreported_usd_low double precision NOT NULL,
    estimated_unreported_usd_high double precision NOT NULL,
    estimated_unreported_unpriced_tokens double precision NOT NULL,
    estimated_container_seconds double precision NOT NULL,
    estimated_container_usd double precision NOT NULL,
    dropped_records double precision NOT NULL,
    tool_requests double precision NOT NULL,
    tool_estimated_responses double precision NOT NULL,
    tool_estimated_unpriced_responses double precision NOT NULL,
    programmatic_calls double precision NOT NULL,
    programmatic_results double precision NOT NULL,
    programmatic_result_bytes double precision NOT NULL,
    results_near_deadline double precision NOT NULL,
    overdue_calls double precision NOT NULL,
    direct_calls double precision NOT NULL,
    direct_results double precision NOT NULL,
    direct_result_bytes double precision NOT NULL,
    strict_requests double precision NOT NULL,
    recursive_schema_requests double precision NOT NULL,
    non_text_requests double precision NOT NULL,
    estimated_avoided_tokens double precision NOT NULL,
    estimated_avoided_usd double precision NOT NULL,
    estimated_overhead_tokens double precision NOT NULL,
    estimated_overhead_usd double precision NOT NULL,
    estimated_net_tokens_low double precision NOT NULL,
    estimated_net_tokens_high double precision NOT NULL,
    estimated_net_usd_low double precision NOT NULL,
    estimated_net_usd_high double precision NOT NULL,
    estimated_direct_input_tokens double precision NOT NULL,
    estimated_direct_input_usd double precision NOT NULL,
    direct_input_responses double precision NOT NULL,
    denied double precision NOT NULL,
    repaired double precision NOT NULL,
    warned double precision NOT NULL,
    would_deny double precision NOT NULL,
    would_repair double precision NOT NULL
);
CREATE VIEW public.ptc_daily_dropped AS
 SELECT ('1970-01-01'::date + ((ptc_totals.start_us / '86400000000'::bigint))::integer) AS day,
    (sum(ptc_totals.dropped_records))::bigint AS dropped_records
   FROM public.ptc_totals
  WHERE ((ptc_totals.hours = 24) AND (ptc_totals.outcome = 'dropped'::text))
  GROUP BY ('1970-01-01'::date + ((ptc_totals.start_us / '86400000000'::bigint))::integer);
CREATE VIEW public.ptc_daily_findings AS
 SELECT ('1970-01-01'::date + ((ptc_totals.start_us / '86400000000'::bigint))::integer) AS day,
    ptc_totals.app,
    ptc_totals.team,
    ptc_totals.fingerprint AS key,
    ptc_totals.model,
    ptc_totals.rule,
    (sum(ptc_totals.denied))::bigint AS denied,
    (sum(ptc_totals.repaired))::bigint AS repaired,
    (sum(ptc_totals.warned))::bigint AS warned,
    (sum(ptc_totals.would_deny))::bigint AS would_deny,
    (sum(ptc_totals.would_repair))::bigint AS would_repair
   FROM public.ptc_totals
  WHERE ((ptc_totals.hours = 24) AND (ptc_totals.rule <> ''::text))
  GROUP BY ('1970-01-01'::date + ((ptc_totals.start_us / '86400000000'::bigint))::integer), ptc_totals.app, ptc_totals.team, ptc_totals.fingerprint, ptc_totals.model, ptc_totals.rule;
CREATE VIEW public.ptc_daily_tools AS
 SELECT ('1970-01-01'::date + ((ptc_totals.start_us / '86400000000'::bigint))::integer) AS day,
    ptc_totals.app,
    ptc_totals.team,
    ptc_totals.fingerprint AS key,
    ptc_totals.model,
    ptc_totals.tool,
    (sum(ptc_totals.tool_requests))::bigint AS requests,
    (sum(ptc_totals.programmatic_calls))::bigint AS programmatic_calls,
    (sum(ptc_totals.programmatic_results))::bigint AS programmatic_results,
    (sum(ptc_totals.programmatic_result_bytes))::bigint AS programmatic_result_bytes,
    (sum(ptc_totals.direct_calls))::bigint AS direct_calls,
    (sum(ptc_totals.direct_results))::bigint AS direct_results,
    (sum(ptc_totals.direct_result_bytes))::bigint AS direct_result_bytes,
    (sum(ptc_totals.overdue_calls))::bigint AS overdue_calls,
    (sum(ptc_totals.tool_estimated_responses))::bigint AS estimated_responses,
    (sum(ptc_totals.tool_estimated_unpriced_responses))::bigint AS estimated_unpriced_responses,
    sum((ptc_totals.estimated_avoided_usd - ptc_totals.estimated_overhead_usd)) AS estimated_net_usd,
    sum(ptc_totals.estimated_net_usd_low) AS estimated_net_usd_low,
    sum(ptc_totals.estimated_net_usd_high) AS estimated_net_usd_high,
    sum((ptc_totals.estimated_avoided_tokens - ptc_totals.estimated_overhead_tokens)) AS estimated_net_tokens,
    sum(ptc_totals.estimated_net_tokens_low) AS estimated_net_tokens_low,
    sum(ptc_totals.estimated_net_tokens_high) AS estimated_net_tokens_high
   FROM public.ptc_totals
  WHERE ((ptc_totals.hours = 24) AND (ptc_totals.tool <> ''::text))
  GROUP BY ('1970-01-01'::date + ((ptc_totals.start_us / '86400000000'::bigint))::integer), ptc_totals.app, ptc_totals.team, ptc_totals.fingerprint, ptc_totals.model, ptc_totals.tool;
CREATE VIEW public.ptc_daily_usage AS
 SELECT ('1970-01-01'::date + ((ptc_totals.start_us / '86400000000'::bigint))::integer) AS day,
    ptc_totals.app,
    ptc_totals.team,
    ptc_totals.fingerprint AS key,
    ptc_totals.model,
    (sum(ptc_totals.requests))::bigint AS requests,
    (sum(ptc_totals.refused_requests))::bigint AS refused_requests,
    (sum(ptc_totals.unmetered_requests))::bigint AS unmetered_requests,
    (sum(ptc_totals.billed_responses))::bigint AS billed_responses,
    (sum((((ptc_totals.uncached_input_tokens + ptc_totals.cache_read_tokens) + ptc_totals.cache_write_5m_tokens) + ptc_totals.cache_write_1h_tokens)))::bigint AS input_tokens,
    (sum(ptc_totals.cache_read_tokens))::bigint AS cache_read_tokens,
    (sum((ptc_totals.cache_write_5m_tokens + ptc_totals.cache_write_1h_tokens)))::bigint AS cache_write_tokens,
    (sum(ptc_totals.output_tokens))::bigint AS output_tokens,
    (sum(ptc_totals.web_searches))::bigint AS web_searches,
    sum(ptc_totals.billed_usd) AS billed_usd,
    (sum(ptc_totals.unpriced_tokens))::bigint AS unpriced_tokens,
    (sum(ptc_totals.estimated_responses))::bigint AS estimated_responses,
    (sum(ptc_totals.estimated_unpriced_responses))::bigint AS estimated_unpriced_responses,
    sum((ptc_totals.estimated_avoided_usd - ptc_totals.estimated_overhead_usd)) AS estimated_net_usd,
    sum(ptc_totals.estimated_net_usd_low) AS estimated_net_usd_low,
    sum(ptc_totals.estimated_net_usd_high) AS estimated_net_usd_high,
    sum((ptc_totals.estimated_avoided_tokens - ptc_totals.estimated_overhead_tokens)) AS estimated_net_tokens,
    sum(ptc_totals.estimated_net_tokens_low) AS estimated_net_tokens_low,
    sum(ptc_totals.estimated_net_tokens_high) AS estimated_net_tokens_high,
    sum(ptc_totals.estimated_container_usd) AS estimated_container_usd
   FROM public.ptc_totals
  WHERE ((ptc_totals.hours = 24) AND (ptc_totals.outcome <> ALL (ARRAY['missed_deadline'::text, 'dropped'::text])))
  GROUP BY ('1970-01-01'::date + ((ptc_totals.start_us / '86400000000'::bigint))::integer), ptc_totals.app, ptc_totals.team, ptc_totals.fingerprint, ptc_totals.model;
CREATE TABLE public.ptc_expiry (
    horizon_us bigint NOT NULL,
    freed_bytes bigint NOT NULL
);
CREATE TABLE public.ptc_late_prices (
    model text NOT NULL,
    prices text NOT NULL
);
CREATE TABLE public.ptc_records (
    time_us bigint NOT NULL,
    id bigint NOT NULL,
    severity bigint NOT NULL,
    bytes bigint NOT NULL,
    request_id text NOT NULL,
    conversation text NOT NULL,
    detail text NOT NULL
);
CREATE TABLE public.ptc_schema (
    version bigint NOT NULL
);
CREATE TABLE public.ptc_trial_members (
    id bigint NOT NULL,
    trial bigint NOT NULL,
    arm text NOT NULL,
    share double precision NOT NULL,
    drops_code_tool bigint NOT NULL,
    joined_us bigint NOT NULL,
    last_us bigint NOT NULL,
    open_until_us bigint NOT NULL,
    ending text NOT NULL,
    conversation text NOT NULL,
    requests double precision NOT NULL,
    billed_usd double precision NOT NULL,
    tokens double precision NOT NULL,
    unpriced_tokens double precision NOT NULL,
    unmetered_requests double precision NOT NULL,
    bad_requests double precision NOT NULL,
    damaged_histories double precision NOT NULL,
    timeouts double precision NOT NULL,
    estimated_container_seconds double precision NOT NULL,
    estimated_container_usd double precision NOT NULL,
    estimated_net_usd double precision NOT NULL,
    estimated_net_usd_low double precision NOT NULL,
    estimated_net_usd_high double precision NOT NULL,
    estimated_net_tokens double precision NOT NULL,
    estimated_net_tokens_low double precision NOT NULL,
    estimated_net_tokens_high double precision NOT NULL
);
CREATE TABLE public.ptc_trials (
    id bigint NOT NULL,
    app text NOT NULL,
    name text NOT NULL,
    changed_arm text NOT NULL,
    tools text NOT NULL,
    started_us bigint NOT NULL,
    stopped_us bigint DEFAULT 0 NOT NULL,
    stopped_for text DEFAULT ''::text NOT NULL,
    verdict text DEFAULT 'too_early'::text NOT NULL,
    published_us bigint DEFAULT 0 NOT NULL
);
CREATE VIEW public.ptc_trial_conversations AS
 SELECT t.id AS trial_id,
    t.app,
    t.name AS trial,
    m.arm,
    m.conversation,
    m.share,
    to_timestamp(((m.joined_us / 1000000))::double precision) AS joined_at,
        CASE
            WHEN (m.open_until_us > ((EXTRACT(epoch FROM now()) * (1000000)::numeric))::bigint) THEN 'open'::text
            ELSE m.ending
        END AS state,
    (((m.last_us - m.joined_us))::double precision / (1000000)::double precision) AS seconds,
    (m.requests)::bigint AS requests,
    m.billed_usd,
    (m.tokens)::bigint AS tokens,
    (m.unpriced_tokens)::bigint AS unpriced_tokens,
    (m.unmetered_requests)::bigint AS unmetered_requests,
    (m.bad_requests)::bigint AS bad_requests,
    (m.damaged_histories)::bigint AS damaged_histories,
    (m.timeouts)::bigint AS timeouts,
    m.estimated_container_seconds,
    m.estimated_container_usd
   FROM (public.ptc_trial_members m
     JOIN public.ptc_trials t ON ((t.id = m.trial)));
CREATE TABLE public.ptc_trial_marks (
    mark text NOT NULL,
    member bigint NOT NULL,
    time_us bigint NOT NULL
);
CREATE TABLE public.ptc_trial_savings (
    trial bigint NOT NULL,
    figure text NOT NULL,
    low double precision NOT NULL,
    central double precision NOT NULL,
    high double precision NOT NULL
);
CREATE VIEW public.ptc_trial_results AS
 SELECT t.id AS trial_id,
    t.app,
    t.name AS trial,
    t.changed_arm,
    t.tools,
    to_timestamp(((t.started_us / 1000000))::double precision) AS started_at,
    t.stopped_for,
    t.verdict,
    usd.central AS measured_saving_usd,
    usd.low AS measured_saving_usd_low,
    usd.high AS measured_saving_usd_high,
    tokens.central AS measured_saving_tokens,
    tokens.low AS measured_saving_tokens_low,
    tokens.high AS measured_saving_tokens_high,
    estimate.central AS estimated_saving_usd,
    estimate.low AS estimated_saving_usd_low,
    estimate.high AS estimated_saving_usd_high
   FROM (((public.ptc_trials t
     LEFT JOIN public.ptc_trial_savings usd ON (((usd.trial = t.id) AND (usd.figure = 'measured_saving_usd'::text))))
     LEFT JOIN public.ptc_trial_savings tokens ON (((tokens.trial = t.id) AND (tokens.figure = 'measured_saving_tokens'::text))))
     LEFT JOIN public.ptc_trial_savings estimate ON (((estimate.trial = t.id) AND (estimate.figure = 'estimated_saving_usd'::text))));
CREATE TABLE public.ptc_unpriced (
    hours bigint NOT NULL,
    start_us bigint NOT NULL,
    app text NOT NULL,
    team text NOT NULL,
    fingerprint text NOT NULL,
    model text NOT NULL,
    outcome text NOT NULL,
    tool text NOT NULL,
    rule text NOT NULL,
    terms bigint NOT NULL,
    prompt_above bigint NOT NULL,
    prompt_up_to bigint NOT NULL,
    rate text NOT NULL,
    requests double precision NOT NULL,
    messages_requests double precision NOT NULL,
    refused_requests double precision NOT NULL,
    unmetered_requests double precision NOT NULL,
    billed_responses double precision NOT NULL,
    unsampled_responses double precision NOT NULL,
    uncached_input_tokens double precision NOT NULL,
    cache_read_tokens double precision NOT NULL,
    cache_write_5m_tokens double precision NOT NULL,
    cache_write_1h_tokens double precision NOT NULL,
    output_tokens double precision NOT NULL,
    web_searches double precision NOT NULL,
    billed_usd double precision NOT NULL,
    unpriced_tokens double precision NOT NULL,
    estimated_responses double precision NOT NULL,
    estimated_unpriced_responses double precision NOT NULL,
    estimated_unreported_tokens double precision NOT NULL,
    estimated_unreported_tokens_low double precision NOT NULL,
    estimated_unreported_tokens_high double precision NOT NULL,
    estimated_unreported_usd double precision NOT NULL,
    estimated_unreported_usd_low double precision NOT NULL,
    estimated_unreported_usd_high double precision NOT NULL,
    estimated_unreported_unpriced_tokens double precision NOT NULL,
    estimated_container_seconds double precision NOT NULL,
    estimated_container_usd double precision NOT NULL,
    dropped_records double precision NOT NULL,
    tool_requests double precision NOT NULL,
    tool_estimated_responses double precision NOT NULL,
    tool_estimated_unpriced_responses double precision NOT NULL,
    programmatic_calls double precision NOT NULL,
    programmatic_results double precision NOT NULL,
    programmatic_result_bytes double precision NOT NULL,
    results_near_deadline double precision NOT NULL,
    overdue_calls double precision NOT NULL,
    direct_calls double precision NOT NULL,
    direct_results double precision NOT NULL,
    direct_result_bytes double precision NOT NULL,
    strict_requests double precision NOT NULL,
    recursive_schema_requests double precision NOT NULL,
    non_text_requests double precision NOT NULL,
    estimated_avoided_tokens double precision NOT NULL,
    estimated_avoided_usd double precision NOT NULL,
    estimated_overhead_tokens double precision NOT NULL,
    estimated_overhead_usd double precision NOT NULL,
    estimated_net_tokens_low double precision NOT NULL,
    estimated_net_tokens_high double precision NOT NULL,
    estimated_net_usd_low double precision NOT NULL,
    estimated_net_usd_high double precision NOT NULL,
    estimated_direct_input_tokens double precision NOT NULL,
    estimated_direct_input_usd double precision NOT NULL,
    direct_input_responses double precision NOT NULL,
    denied double precision NOT NULL,
    repaired double precision NOT NULL,
    warned double precision NOT NULL,
    would_deny double precision NOT NULL,
    would_repair double precision NOT NULL
);
CREATE TABLE public.ptc_writers (
    id bigint NOT NULL,
    batch bigint NOT NULL,
    bytes bigint NOT NULL,
    written_us bigint NOT NULL
);
INSERT INTO public.ptc_expiry VALUES (0, 0);
INSERT INTO public.ptc_late_prices VALUES ('priced-late', '{"standard":{"input":3.0,"cache_read":0.4,"cache_write_5m":3.5,"cache_write_1h":7.0,"output":14.0},"long_input":null,"fast":2.0,"us_inference":1.1,"batch":0.5,"web_search":0.01}');
INSERT INTO public.ptc_records VALUES (1798630248661525, -7953289016895131458, 0, 2275, 'req_01815b2d02b99b9c', 'order-7', '{"app":"shop","team":"commerce","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":22,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[2364,0,0,0,134],"usd":0.012136}],"tools":[{"name":"query","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2604.67,0.012093333],[-2898.22,-0.013964444],[-2318.5,-0.01037]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO public.ptc_records VALUES (1798630248689474, 3332312721998911072, 0, 525, 'req_400f226865fa20d2', 'order-7', '{"app":"shop","team":"commerce","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":12,"model":"claude-opus-5-5","stop_reason":"tool_use","unsampled":true,"tools":[{"name":"query","programmatic":[1,1,30032]}],"wait":[20,1000]}');
INSERT INTO public.ptc_records VALUES (1798630248711362, 6034492757108012054, 0, 680, 'req_92b9d03dd5435fbf', 'order-7', '{"app":"shop","team":"commerce","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":10,"model":"claude-opus-5-5","stop_reason":"end_turn","charges":[{"tokens":[2498,0,0,0,93],"usd":0.011852}],"tools":[{"name":"query","programmatic":[0,1,30032],"estimate":[[27508.48,0.111495273],[2631.67,0.010526667],[17629.14,0.071292566],[52887.91,0.213777434]]}],"code_runs":1,"wait":[16,1000]}');
INSERT INTO public.ptc_records VALUES (1798630248725828, -228729751698476571, 0, 2277, 'req_b3eadb24a02fc9bb', 'repaired', '{"app":"shop","team":"commerce","key":"c8df51469c308a59","route":"messages","outcome":"ok","status":200,"ms":12,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[2364,0,0,0,134],"usd":0.012136}],"tools":[{"name":"query","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2604.67,0.012093333],[-2898.22,-0.013964444],[-2318.5,-0.01037]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO public.ptc_records VALUES (1798630248743137, -7377422019224520823, 1, 1574, 'req_2cc54fd0d4843754', 'repaired', '{"app":"shop","team":"commerce","key":"c8df51469c308a59","route":"messages","outcome":"ok","status":200,"ms":13,"model":"claude-opus-5-5","stop_reason":"end_turn","findings":[{"rule":"container-missing","action":"repair","count":1}],"charges":[{"tokens":[2498,0,0,0,93],"usd":0.011852}],"tools":[{"name":"query","programmatic":[0,1,2006],"estimate":[[1015.15,0.004791273],[2631.67,0.010526667],[-2216.86,-0.008479434],[-943.88,-0.002662636]]}],"code_runs":1,"wait":[9,1000]}');
INSERT INTO public.ptc_records VALUES (1798630248763692, -977139534779854073, 0, 2221, 'req_04120a19efe47bc8', 'loses', '{"app":"tiny","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":9,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[2367,0,0,0,134],"usd":0.012148}],"tools":[{"name":"query","programmatic":[20,0,0],"estimate":[[0.0,0.0],[2604.67,0.012093333],[-2898.22,-0.013964444],[-2318.5,-0.01037]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO public.ptc_records VALUES (1798630248777629, -7977634360401404253, 0, 651, 'req_59e950e5ed85c3d5', 'loses', '{"app":"tiny","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":8,"model":"claude-opus-5-5","stop_reason":"end_turn","charges":[{"tokens":[2501,0,0,0,93],"usd":0.011864}],"tools":[{"name":"query","programmatic":[0,20,40],"estimate":[[2080.0,0.022933333],[2631.67,0.010526667],[-1874.22,0.000263111],[1185.25,0.026998778]]}],"code_runs":1,"wait":[7,1000]}');
INSERT INTO public.ptc_records VALUES (1798630248790986, 6227194337184565044, 0, 2079, 'req_3f42b5aea6d7b94b', 'direct', '{"app":"batch","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":7,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[60,0,0,0,780],"usd":0.01584}],"tools":[{"name":"export","direct":[20,0,0]}]}');
INSERT INTO public.ptc_records VALUES (1798630248805479, 8181532018298211303, 0, 590, 'req_8aadc1840488d5ae', 'direct', '{"app":"batch","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":14,"model":"claude-opus-5-5","stop_reason":"end_turn","charges":[{"tokens":[71040,0,0,0,21],"usd":0.28458}],"tools":[{"name":"export","direct":[0,20,180800],"obstacles":[true,true,true],"direct_input":[82421.82,0.329687273]}]}');
INSERT INTO public.ptc_records VALUES (1798630248823803, 6445320776808123823, 2, 2175, 'req_ptcgw_6cef82a1597261190517cdaf', 'broken', '{"app":"broken","key":"9b346041bc9a4957","route":"messages","outcome":"refused","status":400,"ms":2,"model":"claude-opus-5-5","error_type":"invalid_request_error","findings":[{"rule":"forced-tool","action":"deny","pointer":"/tool_choice/name","count":1}],"forced_tool":"query"}');
INSERT INTO public.ptc_records VALUES (1798630248832153, -1150663278891834089, 2, 3170, 'req_2d6dbf658dd07141', 'watched', '{"app":"watched","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":5,"model":"claude-opus-5-5","stop_reason":"tool_use","findings":[{"rule":"forced-tool","action":"warn","would":"deny","pointer":"/tool_choice/name","count":1}],"charges":[{"tokens":[2364,0,0,0,134],"usd":0.012136}],"tools":[{"name":"query","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2604.67,0.012093333],[-2898.22,-0.013964444],[-2318.5,-0.01037]]}],"container_seconds":300.0,"container_usd":0.0041666667,"forced_tool":"query"}');
INSERT INTO public.ptc_records VALUES (1798630248842546, -8753932958475934409, 0, 6948, 'req_601b3a4432a79eae', 'priced-late', '{"app":"lab","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":9,"model":"priced-late","stop_reason":"tool_use","charges":[{"tokens":[2364,0,0,0,134]}],"unpriced":true,"largest_prompt":2364,"tools":[{"name":"query","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2591.05,0.0],[-2898.22,0.0],[-2308.29,0.0]],"factors":[[0.0,2500.0,-2750.0,-2250.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,91.053,-148.222,-58.289]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO public.ptc_records VALUES (1798630248855100, -7582405173291333839, 0, 781, 'req_8a4a6f385ae1f9bc', 'priced-late', '{"app":"lab","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":6,"model":"priced-late","stop_reason":"end_turn","charges":[{"tokens":[2498,0,0,0,93]}],"unpriced":true,"largest_prompt":5761,"tools":[{"name":"query","programmatic":[0,1,9040],"estimate":[[3329.52,0.0],[2614.84,0.0],[-481.08,0.0],[3331.77,0.0]],"factors":[[3285.045,2614.838,-504.438,3262.215],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[44.474,0.0,23.355,69.556]]}],"code_runs":1,"wait":[6,1000]}');
INSERT INTO public.ptc_records VALUES (1798630248864965, 2371664724915004899, 0, 6967, 'req_85d03c0597f3950b', 'never-priced', '{"app":"lab","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":4,"model":"never-priced","stop_reason":"tool_use","charges":[{"tokens":[2364,0,0,0,134]}],"unpriced":true,"largest_prompt":2364,"tools":[{"name":"query","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2591.05,0.0],[-2898.22,0.0],[-2308.29,0.0]],"factors":[[0.0,2500.0,-2750.0,-2250.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,91.053,-148.222,-58.289]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO public.ptc_records VALUES (1798630248872084, -6805061799801887814, 0, 785, 'req_6981519c0ee43f0f', 'never-priced', '{"app":"lab","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":10,"model":"never-priced","stop_reason":"end_turn","charges":[{"tokens":[2498,0,0,0,93]}],"unpriced":true,"largest_prompt":5761,"tools":[{"name":"query","programmatic":[0,1,9040],"estimate":[[3329.52,0.0],[2614.84,0.0],[-481.08,0.0],[3331.77,0.0]],"factors":[[3285.045,2614.838,-504.438,3262.215],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[44.474,0.0,23.355,69.556]]}],"code_runs":1,"wait":[8,1000]}');
INSERT INTO public.ptc_records VALUES (1798630249837197, -6295050092950441877, 2, 1837, '', 'watched', '{"app":"watched","outcome":"missed_deadline","tools":[{"name":"query","overdue":1}],"cause":"no_results"}');
INSERT INTO public.ptc_records VALUES (1798630248886040, -5330020492423738525, 0, 2280, 'req_726a894b6e3a1c95', 'trial-0', '{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":2050,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[2364,0,0,0,134],"usd":0.012136}],"tools":[{"name":"query","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2604.67,0.012093333],[-2898.22,-0.013964444],[-2318.5,-0.01037]]}],"container_seconds":300.0,"container_usd":0.0041666667,"trial":"t","arm":"programmatic","changed":true}');
INSERT INTO public.ptc_records VALUES (1798630250942147, -6780317023590859796, 1, 1590, 'req_c7dde2fbde39c800', 'trial-0', '{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":23,"model":"claude-opus-5-5","stop_reason":"end_turn","findings":[{"rule":"container-missing","action":"repair","count":1}],"charges":[{"tokens":[2498,0,0,0,93],"usd":0.011852}],"tools":[{"name":"query","programmatic":[0,1,2006],"estimate":[[1015.15,0.004791273],[2631.67,0.010526667],[-2216.86,-0.008479434],[-943.88,-0.002662636]]}],"code_runs":1,"wait":[22,1000],"trial":"t","arm":"programmatic","changed":true}');
INSERT INTO public.ptc_records VALUES (1798630250974342, 8900165485000350592, 0, 542, 'req_108230eddf450172', 'trial-1', '{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":28,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[55,0,0,0,41],"usd":0.00104}],"tools":[{"name":"query","direct":[1,0,0]}],"trial":"t","arm":"direct"}');
INSERT INTO public.ptc_records VALUES (1798630251006318, 1390933930641590093, 0, 583, 'req_04c9de1f8682ffea', 'trial-1', '{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":18,"model":"claude-opus-5-5","stop_reason":"end_turn","charges":[{"tokens":[893,0,0,0,21],"usd":0.003992}],"tools":[{"name":"query","direct":[0,1,2006],"direct_input":[923.82,0.003695273]}],"trial":"t","arm":"direct"}');
INSERT INTO public.ptc_records VALUES (1798630251028261, -2846192039231914926, 0, 542, 'req_6d8065ef213b9e47', 'trial-2', '{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":27,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[55,0,0,0,41],"usd":0.00104}],"tools":[{"name":"query","direct":[1,0,0]}],"trial":"t","arm":"direct"}');
INSERT INTO public.ptc_records VALUES (1798630251059424, -3164340782409500344, 0, 583, 'req_9353e0b1de2d29e6', 'trial-2', '{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":17,"model":"claude-opus-5-5","stop_reason":"end_turn","charges":[{"tokens":[893,0,0,0,21],"usd":0.003992}],"tools":[{"name":"query","direct":[0,1,2006],"direct_input":[923.82,0.003695273]}],"trial":"t","arm":"direct"}');
INSERT INTO public.ptc_records VALUES (1798630251082932, 5155981204660790152, 0, 542, 'req_4c54b0c79d3341a6', 'trial-3', '{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":26,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[55,0,0,0,41],"usd":0.00104}],"tools":[{"name":"query","direct":[1,0,0]}],"trial":"t","arm":"direct"}');
INSERT INTO public.ptc_records VALUES (1798630251111018, 8923251937175948997, 0, 583, 'req_f672ec380dbea76a', 'trial-3', '{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":22,"model":"claude-opus-5-5","stop_reason":"end_turn","charges":[{"tokens":[893,0,0,0,21],"usd":0.003992}],"tools":[{"name":"query","direct":[0,1,2006],"direct_input":[923.82,0.003695273]}],"trial":"t","arm":"direct"}');
INSERT INTO public.ptc_records VALUES (1798630251136272, -5353039468049050477, 0, 716, 'req_c509d81fb94e3526', 'trial-4', '{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":29,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[2364,0,0,0,134],"usd":0.012136}],"tools":[{"name":"query","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2604.67,0.012093333],[-2898.22,-0.013964444],[-2318.5,-0.01037]]}],"container_seconds":300.0,"container_usd":0.0041666667,"trial":"t","arm":"programmatic","changed":true}');
INSERT INTO public.ptc_records VALUES (1798630251167604, -1761325346981966175, 1, 780, 'req_c2c76cd12455346f', 'trial-4', '{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":32,"model":"claude-opus-5-5","stop_reason":"end_turn","findings":[{"rule":"container-missing","action":"repair","count":1}],"charges":[{"tokens":[2498,0,0,0,93],"usd":0.011852}],"tools":[{"name":"query","programmatic":[0,1,2006],"estimate":[[1015.15,0.004791273],[2631.67,0.010526667],[-2216.86,-0.008479434],[-943.88,-0.002662636]]}],"code_runs":1,"wait":[21,1000],"trial":"t","arm":"programmatic","changed":true}');
INSERT INTO public.ptc_records VALUES (1798630251207012, -8895700108268487294, 0, 542, 'req_c9479f05a1e62e02', 'trial-5', '{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":33,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[55,0,0,0,41],"usd":0.00104}],"tools":[{"name":"query","direct":[1,0,0]}],"trial":"t","arm":"direct"}');
INSERT INTO public.ptc_records VALUES (1798630251242880, -3749064880163965074, 0, 583, 'req_f4d97fc6858273aa', 'trial-5', '{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":20,"model":"claude-opus-5-5","stop_reason":"end_turn","charges":[{"tokens":[893,0,0,0,21],"usd":0.003992}],"tools":[{"name":"query","direct":[0,1,2006],"direct_input":[923.82,0.003695273]}],"trial":"t","arm":"direct"}');
INSERT INTO public.ptc_records VALUES (1798630251271265, -3649813262766826465, 0, 688, 'req_8357285a820f4e7e', 'abandoned', '{"app":"shop","team":"commerce","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":4,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[2364,0,0,0,134],"usd":0.012136}],"tools":[{"name":"query","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2604.67,0.012093333],[-2898.22,-0.013964444],[-2318.5,-0.01037]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO public.ptc_records VALUES (1798630251608759, -6591562843530962700, 0, 3060, 'req_ptcgw_551aafe8a486108474ac58f4', 'varied', '{"app":"chat","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":22,"model":"claude-opus-5-5","stop_reason":"end_turn","charges":[{"tokens":[1000,3000,400,500,200],"web_searches":2,"usd":0.0346,"terms":5},{"model":"claude-haiku-4-5","tokens":[700,0,0,0,30],"usd":0.000425,"terms":4}],"tools":[{"name":"(no call)","estimate":[[0.0,0.0],[2500.0,0.0005],[-2750.0,-0.00055],[-2250.0,-0.00045]]}]}');
INSERT INTO public.ptc_records VALUES (1798630251645138, 4427956224779590076, 0, 1346, 'req_ptcgw_551aafe83d7342b9e2f799bc', 'varied', '{"app":"chat","key":"9b346041bc9a4957","route":"messages","outcome":"cut","status":200,"ms":10,"model":"claude-opus-5-5","partial":true,"charges":[{"tokens":[10,0,0,0,1],"usd":0.00006}],"unreported":[[300.0,0.006],[400.0,0.008],[533.33,0.010666667]],"unused_tools":true}');
INSERT INTO public.ptc_records VALUES (1798630251663798, 7504415053753177846, 0, 1153, 'req_ptcgw_551aafe8682509bb360d56f6', '', '{"app":"chat","key":"9b346041bc9a4957","route":"other","outcome":"ok","status":200,"ms":3,"unmetered":"chat_completions"}');
INSERT INTO public.ptc_schema VALUES (2);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'batch', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', '', 2, 2, 0, 0, 2, 0, 71100, 0, 0, 0, 801, 0, 0.30042, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'batch', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', 'export', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 20, 20, 180800, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 82421.82, 0.329687273, 1, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'broken', '', '9b346041bc9a4957', 'claude-opus-5-5', 'refused', '', '', 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'broken', '', '9b346041bc9a4957', 'claude-opus-5-5', 'refused', '', 'forced-tool', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'lab', '', '9b346041bc9a4957', 'never-priced', 'ok', '', '', 2, 2, 0, 0, 2, 0, 4862, 0, 0, 0, 227, 0, 0, 5089, 2, 2, 0, 0, 0, 0, 0, 0, 0, 300, 0.0041666667, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'lab', '', '9b346041bc9a4957', 'never-priced', 'ok', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 2, 1, 1, 9040, 0, 0, 0, 0, 0, 0, 0, 0, 3329.52, 0, 5205.89, 0, -3379.2999999999997, 1023.48, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'shop', 'commerce', 'c8df51469c308a59', 'claude-opus-5-5', 'ok', '', '', 2, 2, 0, 0, 2, 0, 4862, 0, 0, 0, 227, 0, 0.023988, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 300, 0.0041666667, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'shop', 'commerce', 'c8df51469c308a59', 'claude-opus-5-5', 'ok', '', 'container-missing', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'shop', 'commerce', 'c8df51469c308a59', 'claude-opus-5-5', 'ok', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 0, 1, 1, 2006, 0, 0, 0, 0, 0, 0, 0, 0, 1015.15, 0.004791273, 5236.34, 0.02262, -5115.08, -3262.38, -0.022443878, -0.013032636, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'tiny', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', '', 2, 2, 0, 0, 2, 0, 4868, 0, 0, 0, 227, 0, 0.024012, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 300, 0.0041666667, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'lab', '', '9b346041bc9a4957', 'priced-late', 'ok', '', '', 2, 2, 0, 0, 2, 0, 4862, 0, 0, 0, 227, 0, 0.017764, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 300, 0.0041666667, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'lab', '', '9b346041bc9a4957', 'priced-late', 'ok', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 0, 1, 1, 9040, 0, 0, 0, 0, 0, 0, 0, 0, 3329.52, 0.010477771, 5205.89, 0.016619256, -3379.2999999999997, 1023.48, -0.011511452, 0.0031943830000000003, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'tiny', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 0, 20, 20, 40, 0, 0, 0, 0, 0, 0, 0, 0, 2080, 0.022933333, 5236.34, 0.02262, -4772.44, -1133.25, -0.013701333, 0.016628778, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'watched', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', '', 1, 1, 0, 0, 1, 0, 2364, 0, 0, 0, 134, 0, 0.012136, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 300, 0.0041666667, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'watched', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', 'forced-tool', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'watched', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2604.67, 0.012093333, -2898.22, -2318.5, -0.013964444, -0.01037, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'batch', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', '', 2, 2, 0, 0, 2, 0, 71100, 0, 0, 0, 801, 0, 0.30042, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'batch', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', 'export', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 20, 20, 180800, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 82421.82, 0.329687273, 1, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'broken', '', '9b346041bc9a4957', 'claude-opus-5-5', 'refused', '', '', 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'broken', '', '9b346041bc9a4957', 'claude-opus-5-5', 'refused', '', 'forced-tool', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'lab', '', '9b346041bc9a4957', 'never-priced', 'ok', '', '', 2, 2, 0, 0, 2, 0, 4862, 0, 0, 0, 227, 0, 0, 5089, 2, 2, 0, 0, 0, 0, 0, 0, 0, 300, 0.0041666667, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'lab', '', '9b346041bc9a4957', 'never-priced', 'ok', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 2, 1, 1, 9040, 0, 0, 0, 0, 0, 0, 0, 0, 3329.52, 0, 5205.89, 0, -3379.2999999999997, 1023.48, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'lab', '', '9b346041bc9a4957', 'priced-late', 'ok', '', '', 2, 2, 0, 0, 2, 0, 4862, 0, 0, 0, 227, 0, 0.017764, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 300, 0.0041666667, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'lab', '', '9b346041bc9a4957', 'priced-late', 'ok', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 0, 1, 1, 9040, 0, 0, 0, 0, 0, 0, 0, 0, 3329.52, 0.010477771, 5205.89, 0.016619256, -3379.2999999999997, 1023.48, -0.011511452, 0.0031943830000000003, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'shop', 'commerce', 'c8df51469c308a59', 'claude-opus-5-5', 'ok', '', '', 2, 2, 0, 0, 2, 0, 4862, 0, 0, 0, 227, 0, 0.023988, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 300, 0.0041666667, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'shop', 'commerce', 'c8df51469c308a59', 'claude-opus-5-5', 'ok', '', 'container-missing', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'shop', 'commerce', 'c8df51469c308a59', 'claude-opus-5-5', 'ok', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 0, 1, 1, 2006, 0, 0, 0, 0, 0, 0, 0, 0, 1015.15, 0.004791273, 5236.34, 0.02262, -5115.08, -3262.38, -0.022443878, -0.013032636, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'tiny', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', '', 2, 2, 0, 0, 2, 0, 4868, 0, 0, 0, 227, 0, 0.024012, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 300, 0.0041666667, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'tiny', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 0, 20, 20, 40, 0, 0, 0, 0, 0, 0, 0, 0, 2080, 0.022933333, 5236.34, 0.02262, -4772.44, -1133.25, -0.013701333, 0.016628778, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'watched', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', '', 1, 1, 0, 0, 1, 0, 2364, 0, 0, 0, 134, 0, 0.012136, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 300, 0.0041666667, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'watched', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', 'forced-tool', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'watched', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2604.67, 0.012093333, -2898.22, -2318.5, -0.013964444, -0.01037, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'watched', '', '', '', 'missed_deadline', '', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'watched', '', '', '', 'missed_deadline', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'watched', '', '', '', 'missed_deadline', '', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'watched', '', '', '', 'missed_deadline', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'shop', 'commerce', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', '', 4, 4, 0, 0, 3, 1, 7226, 0, 0, 0, 361, 0, 0.036123999999999996, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 600, 0.0083333334, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'shop', 'commerce', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4, 3, 0, 3, 2, 60064, 0, 0, 0, 0, 0, 0, 0, 0, 27508.48, 0.111495273, 7841.01, 0.034713333, 11832.7, 48250.91, 0.043363678, 0.193037434, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'tried', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', '', 12, 12, 0, 0, 12, 0, 13516, 0, 0, 0, 702, 0, 0.068104, 0, 4, 0, 0, 0, 0, 0, 0, 0, 0, 600, 0.0083333334, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'tried', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', 'container-missing', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'tried', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 12, 4, 0, 2, 2, 4012, 0, 0, 4, 4, 8024, 0, 0, 0, 2030.3, 0.009582546, 10472.68, 0.04524, -10230.16, -6524.76, -0.044887756, -0.026065272, 3695.28, 0.014781092, 4, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'shop', 'commerce', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', '', 4, 4, 0, 0, 3, 1, 7226, 0, 0, 0, 361, 0, 0.036123999999999996, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 600, 0.0083333334, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'shop', 'commerce', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4, 3, 0, 3, 2, 60064, 0, 0, 0, 0, 0, 0, 0, 0, 27508.48, 0.111495273, 7841.01, 0.034713333, 11832.7, 48250.91, 0.043363678, 0.193037434, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'tried', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', '', 12, 12, 0, 0, 12, 0, 13516, 0, 0, 0, 702, 0, 0.068104, 0, 4, 0, 0, 0, 0, 0, 0, 0, 0, 600, 0.0083333334, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'tried', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', 'container-missing', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'tried', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 12, 4, 0, 2, 2, 4012, 0, 0, 4, 4, 8024, 0, 0, 0, 2030.3, 0.009582546, 10472.68, 0.04524, -10230.16, -6524.76, -0.044887756, -0.026065272, 3695.28, 0.014781092, 4, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'chat', '', '9b346041bc9a4957', 'claude-haiku-4-5', 'ok', '', '', 0, 0, 0, 0, 0, 0, 700, 0, 0, 0, 30, 0, 0.000425, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'chat', '', '9b346041bc9a4957', 'claude-opus-5-5', 'cut', '', '', 1, 1, 0, 0, 1, 0, 10, 0, 0, 0, 1, 0, 6e-05, 0, 0, 0, 400, 300, 533.33, 0.008, 0.006, 0.010666667, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'chat', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', '', 1, 1, 0, 0, 1, 0, 1000, 3000, 400, 500, 200, 2, 0.0346, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'chat', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '(no call)', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2500, 0.0005, -2750, -2250, -0.00055, -0.00045, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'chat', '', '9b346041bc9a4957', 'claude-haiku-4-5', 'ok', '', '', 0, 0, 0, 0, 0, 0, 700, 0, 0, 0, 30, 0, 0.000425, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'chat', '', '9b346041bc9a4957', 'claude-opus-5-5', 'cut', '', '', 1, 1, 0, 0, 1, 0, 10, 0, 0, 0, 1, 0, 6e-05, 0, 0, 0, 400, 300, 533.33, 0.008, 0.006, 0.010666667, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'chat', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', '', 1, 1, 0, 0, 1, 0, 1000, 3000, 400, 500, 200, 2, 0.0346, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'chat', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '(no call)', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2500, 0.0005, -2750, -2250, -0.00055, -0.00045, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798628400000000, 'chat', '', '9b346041bc9a4957', '', 'ok', '', '', 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798588800000000, 'chat', '', '9b346041bc9a4957', '', 'ok', '', '', 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_trial_marks VALUES ('70ed4abbc0f77c78a0b7196222b7a84e', -6865991197623080882, 1798630248920620);
INSERT INTO public.ptc_trial_marks VALUES ('4d4ab5abde532b022162c57cf8a8cf26', -6865991197623080882, 1798630250959347);
INSERT INTO public.ptc_trial_marks VALUES ('e9ad90844a37d47fbfa8b856b5a6cd61', -4636253133823619743, 1798630250986058);
INSERT INTO public.ptc_trial_marks VALUES ('45a090996504178b3de7678dacf5ee24', -4636253133823619743, 1798630251023075);
INSERT INTO public.ptc_trial_marks VALUES ('ec80c304bb39720a16e3862b7257c163', 1649309409707802979, 1798630251045225);
INSERT INTO public.ptc_trial_marks VALUES ('584210d4f00cbf9a38e903b3fc5ee6b5', 1649309409707802979, 1798630251073107);
INSERT INTO public.ptc_trial_marks VALUES ('9e6c60d4150ed6075f4cffc7b2f69a1a', 6867144764999244314, 1798630251092816);
INSERT INTO public.ptc_trial_marks VALUES ('34c2cd9285c04c36b2f4ab9636d9e951', 6867144764999244314, 1798630251124637);
INSERT INTO public.ptc_trial_marks VALUES ('34d05d7b7b3d91751aebdb7450d794ab', 1939885357132125355, 1798630251149989);
INSERT INTO public.ptc_trial_marks VALUES ('e17c991f70a914f1a5f00e756ff43b33', 1939885357132125355, 1798630251196785);
INSERT INTO public.ptc_trial_marks VALUES ('8043574ac7c5bb90375b9a5860cabfe0', 3988951599338405856, 1798630251223223);
INSERT INTO public.ptc_trial_marks VALUES ('42497f99b0600133e33dd08784f683ca', 3988951599338405856, 1798630251261269);
INSERT INTO public.ptc_trial_members VALUES (-6865991197623080882, -1198021664043782630, 'programmatic', 0.5, 0, 1798630250917338, 1798630250965147, 0, 'finished', 'trial-0', 2, 0.023988, 5089, 0, 0, 0, 0, 0, 300, 0.0041666667, -0.017828727, -0.022443878, -0.013032636, -4221.1900000000005, -5115.08, -3262.38);
INSERT INTO public.ptc_trial_members VALUES (-4636253133823619743, -1198021664043782630, 'direct', 0.5, 0, 1798630250984485, 1798630251024318, 0, 'finished', 'trial-1', 2, 0.005032, 1010, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_trial_members VALUES (1649309409707802979, -1198021664043782630, 'direct', 0.5, 0, 1798630251039557, 1798630251076424, 0, 'finished', 'trial-2', 2, 0.005032, 1010, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_trial_members VALUES (6867144764999244314, -1198021664043782630, 'direct', 0.5, 0, 1798630251090226, 1798630251133018, 0, 'finished', 'trial-3', 2, 0.005032, 1010, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_trial_members VALUES (1939885357132125355, -1198021664043782630, 'programmatic', 0.5, 0, 1798630251147605, 1798630251199604, 0, 'finished', 'trial-4', 2, 0.023988, 5089, 0, 0, 0, 0, 0, 300, 0.0041666667, -0.017828727, -0.022443878, -0.013032636, -4221.1900000000005, -5115.08, -3262.38);
INSERT INTO public.ptc_trial_members VALUES (3988951599338405856, -1198021664043782630, 'direct', 0.5, 0, 1798630251220509, 1798630251262880, 0, 'finished', 'trial-5', 2, 0.005032, 1010, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_trial_savings VALUES (-1198021664043782630, 'estimated_saving_usd', -0.022443878, -0.017828727, -0.013032636);
INSERT INTO public.ptc_trials VALUES (-1198021664043782630, 'tried', 't', 'programmatic', '["query"]', 1798630248917335, 0, '', 'too_early', 1798630251770173);
INSERT INTO public.ptc_unpriced VALUES (1, 1798628400000000, 'lab', '', '9b346041bc9a4957', 'never-priced', 'ok', '', '', 0, 0, 50000, 'input', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4862, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (1, 1798628400000000, 'lab', '', '9b346041bc9a4957', 'never-priced', 'ok', '', '', 0, 0, 50000, 'output', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 227, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (1, 1798628400000000, 'lab', '', '9b346041bc9a4957', 'never-priced', 'ok', '', '', 0, 0, 50000, 'one', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -5089, 0, -2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (1, 1798628400000000, 'lab', '', '9b346041bc9a4957', 'never-priced', 'ok', 'query', '', 0, 0, 50000, 'input', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3285.045, 0, 5114.838, 0, 0, -3254.438, 1012.2150000000001, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (1, 1798628400000000, 'lab', '', '9b346041bc9a4957', 'never-priced', 'ok', 'query', '', 0, 0, 50000, 'output', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 44.474, 0, 91.053, 0, 0, -124.867, 11.266999999999996, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (1, 1798628400000000, 'lab', '', '9b346041bc9a4957', 'never-priced', 'ok', 'query', '', 0, 0, 50000, 'one', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (24, 1798588800000000, 'lab', '', '9b346041bc9a4957', 'never-priced', 'ok', '', '', 0, 0, 50000, 'input', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4862, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (24, 1798588800000000, 'lab', '', '9b346041bc9a4957', 'never-priced', 'ok', '', '', 0, 0, 50000, 'output', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 227, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (24, 1798588800000000, 'lab', '', '9b346041bc9a4957', 'never-priced', 'ok', '', '', 0, 0, 50000, 'one', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -5089, 0, -2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (24, 1798588800000000, 'lab', '', '9b346041bc9a4957', 'never-priced', 'ok', 'query', '', 0, 0, 50000, 'input', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3285.045, 0, 5114.838, 0, 0, -3254.438, 1012.2150000000001, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (24, 1798588800000000, 'lab', '', '9b346041bc9a4957', 'never-priced', 'ok', 'query', '', 0, 0, 50000, 'output', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 44.474, 0, 91.053, 0, 0, -124.867, 11.266999999999996, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (24, 1798588800000000, 'lab', '', '9b346041bc9a4957', 'never-priced', 'ok', 'query', '', 0, 0, 50000, 'one', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_writers VALUES (4033845590486659028, 6, 46089, 1798630251462860);
INSERT INTO public.ptc_writers VALUES (1451483788026680846, 3, 5559, 1798630251714740);
ALTER TABLE ONLY public.ptc_expiry
    ADD CONSTRAINT ptc_expiry_pkey PRIMARY KEY (horizon_us);
ALTER TABLE ONLY public.ptc_late_prices
    ADD CONSTRAINT ptc_late_prices_pkey PRIMARY KEY (model);
ALTER TABLE ONLY public.ptc_records
    ADD CONSTRAINT ptc_records_pkey PRIMARY KEY (time_us, id);
ALTER TABLE ONLY public.ptc_schema
    ADD CONSTRAINT ptc_schema_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.ptc_totals
    ADD CONSTRAINT ptc_totals_pkey PRIMARY KEY (hours, start_us, app, team, fingerprint, model, outcome, tool, rule);
ALTER TABLE ONLY public.ptc_trial_marks
    ADD CONSTRAINT ptc_trial_marks_pkey PRIMARY KEY (mark);
ALTER TABLE ONLY public.ptc_trial_members
    ADD CONSTRAINT ptc_trial_members_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ptc_trial_savings
    ADD CONSTRAINT ptc_trial_savings_pkey PRIMARY KEY (trial, figure);
ALTER TABLE ONLY public.ptc_trials
    ADD CONSTRAINT ptc_trials_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ptc_unpriced
    ADD CONSTRAINT ptc_unpriced_pkey PRIMARY KEY (hours, start_us, app, team, fingerprint, model, outcome, tool, rule, terms, prompt_above, prompt_up_to, rate);
ALTER TABLE ONLY public.ptc_writers
    ADD CONSTRAINT ptc_writers_pkey PRIMARY KEY (id);
CREATE INDEX ptc_records_conversation ON public.ptc_records USING btree (conversation, time_us) WHERE (conversation <> ''::text);
CREATE INDEX ptc_records_failures ON public.ptc_records USING btree (time_us) WHERE (severity >= 2);
CREATE INDEX ptc_records_request ON public.ptc_records USING btree (request_id) WHERE (request_id <> ''::text);
CREATE INDEX ptc_records_warnings ON public.ptc_records USING btree (time_us) WHERE (severity >= 1);
CREATE INDEX ptc_trial_marks_time ON public.ptc_trial_marks USING btree (time_us);
CREATE INDEX ptc_trial_members_latest ON public.ptc_trial_members USING btree (trial, last_us);
CREATE INDEX ptc_unpriced_model ON public.ptc_unpriced USING btree (model, start_us);
