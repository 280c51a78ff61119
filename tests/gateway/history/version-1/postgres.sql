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
INSERT INTO public.ptc_late_prices VALUES ('in-house-b', '{"standard":{"input":1.0,"cache_read":0.1,"cache_write_5m":1.25,"cache_write_1h":2.0,"output":5.0},"long_input":null,"fast":2.0,"us_inference":1.1,"batch":0.5,"web_search":0.01}');
INSERT INTO public.ptc_records VALUES (1798329069893653, 1280421731873697230, 0, 2274, 'req_a65dba1e5d699d8f', 'order-7', '{"app":"shop","team":"commerce","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":4,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[2368,0,0,0,134],"usd":0.012152}],"tools":[{"name":"query","programmatic":[3,0,0],"estimate":[[0.0,0.0],[2604.67,0.012093333],[-2898.22,-0.013964444],[-2318.5,-0.01037]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO public.ptc_records VALUES (1798329070314944, -7947789944450045914, 2, 2202, 'req_ptcgw_721c98a391b3c7279ba22826', 'order-7', '{"app":"shop","team":"commerce","key":"9b346041bc9a4957","route":"messages","outcome":"refused","status":400,"ms":6,"model":"claude-opus-5-5","error_type":"invalid_request_error","findings":[{"rule":"results-only","action":"deny","pointer":"/messages/2/content/3","count":1}]}');
INSERT INTO public.ptc_records VALUES (1798329070330435, -49840214265528824, 1, 1575, 'req_5b475edb9873e1d0', 'order-7', '{"app":"shop","team":"commerce","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":22,"model":"claude-opus-5-5","stop_reason":"end_turn","findings":[{"rule":"container-missing","action":"repair","count":1}],"charges":[{"tokens":[2502,0,0,0,93],"usd":0.011868}],"tools":[{"name":"query","programmatic":[0,3,90096],"estimate":[[41262.73,0.167242909],[2631.67,0.010526667],[27920.82,0.112847293],[52794.22,0.214515545]]}],"code_runs":1,"wait":[422,2000]}');
INSERT INTO public.ptc_records VALUES (1798329070355420, 7998543757959107592, 0, 2078, 'req_7640732832b00b9d', 'export', '{"app":"batch","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":2,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[56,0,0,0,42],"usd":0.001064}],"tools":[{"name":"export","direct":[1,0,0]}]}');
INSERT INTO public.ptc_records VALUES (1798329070359291, 3969431242601545538, 0, 551, 'req_a3a9d2003f9c331d', 'export', '{"app":"batch","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":3,"model":"claude-opus-5-5","stop_reason":"end_turn","charges":[{"tokens":[895,0,0,0,21],"usd":0.004}],"tools":[{"name":"export","direct":[0,1,2006],"direct_input":[923.82,0.003695273]}]}');
INSERT INTO public.ptc_records VALUES (1798329070365072, -3102124189479183618, 0, 6934, 'req_bf6396f3013e645a', 'unpriced', '{"app":"lab","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":3,"model":"in-house-a","stop_reason":"tool_use","charges":[{"tokens":[2366,0,0,0,134]}],"unpriced":true,"largest_prompt":2366,"tools":[{"name":"search","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2591.32,0.0],[-2898.67,0.0],[-2308.49,0.0]],"factors":[[0.0,2500.0,-2750.0,-2250.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,91.316,-148.667,-58.487]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO public.ptc_records VALUES (1798329070370184, -6169715154320028324, 0, 774, 'req_0b74621fa6e3371a', 'unpriced', '{"app":"lab","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":3,"model":"in-house-a","stop_reason":"end_turn","charges":[{"tokens":[2500,0,0,0,93]}],"unpriced":true,"largest_prompt":2500,"tools":[{"name":"search","programmatic":[0,1,2006],"estimate":[[817.38,0.0],[2615.1,0.0],[-2365.63,0.0],[-931.46,0.0]],"factors":[[772.902,2615.102,-2388.99,-1001.013],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[44.474,0.0,23.355,69.556]]}],"code_runs":1,"wait":[3,2000]}');
INSERT INTO public.ptc_records VALUES (1798329070375466, -4952588902469765222, 0, 6931, 'req_67ca47251515eb12', 'priced-late', '{"app":"lab","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":2,"model":"in-house-b","stop_reason":"tool_use","charges":[{"tokens":[2365,0,0,0,134]}],"unpriced":true,"largest_prompt":2365,"tools":[{"name":"query","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2591.05,0.0],[-2898.22,0.0],[-2308.29,0.0]],"factors":[[0.0,2500.0,-2750.0,-2250.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,91.053,-148.222,-58.289]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO public.ptc_records VALUES (1798329070380226, -8992209710877042034, 0, 781, 'req_67176522005445b5', 'priced-late', '{"app":"lab","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":3,"model":"in-house-b","stop_reason":"end_turn","charges":[{"tokens":[2499,0,0,0,93]}],"unpriced":true,"largest_prompt":2499,"tools":[{"name":"query","programmatic":[0,1,2006],"estimate":[[817.38,0.0],[2614.84,0.0],[-2365.19,0.0],[-931.26,0.0]],"factors":[[772.902,2614.838,-2388.546,-1000.816],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[44.474,0.0,23.355,69.556]]}],"code_runs":1,"wait":[3,2000]}');
INSERT INTO public.ptc_records VALUES (1798329070385562, -7417275420406284211, 0, 688, 'req_1b3e28f32ce52392', 'abandoned', '{"app":"shop","team":"commerce","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":2,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[2368,0,0,0,134],"usd":0.012152}],"tools":[{"name":"query","programmatic":[2,0,0],"estimate":[[0.0,0.0],[2604.67,0.012093333],[-2898.22,-0.013964444],[-2318.5,-0.01037]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO public.ptc_records VALUES (1798329072388189, -5654999669902884341, 2, 1876, '', 'abandoned', '{"app":"shop","team":"commerce","outcome":"missed_deadline","tools":[{"name":"query","overdue":2}],"cause":"no_results"}');
INSERT INTO public.ptc_schema VALUES (1);
INSERT INTO public.ptc_totals VALUES (1, 1798326000000000, 'shop', 'commerce', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', '', 3, 3, 0, 0, 3, 0, 7238, 0, 0, 0, 361, 0, 0.036171999999999996, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 600, 0.0083333334, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798326000000000, 'shop', 'commerce', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3, 3, 0, 5, 3, 90096, 0, 0, 0, 0, 0, 0, 0, 0, 41262.73, 0.167242909, 7841.01, 0.034713333, 22124.379999999997, 48157.22, 0.084918405, 0.19377554500000002, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798243200000000, 'shop', 'commerce', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', '', 3, 3, 0, 0, 3, 0, 7238, 0, 0, 0, 361, 0, 0.036171999999999996, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 600, 0.0083333334, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798243200000000, 'shop', 'commerce', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3, 3, 0, 5, 3, 90096, 0, 0, 0, 0, 0, 0, 0, 0, 41262.73, 0.167242909, 7841.01, 0.034713333, 22124.379999999997, 48157.22, 0.084918405, 0.19377554500000002, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798326000000000, 'batch', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', '', 2, 2, 0, 0, 2, 0, 951, 0, 0, 0, 63, 0, 0.005064, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798326000000000, 'batch', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', 'export', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2006, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 923.82, 0.003695273, 1, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798326000000000, 'lab', '', '9b346041bc9a4957', 'in-house-a', 'ok', '', '', 2, 2, 0, 0, 2, 0, 4866, 0, 0, 0, 227, 0, 0, 5093, 2, 2, 0, 0, 0, 0, 0, 0, 0, 300, 0.0041666667, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798326000000000, 'lab', '', '9b346041bc9a4957', 'in-house-a', 'ok', 'search', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 2, 1, 1, 2006, 0, 0, 0, 0, 0, 0, 0, 0, 817.38, 0, 5206.42, 0, -5264.3, -3239.95, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798326000000000, 'lab', '', '9b346041bc9a4957', 'in-house-b', 'ok', '', '', 2, 2, 0, 0, 2, 0, 4864, 0, 0, 0, 227, 0, 0.005998999999999999, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 300, 0.0041666667, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798326000000000, 'lab', '', '9b346041bc9a4957', 'in-house-b', 'ok', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 0, 1, 1, 2006, 0, 0, 0, 0, 0, 0, 0, 0, 817.38, 0.000995272, 5205.89, 0.005570102999999999, -5263.41, -3239.55, -0.005762881, -0.003194481, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798326000000000, 'shop', 'commerce', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', 'container-missing', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798326000000000, 'shop', 'commerce', '9b346041bc9a4957', 'claude-opus-5-5', 'refused', '', '', 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798326000000000, 'shop', 'commerce', '9b346041bc9a4957', 'claude-opus-5-5', 'refused', '', 'results-only', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798243200000000, 'batch', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', '', 2, 2, 0, 0, 2, 0, 951, 0, 0, 0, 63, 0, 0.005064, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798243200000000, 'batch', '', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', 'export', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2006, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 923.82, 0.003695273, 1, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798243200000000, 'lab', '', '9b346041bc9a4957', 'in-house-a', 'ok', '', '', 2, 2, 0, 0, 2, 0, 4866, 0, 0, 0, 227, 0, 0, 5093, 2, 2, 0, 0, 0, 0, 0, 0, 0, 300, 0.0041666667, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798243200000000, 'lab', '', '9b346041bc9a4957', 'in-house-a', 'ok', 'search', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 2, 1, 1, 2006, 0, 0, 0, 0, 0, 0, 0, 0, 817.38, 0, 5206.42, 0, -5264.3, -3239.95, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798243200000000, 'lab', '', '9b346041bc9a4957', 'in-house-b', 'ok', '', '', 2, 2, 0, 0, 2, 0, 4864, 0, 0, 0, 227, 0, 0.005998999999999999, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 300, 0.0041666667, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798243200000000, 'lab', '', '9b346041bc9a4957', 'in-house-b', 'ok', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 0, 1, 1, 2006, 0, 0, 0, 0, 0, 0, 0, 0, 817.38, 0.000995272, 5205.89, 0.005570102999999999, -5263.41, -3239.55, -0.005762881, -0.003194481, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798243200000000, 'shop', 'commerce', '9b346041bc9a4957', 'claude-opus-5-5', 'ok', '', 'container-missing', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798243200000000, 'shop', 'commerce', '9b346041bc9a4957', 'claude-opus-5-5', 'refused', '', '', 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798243200000000, 'shop', 'commerce', '9b346041bc9a4957', 'claude-opus-5-5', 'refused', '', 'results-only', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798326000000000, 'shop', 'commerce', '', '', 'missed_deadline', '', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (1, 1798326000000000, 'shop', 'commerce', '', '', 'missed_deadline', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798243200000000, 'shop', 'commerce', '', '', 'missed_deadline', '', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_totals VALUES (24, 1798243200000000, 'shop', 'commerce', '', '', 'missed_deadline', 'query', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (1, 1798326000000000, 'lab', '', '9b346041bc9a4957', 'in-house-a', 'ok', '', '', 0, 0, 50000, 'input', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4866, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (1, 1798326000000000, 'lab', '', '9b346041bc9a4957', 'in-house-a', 'ok', '', '', 0, 0, 50000, 'output', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 227, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (1, 1798326000000000, 'lab', '', '9b346041bc9a4957', 'in-house-a', 'ok', '', '', 0, 0, 50000, 'one', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -5093, 0, -2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (1, 1798326000000000, 'lab', '', '9b346041bc9a4957', 'in-house-a', 'ok', 'search', '', 0, 0, 50000, 'input', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 772.902, 0, 5115.102, 0, 0, -5138.99, -3251.013, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (1, 1798326000000000, 'lab', '', '9b346041bc9a4957', 'in-house-a', 'ok', 'search', '', 0, 0, 50000, 'output', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 44.474, 0, 91.316, 0, 0, -125.312, 11.068999999999996, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (1, 1798326000000000, 'lab', '', '9b346041bc9a4957', 'in-house-a', 'ok', 'search', '', 0, 0, 50000, 'one', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (24, 1798243200000000, 'lab', '', '9b346041bc9a4957', 'in-house-a', 'ok', '', '', 0, 0, 50000, 'input', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4866, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (24, 1798243200000000, 'lab', '', '9b346041bc9a4957', 'in-house-a', 'ok', '', '', 0, 0, 50000, 'output', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 227, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (24, 1798243200000000, 'lab', '', '9b346041bc9a4957', 'in-house-a', 'ok', '', '', 0, 0, 50000, 'one', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -5093, 0, -2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (24, 1798243200000000, 'lab', '', '9b346041bc9a4957', 'in-house-a', 'ok', 'search', '', 0, 0, 50000, 'input', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 772.902, 0, 5115.102, 0, 0, -5138.99, -3251.013, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (24, 1798243200000000, 'lab', '', '9b346041bc9a4957', 'in-house-a', 'ok', 'search', '', 0, 0, 50000, 'output', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 44.474, 0, 91.316, 0, 0, -125.312, 11.068999999999996, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_unpriced VALUES (24, 1798243200000000, 'lab', '', '9b346041bc9a4957', 'in-house-a', 'ok', 'search', '', 0, 0, 50000, 'one', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.ptc_writers VALUES (-6764693629177554533, 4, 26664, 1798329073146520);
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
ALTER TABLE ONLY public.ptc_unpriced
    ADD CONSTRAINT ptc_unpriced_pkey PRIMARY KEY (hours, start_us, app, team, fingerprint, model, outcome, tool, rule, terms, prompt_above, prompt_up_to, rate);
ALTER TABLE ONLY public.ptc_writers
    ADD CONSTRAINT ptc_writers_pkey PRIMARY KEY (id);
CREATE INDEX ptc_records_conversation ON public.ptc_records USING btree (conversation, time_us) WHERE (conversation <> ''::text);
CREATE INDEX ptc_records_failures ON public.ptc_records USING btree (time_us) WHERE (severity >= 2);
CREATE INDEX ptc_records_request ON public.ptc_records USING btree (request_id) WHERE (request_id <> ''::text);
CREATE INDEX ptc_records_warnings ON public.ptc_records USING btree (time_us) WHERE (severity >= 1);
CREATE INDEX ptc_unpriced_model ON public.ptc_unpriced USING btree (model, start_us);
