PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE ptc_schema (version BIGINT PRIMARY KEY);
INSERT INTO ptc_schema VALUES(1);
CREATE TABLE ptc_expiry (horizon_us BIGINT PRIMARY KEY, freed_bytes BIGINT NOT NULL);
INSERT INTO ptc_expiry VALUES(0,0);
CREATE TABLE ptc_writers (
    id BIGINT PRIMARY KEY,
    batch BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    written_us BIGINT NOT NULL
);
INSERT INTO ptc_writers VALUES(-6764693629177554533,4,26664,1798329073146520);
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
INSERT INTO ptc_records VALUES(1798329069893653,1280421731873697230,0,2274,'req_a65dba1e5d699d8f','order-7','{"app":"shop","team":"commerce","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":4,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[2368,0,0,0,134],"usd":0.012152}],"tools":[{"name":"query","programmatic":[3,0,0],"estimate":[[0.0,0.0],[2604.67,0.012093333],[-2898.22,-0.013964444],[-2318.5,-0.01037]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO ptc_records VALUES(1798329070314944,-7947789944450045914,2,2202,'req_ptcgw_721c98a391b3c7279ba22826','order-7','{"app":"shop","team":"commerce","key":"9b346041bc9a4957","route":"messages","outcome":"refused","status":400,"ms":6,"model":"claude-opus-5-5","error_type":"invalid_request_error","findings":[{"rule":"results-only","action":"deny","pointer":"/messages/2/content/3","count":1}]}');
INSERT INTO ptc_records VALUES(1798329070330435,-49840214265528824,1,1575,'req_5b475edb9873e1d0','order-7','{"app":"shop","team":"commerce","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":22,"model":"claude-opus-5-5","stop_reason":"end_turn","findings":[{"rule":"container-missing","action":"repair","count":1}],"charges":[{"tokens":[2502,0,0,0,93],"usd":0.011868}],"tools":[{"name":"query","programmatic":[0,3,90096],"estimate":[[41262.73,0.167242909],[2631.67,0.010526667],[27920.82,0.112847293],[52794.22,0.214515545]]}],"code_runs":1,"wait":[422,2000]}');
INSERT INTO ptc_records VALUES(1798329070355420,7998543757959107592,0,2078,'req_7640732832b00b9d','export','{"app":"batch","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":2,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[56,0,0,0,42],"usd":0.001064}],"tools":[{"name":"export","direct":[1,0,0]}]}');
INSERT INTO ptc_records VALUES(1798329070359291,3969431242601545538,0,551,'req_a3a9d2003f9c331d','export','{"app":"batch","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":3,"model":"claude-opus-5-5","stop_reason":"end_turn","charges":[{"tokens":[895,0,0,0,21],"usd":0.004}],"tools":[{"name":"export","direct":[0,1,2006],"direct_input":[923.82,0.003695273]}]}');
INSERT INTO ptc_records VALUES(1798329070365072,-3102124189479183618,0,6934,'req_bf6396f3013e645a','unpriced','{"app":"lab","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":3,"model":"in-house-a","stop_reason":"tool_use","charges":[{"tokens":[2366,0,0,0,134]}],"unpriced":true,"largest_prompt":2366,"tools":[{"name":"search","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2591.32,0.0],[-2898.67,0.0],[-2308.49,0.0]],"factors":[[0.0,2500.0,-2750.0,-2250.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,91.316,-148.667,-58.487]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO ptc_records VALUES(1798329070370184,-6169715154320028324,0,774,'req_0b74621fa6e3371a','unpriced','{"app":"lab","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":3,"model":"in-house-a","stop_reason":"end_turn","charges":[{"tokens":[2500,0,0,0,93]}],"unpriced":true,"largest_prompt":2500,"tools":[{"name":"search","programmatic":[0,1,2006],"estimate":[[817.38,0.0],[2615.1,0.0],[-2365.63,0.0],[-931.46,0.0]],"factors":[[772.902,2615.102,-2388.99,-1001.013],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[44.474,0.0,23.355,69.556]]}],"code_runs":1,"wait":[3,2000]}');
INSERT INTO ptc_records VALUES(1798329070375466,-4952588902469765222,0,6931,'req_67ca47251515eb12','priced-late','{"app":"lab","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":2,"model":"in-house-b","stop_reason":"tool_use","charges":[{"tokens":[2365,0,0,0,134]}],"unpriced":true,"largest_prompt":2365,"tools":[{"name":"query","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2591.05,0.0],[-2898.22,0.0],[-2308.29,0.0]],"factors":[[0.0,2500.0,-2750.0,-2250.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,91.053,-148.222,-58.289]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO ptc_records VALUES(1798329070380226,-8992209710877042034,0,781,'req_67176522005445b5','priced-late','{"app":"lab","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":3,"model":"in-house-b","stop_reason":"end_turn","charges":[{"tokens":[2499,0,0,0,93]}],"unpriced":true,"largest_prompt":2499,"tools":[{"name":"query","programmatic":[0,1,2006],"estimate":[[817.38,0.0],[2614.84,0.0],[-2365.19,0.0],[-931.26,0.0]],"factors":[[772.902,2614.838,-2388.546,-1000.816],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[44.474,0.0,23.355,69.556]]}],"code_runs":1,"wait":[3,2000]}');
INSERT INTO ptc_records VALUES(1798329070385562,-7417275420406284211,0,688,'req_1b3e28f32ce52392','abandoned','{"app":"shop","team":"commerce","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":2,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[2368,0,0,0,134],"usd":0.012152}],"tools":[{"name":"query","programmatic":[2,0,0],"estimate":[[0.0,0.0],[2604.67,0.012093333],[-2898.22,-0.013964444],[-2318.5,-0.01037]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO ptc_records VALUES(1798329072388189,-5654999669902884341,2,1876,'','abandoned','{"app":"shop","team":"commerce","outcome":"missed_deadline","tools":[{"name":"query","overdue":2}],"cause":"no_results"}');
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
INSERT INTO ptc_totals VALUES(1,1798326000000000,'shop','commerce','9b346041bc9a4957','claude-opus-5-5','ok','','',3.0,3.0,0.0,0.0,3.0,0.0,7238.0,0.0,0.0,0.0,361.0,0.0,0.036171999999999995822,0.0,3.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,600.0,0.0083333334000000001962,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(1,1798326000000000,'shop','commerce','9b346041bc9a4957','claude-opus-5-5','ok','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,3.0,3.0,0.0,5.0,3.0,90096.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,41262.730000000003203,0.16724290899999999515,7841.0100000000002183,0.034713332999999998995,22124.379999999997381,48157.220000000001162,0.084918405000000002358,0.19377554500000002124,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(24,1798243200000000,'shop','commerce','9b346041bc9a4957','claude-opus-5-5','ok','','',3.0,3.0,0.0,0.0,3.0,0.0,7238.0,0.0,0.0,0.0,361.0,0.0,0.036171999999999995822,0.0,3.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,600.0,0.0083333334000000001962,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(24,1798243200000000,'shop','commerce','9b346041bc9a4957','claude-opus-5-5','ok','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,3.0,3.0,0.0,5.0,3.0,90096.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,41262.730000000003203,0.16724290899999999515,7841.0100000000002183,0.034713332999999998995,22124.379999999997381,48157.220000000001162,0.084918405000000002358,0.19377554500000002124,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(1,1798326000000000,'batch','','9b346041bc9a4957','claude-opus-5-5','ok','','',2.0,2.0,0.0,0.0,2.0,0.0,951.0,0.0,0.0,0.0,63.0,0.0,0.005063999999999999925,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(1,1798326000000000,'batch','','9b346041bc9a4957','claude-opus-5-5','ok','export','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,1.0,2006.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,923.82000000000004998,0.003695272999999999787,1.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(1,1798326000000000,'lab','','9b346041bc9a4957','in-house-a','ok','','',2.0,2.0,0.0,0.0,2.0,0.0,4866.0,0.0,0.0,0.0,227.0,0.0,0.0,5093.0,2.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,300.0,0.0041666667000000000981,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(1,1798326000000000,'lab','','9b346041bc9a4957','in-house-a','ok','search','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,2.0,2.0,1.0,1.0,2006.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,817.37999999999999545,0.0,5206.4200000000000726,0.0,-5264.3000000000001819,-3239.9499999999998181,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(1,1798326000000000,'lab','','9b346041bc9a4957','in-house-b','ok','','',2.0,2.0,0.0,0.0,2.0,0.0,4864.0,0.0,0.0,0.0,227.0,0.0,0.0059989999999999991248,0.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,300.0,0.0041666667000000000981,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(1,1798326000000000,'lab','','9b346041bc9a4957','in-house-b','ok','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,2.0,0.0,1.0,1.0,2006.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,817.37999999999999545,0.00099527199999999995359,5205.8900000000003275,0.0055701029999999989925,-5263.4099999999998543,-3239.5500000000001818,-0.0057628810000000000798,-0.0031944809999999998831,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(1,1798326000000000,'shop','commerce','9b346041bc9a4957','claude-opus-5-5','ok','','container-missing',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(1,1798326000000000,'shop','commerce','9b346041bc9a4957','claude-opus-5-5','refused','','',1.0,1.0,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(1,1798326000000000,'shop','commerce','9b346041bc9a4957','claude-opus-5-5','refused','','results-only',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(24,1798243200000000,'batch','','9b346041bc9a4957','claude-opus-5-5','ok','','',2.0,2.0,0.0,0.0,2.0,0.0,951.0,0.0,0.0,0.0,63.0,0.0,0.005063999999999999925,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(24,1798243200000000,'batch','','9b346041bc9a4957','claude-opus-5-5','ok','export','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,1.0,2006.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,923.82000000000004998,0.003695272999999999787,1.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(24,1798243200000000,'lab','','9b346041bc9a4957','in-house-a','ok','','',2.0,2.0,0.0,0.0,2.0,0.0,4866.0,0.0,0.0,0.0,227.0,0.0,0.0,5093.0,2.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,300.0,0.0041666667000000000981,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(24,1798243200000000,'lab','','9b346041bc9a4957','in-house-a','ok','search','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,2.0,2.0,1.0,1.0,2006.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,817.37999999999999545,0.0,5206.4200000000000726,0.0,-5264.3000000000001819,-3239.9499999999998181,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(24,1798243200000000,'lab','','9b346041bc9a4957','in-house-b','ok','','',2.0,2.0,0.0,0.0,2.0,0.0,4864.0,0.0,0.0,0.0,227.0,0.0,0.0059989999999999991248,0.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,300.0,0.0041666667000000000981,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(24,1798243200000000,'lab','','9b346041bc9a4957','in-house-b','ok','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,2.0,0.0,1.0,1.0,2006.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,817.37999999999999545,0.00099527199999999995359,5205.8900000000003275,0.0055701029999999989925,-5263.4099999999998543,-3239.5500000000001818,-0.0057628810000000000798,-0.0031944809999999998831,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(24,1798243200000000,'shop','commerce','9b346041bc9a4957','claude-opus-5-5','ok','','container-missing',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(24,1798243200000000,'shop','commerce','9b346041bc9a4957','claude-opus-5-5','refused','','',1.0,1.0,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(24,1798243200000000,'shop','commerce','9b346041bc9a4957','claude-opus-5-5','refused','','results-only',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(1,1798326000000000,'shop','commerce','','','missed_deadline','','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(1,1798326000000000,'shop','commerce','','','missed_deadline','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(24,1798243200000000,'shop','commerce','','','missed_deadline','','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_totals VALUES(24,1798243200000000,'shop','commerce','','','missed_deadline','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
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
INSERT INTO ptc_unpriced VALUES(1,1798326000000000,'lab','','9b346041bc9a4957','in-house-a','ok','','',0,0,50000,'input',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,4866.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_unpriced VALUES(1,1798326000000000,'lab','','9b346041bc9a4957','in-house-a','ok','','',0,0,50000,'output',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,227.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_unpriced VALUES(1,1798326000000000,'lab','','9b346041bc9a4957','in-house-a','ok','','',0,0,50000,'one',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,-5093.0,0.0,-2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_unpriced VALUES(1,1798326000000000,'lab','','9b346041bc9a4957','in-house-a','ok','search','',0,0,50000,'input',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,772.90200000000004367,0.0,5115.1019999999998615,0.0,0.0,-5138.9899999999997816,-3251.0129999999999199,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_unpriced VALUES(1,1798326000000000,'lab','','9b346041bc9a4957','in-house-a','ok','search','',0,0,50000,'output',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,44.473999999999996647,0.0,91.316000000000002497,0.0,0.0,-125.3119999999999976,11.068999999999995509,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_unpriced VALUES(1,1798326000000000,'lab','','9b346041bc9a4957','in-house-a','ok','search','',0,0,50000,'one',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,-2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_unpriced VALUES(24,1798243200000000,'lab','','9b346041bc9a4957','in-house-a','ok','','',0,0,50000,'input',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,4866.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_unpriced VALUES(24,1798243200000000,'lab','','9b346041bc9a4957','in-house-a','ok','','',0,0,50000,'output',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,227.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_unpriced VALUES(24,1798243200000000,'lab','','9b346041bc9a4957','in-house-a','ok','','',0,0,50000,'one',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,-5093.0,0.0,-2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_unpriced VALUES(24,1798243200000000,'lab','','9b346041bc9a4957','in-house-a','ok','search','',0,0,50000,'input',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,772.90200000000004367,0.0,5115.1019999999998615,0.0,0.0,-5138.9899999999997816,-3251.0129999999999199,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_unpriced VALUES(24,1798243200000000,'lab','','9b346041bc9a4957','in-house-a','ok','search','',0,0,50000,'output',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,44.473999999999996647,0.0,91.316000000000002497,0.0,0.0,-125.3119999999999976,11.068999999999995509,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO ptc_unpriced VALUES(24,1798243200000000,'lab','','9b346041bc9a4957','in-house-a','ok','search','',0,0,50000,'one',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,-2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
CREATE TABLE ptc_late_prices (model TEXT PRIMARY KEY, prices TEXT NOT NULL);
INSERT INTO ptc_late_prices VALUES('in-house-b','{"standard":{"input":1.0,"cache_read":0.1,"cache_write_5m":1.25,"cache_write_1h":2.0,"output":5.0},"long_input":null,"fast":2.0,"us_inference":1.1,"batch":0.5,"web_search":0.01}');
CREATE INDEX ptc_records_request ON ptc_records (request_id) WHERE request_id <> '';
CREATE INDEX ptc_records_conversation ON ptc_records (conversation, time_us) WHERE conversation <> '';
CREATE INDEX ptc_records_warnings ON ptc_records (time_us) WHERE severity >= 1;
CREATE INDEX ptc_records_failures ON ptc_records (time_us) WHERE severity >= 2;
CREATE INDEX ptc_unpriced_model ON ptc_unpriced (model, start_us);
CREATE VIEW ptc_daily_usage AS
SELECT date(start_us / 1000000, 'unixepoch') AS day, app, team, fingerprint AS key, model,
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
    SUM(estimated_container_usd) AS estimated_container_usd
FROM ptc_totals
WHERE hours = 24 AND outcome NOT IN ('missed_deadline', 'dropped')
GROUP BY 1, app, team, fingerprint, model;
CREATE VIEW ptc_daily_tools AS
SELECT date(start_us / 1000000, 'unixepoch') AS day, app, team, fingerprint AS key, model, tool,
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
FROM ptc_totals
WHERE hours = 24 AND tool <> ''
GROUP BY 1, app, team, fingerprint, model, tool;
CREATE VIEW ptc_daily_findings AS
SELECT date(start_us / 1000000, 'unixepoch') AS day, app, team, fingerprint AS key, model, rule,
    CAST(SUM(denied) AS BIGINT) AS denied,
    CAST(SUM(repaired) AS BIGINT) AS repaired,
    CAST(SUM(warned) AS BIGINT) AS warned,
    CAST(SUM(would_deny) AS BIGINT) AS would_deny,
    CAST(SUM(would_repair) AS BIGINT) AS would_repair
FROM ptc_totals
WHERE hours = 24 AND rule <> ''
GROUP BY 1, app, team, fingerprint, model, rule;
CREATE VIEW ptc_daily_dropped AS
SELECT date(start_us / 1000000, 'unixepoch') AS day, CAST(SUM(dropped_records) AS BIGINT) AS dropped_records
FROM ptc_totals
WHERE hours = 24 AND outcome = 'dropped'
GROUP BY 1;
COMMIT;
